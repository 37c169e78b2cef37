"""The steps of the recipe. Each keeps its results in the work directory, so an interrupted run resumes."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from threadpoolctl import threadpool_limits

from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio.vad import PyannoteVad
from minutary_engine.backends.cascade.overlap.detection import OverlapDetector
from minutary_engine.diarization.embedders import EmbeddingHead
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import ModelRole
from minutary_training.corpora.utterances import Split
from minutary_training.frame_features import cache_simulated_features
from minutary_training.overlap.detector import DETECTOR_TRAINING_CONFIG, train_overlap_detector
from minutary_training.overlap.examples import OverlapExampleGenerator
from minutary_training.overlap.trainer import AdapterTrainer
from minutary_training.overlap.transducer_loss import TransducerLoss
from minutary_training.parakeet_files import fetch_parakeet_weights, install_parakeet_graphs
from minutary_training.simulation.simulator import Simulator
from minutary_training.simulation.turns import TurnStyle


def run_recipe(data_directory: Path, work_directory: Path, hours: float | None, step_count: int | None) -> list[Path]:
    """Write the overlap detector, the target-speaker adapter and its embedding head, and return their paths."""
    recognizer = Parakeet(install_parakeet_graphs())
    detector_path = work_directory / "overlap.onnx"
    adapter_path = work_directory / "adapter.safetensors"
    embedding_head_path = work_directory / "sides.onnx"

    if not detector_path.exists():
        feature_paths = cache_simulated_features(
            Simulator(data_directory, Split.TRAIN),  # without a recognizer, because the detector needs no text
            recognizer.lower_encoder,
            work_directory / "features",
            hours or DETECTOR_TRAINING_CONFIG.hours,
            [TurnStyle.CROSSTALK, TurnStyle.MEETING],
        )
        max_steps = DETECTOR_TRAINING_CONFIG.step_count
        detector_steps = min(step_count or max_steps, max_steps)
        detector = train_overlap_detector(feature_paths, detector_steps, work_directory / "detector.pt")
        detector_path.write_bytes(detector.serialize_to_onnx())

    vad_model = ModelCatalog.from_environment().find_model(ModelRole.SEGMENTATION)
    generator = OverlapExampleGenerator(
        simulator=Simulator(data_directory, Split.TRAIN, recognizer),
        encoder=recognizer.lower_encoder,
        embedding_head=EmbeddingHead(),
        overlap_detector=OverlapDetector(detector_path),
        vad=PyannoteVad(vad_model.path) if vad_model else None,
    )
    weights_path = fetch_parakeet_weights()
    with threadpool_limits(1, "blas"):
        trainer = AdapterTrainer(generator, TransducerLoss(weights_path, recognizer), weights_path)
        trainer.run_stages(work_directory, step_count)
    adapter = trainer.encoder.export_adapter()
    save_file({name: array.astype(np.float16) for name, array in adapter.items()}, adapter_path)
    embedding_head_path.write_bytes(trainer.embedding_head.serialize_to_onnx())
    return [detector_path, adapter_path, embedding_head_path]
