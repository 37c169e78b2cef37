"""Runs a recipe's stages in order, on a CPU, on CUDA, or in several processes through Accelerate."""

from collections.abc import Container, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from safetensors.torch import save_file
from tqdm import tqdm

from minutary_engine.backends.speech_llm.config import EMBEDDER_FILENAME, WEIGHTS_FILENAME
from minutary_engine.backends.speech_llm.model import SpeechLLM
from minutary_engine.backends.speech_llm.weights import collect_trainable_tensors, get_stored_tensor_name
from minutary_engine.pipeline import Engine
from minutary_training.corpora.utterances import Split
from minutary_training.simulation.meeting_sets import MeetingSetSpec, simulate_meeting_set
from minutary_training.simulation.simulator import Simulator
from minutary_training.speech_llm.embedder_tuning import tune_embedder
from minutary_training.speech_llm.examples import ExampleSampler
from minutary_training.speech_llm.loss import WeightedLoss
from minutary_training.speech_llm.recipe import Recipe, StageConfig
from minutary_training.speech_llm.recording_cache import CachedRecording, load_cached_recording
from minutary_training.speech_llm.validation import get_checkpoint_path, prepare_work_directory, validate_corpora
from minutary_training.training_loop import Losses, TrainingSchedule, run_training_loop

# Mostly not the factors that the speaker embedder was trained on, so that it errs as it does on unseen speakers.
SPEED_FACTORS = (0.88, 0.96, 1.0, 1.04, 1.12)
CHECKPOINT_INTERVAL_STEPS = 50
MAX_GRADIENT_NORM = 1.0


def train_speech_llm(
    recipe: Recipe, data_directory: Path, corpus_directories: Mapping[str, Path], work_directory: Path, engine: Engine
) -> None:
    """Write the weights to `work_directory`. All intermediate results stay there, so an interrupted run resumes."""
    corpora = validate_corpora(recipe, corpus_directories)
    prepare_work_directory(recipe, work_directory)
    accelerator = create_accelerator()
    with accelerator.main_process_first():
        corpora |= _simulate_corpora(recipe, corpora, data_directory, work_directory / "staged", engine)
    model = None
    cache_suffix = ""
    for stage_index, stage in enumerate(recipe.stages):
        if stage.tunes_embedder:
            audio_paths = [path for name in stage.corpora for path in corpora[name]]
            engine = _run_embedder_stage(stage, audio_paths, work_directory, engine, accelerator)
            cache_suffix = "-tuned"  # the cascade's results change with its embedder
            continue
        recordings = []
        for name in stage.corpora:
            cache_directory = work_directory / "cache" / f"{name}{cache_suffix}"
            recordings += _load_cached_corpus(corpora[name], engine, cache_directory, accelerator)
        model = model or build_model(recipe, accelerator)
        sampler = ExampleSampler(recordings, model.vocabulary, stage)
        run_stage(model, sampler, stage, [recipe.seed, stage_index], work_directory, accelerator)
        if accelerator.is_main_process:
            save_weights(model, recipe, work_directory)
    processes = "1 process" if accelerator.num_processes == 1 else f"{accelerator.num_processes} processes"
    accelerator.print(f"Trained on {processes}: {work_directory / WEIGHTS_FILENAME}")
    accelerator.end_training()


def create_accelerator() -> Accelerator:
    """Use CUDA if it is available, and bfloat16 if the device supports it."""
    has_cuda = torch.cuda.is_available()
    has_bfloat16 = torch.cuda.is_bf16_supported() if has_cuda else torch.cpu._is_avx512_bf16_supported()
    # Some parameters get no gradient in some steps, such as the speaker embedding projection under No-Regist.
    ddp_options = DistributedDataParallelKwargs(find_unused_parameters=True)
    mixed_precision = "bf16" if has_bfloat16 else "no"
    return Accelerator(cpu=not has_cuda, mixed_precision=mixed_precision, kwargs_handlers=[ddp_options])


def build_model(recipe: Recipe, accelerator: Accelerator) -> SpeechLLM:
    """Return a newly initialized model. QLoRA and activation checkpointing apply only on CUDA."""
    torch.manual_seed(recipe.seed)
    dtype = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
    if accelerator.device.type != "cuda":
        return SpeechLLM(recipe.model, torch.device("cpu"), dtype, quantized=False)
    model = SpeechLLM(recipe.model, accelerator.device, dtype, quantized=recipe.qlora)
    model.llm.activation_checkpointing_enable()
    return model


def run_stage(
    model: SpeechLLM,
    sampler: ExampleSampler,
    stage: StageConfig,
    seed: list[int],
    work_directory: Path,
    accelerator: Accelerator,
) -> None:
    """Train the stage's parameter groups, resuming from its checkpoint in `work_directory` if there is one."""
    model.requires_grad_(False)
    optimizers = []
    for group, parameters in model.get_parameter_groups().items():
        if group in stage.trainable_groups:
            learning_rate = stage.learning_rate
            if group == "projectors" and stage.projector_learning_rate:
                learning_rate = stage.projector_learning_rate
            for parameter in parameters.values():
                parameter.requires_grad_(True)
            optimizers.append(torch.optim.AdamW(parameters.values(), learning_rate, fused=True))
    loss_module = accelerator.prepare(WeightedLoss(model, stage.loss_weights, cues_only=stage.cues_only))

    def compute_losses(step: int) -> Losses:
        if model.encoder:
            model.encoder.eval()  # freezes its batch norm statistics, which are not parameters and are not saved
        rng = np.random.default_rng([*seed, step, accelerator.process_index])
        return loss_module(sampler.sample_batch(step, rng))

    schedule = TrainingSchedule(
        stage.step_count,
        warmup_steps=stage.compute_warmup_steps(stage.step_count),
        cosine_decay=True,
        checkpoint_interval_steps=CHECKPOINT_INTERVAL_STEPS,
    )
    run_training_loop(
        model,
        optimizers,
        compute_losses,
        schedule,
        get_checkpoint_path(work_directory, stage),
        max_gradient_norm=MAX_GRADIENT_NORM,
        is_main_process=accelerator.is_main_process,
        get_parameter_key=get_stored_tensor_name,
    )
    accelerator.wait_for_everyone()
    accelerator.free_memory()


def save_weights(model: SpeechLLM, recipe: Recipe, work_directory: Path) -> None:
    """Save the projectors and LoRA, and the encoder if any stage of `recipe` trains it."""
    trains_encoder = any("encoder" in stage.trainable_groups for stage in recipe.stages)
    tensors = collect_trainable_tensors(model, include_encoder=trains_encoder)
    cpu_tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    save_file(cpu_tensors, work_directory / WEIGHTS_FILENAME)


def _simulate_corpora(
    recipe: Recipe, supplied_names: Container[str], data_directory: Path, output_directory: Path, engine: Engine
) -> dict[str, list[Path]]:
    """Return the audio paths of each simulated corpus that a stage uses and the command line does not supply."""

    @cache
    def get_simulator() -> Simulator:
        return Simulator(data_directory, Split.TRAIN, engine.load_parakeet())

    corpora = {}
    for corpus_index, (name, corpus) in enumerate(recipe.simulated_corpora.items()):
        if name in recipe.corpus_names and name not in supplied_names:
            spec = MeetingSetSpec(
                meeting_count=max(round(corpus.hours * 3600 / corpus.meeting_seconds), 1),
                seed=100 * recipe.seed + corpus_index,
                style=corpus.style,
                speaker_counts=corpus.speaker_counts,
                durations_seconds=[corpus.meeting_seconds],
                speed_factors=SPEED_FACTORS,
                same_corpus_speakers=True,
            )
            corpora[name] = list(simulate_meeting_set(get_simulator, spec, output_directory / name))
    return corpora


def _run_embedder_stage(
    stage: StageConfig, audio_paths: list[Path], work_directory: Path, engine: Engine, accelerator: Accelerator
) -> Engine:
    """Tune the speaker embedder in the main process, unless that is done, and return an engine that uses it."""
    embedder_path = work_directory / EMBEDDER_FILENAME
    if accelerator.is_main_process and not embedder_path.exists():
        tune_embedder(audio_paths, engine.load_parakeet().lower_encoder, stage, embedder_path)
    accelerator.wait_for_everyone()
    return engine.with_embedding_head(embedder_path)


def _load_cached_corpus(
    audio_paths: list[Path], engine: Engine, cache_directory: Path, accelerator: Accelerator
) -> list[CachedRecording]:
    """Each process fills the cache for its shard of the recordings, and then loads them all."""
    shard = audio_paths[accelerator.process_index :: accelerator.num_processes]
    for audio_path in tqdm(shard, f"Caching {cache_directory.name}", disable=None):
        load_cached_recording(audio_path, engine, cache_directory)
    accelerator.wait_for_everyone()
    return [load_cached_recording(audio_path, engine, cache_directory) for audio_path in audio_paths]
