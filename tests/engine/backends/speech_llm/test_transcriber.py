import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from minutary_assets import SPEECH_LLM_DIRECTORY
from minutary_engine import pipeline
from minutary_engine.backends.speech_llm.feature_store import FRAME_RECORD, FeatureStore
from minutary_engine.backends.speech_llm.sequence import TokenKind
from minutary_engine.backends.speech_llm.transcriber import SpeechLLMTranscriber, select_device
from minutary_engine.backends.speech_llm.weights import collect_trainable_tensors
from minutary_engine.errors import ModelError
from minutary_engine.progress import ignore_progress
from minutary_engine.subsegment import collect_attributed_words
from support.speech import PIPER_VOICES
from support.speech_llm import build_tiny_model, make_tiny_config
from support.transcription import get_normalized_words


@pytest.fixture(scope="module")
def cascade_result(builtin_engine, simulated_meeting, tmp_path_factory):
    """The cascade's subsegments for the simulated meeting, and the path of its feature store."""
    feature_store_path = tmp_path_factory.mktemp("features") / "meeting"
    with feature_store_path.open("w+b") as file, builtin_engine.start(feature_store=FeatureStore(file)) as session:
        session.feed(simulated_meeting.samples)
        session.flush()
        return session.backends[0].assign_speakers(None, None), feature_store_path


def refine_words(transcriber, attributed_subsegments, feature_store_path):
    with feature_store_path.open("rb") as file:
        return list(transcriber.transcribe(attributed_subsegments, FeatureStore(file), {}, None, ignore_progress))


def write_constant_vad(path, speech_probability):
    """Write a feature store of 8 s whose other features are zero."""
    records = np.zeros(100, FRAME_RECORD)
    records["frame_index"] = np.arange(len(records))
    records["speech_probability"] = speech_probability
    with path.open("wb") as file:
        FeatureStore(file).write(records)
    return path


def test_transcribe_command_with_joint_engine_stores_draft_words(
    run_minutary, voice_files, simulated_meeting, cascade_result, library
):
    process = run_minutary("transcribe", voice_files["meeting"], "--engine", "joint")
    assert process.returncode == 0, process.stderr
    assert len(process.stderr.splitlines()) <= 5, process.stderr
    assert library.meeting(1).engine == "joint"
    assert "SmolLM2" in library.meeting(1).models["speech-LLM"]
    transcript = library.transcript(1)
    assert simulated_meeting.score_transcript(transcript).error_percent < 3
    subsegments, _ = cascade_result
    draft_words = [word.normalized_text for _, word in collect_attributed_words(subsegments)]
    assert get_normalized_words(transcript) == draft_words


def test_shipped_model_corrects_misattributed_subsegments(builtin_engine, cascade_result):
    subsegments, feature_store_path = cascade_result
    corrupted = list(subsegments)
    for index in (2, 7):
        speaker_id, subsegment = subsegments[index]
        corrupted[index] = ((speaker_id + 1) % len(PIPER_VOICES), subsegment)
    words = refine_words(builtin_engine.joint().refiner, corrupted, feature_store_path)
    assert words == collect_attributed_words(subsegments)


def test_model_without_draft_drops_words_in_silence(tiny_models, cached_recordings, tmp_path):
    model = build_tiny_model(tiny_models, cue_interval_frames=0)  # without cues, the model never sees the VAD
    model.head.bias.data[TokenKind.END] = -100
    (tmp_path / "blueprint.json").write_text(model.config.model_dump_json())
    save_file(collect_trainable_tensors(model, include_encoder=False), tmp_path / "weights.safetensors")
    transcriber = SpeechLLMTranscriber(tmp_path)
    subsegments = cached_recordings[0].attributed_subsegments[:1]
    assert len(refine_words(transcriber, subsegments, write_constant_vad(tmp_path / "speech", 1))) > 0
    assert refine_words(transcriber, subsegments, write_constant_vad(tmp_path / "silence", 0)) == []


def test_weights_that_do_not_match_config_are_rejected(builtin_engine, tiny_models, tmp_path):
    model_directory = shutil.copytree(SPEECH_LLM_DIRECTORY, tmp_path / "model", copy_function=shutil.copyfile)
    (model_directory / "blueprint.json").write_text(make_tiny_config(tiny_models).model_dump_json())
    with pytest.raises(ModelError, match="does not match the model's configuration"):
        builtin_engine.joint(model_directory)


def test_joint_engine_without_llm_extra_is_rejected(builtin_engine, monkeypatch):
    monkeypatch.setattr(pipeline, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match=r"\[llm\]"):
        builtin_engine.joint()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_select_device_rejects_unavailable_gpu():
    with pytest.raises(ModelError, match='"cuda"'):
        select_device("cuda")
