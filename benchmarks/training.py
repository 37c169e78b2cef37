"""Training throughput and peak memory on CUDA, at the papers' size, with random weights and no download.

Each recipe's stage with the most tokens a step, the last of equals, runs through the trainer, including the sampling of
its batches. The bare decoder is a plain LoRA step of transformers and peft, with the same rank, quantization and
activation checkpointing, on a constant batch of as many tokens in sequences of the recipe's mean length.
"""

import gc
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, override

import numpy as np
import torch
from peft import get_peft_model
from random_models import generate_recordings, save_random_models
from reporting import create_argument_parser, print_table_header, print_table_row
from transformers.utils import logging as transformers_logging

from minutary_engine.backends.speech_llm.config import CASCADE_ENCODER
from minutary_engine.backends.speech_llm.llm import build_lora_config, load_llm
from minutary_engine.backends.speech_llm.transcriber import select_device
from minutary_training.speech_llm import trainer
from minutary_training.speech_llm.examples import ExampleSampler, TrainingExample
from minutary_training.speech_llm.recipe import Recipe, read_recipe

RECIPE_NAMES = ["sdr-llm", "speakerlm", "g-star"]
WARMUP_STEPS = 3  # one in each registration mode
MEASURED_STEPS = 9


class Measurement(NamedTuple):
    tokens_per_second: float
    peak_gigabytes: float
    mean_sequence_length: int


class MeasurementComplete(Exception):
    """Ends a stage before it writes a checkpoint."""


class StepTimer:
    def __init__(self) -> None:
        self._start_times: list[float] = []
        self._sequence_lengths: list[list[int]] = []

    def start_step(self) -> None:
        torch.cuda.synchronize()
        self._start_times.append(time.perf_counter())
        if len(self._start_times) > WARMUP_STEPS + MEASURED_STEPS:
            raise MeasurementComplete

    def record_batch(self, sequence_lengths: list[int]) -> None:
        self._sequence_lengths.append(sequence_lengths)

    def compute_measurement(self) -> Measurement:
        lengths = np.concatenate(self._sequence_lengths[WARMUP_STEPS:])
        seconds = self._start_times[-1] - self._start_times[WARMUP_STEPS]
        return Measurement(lengths.sum() / seconds, torch.cuda.max_memory_allocated() / 1e9, round(lengths.mean()))


def build_random_recipe(name: str, model_directory: Path) -> Recipe:
    """Return the recipe with the random models in `model_directory`, and with only the stage to be measured."""
    recipe = read_recipe(name)
    model_paths = {"llm": str(model_directory / "llm")}
    if recipe.model.encoder != CASCADE_ENCODER:
        model_paths["encoder"] = str(model_directory / "parakeet")
    if recipe.model.auxiliary_encoder:
        model_paths["auxiliary_encoder"] = str(model_directory / "wavlm")
    stage = max(reversed(recipe.stages), key=lambda stage: stage.tokens_per_step)
    return recipe.model_copy(update={"model": recipe.model.model_copy(update=model_paths), "stages": [stage]})


def measure_recipe(recipe: Recipe) -> Measurement:
    reset_cuda_memory()
    timer = StepTimer()

    class TimedSampler(ExampleSampler):
        @override
        def sample_batch(self, step: int, rng: np.random.Generator) -> list[TrainingExample]:
            timer.start_step()
            batch = super().sample_batch(step, rng)
            timer.record_batch([len(example.positions) for example in batch])
            return batch

    [stage] = recipe.stages
    accelerator = trainer.create_accelerator()
    model = trainer.build_model(recipe, accelerator)
    with TemporaryDirectory() as work_directory, suppress(MeasurementComplete):
        recordings = generate_recordings(recipe.model, Path(work_directory, "features"))
        sampler = TimedSampler(recordings, model.vocabulary, stage)
        trainer.run_stage(model, sampler, stage, [0], Path(work_directory), accelerator)
    return timer.compute_measurement()


def measure_bare_decoder(recipe: Recipe, sequence_length: int) -> Measurement:
    reset_cuda_memory()
    [stage] = recipe.stages
    device = select_device()
    llm = load_llm(recipe.model.llm, device, torch.bfloat16, quantized=recipe.qlora)
    llm.activation_checkpointing_enable()
    model = get_peft_model(llm, build_lora_config(recipe.model)).train()
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, stage.learning_rate, fused=True)
    sequence_count = stage.tokens_per_step // sequence_length
    tokens = torch.randint(llm.config.vocab_size, (sequence_count, sequence_length), device=device)
    timer = StepTimer()
    with suppress(MeasurementComplete):
        while True:
            timer.start_step()
            timer.record_batch([sequence_length] * sequence_count)
            with torch.autocast(device.type, torch.bfloat16):
                loss = model(input_ids=tokens, labels=tokens, use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, trainer.MAX_GRADIENT_NORM)
            optimizer.step()
            optimizer.zero_grad()
    return timer.compute_measurement()


def reset_cuda_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--recipe", action="append", choices=RECIPE_NAMES, help="the default is all")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("torch finds no CUDA device")
    transformers_logging.disable_progress_bar()
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print_table_header("Recipe", "Tokens a step", "Tokens/s", "Peak GB", "Bare decoder: tokens/s", "Peak GB")
    with TemporaryDirectory() as model_directory:
        save_random_models(Path(model_directory), select_device())
        for name in arguments.recipe or RECIPE_NAMES:
            recipe = build_random_recipe(name, Path(model_directory))
            measurement = measure_recipe(recipe)
            cells = []
            for result in (measurement, measure_bare_decoder(recipe, measurement.mean_sequence_length)):
                cells += [round(result.tokens_per_second), f"{result.peak_gigabytes:.1f}"]
            print_table_row(name, recipe.stages[0].tokens_per_step, *cells)


if __name__ == "__main__":
    main()
