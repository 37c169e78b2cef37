"""The `minutary-train` command. Each subcommand imports torch and the scorers only if it needs them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated

import soundfile
import typer
from typer import Argument, Option

from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.errors import MinutaryError
from minutary_engine.pipeline import Engine
from minutary_engine.transcript import SegLSTEntry
from minutary_training.corpora.recordings import convert_directory_to_corpus, list_valid_recordings, read_reference
from minutary_training.corpora.utterances import Split
from minutary_training.parakeet_files import install_parakeet_graphs
from minutary_training.seglst import read_seglst
from minutary_training.simulation.acoustics import Channel
from minutary_training.simulation.meeting_sets import MeetingSetSpec, simulate_meeting_set
from minutary_training.simulation.simulator import Simulator
from minutary_training.simulation.turns import TurnStyle

ENROLLMENT_SECONDS = 20
DEFAULT_MEETING_SECONDS = 180
DEFAULT_SPEAKER_COUNTS = range(2, 11)
# Each of these modules has a function `run_recipe(data_directory, work_directory, hours, step_count)`.
SMALL_MODEL_RECIPE_MODULES = {
    "voices": "minutary_training.speaker_embedding.recipe",
    "overlap": "minutary_training.overlap.recipe",
    "language": "minutary_training.language",
    "pruning": "minutary_training.pruning.recipe",
}

app = typer.Typer(
    help="Prepare and simulate meetings; train, score and export models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
DataDirectory = Annotated[
    Path, Argument(metavar="DATA", help="A directory with voices/manifest.jsonl, rir/ and noise/.")
]
CorpusOutputDirectory = Annotated[
    Path, Argument(metavar="OUTPUT", help="Receives NAME.flac and NAME.json (SegLST) for each recording.")
]


@contextmanager
def _exit_on_expected_error() -> Iterator[None]:
    """Print the error's message without a traceback, and exit with status 1."""
    try:
        yield
    except (MinutaryError, OSError) as error:
        sys.exit(str(error))


@app.command("simulate")
@_exit_on_expected_error()
def simulate_corpus(
    data_directory: DataDirectory,
    output_directory: CorpusOutputDirectory,
    split: Split = Split.TUNE,
    meeting_count: Annotated[int, Option("--count", min=1)] = 10,
    durations_seconds: Annotated[list[float] | None, Option("--seconds", min=1, help="Default: 180.")] = None,
    speaker_counts: Annotated[list[int] | None, Option("--people", min=1, help="Default: 2 to 10.")] = None,
    style: TurnStyle = TurnStyle.TALK,
    channels: Annotated[list[Channel] | None, Option("--channel", help="Default: all.")] = None,
    write_enrollment: Annotated[
        bool, Option("--enrollment", help="Also write enroll/SPEAKER.flac: 20 s of another session.")
    ] = False,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Simulate meetings with their references. Repeat --seconds, --people or --channel to draw from several values."""
    simulator = Simulator(data_directory, split, Parakeet(install_parakeet_graphs()))
    if write_enrollment:
        enrollment_directory = output_directory / "enroll"
        enrollment_directory.mkdir(parents=True, exist_ok=True)
        for speaker, samples in simulator.reserve_enrollment_samples(ENROLLMENT_SECONDS).items():
            soundfile.write(enrollment_directory / f"{speaker}.flac", samples, SAMPLE_RATE)
    spec = MeetingSetSpec(
        meeting_count=meeting_count,
        seed=seed,
        style=style,
        speaker_counts=speaker_counts or DEFAULT_SPEAKER_COUNTS,
        durations_seconds=durations_seconds or [DEFAULT_MEETING_SECONDS],
        channels=channels or list(Channel),
    )
    for audio_path in simulate_meeting_set(lambda: simulator, spec, output_directory):
        print(audio_path, flush=True)


@app.command("prepare")
@_exit_on_expected_error()
def prepare_corpus(
    source_path: Annotated[
        Path, Argument(metavar="SOURCE", help="A directory of audio with SegLST, or a Lhotse recording manifest.")
    ],
    output_directory: CorpusOutputDirectory,
    supervisions_path: Annotated[
        Path | None,
        Option(
            "--supervisions", metavar="FILE", help="The Lhotse supervision manifest. Default: the one beside SOURCE."
        ),
    ] = None,
) -> None:
    """Validate recordings with their references, and convert them to a corpus."""
    if source_path.is_dir():
        audio_paths = convert_directory_to_corpus(source_path, output_directory)
    else:
        from minutary_training.corpora.lhotse_manifests import convert_lhotse_to_corpus

        default_path = source_path.parent / source_path.name.replace("recordings", "supervisions")
        audio_paths = convert_lhotse_to_corpus(source_path, supervisions_path or default_path, output_directory)
    for audio_path in audio_paths:
        print(audio_path, flush=True)


@app.command("fit")
@_exit_on_expected_error()
def fit_model(
    recipe_name: Annotated[
        str,
        Argument(
            metavar="RECIPE",
            help=f"joint, sdr-llm, speakerlm, g-star, a TOML file, {', '.join(SMALL_MODEL_RECIPE_MODULES)}.",
        ),
    ],
    data_directory: DataDirectory,
    work_directory: Annotated[
        Path,
        Argument(metavar="WORK", help="Receives features, checkpoints, loss logs and weights. A stopped run resumes."),
    ],
    corpus_assignments: Annotated[
        list[str] | None, Option("--corpus", metavar="NAME=FOLDER", help="A corpus from `prepare` or `simulate`.")
    ] = None,
    hours: Annotated[float | None, Option(min=0.001, help="Hours of simulated meetings in each corpus.")] = None,
    step_count: Annotated[int | None, Option("--steps", min=1, help="Steps in each stage.")] = None,
) -> None:
    """Train the speech-LLM by a recipe, or one of the engine's small models."""
    if recipe_name in SMALL_MODEL_RECIPE_MODULES:
        work_directory.mkdir(parents=True, exist_ok=True)
        recipe_module = import_module(SMALL_MODEL_RECIPE_MODULES[recipe_name])
        for line in recipe_module.run_recipe(data_directory, work_directory, hours, step_count):
            print(line)
        return
    from minutary_training.speech_llm.recipe import read_recipe
    from minutary_training.speech_llm.trainer import train_speech_llm

    corpus_directories = {}
    for assignment in corpus_assignments or ():
        name, _, directory = assignment.partition("=")
        corpus_directories[name] = Path(directory)
    recipe = read_recipe(recipe_name).override_size(hours, step_count)
    train_speech_llm(recipe, data_directory, corpus_directories, work_directory, Engine())


@app.command("export")
@_exit_on_expected_error()
def export_speech_llm(
    work_directory: Annotated[Path, Argument(metavar="WORK", help="The work directory of `fit`.")],
    output_directory: Annotated[Path, Argument(metavar="OUTPUT", help="A new or empty directory.")],
) -> None:
    """Write a speech-LLM directory for `minutary transcribe --joint-model`, or for Settings."""
    from minutary_training.speech_llm.export import export_model

    export_model(work_directory, output_directory)
    print(output_directory)


@app.command("evaluate")
@_exit_on_expected_error()
def evaluate_corpus(
    corpus_directory: Annotated[Path, Argument(metavar="CORPUS", help="Recordings with their references.")],
    use_joint_engine: Annotated[bool, Option("--joint", help="Run the joint engine instead of the fast one.")] = False,
    model_directory: Annotated[
        Path | None, Option("--model", metavar="FOLDER", help="Run the joint engine with this model from `export`.")
    ] = None,
    hypothesis_directory: Annotated[
        Path | None, Option("--hypotheses", metavar="FOLDER", help="Score its NAME.json files instead of transcribing.")
    ] = None,
) -> None:
    """Print WER, CER, cpWER, tcpWER, saWER and DER, in percent, as JSON."""
    from minutary_training.evaluation import compute_pooled_metrics

    audio_paths = list_valid_recordings(corpus_directory)
    engine = Engine()
    if use_joint_engine or model_directory:
        engine = engine.joint(model_directory)

    def get_hypothesis(audio_path: Path) -> list[SegLSTEntry]:
        if hypothesis_directory:
            return read_seglst(hypothesis_directory / f"{audio_path.stem}.json")
        return engine.transcribe(audio_path).to_seglst(audio_path.stem)

    transcript_pairs = ((read_reference(path), get_hypothesis(path)) for path in audio_paths)
    print(json.dumps(compute_pooled_metrics(transcript_pairs)))
