"""The whole engine with real models. The `engine` fixture runs with the downloaded speaker models and without."""

import numpy as np
import pytest
import soundfile
import soxr

from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.audio.telephone import simulate_telephone_channel
from minutary_engine.config import EngineConfig
from minutary_engine.identification.roster import Roster
from minutary_engine.pipeline import Engine
from minutary_training.scoring import ErrorCounts, score_cpwer
from minutary_training.seglst import read_seglst
from minutary_training.simulation.music import synthesize_music
from support.speech import MEETING_SCRIPT, simulate_meeting, synthesize_speech
from support.transcription import get_normalized_words, transcribe_samples


def test_transcribe_gives_words_speakers_and_times(engine, simulated_meeting, voice_files):
    progress_totals = []
    transcript = engine.transcribe(voice_files["meeting"], progress=lambda _, __, total: progress_totals.append(total))
    assert simulated_meeting.score_transcript(transcript).error_percent < 3
    assert [segment.speaker for segment in transcript.segments] == [f"Speaker {number}" for number in "121232312"]
    for segment, turn in zip(transcript.segments, simulated_meeting.reference, strict=True):
        assert segment.start == pytest.approx(turn["start_time"], abs=0.45)
        assert segment.end == pytest.approx(turn["end_time"], abs=0.45)
    assert transcript.duration == len(simulated_meeting.samples) / SAMPLE_RATE
    assert progress_totals[-1] == pytest.approx(transcript.duration)
    assert not transcript.missed


def test_transcript_records_model_names(full_engine, builtin_engine):
    samples = synthesize_speech(*MEETING_SCRIPT[0])
    full_models = transcribe_samples(full_engine, samples).models
    assert "parakeet" in full_models["words"]
    assert full_models["segmentation"].startswith("segmentation.onnx (")
    assert transcribe_samples(builtin_engine, samples).models["segmentation"].startswith("built-in")


def test_config_overrides_downloaded_speaker_models(full_engine, builtin_engine):
    config = EngineConfig(device="cpu", voice_activity_detector="energy", speaker_embedder="built-in")
    assert Engine(full_engine.catalog, config).load().names == builtin_engine.load().names


def test_speaker_id_is_independent_of_name(full_engine, voice_files):
    roster = Roster({"John": full_engine.compute_voiceprints([read(voice_files["John"])])})
    transcript = transcribe_samples(full_engine, simulate_meeting(MEETING_SCRIPT[:3]).samples, roster=roster)
    assert [segment.speaker for segment in transcript.segments] == ["Speaker 1", "John", "Speaker 1"]
    assert [segment.speaker_id for segment in transcript.segments] == [0, 1, 0]


def test_transcribe_separates_turns_without_pauses(engine):
    meeting = simulate_meeting(pause_seconds=0)
    assert meeting.score_transcript(transcribe_samples(engine, meeting.samples)).error_percent < 3


def attenuate_strongly(samples):
    return samples * 0.005


def clip_heavily(samples):
    return np.clip(samples * 6, -1, 1)


def prepend_loud_tone(samples):
    return np.append(0.9 * np.sin(np.arange(2 * SAMPLE_RATE) * 0.4), samples * 0.01)


@pytest.mark.parametrize("degrade", [attenuate_strongly, clip_heavily, simulate_telephone_channel, prepend_loud_tone])
def test_transcribe_tolerates_degraded_audio(engine, simulated_meeting, degrade):
    transcript = transcribe_samples(engine, degrade(simulated_meeting.samples))
    assert simulated_meeting.score_transcript(transcript).error_percent < 6


def test_words_do_not_depend_on_sample_rate_or_gain(builtin_engine, simulated_meeting, tmp_path):
    resampled = 0.7 * soxr.resample(simulated_meeting.samples, SAMPLE_RATE, 96000)
    soundfile.write(tmp_path / "a.wav", resampled, 96000, "PCM_24")
    expected = get_normalized_words(transcribe_samples(builtin_engine, simulated_meeting.samples))
    assert get_normalized_words(builtin_engine.transcribe(tmp_path / "a.wav")) == expected


@pytest.mark.parametrize("pause_seconds", [0, 0.2])
def test_quick_answer_goes_to_second_speaker(engine, pause_seconds):
    meeting = simulate_meeting([*MEETING_SCRIPT[:3], ("John", "Yes."), MEETING_SCRIPT[7]], pause_seconds)
    segments = transcribe_samples(engine, meeting.samples).segments
    assert [segment.speaker for segment in segments if segment.text.startswith("Yes")] == ["Speaker 2"]


def test_speaker_with_one_turn_gets_own_label(engine):
    meeting = simulate_meeting(MEETING_SCRIPT[:6] + MEETING_SCRIPT[7:])
    assert len(transcribe_samples(engine, meeting.samples).speakers) == 3


def test_monologue_has_one_speaker(engine):
    monologue = simulate_meeting([("John", text) for _, text in MEETING_SCRIPT])
    assert transcribe_samples(engine, monologue.samples).speakers == ["Speaker 1"]


def test_given_speaker_count_is_respected(engine, simulated_meeting):
    assert len(transcribe_samples(engine, simulated_meeting.samples, speakers=2).speakers) == 2


def test_words_do_not_depend_on_window_boundaries(full_engine):
    samples = simulate_meeting(pause_seconds=0).samples
    expected = get_normalized_words(transcribe_samples(full_engine, samples))
    other_speech = simulate_meeting(MEETING_SCRIPT[5:], pause_seconds=0).samples
    for prefix_seconds in (2.1, 4.3, 6.9):
        prefix = np.append(other_speech[: int(prefix_seconds * SAMPLE_RATE)], np.zeros(SAMPLE_RATE // 2))
        words = get_normalized_words(transcribe_samples(full_engine, np.append(prefix, samples)))
        assert words[-len(expected) :] == expected


@pytest.mark.parametrize("silence_seconds", [0, 0.45, 0.6, 2])
def test_short_utterance_is_recognized(engine, silence_seconds):
    samples = np.pad(synthesize_speech(*MEETING_SCRIPT[3]), (int(silence_seconds * SAMPLE_RATE), 0))
    assert get_normalized_words(transcribe_samples(engine, samples)) == ["yes", "of", "course"]


def test_speech_without_words_is_decoded_again(engine, simulated_meeting, monkeypatch):
    decode = Parakeet.decode

    def decode_only_retries(parakeet, encoder_frames, speech_probabilities=None, language=None):
        is_retry = speech_probabilities is None
        return decode(parakeet, encoder_frames) if is_retry else []

    monkeypatch.setattr(Parakeet, "decode", decode_only_retries)
    assert simulated_meeting.score_transcript(transcribe_samples(engine, simulated_meeting.samples)).error_percent < 8


def test_speech_without_words_is_reported_as_missed(engine, monkeypatch):
    monkeypatch.setattr(Parakeet, "decode", lambda *_, **__: [])
    speech = synthesize_speech(*MEETING_SCRIPT[1])
    [missed_span] = transcribe_samples(engine, np.pad(speech, 5 * SAMPLE_RATE)).missed
    assert missed_span == pytest.approx((5, 5 + len(speech) / SAMPLE_RATE), abs=0.5)


def generate_non_speech(kind):
    rng = np.random.default_rng(5)
    indices = np.arange(45 * SAMPLE_RATE)
    match kind:
        case "empty":
            return np.zeros(0)
        case "silence":
            return np.zeros(len(indices))
        case "white noise":
            return rng.normal(0, 0.01, len(indices))
        case "intermittent hum":
            return np.where(indices % 40000 < 25000, 0.1 * np.sin(indices * 2 * np.pi * 100 / SAMPLE_RATE), 0)
        case "music":
            return 0.1 * synthesize_music(len(indices), rng)


@pytest.mark.parametrize("kind", ["empty", "silence", "white noise", "intermittent hum", "music"])
def test_non_speech_gives_empty_transcript(engine, kind):
    transcript = transcribe_samples(engine, generate_non_speech(kind))
    assert transcript.segments == ()
    assert transcript.missed == ()


def test_streaming_gives_provisional_segments_and_same_transcript(builtin_engine, simulated_meeting):
    samples = np.tile(simulated_meeting.samples, 6)
    provisional_segments = []
    with builtin_engine.start() as session:
        for block in np.array_split(samples, 997):
            provisional_segments += session.feed(block)
        transcript = session.finish()
        assert session.finish() == transcript
    assert transcript == transcribe_samples(builtin_engine, samples)
    assert provisional_segments[0] == transcript.segments[0]
    assert len(transcript.speakers) == 3


@pytest.mark.parametrize(
    ("engine", "set_name", "max_cpwer_percent"),
    [
        # Each limit is up to three points above the measured value, which varies a little with the processor.
        ("full_engine", "headset", 17),
        ("full_engine", "distant", 25),
        # This set measures 21.4, but 28.3 if Parakeet is prepared with one BLAS thread.
        ("full_engine", "short", 28),
        ("full_engine", "calls", 9.5),
        ("builtin_engine", "headset", 18),
        ("builtin_engine", "distant", 32.5),
        ("builtin_engine", "short", 34.5),
        ("builtin_engine", "calls", 9.5),
    ],
    indirect=["engine"],
)
def test_cpwer_on_real_meetings(engine, shared_data, set_name, max_cpwer_percent):
    errors = ErrorCounts()
    for path in sorted((shared_data / "meetings" / set_name).glob("*.flac")):
        errors += score_cpwer(read_seglst(path.with_suffix(".json")), engine.transcribe(path).to_seglst(path.stem))
    assert 0 < errors.error_percent <= max_cpwer_percent
