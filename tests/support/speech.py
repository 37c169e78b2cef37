"""Simulated meetings of three synthetic voices, so that real models can be tested without recordings.

Running this file writes the sample meeting that ships with the program.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from io import BytesIO

import numpy as np
import pytest
import soundfile
import soxr
from huggingface_hub import hf_hub_download

from minutary_assets import SAMPLE_MEETING_PATH
from minutary_engine.audio import SAMPLE_RATE

PIPER_REPOSITORY = "rhasspy/piper-voices"
PIPER_VOICES = {
    "Lisa": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "John": "en/en_US/john/medium/en_US-john-medium",
    "Cori": "en/en_GB/cori/high/en_GB-cori-high",
}
MEETING_SCRIPT = [
    ("Lisa", "Good morning, and welcome. We need to agree on the budget for the new office."),
    ("John", "I have looked at the numbers, and the rent is much higher than we expected."),
    ("Lisa", "Could we move into the smaller building near the station instead?"),
    ("John", "Yes, of course."),
    ("Cori", "The smaller building has no room for the workshop, so we would have to find another place for it."),
    ("John", "Then I will call the owner on Monday and ask whether the price can come down."),
    ("Cori", "Please send the answer to the whole team before the end of the week."),
    ("Lisa", "Thank you both. The next item is the summer party, which will be held in the garden."),
    ("John", "Last year it rained all afternoon, so this time we should hire a large tent."),
]
SAMPLE_MEETING_ENDING = [
    ("Lisa", "Good. We have decided to hold the party on the first Friday in July."),
    ("Cori", "I will book the tent and the music by the end of the month."),
]
ENROLLMENT_SENTENCES = [
    "When the train finally reached the coast, the children ran straight down to the water.",
    "Their parents followed slowly, carrying baskets of bread, cheese and apples.",
]
SPANISH_TEXT = (
    "Buenos días a todos. Tenemos que hablar del presupuesto para la nueva oficina. "
    "El alquiler es mucho más alto de lo que esperamos, pero el edificio está muy cerca de la estación. "
    "Mañana voy a llamar al propietario para preguntar si puede bajar el precio."
)


@dataclass
class SimulatedMeeting:
    """Audio at `SAMPLE_RATE`, with its reference transcript as SegLST entries."""

    samples: np.ndarray
    reference: list

    def save(self, path):
        soundfile.write(path, self.samples, SAMPLE_RATE)
        return path

    def score_transcript(self, transcript):
        from minutary_training.scoring import score_cpwer  # Slow to import.

        return score_cpwer(self.reference, transcript.to_seglst("simulated"))


@cache
def load_piper_voice(speaker):
    from piper_tts import PiperVoice  # Imported after the engine, which turns off ONNX Runtime's telemetry.

    model_path = hf_hub_download(PIPER_REPOSITORY, f"{PIPER_VOICES[speaker]}.onnx")
    hf_hub_download(PIPER_REPOSITORY, f"{PIPER_VOICES[speaker]}.onnx.json")
    return PiperVoice.load(model_path)


@cache
def synthesize_speech(speaker, text):
    from piper_tts import SynthesisConfig

    deterministic_config = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    sentences = list(load_piper_voice(speaker).synthesize(text, deterministic_config))
    samples = np.concatenate([sentence.audio_float_array for sentence in sentences])
    return 0.5 * soxr.resample(samples, sentences[0].sample_rate, SAMPLE_RATE)


def simulate_meeting(script=MEETING_SCRIPT, pause_seconds=0.3):
    """Synthesize the (speaker, text) turns of `script` one after another."""
    parts = []
    reference = []
    for speaker, text in script:
        samples = synthesize_speech(speaker, text)
        start = sum(map(len, parts)) / SAMPLE_RATE
        end = start + len(samples) / SAMPLE_RATE
        reference.append(
            {"session_id": "simulated", "speaker": speaker, "start_time": start, "end_time": end, "words": text}
        )
        parts.append(samples)
        parts.append(np.zeros(int(pause_seconds * SAMPLE_RATE), np.float32))
    return SimulatedMeeting(np.concatenate(parts), reference)


def simulate_two_track_meeting(*turns):
    """Synthesize 26 s on two tracks. Each turn is (track index, start in whole seconds, speaker, text)."""
    tracks = np.zeros((2, 26 * SAMPLE_RATE), np.float32)
    reference = []
    for track_index, start, speaker, text in turns:
        samples = synthesize_speech(speaker, text)
        tracks[track_index, start * SAMPLE_RATE : start * SAMPLE_RATE + len(samples)] += samples
        reference.append({"speaker": str(track_index), "start_time": start, "words": text})
    return SimulatedMeeting(tracks, reference)


def simulate_call():
    """Return a call with Lisa on the microphone's track and John on the computer's."""
    return simulate_two_track_meeting(
        (1, 0, *MEETING_SCRIPT[1]),
        (0, 6, *MEETING_SCRIPT[0]),
        (1, 12, *MEETING_SCRIPT[5]),
        (0, 14, *MEETING_SCRIPT[2]),
        (1, 20, *MEETING_SCRIPT[8]),
    )


def simulate_spanish_meeting():
    if sys.platform != "linux" and not shutil.which("espeak-ng"):  # check.py installs it on Linux.
        pytest.skip("needs eSpeak NG")
    wav_bytes = subprocess.check_output(["espeak-ng", "-ves", "--stdout", SPANISH_TEXT])
    samples, sample_rate = soundfile.read(BytesIO(wav_bytes), dtype="float32")
    return SimulatedMeeting(soxr.resample(samples, sample_rate, SAMPLE_RATE), [{"words": SPANISH_TEXT}])


def write_sample_meeting():
    meeting = simulate_meeting(MEETING_SCRIPT + SAMPLE_MEETING_ENDING, pause_seconds=0.45)
    soundfile.write(SAMPLE_MEETING_PATH, meeting.samples, SAMPLE_RATE, "OPUS", format="OGG")


if __name__ == "__main__":
    write_sample_meeting()
