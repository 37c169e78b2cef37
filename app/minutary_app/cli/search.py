"""`minutary search`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from minutary_app.cli import options
from minutary_app.cli.console import exit_on_error, print_json, print_line, print_note
from minutary_app.export.formats import format_timestamp

if TYPE_CHECKING:
    from minutary_app.library.records import SearchHit
    from minutary_app.minutes.search import MinutesHit


@exit_on_error()
def search_meetings(
    words: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help='Words, and "phrases in quotes".')] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this person said.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="The newest so many.")] = 200,
    series_name: options.SeriesFilter = None,
    tag: options.TagFilter = None,
    first_day: options.FirstDay = None,
    last_day: options.LastDay = None,
    as_json: options.JsonFlag = False,
) -> None:
    """Find words in the titles, the minutes and the transcripts of all meetings."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.search import search_library

    meeting_filter = options.build_meeting_filter(series_name, tag, first_day, last_day)
    hits = search_library(Library(), " ".join(words or ()), person, limit, meeting_filter)
    rows = list(map(_serialize_hit, hits))
    if as_json:
        print_json(rows)
        return
    for row in rows:
        timestamp = "" if row["start"] is None else f"[{format_timestamp(row['start'])}] "
        print_line(f"{row['meeting']:>4}  {row['title']}  {timestamp}{row['speaker'] or row['kind']}: {row['text']}")
    if not hits:
        print_note("Nothing was found.")
    elif len(hits) == limit:
        print_note("There may be more; raise --limit to see them.")


def _serialize_hit(hit: MinutesHit | SearchHit) -> dict[str, Any]:
    from minutary_app.minutes.search import MinutesHit

    row = {"meeting": hit.meeting_id, "title": hit.title}
    if isinstance(hit, MinutesHit):
        return row | {"kind": hit.kind or "title", "speaker": None, "start": hit.moment, "text": hit.text}
    return row | {
        "kind": "speech",
        "speaker": hit.segment.speaker,
        "start": hit.segment.start,
        "text": hit.segment.text,
    }
