"""Formats values for display, in the language of the user interface."""

from datetime import date, datetime

from PySide6.QtCore import QDate, QDateTime, QLocale

from minutary_app.gui.translation import _
from minutary_engine.summarization.server_config import ServerConfig
from minutary_engine.transcript import Seconds, is_speaker_label


def parse_speaker_number(speaker_label: str) -> int:
    """Return 2 for "Speaker 2"."""
    return int(speaker_label.split()[-1])


def format_speaker_name(name_or_label: str) -> str:
    """Translate a label such as "Speaker 2". A person's name is returned unchanged."""
    if is_speaker_label(name_or_label):
        return _("Speaker {}").format(parse_speaker_number(name_or_label))
    return name_or_label


def format_duration(seconds: Seconds) -> str:
    """Return M:SS, or H:MM:SS from one hour."""
    total_minutes, whole_seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(total_minutes, 60)
    if hours:
        return f"{hours}:{minutes:02}:{whole_seconds:02}"
    return f"{minutes}:{whole_seconds:02}"


def format_date(day: date) -> str:
    return QLocale().toString(QDate(day.year, day.month, day.day), _("d MMM yyyy"))


def format_date_time(date_time: datetime) -> str:
    local_time = QDateTime.fromSecsSinceEpoch(int(date_time.timestamp()))
    return QLocale().toString(local_time, _("d MMM yyyy, HH:mm"))


def join_details(*details: str) -> str:
    """Join the nonempty `details` with middle dots."""
    return "  ·  ".join(detail for detail in details if detail)


def format_remote_llm_warning(server: ServerConfig) -> str:
    if server.has_remote_address:
        return _("{} is not this computer. The whole transcript will be sent there.").format(server.address)
    return _("{} runs in the cloud. The whole transcript will be sent there.").format(server.model_name)
