"""Measures speaker identification in each registration mode.

Each SET comes from `minutary-train simulate --enrollment`. Each speaker of a meeting in turn is left unenrolled, while
the others are enrolled. The enrolled speakers who are absent come from the training split of DATA.
"""

import timeit
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from reporting import create_argument_parser, print_table_header, print_table_row

from minutary_engine.arrays import Floats, normalize_l2
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.identification.roster import Roster
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.pipeline import Engine
from minutary_engine.transcript import SegLSTEntry, Transcript, is_speaker_label
from minutary_training.corpora.recordings import read_reference
from minutary_training.corpora.utterances import Split, read_utterances_by_speaker
from minutary_training.scoring import ErrorCounts, score_cpwer, score_sawer

type VoiceprintsByName = dict[str, list[Voiceprint]]

NO_REGIST = "No-Regist"
SMALL_ABSENT_COUNT = 50
ENROLLMENT_SECONDS = 20
MAX_ENROLLMENT_UTTERANCES = 8
TIMED_ROSTER_SIZE = 1000
TIMED_SPEAKER_COUNT = 12
TIMED_REPETITIONS = 20


@dataclass
class ModeResult:
    """The totals of one registration mode over all trials."""

    cpwer_counts: ErrorCounts = field(default_factory=ErrorCounts)
    sawer_counts: ErrorCounts = field(default_factory=ErrorCounts)
    correct_name_count: int = 0
    wrong_name_count: int = 0
    enrolled_speaker_count: int = 0
    speaker_count: int = 0

    def add_trial(self, reference: list[SegLSTEntry], transcript: Transcript, unenrolled_speaker: str) -> None:
        hypothesis = transcript.to_seglst("")
        self.cpwer_counts += score_cpwer(reference, hypothesis)
        self.sawer_counts += score_sawer(reference, hypothesis, [unenrolled_speaker])
        for name, true_name in find_true_speakers(reference, transcript).items():
            if name == true_name:
                self.correct_name_count += 1
            elif not is_speaker_label(name):
                self.wrong_name_count += 1
        speaker_count = len({segment["speaker"] for segment in reference})
        self.speaker_count += speaker_count
        self.enrolled_speaker_count += speaker_count - 1

    def format_identification_cells(self) -> list[str]:
        return [
            f"{self.sawer_counts.error_percent:.2f}",
            f"{self.correct_name_count}/{self.enrolled_speaker_count}",
            f"{self.wrong_name_count}/{self.speaker_count}",
        ]


def find_true_speakers(reference: list[SegLSTEntry], transcript: Transcript) -> dict[str, str]:
    """Map each of the transcript's speakers to the reference speaker with whom they share the most time."""
    shared_seconds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for segment in transcript.segments:
        for turn in reference:
            seconds = min(segment.end, turn["end_time"]) - max(segment.start, turn["start_time"])
            shared_seconds[segment.speaker][turn["speaker"]] += max(seconds, 0)
    return {speaker: max(totals, key=totals.__getitem__) for speaker, totals in shared_seconds.items()}


def build_rosters(present: VoiceprintsByName, absent: VoiceprintsByName, rng: np.random.Generator) -> dict[str, Roster]:
    """Return the roster of each mode that has one."""
    sampled_names = rng.choice(list(absent), SMALL_ABSENT_COUNT, replace=False).tolist()
    sampled_absent = {name: absent[name] for name in sampled_names}
    return {
        "Match-Regist": Roster(present, list(present)),
        f"Over-Regist, {SMALL_ABSENT_COUNT} absent": Roster(present | sampled_absent),
        f"Over-Regist, {len(absent)} absent": Roster(present | absent),
    }


def measure_set(directory: Path, engine: Engine, absent: VoiceprintsByName) -> dict[str, ModeResult]:
    enrollment_paths = sorted(directory.glob("enroll/*.flac"))
    voiceprints = engine.compute_voiceprints(map(read, enrollment_paths))
    enrolled = {path.stem: [voiceprint] for path, voiceprint in zip(enrollment_paths, voiceprints, strict=True)}
    rng = np.random.default_rng(0)
    results: dict[str, ModeResult] = defaultdict(ModeResult)
    for audio_path in sorted(directory.glob("*.flac")):
        reference = read_reference(audio_path)
        speakers = sorted({segment["speaker"] for segment in reference})
        anonymous_transcript = engine.transcribe(audio_path)
        # With a roster the engine computes more embeddings. After that one pass, any roster can be applied cheaply.
        with engine.start(roster=Roster(enrolled)) as session:
            session.feed(read(audio_path))
            session.flush()
            for unenrolled_speaker in speakers:
                results[NO_REGIST].add_trial(reference, anonymous_transcript, unenrolled_speaker)
                present = {name: enrolled[name] for name in speakers if name != unenrolled_speaker}
                for mode, roster in build_rosters(present, absent, rng).items():
                    results[mode].add_trial(reference, session.build_transcript(roster), unenrolled_speaker)
    return results


def enroll_absent_speakers(data_directory: Path, engine: Engine, speaker_count: int) -> VoiceprintsByName:
    """Prefer LibriSpeech's speakers, who are the most likely to be confused with those of the sets."""
    utterances_by_speaker = read_utterances_by_speaker(data_directory / "voices", Split.TRAIN)
    names = sorted(utterances_by_speaker, key=lambda name: not name.startswith("librispeech"))[:speaker_count]

    def read_enrollment_sample(name: str) -> Floats:
        utterances = utterances_by_speaker[name][:MAX_ENROLLMENT_UTTERANCES]
        samples = np.concatenate([utterance.read_samples() for utterance in utterances])
        return samples[: ENROLLMENT_SECONDS * SAMPLE_RATE]

    voiceprints = engine.compute_voiceprints(map(read_enrollment_sample, names))
    return {name: [voiceprint] for name, voiceprint in zip(names, voiceprints, strict=True)}


def measure_matching_seconds(template: Voiceprint) -> float:
    """Return the time to build a large roster of voiceprints like `template`, and to identify a meeting's speakers."""
    embeddings = normalize_l2(np.random.default_rng(0).normal(size=(TIMED_ROSTER_SIZE, len(template.embedding))))
    voiceprints_by_name = {
        str(index): [Voiceprint(template.model_name, embedding, ENROLLMENT_SECONDS, narrowband_fraction=0)]
        for index, embedding in enumerate(embeddings)
    }

    def identify_speakers() -> None:
        Roster(voiceprints_by_name).identify_embeddings(embeddings[:TIMED_SPEAKER_COUNT])

    return timeit.timeit(identify_speakers, number=TIMED_REPETITIONS) / TIMED_REPETITIONS


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("set_directories", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--joint", action="store_true", help="use the joint engine")
    parser.add_argument("--absent", type=int, default=300, help=f"absent speakers; at least {SMALL_ABSENT_COUNT}")
    options = parser.parse_args()
    engine = Engine().joint() if options.joint else Engine()
    absent = enroll_absent_speakers(options.data_directory, engine, options.absent)
    print_table_header("Set", "Mode", "cpWER", "saWER", "Named", "Wrongly named")
    for directory in options.set_directories:
        for mode, result in measure_set(directory, engine, absent).items():
            cells = ["", "", ""] if mode == NO_REGIST else result.format_identification_cells()
            print_table_row(directory.name, mode, f"{result.cpwer_counts.error_percent:.2f}", *cells)
    [template] = next(iter(absent.values()))
    print(f"\nMatching against {TIMED_ROSTER_SIZE:,} people: {1000 * measure_matching_seconds(template):.1f} ms")


if __name__ == "__main__":
    main()
