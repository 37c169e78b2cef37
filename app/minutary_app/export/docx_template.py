"""Opens the user's Word template, and finds the paragraph that the content replaces."""

import re
import zlib
from copy import deepcopy
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import docx
from docx.opc.exceptions import PackageNotFoundError
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

from minutary_app.export.errors import ExportError

# Without a placeholder, the content follows the template's own.
PLACEHOLDER_PATTERN = re.compile(r"\{\s*\{\s*minutes\s*\}\s*\}", re.IGNORECASE)
CONTENT_TYPES_NAME = "[Content_Types].xml"
TEMPLATE_CONTENT_TYPE = b"wordprocessingml.template.main+xml"
DOCUMENT_CONTENT_TYPE = b"wordprocessingml.document.main+xml"
# The core properties that describe the template itself, or its author.
CLEARED_PROPERTY_NAMES = ("author", "last_modified_by", "comments", "subject", "keywords")
_COMMENT_RELATIONSHIP_PATTERN = re.compile(r"/(comments\w*|people)$")
_HEADER_RELATIONSHIP_PATTERN = re.compile(r"/(header|footer)$")


def open_template(template_path: str | Path) -> Any:
    """Return a .docx or .dotx file as a document, without its review comments."""
    try:
        document: Any = docx.Document(_convert_to_docx(template_path))
    except (PackageNotFoundError, BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError) as error:
        raise ExportError(f"The template {template_path} is missing or is not a .docx or .dotx file.") from error
    if _has_unsupported_placeholder(document):
        raise ExportError(
            f"The template {template_path} has {{{{minutes}}}} in a header, footer or text box; "
            "move it to the body or to a table."
        )
    _remove_review_comments(document)
    return document


def reset_core_properties(document: Any) -> None:
    """Remove the author and the description that came with the template, or with python-docx's default one."""
    properties = document.core_properties
    for name in CLEARED_PROPERTY_NAMES:
        setattr(properties, name, "")
    properties.created = datetime.now(UTC)
    properties.modified = properties.created
    properties.revision = 1


def prepare_insertion_point(document: Any) -> Any:
    """Remove every placeholder, and return the paragraph before which the content belongs.

    The text before the first placeholder becomes a paragraph of its own, so it precedes the content.
    """
    elements = [element for element in document.element.body.iter(qn("w:p")) if _find_placeholder(element)]
    if not elements:
        return document.add_paragraph()
    first_element = elements[0]
    first_match = _find_placeholder(first_element)
    assert first_match is not None
    if first_match.string[: first_match.start()].strip():
        prefix_element = deepcopy(first_element)
        _delete_text(prefix_element, first_match.start(), len(first_match.string))
        # Pictures, bookmarks and section breaks must not be duplicated.
        for child in prefix_element.xpath(
            ".//w:drawing | .//w:pict | .//w:bookmarkStart | .//w:bookmarkEnd | .//w:sectPr"
        ):
            child.getparent().remove(child)
        first_element.addprevious(prefix_element)
        _delete_text(first_element, 0, first_match.start())
    for element in elements:
        while match := _find_placeholder(element):
            _delete_text(element, match.start(), match.end())
    return Paragraph(first_element, document)


def _convert_to_docx(template_path: str | Path) -> BytesIO:
    """A .dotx file differs from a .docx file only in the content type of its main part."""
    buffer = BytesIO()
    with ZipFile(template_path) as source, ZipFile(buffer, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == CONTENT_TYPES_NAME:
                content = content.replace(TEMPLATE_CONTENT_TYPE, DOCUMENT_CONTENT_TYPE)
            target.writestr(name, content)
    return buffer


def _has_unsupported_placeholder(document: Any) -> bool:
    """Headers, footers and text boxes do not continue on the next page, so they would truncate the content."""
    elements = document.element.xpath(".//w:txbxContent//w:p")
    for relationship in document.part.rels.values():
        if _HEADER_RELATIONSHIP_PATTERN.search(relationship.reltype):
            elements += relationship.target_part.element.iter(qn("w:p"))
    return any(map(_find_placeholder, elements))


def _remove_review_comments(document: Any) -> None:
    for element in document.element.xpath(".//w:commentRangeStart | .//w:commentRangeEnd | .//w:commentReference"):
        element.getparent().remove(element)
    relationships = document.part.rels
    for relationship_id, relationship in list(relationships.items()):
        if _COMMENT_RELATIONSHIP_PATTERN.search(relationship.reltype):
            del relationships[relationship_id]


def _get_text_elements(paragraph_element: Any) -> list[Any]:
    """Return the paragraph's `w:t` elements, except those of a text box that is anchored in it."""
    text_elements = paragraph_element.iter(qn("w:t"))
    return [element for element in text_elements if next(element.iterancestors(qn("w:p"))) is paragraph_element]


def _find_placeholder(paragraph_element: Any) -> re.Match[str] | None:
    """Search the concatenated text, because Word splits a paragraph into runs at arbitrary offsets."""
    return PLACEHOLDER_PATTERN.search("".join(element.text or "" for element in _get_text_elements(paragraph_element)))


def _delete_text(paragraph_element: Any, start_offset: int, end_offset: int) -> None:
    """Delete a range of the paragraph's concatenated text. The remaining text keeps its formatting."""
    element_offset = 0
    for element in _get_text_elements(paragraph_element):
        text = element.text or ""
        element.text = text[: max(start_offset - element_offset, 0)] + text[max(end_offset - element_offset, 0) :]
        element.set(qn("xml:space"), "preserve")
        element_offset += len(text)
