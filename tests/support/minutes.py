"""A scripted writer and model, so that tests of the application do not depend on the real prompts."""

from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from minutary_app.jobs import minutes_drafting
from minutary_app.jobs.protocol import Job
from minutary_app.minutes import drafting
from minutary_app.minutes.edits import UpdateItem
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.items import ItemKind, SummaryItem, TimeSpan
from minutary_engine.summarization.language_model import Prompt, Reply
from support.transcripts import make_transcript
from support.waiting import wait_until

OFFICE_TRANSCRIPT = make_transcript(
    ("Speaker 1", "First, the office."),
    ("Speaker 2", "The rent is 900 a month."),
    ("Speaker 1", "We have decided to take the smaller building."),
    ("Speaker 2", "I will call the owner by Friday."),
    ("Speaker 1", "Second, hiring."),
    ("Speaker 3", "Forty people applied."),
    ("Speaker 2", "Ten of them are local."),
    ("Speaker 3", "Do we pay for relocation?"),
)
SUMMARY_TEXT = "The meeting took place."
KINDS_BY_CUE = {
    "First,": ItemKind.TOPIC,
    "Second,": ItemKind.TOPIC,
    "decided": ItemKind.DECISION,
    "I will": ItemKind.ACTION,
    "?": ItemKind.QUESTION,
}


class EchoModel:
    """Replies with the prompt. `on_prompt` is called before each reply with the number of prompts so far."""

    model_name = "echo"
    batch_size = 1

    def __init__(self, on_prompt=None):
        self.prompt_texts = []
        self._on_prompt = on_prompt

    def generate_replies(self, prompts):
        [prompt] = prompts
        self.prompt_texts.append(prompt.user_text)
        if self._on_prompt:
            self._on_prompt(len(self.prompt_texts))
        return [Reply(prompt.user_text)]


def write_scripted_minutes(transcript, model, progress):
    """Return a summary, and for each segment one item whose text is the reply to "SPEAKER said: TEXT"."""
    items = []
    for index, segment in enumerate(transcript.segments):
        progress("Writing", index, len(transcript.segments))
        [reply] = model.generate_replies([Prompt("", f"{segment.speaker} said: {segment.text}")])
        kind = next((kind for cue, kind in KINDS_BY_CUE.items() if cue in segment.text), ItemKind.POINT)
        owner, due = (segment.speaker, "Friday") if kind == ItemKind.ACTION else ("", "")
        items.append(SummaryItem(kind, reply.text, (TimeSpan(segment.start, segment.end),), owner, due))
    return [SummaryItem(ItemKind.SUMMARY, SUMMARY_TEXT, items[-1].evidence), *items]


def write_scripted_draft(library, meeting_id=1, model=None, **options):
    with patch.object(drafting, "write_minutes", write_scripted_minutes):
        return drafting.write_draft(library, meeting_id, model or EchoModel(), **options)


def find_item(library, text_part, meeting_id=1):
    [item] = [item for item in load_minutes(library, meeting_id).items if text_part in item.text]
    return item


def update_item(library, text_part, **changes):
    apply_minutes_edit(library, 1, UpdateItem(find_item(library, text_part).id, changes))


@dataclass(frozen=True)
class ScriptedDraftJob(Job):
    """Runs `job` in the worker process with the scripted writer. A local model waits while `pause_path` exists."""

    job: minutes_drafting.DraftMinutesJob
    pause_path: Path

    def run(self, context):
        def pause_after_three_prompts(prompt_count):
            wait_until(lambda: prompt_count <= 3 or not self.pause_path.exists())

        drafting.write_minutes = write_scripted_minutes
        if self.job.server is None:
            minutes_drafting._load_model = lambda server, progress: EchoModel(pause_after_three_prompts)
        return self.job.run(context)
