"""The steps of the recipe. Each keeps its results in the work directory, so an interrupted run resumes."""

from pathlib import Path

from minutary_engine.asr.encoder import LowerEncoder
from minutary_training.corpora.utterances import Split
from minutary_training.frame_features import cache_simulated_features
from minutary_training.parakeet_files import install_parakeet_graphs
from minutary_training.simulation.simulator import Simulator
from minutary_training.simulation.turns import TurnStyle
from minutary_training.speaker_embedding.head import export_embedding_head
from minutary_training.speaker_embedding.trainer import (
    EmbeddingTrainingConfig,
    load_embedding_dataset,
    train_embedding_head,
)

DEFAULT_HOURS = 32


def run_recipe(data_directory: Path, work_directory: Path, hours: float | None, step_count: int | None) -> list[Path]:
    """Write voices.onnx, and return its path."""
    encoder = LowerEncoder(install_parakeet_graphs())
    simulator = Simulator(data_directory, Split.TRAIN)
    feature_paths = cache_simulated_features(
        simulator, encoder, work_directory / "features", hours or DEFAULT_HOURS, [TurnStyle.TALK]
    )
    config = EmbeddingTrainingConfig(step_count) if step_count else EmbeddingTrainingConfig()
    head = train_embedding_head(load_embedding_dataset(feature_paths), config, work_directory / "checkpoint.pt")
    output_path = work_directory / "voices.onnx"
    export_embedding_head(head, output_path)
    return [output_path]
