import pytest

from minutary_engine.config import EngineConfig
from minutary_engine.diarization.rttm import RttmDiarizer, read_rttm_turns
from minutary_engine.errors import MinutaryError
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.pipeline import Engine
from minutary_engine.subsegment import Subsegment
from minutary_engine.transcript import Word
from support.transcription import transcribe_samples


def write_rttm(path, turns):
    lines = [
        f"SPEAKER a 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>\n" for start, end, speaker in turns
    ]
    path.write_text("".join(lines))
    return path


def test_engine_takes_speakers_from_rttm(model_cache, simulated_meeting, tmp_path):
    speakers = "AABCCDDAB"  # Unrelated to the voices, so clustering cannot produce it.
    turns = [
        (turn["start_time"], turn["end_time"], speaker)
        for turn, speaker in zip(simulated_meeting.reference, speakers, strict=True)
    ]
    config = EngineConfig(rttm_path=write_rttm(tmp_path / "turns.rttm", turns))
    transcript = transcribe_samples(Engine(ModelCatalog(None, model_cache), config), simulated_meeting.samples)
    assert transcript.models["diarization"] == "turns.rttm"
    for start, end, speaker in turns:
        speaker_ids = {
            segment.speaker_id
            for segment in transcript.segments
            if any(start < word.midpoint < end for word in segment.words)
        }
        assert speaker_ids == {"ABCD".index(speaker)}


def test_rttm_diarizer_uses_nearest_turn_outside_all_turns(tmp_path):
    diarizer = RttmDiarizer(write_rttm(tmp_path / "a.rttm", [(0, 1, "A"), (5, 6, "B"), (20, 30, "A")]))
    assert diarizer.assign_provisional_speaker(Subsegment((Word("Yes.", 7, 8),), 1, {}, {})) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (";; a comment\nSPEAKER a 1 soon 1 <NA> <NA> A\n", "a.rttm, line 2"),
        ("SPEAKER a 1 0 1\n", "a.rttm, line 1"),
        ("", "one recording, not of 0"),
        ("SPEAKER a 1 0 1 <NA> <NA> A\nSPEAKER b 1 0 1 <NA> <NA> A\n", "one recording, not of 2"),
    ],
)
def test_read_rttm_turns_names_the_problem(tmp_path, content, message):
    (tmp_path / "a.rttm").write_text(content)
    with pytest.raises(MinutaryError, match=message):
        read_rttm_turns(tmp_path / "a.rttm")


def test_read_rttm_turns_names_missing_file(tmp_path):
    with pytest.raises(MinutaryError, match=r"missing\.rttm cannot be read"):
        read_rttm_turns(tmp_path / "missing.rttm")
