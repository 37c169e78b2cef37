"""Records of what is to be erased. They hold identifiers only: no name, title, word, sample or embedding."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from enum import StrEnum, auto
from pathlib import Path

from minutary_app.files import save_file
from minutary_app.library.errors import LibraryError
from minutary_app.library.inventory import TOMBSTONES_FILE_NAME
from minutary_app.library.passages import overlaps_passage
from minutary_engine.transcript import Seconds


class TombstoneKind(StrEnum):
    MEETING = auto()
    AUDIO = auto()  # A meeting's audio, after the retention period.
    PASSAGE = auto()
    VOICE = auto()


def format_time(utc_time: datetime) -> str:
    """Return the text that the database stores."""
    return f"{utc_time:%Y-%m-%d %H:%M:%S.%f}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Tombstone:
    """The field names are stored as JSON keys.

    Row ids recur in other libraries and in diverged backups. A meeting is therefore identified by its id and the time
    at which it was added, and a person by the time of their consent. Every format stores both to the microsecond.
    """

    kind: TombstoneKind
    recorded: str = field(default_factory=lambda: format_time(datetime.now(UTC)))
    meeting_id: int = 0
    meeting_added: str = ""
    start: Seconds = 0
    end: Seconds = 0
    track_names: tuple[str, ...] = ()
    consents: tuple[str, ...] = ()
    sample_hashes: tuple[str, ...] = ()

    @property
    def is_permanent(self) -> bool:
        """Whether it also applies to the user's own backups, and to whatever is restored."""
        return self.kind in (TombstoneKind.PASSAGE, TombstoneKind.VOICE)

    def overlaps_span(self, start: Seconds, end: Seconds) -> bool:
        return overlaps_passage((self.start, self.end), start, end)


@dataclass(frozen=True, slots=True)
class TombstoneLog:
    """The tombstones of a library or a backup. It is a file beside the database, so that it outlasts a restore."""

    pending: tuple[Tombstone, ...] = ()
    applied: tuple[Tombstone, ...] = ()  # The permanent ones only.

    @property
    def permanent(self) -> tuple[Tombstone, ...]:
        return (*self.applied, *(tombstone for tombstone in self.pending if tombstone.is_permanent))

    @staticmethod
    def load(directory: Path) -> TombstoneLog:
        path = directory / TOMBSTONES_FILE_NAME
        try:
            lists = json.loads(path.read_bytes())
            return TombstoneLog(*(tuple(map(_parse_tombstone, lists[name])) for name in ("pending", "applied")))
        except FileNotFoundError:
            return TombstoneLog()
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise LibraryError(f"{path} is damaged; replace it with the one in a backup, or delete it.") from error

    def save(self, directory: Path) -> None:
        save_file(directory / TOMBSTONES_FILE_NAME, json.dumps(asdict(self)).encode(), overwrite=True, mode=0o600)


def hash_sample(sample_audio: bytes) -> str:
    return hashlib.sha256(sample_audio).hexdigest()


def _parse_tombstone(json_object: dict[str, object]) -> Tombstone:
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in json_object.items()}
    values["kind"] = TombstoneKind(str(values["kind"]))
    return Tombstone(**values)  # type: ignore[arg-type]
