"""The current names of the speakers in the items of many meetings, without a query for each item."""

import json
from functools import cached_property

from sqlalchemy import Connection, Text, select, type_coerce

from minutary_app.library.meeting_rows import SPEAKER_DISPLAY_NAME
from minutary_app.library.schema import minutes_items, speakers, transcripts
from minutary_app.minutes.mentions import replace_mentions
from minutary_app.minutes.owners import resolve_speaker_name

MENTIONS_JSON = type_coerce(minutes_items.c.speaker_mentions, Text)  # Unparsed, so that it can be a cache key.


class SpeakerNameCache:
    """Valid for the duration of the connection's transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._renamings_by_json: dict[str, dict[str, str]] = {}

    def get_name(self, meeting_id: int, speaker_id: int) -> str:
        if speaker_id not in self._names_by_id:  # A speaker of another version.
            self._names_by_id[speaker_id] = resolve_speaker_name(self._connection, meeting_id, speaker_id)
        return self._names_by_id[speaker_id]

    def update_mentions(self, meeting_id: int, text: str, mentions_json: str | None) -> str:
        """Return an item's `text` with the current names. `mentions_json` is its `MENTIONS_JSON`."""
        if not mentions_json:
            return text
        renamings = self._renamings_by_json.get(mentions_json)
        if renamings is None:
            names = {spelling: self.get_name(meeting_id, id) for spelling, id in json.loads(mentions_json).items()}
            renamings = names if list(names) != list(names.values()) else {}
            self._renamings_by_json[mentions_json] = renamings
        return replace_mentions(text, renamings) if renamings else text

    @cached_property
    def _names_by_id(self) -> dict[int, str]:
        query = select(speakers.c.id, SPEAKER_DISPLAY_NAME).join(transcripts).where(transcripts.c.current)
        return dict(self._connection.execute(query).all())
