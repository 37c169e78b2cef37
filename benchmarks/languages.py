"""Measures the word error rate on real speech in six of Parakeet's other languages.

SHARE is the `usr/share` of Debian's asterisk-core-sounds-LANGUAGE and -LANGUAGE-g722 for es, fr, it and ru, and of
fillets-ng-data with its -cs and -nl. Case, punctuation and accents are not scored.
"""

import gzip
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from rapidfuzz.distance import Levenshtein
from reporting import create_argument_parser, print_table_header, print_table_row

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.pipeline import Engine

GAME_LANGUAGES = ("cs", "nl")
TELEPHONE_LANGUAGES = ("fr", "it", "ru", "es")
SECONDS_PER_LANGUAGE = 240
MAX_UTTERANCE_SECONDS = 9
MIN_UTTERANCE_WORDS = 5
PAUSE_SAMPLES = SAMPLE_RATE // 5
TARGET_RMS = 0.05
NON_VERBATIM_PATTERN = re.compile(r"[\d\[(<*#%]")  # digits and stage directions
DIALOGUE_PATTERN = re.compile(r'dialogId\("([^"]+)".*\n\s*dialogStr\("(.*)"\)')


def list_telephone_prompts(share_directory: Path, language: str) -> Iterator[tuple[Path, str]]:
    """Yield the audio path and the text of each of Asterisk's prompts."""
    audio_directory = next(share_directory.glob(f"asterisk/sounds/{language}_*"))
    script_path = next(share_directory.glob(f"doc/asterisk-core-sounds-{language}/core-*.txt.gz"))
    for line in gzip.decompress(script_path.read_bytes()).decode(errors="ignore").splitlines():
        name, _, text = line.partition(": ")
        yield audio_directory / f"{name}.g722", text


def list_game_dialogue(share_directory: Path, language: str) -> Iterator[tuple[Path, str]]:
    """Yield the audio path and the text of each line of Fish Fillets."""
    game_directory = share_directory / "games" / "fillets-ng"
    for script_path in sorted(game_directory.glob(f"script/*/dialogs_{language}.lua")):
        for name, text in DIALOGUE_PATTERN.findall(script_path.read_text("utf-8")):
            yield game_directory / "sound" / script_path.parent.name / language / f"{name}.ogg", text


def read_samples(path: Path) -> Floats:
    if path.suffix != ".g722":
        return read(path)
    with av.open(path, format="g722") as container:  # raw G.722 has no header from which to detect it
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)]) / np.float32(32768)


def split_normalized_words(text: str) -> list[str]:
    """Return the words in lower case, without accents."""
    decomposed = unicodedata.normalize("NFD", text.lower())
    return re.findall(r"\w+", "".join(character for character in decomposed if not unicodedata.combining(character)))


def sample_utterances(share_directory: Path, language: str) -> Iterator[tuple[Floats, str]]:
    """Yield the samples and the text of random utterances, up to `SECONDS_PER_LANGUAGE`."""
    list_utterances = list_game_dialogue if language in GAME_LANGUAGES else list_telephone_prompts
    candidates = [
        (path, text)
        for path, text in list_utterances(share_directory, language)
        if len(text.split()) >= MIN_UTTERANCE_WORDS and not NON_VERBATIM_PATTERN.search(text)
    ]
    sample_count = 0
    for index in np.random.default_rng(0).permutation(len(candidates)):
        if sample_count >= SECONDS_PER_LANGUAGE * SAMPLE_RATE:
            return
        path, text = candidates[index]
        if not path.exists():
            continue
        samples = read_samples(path)
        if len(samples) < MAX_UTTERANCE_SECONDS * SAMPLE_RATE:
            sample_count += len(samples)
            yield samples, text


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("share_directory", type=Path, metavar="SHARE")
    options = parser.parse_args()
    engine = Engine()
    print_table_header("Language", "Words", "WER")
    for language in GAME_LANGUAGES + TELEPHONE_LANGUAGES:
        reference = []
        with engine.start() as session:
            for samples, text in sample_utterances(options.share_directory, language):
                session.feed(np.pad(samples * (TARGET_RMS / samples.std()), (0, PAUSE_SAMPLES)))
                reference += split_normalized_words(text)
            transcript = session.finish()
        hypothesis = split_normalized_words(" ".join(segment.text for segment in transcript.segments))
        word_error_rate = Levenshtein.distance(reference, hypothesis) / len(reference)
        print_table_row(language, len(reference), f"{100 * word_error_rate:.1f}")


if __name__ == "__main__":
    main()
