"""Runs Minutary with the interface that compare.py expects of a system.

Decoding, transcribing, storing and exporting are timed; loading the models is not. Set WHISPER=1 to load Whisper
beforehand too.
"""

import os
import tempfile
import time
from pathlib import Path

from reporting import create_argument_parser

from minutary_app.files import save_file
from minutary_app.jobs.importing import import_meeting
from minutary_app.library.meetings import Library
from minutary_app.minutes.exports import export
from minutary_engine.pipeline import Engine
from minutary_engine.progress import ignore_progress


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("output_directory", type=Path, metavar="OUTPUT_DIRECTORY")
    parser.add_argument("audio_paths", nargs="+", type=Path, metavar="AUDIO")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as library_home:
        library = Library(library_home)
        engine = Engine()
        models = engine.load()
        if os.environ.get("WHISPER"):
            models.whisper_loader.load(ignore_progress)
        audio_seconds = 0.0
        start_time = time.perf_counter()
        for audio_path in options.audio_paths:
            meeting = import_meeting(audio_path, library, engine)
            output_path = options.output_directory / f"{meeting.title}.json"
            save_file(output_path, export(meeting.id, "json", library), overwrite=True)
            audio_seconds += meeting.duration
        print(f"{audio_seconds / (time.perf_counter() - start_time):.1f}")


if __name__ == "__main__":
    main()
