"""The steps of the recipe. The measured moments stay in the work directory, so that a second run only selects."""

from pathlib import Path

from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from minutary_engine.asr.encoder import LowerEncoder
from minutary_engine.models.parakeet_weights import CheckpointWeights
from minutary_training.corpora.utterances import Split
from minutary_training.parakeet_files import fetch_parakeet_weights, install_parakeet_graphs
from minutary_training.pruning.calibration import CALIBRATION_CONFIG, generate_calibration_clips
from minutary_training.pruning.saliency import measure_moments, select_pruned_neurons
from minutary_training.simulation.simulator import Simulator


def run_recipe(data_directory: Path, work_directory: Path, hours: float | None, step_count: int | None) -> list[Path]:
    """Write neurons.safetensors, and return its path. `step_count` is ignored, because nothing is trained."""
    moments_path = work_directory / "sums.safetensors"
    if not moments_path.exists():
        encoder = LowerEncoder(install_parakeet_graphs())
        weights = CheckpointWeights(fetch_parakeet_weights())
        seconds = (hours or CALIBRATION_CONFIG.hours) * 3600
        clip_count = max(round(seconds / CALIBRATION_CONFIG.clip_seconds), 2)
        clips = generate_calibration_clips(Simulator(data_directory, Split.TRAIN), clip_count)
        save_file(measure_moments(tqdm(clips, "Measuring neurons", clip_count), encoder, weights), moments_path)
    output_path = work_directory / "neurons.safetensors"
    save_file(select_pruned_neurons(load_file(moments_path)), output_path)
    return [output_path]
