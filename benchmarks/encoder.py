"""Compares the encoder's speed with the limit that this CPU's int8 matrix multiplication sets, in one run."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from reporting import measure_seconds

from minutary_engine.asr.languages import UnsupportedLanguageDetector
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.models.graph import write_graph
from minutary_engine.models.runtime import load_session
from minutary_engine.workers import WORKER_COUNT, create_worker_pool
from minutary_training.parakeet_files import install_parakeet_graphs

# In the encoder's linear maps, without the pruned eighth.
OPERATIONS_PER_AUDIO_SECOND = 14.5e9 * 0.875
WINDOW_SECONDS = 16
ROW_COUNT = 1024
INPUT_SIZE = 1024
OUTPUT_SIZE = 4096
REPETITION_COUNT = 3


def measure_calls_per_second(function: Callable[[], object], calls_per_worker: int) -> float:
    """Return the best throughput of several repetitions, with every worker busy."""
    call_count = calls_per_worker * WORKER_COUNT
    with create_worker_pool() as pool:

        def run_calls() -> None:
            for future in [pool.submit(function) for _ in range(call_count)]:
                future.result()

        return call_count / min(measure_seconds(run_calls) for _ in range(REPETITION_COUNT))


def measure_peak_operations_per_second(rng: np.random.Generator) -> float:
    with tempfile.TemporaryDirectory() as directory:
        model_path = Path(directory, "linear.onnx")
        with write_graph(model_path) as graph:
            weight = rng.standard_normal((OUTPUT_SIZE, INPUT_SIZE), np.float32)
            graph.add_output("outputs", graph.add_linear(graph.add_input("inputs", [ROW_COUNT, INPUT_SIZE]), weight))
        session = load_session(model_path)
        inputs = rng.standard_normal((ROW_COUNT, INPUT_SIZE), np.float32)
        calls_per_second = measure_calls_per_second(lambda: session.run(None, {"inputs": inputs}), 50)
    return calls_per_second * 2 * ROW_COUNT * INPUT_SIZE * OUTPUT_SIZE


def main() -> None:
    rng = np.random.default_rng(0)
    parakeet = Parakeet(install_parakeet_graphs())
    peak_operations = measure_peak_operations_per_second(rng)
    speed_limit = peak_operations / OPERATIONS_PER_AUDIO_SECOND
    print(f"int8 matrix multiplication: {peak_operations / 1e9:.0f} GOP/s, a limit of {speed_limit:.1f}x real time")

    samples = rng.standard_normal(WINDOW_SECONDS * SAMPLE_RATE, np.float32)

    def encode_window() -> object:
        return parakeet.encode(parakeet.lower_encoder.run_lower_layers(samples).hidden)

    encoder_speed = WINDOW_SECONDS * measure_calls_per_second(encode_window, 4)
    print(f"Encoder, with feature extraction: {encoder_speed:.1f}x, {encoder_speed / speed_limit:.0%} of the limit")

    hidden = parakeet.lower_encoder.run_lower_layers(samples).hidden
    encoder_frames = parakeet.encode(hidden)
    detector = UnsupportedLanguageDetector()
    detections_per_second = measure_calls_per_second(lambda: detector.compute_probabilities(hidden, encoder_frames), 50)
    print(f"Language detection: {encoder_speed / (WINDOW_SECONDS * detections_per_second):.2%} of the encoder's time")


if __name__ == "__main__":
    main()
