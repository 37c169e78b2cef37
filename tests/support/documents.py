"""Reads exports back with libraries other than those that write them."""

import csv
import html
import io
import unicodedata
import zipfile
from xml.etree import ElementTree

import lxml.html
import pypdf
import srt
import webvtt
from markdown_it import MarkdownIt


def extract_text(export_format, content):
    """Return all the text of an exported file."""
    match export_format:
        case "docx":
            document_xml = zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml")
            return "".join(ElementTree.fromstring(document_xml).itertext())
        case "pdf":
            pages = pypdf.PdfReader(io.BytesIO(content)).pages
            return unicodedata.normalize("NFKC", "".join(page.extract_text() for page in pages))
        case "md":
            return extract_text("html", MarkdownIt("gfm-like", {"linkify": False}).render(content.decode()).encode())
        case "html":
            return lxml.html.fromstring(content.decode()).text_content()
        case "srt":
            return "".join(cue.content for cue in srt.parse(content.decode())).replace("\u2060", "")
        case "vtt":
            return "".join(html.unescape(cue.voice) + cue.text for cue in webvtt.from_string(content.decode()))
        case "csv":
            rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
            return " ".join(cell for row in rows for cell in row)
    raise ValueError(f"No reader for {export_format}")
