import gc
import socket
import subprocess
import sys
from pathlib import Path

import bitsandbytes
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.backends.speech_llm.decoding import decode_clip
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.transcriber import SpeechLLMTranscriber
from minutary_engine.errors import MinutaryError
from minutary_engine.progress import ignore_progress
from minutary_training.checkpoints import read_checkpoint
from minutary_training.corpora.recordings import write_reference
from minutary_training.speech_llm import trainer
from minutary_training.speech_llm.examples import ExampleSampler
from minutary_training.speech_llm.export import export_model
from minutary_training.speech_llm.recipe import Recipe, read_recipe
from minutary_training.speech_llm.validation import prepare_work_directory
from support.speech import simulate_meeting
from support.speech_llm import TINY_STAGE, make_cached_recording, make_tiny_config, needs_cuda, sample_tiny_batch
from support.subsegments import EMBEDDING_SIZE
from support.training import read_loss_log, read_total_losses
from support.transcription import transcribe_samples

needs_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="the trainer uses the GPU")

# The trainer uses a GPU wherever there is one. The tests that `-k cuda` selects download nothing.
RECIPE_VARIANTS = [
    pytest.param({"qlora": True}, id="cpu", marks=needs_cpu),
    pytest.param({"qlora": False}, id="cuda-bfloat16", marks=needs_cuda),
    pytest.param({"qlora": True}, id="cuda-qlora", marks=needs_cuda),
]
PAPER_RECIPES = [("sdr-llm", "whisper"), ("speakerlm", "parakeet"), ("g-star", None)]
STEP_COUNT = 70
CHECKPOINT_STEP = 2
SILENCE_SECONDS = 2
TWO_STAGE_RECIPE = """
model = {{ llm = '{llm_directory}', draft = true, cue_every = 5, rank = 2 }}
stages = [
    {{ name = "first", corpora = ["real"], trains = ["projectors"], steps = 3, rate = 1e-3, tokens = 1 }},
    {{ name = "second", corpora = ["real"], trains = ["lora"], steps = 3, rate = 1e-3, tokens = 1 }},
]
"""


class InterruptingSampler(ExampleSampler):
    """Simulates Ctrl+C one step after the first checkpoint."""

    def sample_batch(self, step, rng):
        if step == CHECKPOINT_STEP + 1:
            raise KeyboardInterrupt
        return super().sample_batch(step, rng)


@pytest.fixture(autouse=True)
def frozen_heap():
    """The trainer collects garbage after each stage, and would traverse all that earlier tests have imported."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="module")
def meeting():
    """Two turns that are short enough for a tiny model to learn something of them."""
    return simulate_meeting([("Lisa", "Good morning, and welcome."), ("John", "Yes, of course.")])


@pytest.fixture(scope="module")
def corpus_directory(meeting, tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    write_reference(meeting.save(directory / "meeting.flac"), meeting.reference)
    return directory


@pytest.fixture(scope="module")
def draft_recipe(tiny_models):
    return Recipe(model=make_tiny_config(tiny_models, uses_draft=True), stages=[TINY_STAGE])


@pytest.fixture(scope="module", params=RECIPE_VARIANTS)
def variant_recipe(request, draft_recipe):
    return draft_recipe.model_copy(update=request.param)


@pytest.fixture(scope="module")
def trained_directory(variant_recipe, cached_recordings, tmp_path_factory):
    work_directory = tmp_path_factory.mktemp("trained")
    train_on_cached_recordings(variant_recipe.override_size(None, STEP_COUNT), cached_recordings, work_directory)
    return work_directory


def train_on_cached_recordings(recipe, recordings, work_directory, sampler_type=ExampleSampler):
    """Run the stages that need no cascade, and return the model."""
    prepare_work_directory(recipe, work_directory)
    accelerator = trainer.create_accelerator()
    model = trainer.build_model(recipe, accelerator)
    for stage in recipe.stages:
        if not stage.tunes_embedder:
            sampler = sampler_type(recordings, model.vocabulary, stage)
            trainer.run_stage(model, sampler, stage, [0], work_directory, accelerator)
    trainer.save_weights(model, recipe, work_directory)
    return model


def export_and_load_model(work_directory, model_directory):
    """Return a transcriber, whose LLM must have 4 bits on CUDA and 8 bits on a CPU."""
    export_model(work_directory, model_directory)
    transcriber = SpeechLLMTranscriber(model_directory)
    expected_type = bitsandbytes.nn.Linear4bit if torch.cuda.is_available() else bitsandbytes.nn.Linear8bitLt
    assert any(isinstance(module, expected_type) for module in transcriber.model.modules())
    return transcriber


def shrink_recipe(recipe, tiny_models, encoder_name):
    """Return `recipe` with tiny models, and with three steps in each stage but the last, which has enough to learn."""
    model_fields = {"llm": str(tiny_models / "llm"), "lora_rank": 2}
    if encoder_name:
        model_fields["encoder"] = str(tiny_models / encoder_name)
    if recipe.model.auxiliary_encoder:
        model_fields["auxiliary_encoder"] = str(tiny_models / "wavlm")
    stages = [stage.model_copy(update={"step_count": 3, "tokens_per_step": 1}) for stage in recipe.stages]
    last_stage_fields = {"step_count": 20, "learning_rate": 8e-3, "projector_learning_rate": None}
    stages[-1] = stages[-1].model_copy(update=last_stage_fields)
    return recipe.model_copy(update={"model": recipe.model.model_copy(update=model_fields), "stages": stages})


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_training_lowers_loss(trained_directory):
    losses = read_total_losses(trained_directory / "only.jsonl")
    assert np.mean(losses[-5:]) < 0.2 * np.mean(losses[:5])


def test_interrupted_training_resumes_exactly(variant_recipe, cached_recordings, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_STEPS", CHECKPOINT_STEP)
    model = train_on_cached_recordings(variant_recipe, cached_recordings, tmp_path / "uninterrupted")
    has_4_bit_layers = any(isinstance(module, bitsandbytes.nn.Linear4bit) for module in model.modules())
    assert has_4_bit_layers == (variant_recipe.qlora and torch.cuda.is_available())
    with pytest.raises(KeyboardInterrupt):
        train_on_cached_recordings(variant_recipe, cached_recordings, tmp_path, InterruptingSampler)
    assert read_checkpoint(tmp_path / "only.pt").completed_steps == CHECKPOINT_STEP
    train_on_cached_recordings(variant_recipe, cached_recordings, tmp_path)
    expected_weights = load_file(tmp_path / "uninterrupted" / "weights.safetensors")
    torch.testing.assert_close(load_file(tmp_path / "weights.safetensors"), expected_weights, atol=0, rtol=0)
    assert [record["step"] for record in read_loss_log(tmp_path / "only.jsonl")] == list(range(TINY_STAGE.step_count))


def test_exported_quantized_model_corrects_cascade_speakers(trained_directory, cached_recordings, tmp_path):
    transcriber = export_and_load_model(trained_directory, tmp_path / "model")
    recording = cached_recordings[0]
    with recording.feature_store_path.open("rb") as file:
        words = transcriber.transcribe(recording.attributed_subsegments, FeatureStore(file), {}, None, ignore_progress)
        speaker_ids = [speaker_id for speaker_id, _ in words]
    assert speaker_ids == [recording.speaker_ids_by_name[name] for names in recording.word_speakers for name in names]


@needs_cuda
@pytest.mark.parametrize(("recipe_name", "encoder_name"), PAPER_RECIPES)
def test_paper_recipe_on_cuda_overfits_clip(tiny_models, cached_recordings, tmp_path, recipe_name, encoder_name):
    recipe = shrink_recipe(read_recipe(recipe_name), tiny_models, encoder_name)
    model_config = recipe.model.model_copy(update={"embedding_size": EMBEDDING_SIZE, "lora_rank": 8})
    stage_fields = {"step_count": 200, "learning_rate": 2e-3, "uses_registration": False}
    stages = [*recipe.stages[:-1], recipe.stages[-1].model_copy(update=stage_fields)]
    recipe = recipe.model_copy(update={"model": model_config, "stages": stages})
    recordings = [make_cached_recording("a", cached_recordings[0].feature_store_path, turn_count=2)]
    train_on_cached_recordings(recipe, recordings, tmp_path)
    model = export_and_load_model(tmp_path, tmp_path / "model").model
    example, *_ = sample_tiny_batch(model, recordings)
    assert model.vocabulary.serialize_utterances(decode_clip(model, example.clip)) == example.target_tokens


@pytest.mark.parametrize(("recipe_name", "encoder_name"), PAPER_RECIPES)
def test_paper_recipe_trains_model_that_transcribes(
    tiny_models, meeting, corpus_directory, data_directory, full_engine, tmp_path, recipe_name, encoder_name
):
    recipe = shrink_recipe(read_recipe(recipe_name), tiny_models, encoder_name)
    corpus_directories = dict.fromkeys(recipe.corpus_names, corpus_directory)
    trainer.train_speech_llm(recipe, data_directory, corpus_directories, tmp_path, full_engine)
    for stage in recipe.stages:
        if stage.tunes_embedder:
            continue
        _, parameters, _ = torch.load(tmp_path / f"{stage.name}.pt")
        assert any("lora_" in name for name in parameters) == ("lora" in stage.trainable_groups)
        assert any(name.startswith("encoder.") for name in parameters) == ("encoder" in stage.trainable_groups)
    losses = read_total_losses(tmp_path / f"{recipe.stages[-1].name}.jsonl")
    assert losses[-1] < 0.7 * losses[0]

    export_model(tmp_path, tmp_path / "model")
    padded_samples = np.pad(meeting.samples, SILENCE_SECONDS * SAMPLE_RATE)
    transcript = transcribe_samples(full_engine.joint(tmp_path / "model"), padded_samples)
    assert ("tuned" in transcript.models["voiceprint"]) == (recipe_name == "g-star")
    # The words must be the tiny model's, which are mostly wrong, and not the cascade's.
    assert meeting.score_transcript(transcript).error_percent > 50
    word_times = [word.midpoint for segment in transcript.segments for word in segment.words]
    assert len(word_times) > 0
    assert min(word_times) > SILENCE_SECONDS - 0.5
    assert max(word_times) < SILENCE_SECONDS + meeting.reference[-1]["end_time"] + 0.5


@pytest.mark.usefixtures("model_cache_environment")
def test_two_processes_train_one_model(tiny_models, corpus_directory, tmp_path):
    recipe_path = tmp_path / "recipe.toml"
    recipe_path.write_text(TWO_STAGE_RECIPE.format(llm_directory=tiny_models / "llm"), encoding="utf-8")
    scripts_directory = Path(sys.executable).parent
    work_directory = tmp_path / "work"
    rendezvous_options = ["--master-addr", "127.0.0.1", "--master-port", str(find_free_port())]
    launcher = [scripts_directory / "torchrun", "--nproc-per-node", "2", *rendezvous_options, "--no-python"]
    arguments = ["fit", recipe_path, tmp_path, work_directory, "--corpus", f"real={corpus_directory}"]
    process = subprocess.run(
        [*launcher, scripts_directory / "minutary-train", *arguments], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("on 2 processes") == 1
    assert len(read_loss_log(work_directory / "second.jsonl")) == 3
    weights = load_file(work_directory / "weights.safetensors")
    assert any(weight.any() for name, weight in weights.items() if "lora_B" in name)


def test_missing_corpus_is_rejected_before_training(draft_recipe, tmp_path):
    with pytest.raises(MinutaryError, match="--corpus real="):
        trainer.train_speech_llm(draft_recipe, tmp_path, {}, tmp_path, engine=None)


def test_damaged_checkpoint_is_rejected_before_training(draft_recipe, corpus_directory, tmp_path):
    (tmp_path / "only.pt").write_bytes(b"truncated")
    with pytest.raises(MinutaryError, match=r"only\.pt is damaged"):
        trainer.train_speech_llm(draft_recipe, tmp_path, {"real": corpus_directory}, tmp_path, engine=None)
