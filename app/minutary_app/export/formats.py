"""The export formats, and the notation of times that they share."""

from enum import StrEnum

from minutary_engine.transcript import Seconds


class ExportFormat(StrEnum):
    """Each value is the format's file extension."""

    TXT = "txt"
    MD = "md"
    HTML = "html"
    DOCX = "docx"
    PDF = "pdf"
    SRT = "srt"
    VTT = "vtt"
    CSV = "csv"
    JSON = "json"  # SegLST.
    RTTM = "rttm"


# The formats that can hold minutes as well as a transcript.
DOCUMENT_FORMATS = (ExportFormat.DOCX, ExportFormat.PDF, ExportFormat.MD, ExportFormat.HTML, ExportFormat.TXT)
BINARY_FORMATS = (ExportFormat.DOCX, ExportFormat.PDF)


def format_timestamp(seconds: Seconds) -> str:
    """Return HH:MM:SS, rounded down."""
    total_minutes, whole_seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(total_minutes, 60)
    return f"{hours:02}:{minutes:02}:{whole_seconds:02}"
