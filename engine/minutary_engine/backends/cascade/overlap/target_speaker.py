"""Target-speaker recognition: an adapter conditions Parakeet's lower layers on one speaker of an overlap region."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load_file

from minutary_assets import OVERLAP_HEAD_PATH, TARGET_SPEAKER_ADAPTER_PATH, TARGET_SPEAKER_HEAD_PATH
from minutary_engine.arrays import Floats, Span
from minutary_engine.asr.encoder import MARGIN_FRAMES, remove_margins
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import ENCODER_FRAME_SECONDS, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.backends.cascade.overlap.detection import OVERLAP_LABEL, TARGET_LABEL
from minutary_engine.models.runtime import load_session
from minutary_engine.models.versions import format_versioned_name
from minutary_engine.protocols import EncoderStates
from minutary_engine.transcript import Word


@dataclass(frozen=True, slots=True)
class TargetSpeakerConfig:
    """Context in encoder frames. The upper layers cost the most, so they get the least."""

    lower_context_frames: int = 12  # On each side of the region.
    upper_context_frames: int = 5  # On each side of the region, at most.
    upper_speech_margin_frames: int = 3  # On each side of the target's speech, at most.
    min_active_probability: float = 0.4


TARGET_SPEAKER_CONFIG = TargetSpeakerConfig()


@dataclass(frozen=True, slots=True)
class TargetSpeakerHypothesis:
    """What one speaker says in an overlap region. The arrays span the window, and are zero far from the region."""

    words: list[Word]  # With times from the window's start.
    frame_embeddings: Floats  # [encoder frames, 128]
    encoder_frames: Floats  # [encoder frames, 640]


class TargetSpeakerRecognizer:
    def __init__(self, parakeet: Parakeet) -> None:
        self._parakeet = parakeet
        self._embedding_head = load_session(TARGET_SPEAKER_HEAD_PATH)
        adapter = load_file(TARGET_SPEAKER_ADAPTER_PATH)
        self._adapter = {name: tensor.astype(np.float32) for name, tensor in adapter.items()}
        self.model_name = format_versioned_name(
            "conditioned encoder", TARGET_SPEAKER_ADAPTER_PATH, TARGET_SPEAKER_HEAD_PATH, OVERLAP_HEAD_PATH
        )

    def recognize_target(
        self, states: EncoderStates, labels: Floats, region: Span, language: str | None
    ) -> TargetSpeakerHypothesis:
        """Recognize the speaker whom `labels` [encoder frames, 4] describe, as if the others were silent."""
        config = TARGET_SPEAKER_CONFIG
        region_start, region_end = region
        frame_count = len(labels)
        target_activity = labels[:, TARGET_LABEL] + labels[:, OVERLAP_LABEL]

        clip_start = max(region_start - config.lower_context_frames, 0)
        clip_end = min(region_end + config.lower_context_frames, frame_count)
        padded_clip = slice(clip_start, clip_end + 2 * MARGIN_FRAMES)
        padded_labels = np.pad(labels, ((MARGIN_FRAMES, MARGIN_FRAMES), (0, 0)), "edge")
        adapter_inputs = {"labels": padded_labels[padded_clip], **self._adapter}
        layer_outputs, hidden = self._parakeet.lower_encoder.run_layers(states.patches[padded_clip], adapter_inputs)

        head_input = remove_margins(np.concatenate([layer_outputs, hidden], axis=1))
        clip_embeddings = self._embedding_head.run(None, {"features": head_input})[0]
        clip_embeddings = clip_embeddings * target_activity[clip_start:clip_end, None]

        start, end = _find_frames_to_decode(target_activity, region)
        encoder_frames = self._parakeet.encode(hidden[start - clip_start : end - clip_start + 2 * MARGIN_FRAMES])
        speech_probabilities = np.repeat(target_activity[start:end], MEL_FRAMES_PER_ENCODER_FRAME)
        words = self._parakeet.decode(encoder_frames, speech_probabilities, language)
        return TargetSpeakerHypothesis(
            words=[word.shift_times(start * ENCODER_FRAME_SECONDS) for word in words],
            frame_embeddings=np.pad(clip_embeddings, ((clip_start, frame_count - clip_end), (0, 0))),
            encoder_frames=np.pad(remove_margins(encoder_frames), ((start, frame_count - end), (0, 0))),
        )


def _find_frames_to_decode(target_activity: Floats, region: Span) -> Span:
    """Return the frames in and around `region` in which the target speaks, with a margin."""
    config = TARGET_SPEAKER_CONFIG
    earliest = max(region[0] - config.upper_context_frames, 0)
    latest = min(region[1] + config.upper_context_frames, len(target_activity))
    activity = target_activity[earliest:latest]
    threshold = min(config.min_active_probability, float(activity.max()))
    active_frames = earliest + np.flatnonzero(activity >= threshold)
    start = max(int(active_frames[0]) - config.upper_speech_margin_frames, earliest)
    end = min(int(active_frames[-1]) + 1 + config.upper_speech_margin_frames, latest)
    return start, end
