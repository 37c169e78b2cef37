"""Draft the minutes of transcripts, and print the time and the peak memory.

Each draft is saved as OUTPUT_DIRECTORY/NAME.json, a list of items, to be read or scored. With --one-prompt, the same
model is instead given the whole transcript and one instruction, as other minutes tools do.
"""

import json
import resource
import time
from dataclasses import asdict
from pathlib import Path

from reporting import create_argument_parser, print_table_header, print_table_row

from minutary_app.importers.captions import read_captions
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.summarization.drafting import build_prompt, parse_sentences
from minutary_engine.summarization.items import ItemKind, SummaryItem
from minutary_engine.summarization.language_model import LanguageModel
from minutary_engine.summarization.local_model import load_local_model
from minutary_engine.summarization.prompts import PLAIN
from minutary_engine.summarization.writer import write_minutes
from minutary_engine.transcript import Transcript

ONE_PROMPT_INSTRUCTION = (
    "Write the minutes of this meeting: a short summary, the topics with their main points, the decisions, the actions "
    "with owner and due date, and the open questions. Write whole sentences."
)
ONE_PROMPT_REPLY_TOKENS = 1000


def write_with_one_prompt(transcript: Transcript, model: LanguageModel) -> list[SummaryItem]:
    text = "\n".join(f"{segment.speaker}: {segment.text}" for segment in transcript.segments)
    prompt = build_prompt(text, ONE_PROMPT_INSTRUCTION, ONE_PROMPT_REPLY_TOKENS, template=PLAIN)
    [reply] = model.generate_replies([prompt])
    return [SummaryItem(ItemKind.POINT, sentence, ()) for sentence in parse_sentences(reply)]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--one-prompt", action="store_true")
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    model = load_local_model(ModelCatalog.from_environment())
    write_items = write_with_one_prompt if arguments.one_prompt else write_minutes
    print_table_header("Meeting", "Minutes", "Items", "Seconds", "CPU seconds", "Peak GB")
    for path in arguments.transcripts:
        transcript = read_captions(path)
        start_time = time.perf_counter()
        start_cpu_time = time.process_time()
        items = write_items(transcript, model)
        durations = [round(time.perf_counter() - start_time), round(time.process_time() - start_cpu_time)]
        peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        output_text = json.dumps([asdict(item) for item in items], indent=1)
        (arguments.output_directory / f"{path.stem}.json").write_text(output_text, encoding="utf-8")
        print_table_row(path.stem, round(transcript.duration / 60), len(items), *durations, f"{peak_gigabytes:.2f}")


if __name__ == "__main__":
    main()
