"""Measures what a glossary gains on rare words, and how often terms that are never spoken replace ordinary words.

A word is rare if it has at least six letters, is not in AMI's training text, and is spoken by only one speaker of DATA.
False replacements are counted in the English recordings of each SET, with terms that sound like ordinary words.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from meeteval.wer import siso_word_error_rate
from reporting import create_argument_parser, print_table_header, print_table_row
from sound_alike_terms import NAMES_AND_PRODUCTS, generate_compound_terms, generate_neighbor_terms

from minutary_engine.arrays import Floats
from minutary_engine.asr.glossary import Glossary
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.chunk import VadChunker
from minutary_engine.audio.decoding import read
from minutary_engine.audio.vad import EnergyVad
from minutary_engine.audio.windows import WindowSegmenter
from minutary_engine.models.versions import compute_parakeet_graphs_hash
from minutary_engine.transcript import Word
from minutary_engine.workers import create_worker_pool
from minutary_training.corpora.ami import read_ami_meetings
from minutary_training.corpora.recordings import list_valid_recordings, read_reference
from minutary_training.corpora.utterances import SourceUtterance, Split, read_utterances_by_speaker
from minutary_training.parakeet_files import install_parakeet_graphs
from minutary_training.scoring import normalize_text

UNSPOKEN_TERM_COUNT = 200
UTTERANCE_COUNT = 200
MAX_UTTERANCE_SECONDS = 20
MIN_RARE_WORD_LETTERS = 6


class FirstPass(NamedTuple):
    words: list[Word]
    encoder_frames: Floats


def collect_vocabulary(utterances: Iterable[SourceUtterance]) -> set[str]:
    return {word for utterance in utterances for word in normalize_text(utterance.text or "").split()}


def find_rare_words(data_directory: Path) -> set[str]:
    speaker_counts = Counter[str]()
    for split in Split:
        for utterances in read_utterances_by_speaker(data_directory / "voices", split).values():
            speaker_counts.update(collect_vocabulary(utterances))
    rare_words = {
        word
        for word, speaker_count in speaker_counts.items()
        if speaker_count == 1 and len(word) >= MIN_RARE_WORD_LETTERS and word.isalpha()
    }
    for meeting in read_ami_meetings(data_directory, "train"):
        rare_words -= {word.normalized_text for segment in meeting.segments for word in segment.words}
    return rare_words


def sample_utterances(data_directory: Path, split: Split, rng: np.random.Generator) -> list[SourceUtterance]:
    """Return random utterances that have a reference text and fit one window."""
    utterances_by_speaker = read_utterances_by_speaker(data_directory / "voices", split)
    transcribed = [utterance for group in utterances_by_speaker.values() for utterance in group if utterance.text]
    shuffled = (transcribed[index] for index in rng.permutation(len(transcribed)))
    max_samples = MAX_UTTERANCE_SECONDS * SAMPLE_RATE
    short_utterances = (utterance for utterance in shuffled if len(utterance.read_samples()) < max_samples)
    return list(islice(short_utterances, UTTERANCE_COUNT))


def split_into_windows(audio_path: Path) -> list[Floats]:
    chunker = VadChunker()
    segmenter = WindowSegmenter()
    chunks = map(EnergyVad().detect_speech, [*chunker.feed(read(audio_path)), *chunker.finish()])
    windows = [window for chunk in chunks for window in segmenter.feed(chunk)]
    return [window.audio.samples for window in [*windows, *segmenter.finish()]]


def run_first_pass(parakeet: Parakeet, cache_directory: Path, samples: Floats) -> FirstPass:
    """Decode `samples`. The encoder runs only if `cache_directory` lacks its output."""
    path = cache_directory / f"{compute_parakeet_graphs_hash()}-{sha256(samples.tobytes()).hexdigest()}.npy"
    if not path.exists():
        np.save(path, parakeet.encode(parakeet.lower_encoder.run_lower_layers(samples).hidden))
    encoder_frames = np.load(path)
    return FirstPass(parakeet.decode(encoder_frames), encoder_frames)


def run_first_passes(parakeet: Parakeet, cache_directory: Path, windows: Iterable[Floats]) -> list[FirstPass]:
    with create_worker_pool() as pool:
        return list(pool.map(partial(run_first_pass, parakeet, cache_directory), windows))


def list_replacements(glossary: Glossary, first_passes: Iterable[FirstPass]) -> list[str]:
    """Return each change that `glossary` makes, even if only to the letter case, as "old > new"."""
    replacements = []
    for words, encoder_frames in first_passes:
        old_texts = [word.text for word in words]
        new_texts = [word.text for word in glossary.apply_terms(words, encoder_frames)]
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_texts, new_texts).get_opcodes():
            if tag != "equal":
                replacements.append(" ".join([*old_texts[old_start:old_end], ">", *new_texts[new_start:new_end]]))
    return replacements


def report_rare_words(parakeet: Parakeet, cache_directory: Path, data_directory: Path, split: Split) -> None:
    rng = np.random.default_rng(0)
    rare_words = find_rare_words(data_directory)
    utterances = sample_utterances(data_directory, split, rng)
    references = [normalize_text(utterance.text or "") for utterance in utterances]
    spoken_terms = rare_words & collect_vocabulary(utterances)
    unspoken_terms = rng.choice(sorted(rare_words - spoken_terms), UNSPOKEN_TERM_COUNT, replace=False).tolist()
    term_lists = {
        "none": [],
        f"the {len(spoken_terms)} rare words": sorted(spoken_terms),
        f"{UNSPOKEN_TERM_COUNT} unspoken": unspoken_terms,
    }
    first_passes = run_first_passes(parakeet, cache_directory, (utterance.read_samples() for utterance in utterances))
    reference_word_count = sum(len(reference.split()) for reference in references)
    print_table_header("Terms", "Rare words missed", "WER")
    for list_name, terms in term_lists.items():
        glossary = Glossary(terms, parakeet)
        missed_count = 0
        error_count = 0
        for reference, first_pass in zip(references, first_passes, strict=True):
            hypothesis = normalize_text(" ".join(word.text for word in glossary.apply_terms(*first_pass)))
            missed_terms = spoken_terms - set(hypothesis.split())
            missed_count += sum(1 for word in reference.split() if word in missed_terms)
            error_count += siso_word_error_rate(reference, hypothesis).errors
        print_table_row(list_name, missed_count, f"{100 * error_count / reference_word_count:.2f}")


def report_false_replacements(parakeet: Parakeet, cache_directory: Path, audio_paths: Sequence[Path]) -> None:
    references = [normalize_text(segment["words"]).split() for path in audio_paths for segment in read_reference(path)]
    term_lists = {
        "names and products": NAMES_AND_PRODUCTS,
        "compounds of frequent word pairs": generate_compound_terms(references),
        "rare neighbors of frequent words": generate_neighbor_terms(references),
    }
    windows = (window for path in audio_paths for window in split_into_windows(path))
    first_passes = run_first_passes(parakeet, cache_directory, windows)
    word_count = sum(len(first_pass.words) for first_pass in first_passes)
    print_table_header("Terms", f"False replacements in {word_count:,} words", "The most frequent")
    for list_name, terms in term_lists.items():
        replacements = Counter(list_replacements(Glossary(terms, parakeet), first_passes))
        examples = "; ".join(replacement for replacement, _ in replacements.most_common(5))
        print_table_row(f"{len(terms)} {list_name}", replacements.total(), examples)


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("split", nargs="?", type=Split, default=Split.SCORE, metavar="SPLIT")
    parser.add_argument("--meetings", nargs="+", type=Path, default=[], metavar="SET")
    parser.add_argument("--cache", type=Path, metavar="DIRECTORY", help="keep the encoder's output for the next run")
    options = parser.parse_args()
    parakeet = Parakeet(install_parakeet_graphs())
    with TemporaryDirectory() as temporary_directory:
        cache_directory = options.cache or Path(temporary_directory)
        cache_directory.mkdir(parents=True, exist_ok=True)
        report_rare_words(parakeet, cache_directory, options.data_directory, options.split)
        if audio_paths := [path for directory in options.meetings for path in list_valid_recordings(directory)]:
            print()
            report_false_replacements(parakeet, cache_directory, audio_paths)


if __name__ == "__main__":
    main()
