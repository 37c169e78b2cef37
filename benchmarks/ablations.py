"""Trains the shipped recipe on a small budget, with one change at a time, and scores each variant on SET.

WORK is the work directory of `minutary-train fit joint`, whose simulated meetings and cache are reused.
"""

from pathlib import Path

from joint import COMPARISON_COLUMNS, format_comparison_cells, run_speech_llm
from reporting import create_argument_parser, print_table_header, print_table_row

from minutary_engine.backends.speech_llm.transcriber import SpeechLLMTranscriber
from minutary_engine.pipeline import Engine
from minutary_training.corpora.recordings import list_valid_recordings
from minutary_training.speech_llm.export import export_model
from minutary_training.speech_llm.recipe import Recipe, read_recipe
from minutary_training.speech_llm.recording_cache import load_cached_recording
from minutary_training.speech_llm.trainer import train_speech_llm

CUE_STAGE_STEPS = 60
LLM_STAGE_STEPS = 5  # in each of the two


def build_variants() -> dict[str, Recipe]:
    baseline = read_recipe("joint").override_size(None, LLM_STAGE_STEPS)
    baseline.stages[0] = baseline.stages[0].model_copy(update={"step_count": CUE_STAGE_STEPS})

    def override_cue_interval(frames: int) -> Recipe:
        return baseline.model_copy(update={"model": baseline.model.model_copy(update={"cue_interval_frames": frames})})

    def override_stages(**fields: object) -> Recipe:
        return baseline.model_copy(update={"stages": [stage.model_copy(update=fields) for stage in baseline.stages]})

    return {
        "K = 5": baseline,
        "K = 1": override_cue_interval(1),
        "K = 10": override_cue_interval(10),
        "no cues": override_cue_interval(0),
        "no weighted loss": override_stages(loss_weights=(1, 1, 1)),
        "no simulated stage": override_stages(corpora=["meetings"]),  # only AMI's turn-taking
    }


def train_variant(name: str, recipe: Recipe, data_directory: Path, work_directory: Path, engine: Engine) -> Path:
    """Return the variant's exported model, training it first if it does not exist."""
    variant_directory = work_directory / "ablations" / name
    if not variant_directory.exists():
        variant_directory.mkdir(parents=True)
        for shared_name in ("staged", "cache"):
            (variant_directory / shared_name).symlink_to((work_directory / shared_name).absolute())
    model_directory = variant_directory / "model"
    if not model_directory.exists():
        train_speech_llm(recipe, data_directory, {}, variant_directory, engine)
        export_model(variant_directory, model_directory)
    return model_directory


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("work_directory", type=Path, metavar="WORK")
    parser.add_argument("set_directory", type=Path, metavar="SET")
    options = parser.parse_args()
    engine = Engine()
    cache_directory = options.work_directory / "cache" / options.set_directory.name
    audio_paths = list_valid_recordings(options.set_directory)
    recordings = [load_cached_recording(path, engine, cache_directory) for path in audio_paths]
    print_table_header("Variant", *COMPARISON_COLUMNS)
    for name, recipe in build_variants().items():
        model_directory = train_variant(name, recipe, options.data_directory, options.work_directory, engine)
        results = run_speech_llm(SpeechLLMTranscriber(model_directory), recordings)
        print_table_row(name, *format_comparison_cells(recordings, results))


if __name__ == "__main__":
    main()
