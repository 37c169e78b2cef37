"""Concatenates recordings and their references, to make a long or a dense meeting."""

from pathlib import Path

from reporting import create_argument_parser

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import AudioFile
from minutary_engine.audio.encoding import open_flac_writer
from minutary_training.corpora.recordings import read_reference, write_reference


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("output_path", type=Path, metavar="OUTPUT.flac")
    parser.add_argument("audio_paths", nargs="+", type=Path, metavar="AUDIO")
    parser.add_argument("--times", type=int, default=1, help="repeat the whole sequence this many times")
    options = parser.parse_args()
    options.output_path.parent.mkdir(parents=True, exist_ok=True)
    reference = []
    offset_seconds = 0.0
    with open_flac_writer(options.output_path) as append_samples:
        for audio_path in options.audio_paths * options.times:
            for segment in read_reference(audio_path):
                segment["start_time"] += offset_seconds
                segment["end_time"] += offset_seconds
                reference.append(segment)
            for block in AudioFile(audio_path):
                append_samples(block)
                offset_seconds += len(block) / SAMPLE_RATE
    write_reference(options.output_path, reference)


if __name__ == "__main__":
    main()
