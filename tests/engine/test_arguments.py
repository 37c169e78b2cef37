"""Wrong arguments to the documented API raise an error that names the parameter."""

import numpy as np
import pytest

from minutary_engine.audio.decoding import read
from minutary_engine.config import EngineConfig
from minutary_engine.errors import MinutaryError
from minutary_engine.hints import Hints
from minutary_engine.pipeline import Engine
from minutary_engine.tracks.layout import TrackLayout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"terms": "abc"}, "`terms` must be a tuple or list of strings, not 'abc'"),
        ({"terms": None}, "`terms`"),
        ({"terms": ("a", 1)}, "`terms`"),
        ({"language": ["en"]}, "`language`"),
        ({"language": "klingon"}, "klingon is not a language code"),
        ({"script": "latin"}, "`script`"),
    ],
)
def test_hints_reject_invalid_argument(arguments, message):
    with pytest.raises(MinutaryError, match=message):
        Hints(**arguments)


def test_hints_accept_list_of_terms():
    assert Hints(terms=["Minutary"]) == Hints(terms=("Minutary",))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "gpu"}, '`device` must be "auto" or "cpu" or "cuda", not \'gpu\''),
        ({"recognizer": "wav2vec"}, "`recognizer`"),
        ({"rttm_path": 3}, "`rttm_path`"),
        ({"recognizer": "whisper", "speaker_embedder": "built-in"}, "`speaker_embedder.*needs Parakeet"),
        ({"recognizer": "whisper", "speech_llm_directory": "model"}, "speech-LLM needs Parakeet"),
    ],
)
def test_engine_config_rejects_invalid_argument(arguments, message):
    with pytest.raises(MinutaryError, match=message):
        EngineConfig(**arguments)


@pytest.mark.parametrize("parameter", ["catalog", "config"])
def test_engine_rejects_invalid_argument(parameter):
    with pytest.raises(MinutaryError, match=f"`{parameter}`"):
        Engine(**{parameter: "cuda"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"speakers": "3"}, "`speakers` must be an integer or None, not '3'"),
        ({"speakers": 2.5}, "`speakers`"),
        ({"speakers": True}, "`speakers`"),
        ({"speakers": 0}, "number of speakers must be from 1 to 32"),
        ({"hints": "en"}, "`hints`"),
        ({"roster": ["John"]}, "`roster`"),
        ({"progress": True}, "`progress`"),
    ],
)
def test_transcribe_rejects_invalid_argument(builtin_engine, voice_files, arguments, message):
    with pytest.raises(MinutaryError, match=message):
        builtin_engine.transcribe(voice_files["John"], **arguments)


def test_transcribe_rejects_list_of_paths(builtin_engine):
    with pytest.raises(MinutaryError, match="`path`"):
        builtin_engine.transcribe(["a.wav"])


def test_read_rejects_none():
    with pytest.raises(MinutaryError, match="`path`"):
        read(None)


def test_joint_rejects_non_path(builtin_engine):
    with pytest.raises(MinutaryError, match="`folder`"):
        builtin_engine.joint(True)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([0.0] * 100, "a NumPy array, not list"),
        (np.zeros(100, np.int16), "floating-point dtype.*not int16"),
        (np.zeros((100, 2), np.float32), r"shape \(samples,\), not \(100, 2\)"),
        (np.zeros((1, 1, 100), np.float32), "shape"),
        (np.full(100, np.nan), "NaN"),
    ],
)
def test_feed_rejects_invalid_samples(builtin_engine, samples, message):
    with builtin_engine.start() as session, pytest.raises(MinutaryError, match=f"`samples`.*{message}"):
        session.feed(samples)


def test_feed_rejects_mono_samples_for_two_tracks(builtin_engine):
    layout = TrackLayout((None, None))
    with builtin_engine.start(layout=layout) as session, pytest.raises(MinutaryError, match=r"shape \(2, samples\)"):
        session.feed(np.zeros(100, np.float32))


def test_feed_after_finish_raises(builtin_engine):
    with builtin_engine.start() as session:
        session.finish()
        with pytest.raises(MinutaryError, match="after `finish`"):
            session.feed(np.zeros(100, np.float32))
