"""Compares the joint engine with the fast engine. A word differs if the two attribute it to different speakers."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from reporting import create_argument_parser, print_table_header, print_table_row

from minutary_engine.audio.decoding import AudioFile
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.transcriber import SpeechLLMTranscriber
from minutary_engine.pipeline import Engine
from minutary_engine.progress import ignore_progress
from minutary_engine.subsegment import collect_attributed_words
from minutary_engine.transcript import SpeakerId, Transcript, Word, group_words_into_segments
from minutary_training.corpora.recordings import list_valid_recordings
from minutary_training.scoring import ErrorCounts, score_cpwer
from minutary_training.speech_llm.recording_cache import CachedRecording, load_cached_recording

type AttributedWords = list[tuple[SpeakerId, Word]]

COMPARISON_COLUMNS = ("Fast", "Joint", "Words that differ", "Joint is right", "Fast is right")


def run_speech_llm(transcriber: SpeechLLMTranscriber, recordings: Sequence[CachedRecording]) -> list[AttributedWords]:
    results = []
    for recording in recordings:
        with recording.feature_store_path.open("rb") as file:
            subsegments = recording.attributed_subsegments
            results.append(list(transcriber.transcribe(subsegments, FeatureStore(file), {}, None, ignore_progress)))
    return results


def score_attributed_words(recording: CachedRecording, words: AttributedWords) -> ErrorCounts:
    transcript = Transcript(group_words_into_segments(words), duration=0)
    return score_cpwer(recording.reference, transcript.to_seglst(""))


def format_comparison_cells(recordings: Sequence[CachedRecording], results: Sequence[AttributedWords]) -> list[str]:
    """Return the cells of `COMPARISON_COLUMNS`, given the speech-LLM's result for each recording."""
    fast_counts = ErrorCounts()
    joint_counts = ErrorCounts()
    word_count = 0
    differing_count = 0
    joint_correct_count = 0
    fast_correct_count = 0
    for recording, joint_words in zip(recordings, results, strict=True):
        fast_words = collect_attributed_words(recording.attributed_subsegments)
        fast_counts += score_attributed_words(recording, fast_words)
        joint_counts += score_attributed_words(recording, joint_words)
        word_count += len(fast_words)
        joint_ids_by_word = {word: speaker_id for speaker_id, word in joint_words}
        true_names = [name for names in recording.word_speakers for name in names]
        for (fast_id, word), true_name in zip(fast_words, true_names, strict=True):
            joint_id = joint_ids_by_word.get(word)
            if joint_id == fast_id:
                continue
            differing_count += 1
            true_id = recording.speaker_ids_by_name.get(true_name) if true_name else None
            if joint_id == true_id:
                joint_correct_count += 1
            elif fast_id == true_id:
                fast_correct_count += 1
    return [
        f"{fast_counts.error_percent:.2f}",
        f"{joint_counts.error_percent:.2f}",
        f"{differing_count}/{word_count}",
        str(joint_correct_count),
        str(fast_correct_count),
    ]


def measure_plain_decoding_seconds(transcriber: SpeechLLMTranscriber, recordings: Sequence[CachedRecording]) -> float:
    transcriber.speculative = False
    start_time = time.perf_counter()
    run_speech_llm(transcriber, recordings)
    transcriber.speculative = True
    return time.perf_counter() - start_time


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("set_directories", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--model", type=Path, metavar="DIRECTORY", help="from `minutary-train export`")
    parser.add_argument("--plain", action="store_true", help="also time decoding without speculation")
    options = parser.parse_args()
    engine = Engine()
    transcriber = engine.joint(options.model).refiner
    assert isinstance(transcriber, SpeechLLMTranscriber)
    print_table_header("Set", *COMPARISON_COLUMNS, "Speed", "Speed-up from speculation")
    for directory in options.set_directories:
        audio_paths = list_valid_recordings(directory)
        with tempfile.TemporaryDirectory() as cache_directory:
            start_time = time.perf_counter()
            recordings = [load_cached_recording(path, engine, Path(cache_directory)) for path in audio_paths]
            cascade_end_time = time.perf_counter()
            results = run_speech_llm(transcriber, recordings)
            end_time = time.perf_counter()
            speed_up = ""
            if options.plain:
                plain_seconds = measure_plain_decoding_seconds(transcriber, recordings)
                speed_up = f"{plain_seconds / (end_time - cascade_end_time):.1f}x"
        speed = sum(AudioFile(path).duration or 0 for path in audio_paths) / (end_time - start_time)
        print_table_row(directory.name, *format_comparison_cells(recordings, results), f"{speed:.1f}x", speed_up)


if __name__ == "__main__":
    main()
