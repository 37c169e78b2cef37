"""Simulates overlapped speech for the target-speaker encoder.

The engine's own heads label the mixture, and the frozen encoder's states for the target speaker alone are the targets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from minutary_engine.arrays import Bools, Floats
from minutary_engine.asr.encoder import MARGIN_FRAMES, LowerEncoder, compute_padded_log_mel
from minutary_engine.audio import ENCODER_FRAME_SECONDS, MEL_FRAME_SAMPLES, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.audio.chunk import VAD_CHUNK_MEL_FRAMES, AudioChunk
from minutary_engine.audio.telephone import simulate_telephone_channel
from minutary_engine.audio.vad import PyannoteVad
from minutary_engine.backends.cascade.overlap.detection import OVERLAP_CONFIG, FrameActivity, OverlapDetector
from minutary_engine.diarization.embedders import EmbeddingHead, build_head_input
from minutary_engine.errors import MinutaryError
from minutary_engine.models.parakeet_weights import HIDDEN_SIZE
from minutary_engine.protocols import EncoderStates
from minutary_engine.transcript import Seconds
from minutary_training.overlap.detector import find_overlapped_frames
from minutary_training.simulation.acoustics import Channel, Stems
from minutary_training.simulation.augmentation import build_augmented_spec, sample_channel
from minutary_training.simulation.simulator import SimulatedMeeting, Simulator
from minutary_training.simulation.turns import Turn, TurnStyle

WINDOW_SAMPLES = VAD_CHUNK_MEL_FRAMES * MEL_FRAME_SAMPLES
TRANSCRIBED_FRAMES = slice(7, -7)  # of a clip; the frames at its ends only identify the target speaker


@dataclass(frozen=True, slots=True)
class OverlapExampleConfig:
    """How windows are simulated and clips are chosen. A pair is a uniform range."""

    meeting_seconds: Seconds = 10
    min_speakers: int = 2
    max_speakers: int = 4
    target_rms: float = 0.05
    min_overlap_frames: int = 4
    max_regions_per_window: int = 2
    leading_context_fraction: tuple[float, float] = (0.35, 0.65)
    """The part of a clip's context that precedes its overlap region."""
    min_mean_confidence: float = 0.7
    """Model-labelled words with a lower mean confidence are not used as targets."""
    max_frames_per_word: int = 8
    untranscribed_frame_allowance: int = 4
    """With more active frames than these two allow, the recognizer has missed words."""
    max_empty_windows: int = 100
    """Simulation fails after this many consecutive windows without a usable clip."""


@dataclass(frozen=True, slots=True)
class LabelNoiseConfig:
    """Degrades the heads' labels as real rooms and unseen speakers do. A pair is a uniform range."""

    vad_probability: float = 0.5
    """How often pyannote's segmentation contributes to the labels, if it is installed."""
    true_overlap_gain: tuple[float, float] = (0, 0.7)
    false_alarm_probability: float = 0.25
    """How often a window gets an overlap where there is none, as laughter and noise cause."""
    false_alarm_width_frames: tuple[float, float] = (2, 6)
    false_alarm_peak: tuple[float, float] = (0.5, 1)
    overlap_exponent: tuple[float, float] = (0.6, 1.3)
    embedding_noise_smoothing_frames: float = 3
    embedding_noise_gain: tuple[float, float] = (0, 3)


OVERLAP_EXAMPLE_CONFIG = OverlapExampleConfig()
LABEL_NOISE_CONFIG = LabelNoiseConfig()


class TargetSpeakerExample(NamedTuple):
    """A clip around one overlap region, for either its primary speaker or all the others."""

    input_embeddings: Floats  # [frames, HIDDEN_SIZE]: the mixture, as the first layer receives it
    labels: Floats  # [frames, 4]
    target_hidden: Floats  # [frames, HIDDEN_SIZE]: of the target alone
    target_embeddings: Floats  # [frames, 128]: likewise
    target_activity: Bools  # [frames]
    overlap_activity: Bools  # [frames]
    text: str  # of the TRANSCRIBED_FRAMES


@dataclass(frozen=True, slots=True)
class OverlapExampleGenerator:
    simulator: Simulator
    encoder: LowerEncoder
    embedding_head: EmbeddingHead
    overlap_detector: OverlapDetector
    vad: PyannoteVad | None

    def generate_examples(self, clip_frames: int, rng: np.random.Generator) -> Iterator[TargetSpeakerExample]:
        """Yield examples indefinitely."""
        empty_window_count = 0
        while empty_window_count < OVERLAP_EXAMPLE_CONFIG.max_empty_windows:
            empty_window_count += 1
            for example in self._generate_window_examples(clip_frames, rng):
                empty_window_count = 0
                yield example
        raise MinutaryError("No overlap could be simulated: the data needs several speakers of Parakeet's languages.")

    def _generate_window_examples(self, clip_frames: int, rng: np.random.Generator) -> Iterator[TargetSpeakerExample]:
        config = OVERLAP_EXAMPLE_CONFIG
        turns, stems, channel = self._simulate_window(rng)
        speakers = list(stems.speakers)
        mixture = _mix_speakers(stems, set(speakers), channel)
        gain = np.float32(config.target_rms / mixture.std())
        mixture_log_mel = compute_padded_log_mel(gain * mixture)
        mixture_states = self.encoder.run_lower_layers(mixture)
        true_activity = SimulatedMeeting(mixture, turns).compute_speaker_activity(speakers)
        true_overlap = find_overlapped_frames(true_activity)
        estimated_activity = self._estimate_noisy_activity(mixture_states, mixture, true_overlap, rng)
        regions = estimated_activity.find_overlap_regions(config.min_overlap_frames)
        for region_index in rng.permutation(len(regions))[: config.max_regions_per_window]:
            primary_weights = estimated_activity.compute_primary_speaker_weights(*regions[region_index])
            primary_speaker = speakers[int((primary_weights @ true_activity).argmax())]
            clip = _sample_clip(regions[region_index], clip_frames, len(true_activity), rng)
            target_groups = [{primary_speaker}, set(speakers) - {primary_speaker}]
            group_labels = estimated_activity.compute_speaker_labels(primary_weights)
            for target_speakers, labels in zip(target_groups, group_labels, strict=True):
                is_target = [speaker in target_speakers for speaker in speakers]
                target_activity = true_activity[clip, is_target].any(axis=1)
                text = _get_clip_text(
                    [turn for turn in turns if turn.speaker in target_speakers], clip, target_activity
                )
                if text is None:
                    continue
                target_samples = gain * _mix_speakers(stems, target_speakers, channel)
                target_states = self._encode_clip(target_samples, clip, mixture_log_mel)
                target_embeddings, _ = self.embedding_head.embed_frames(build_head_input(target_states))
                yield TargetSpeakerExample(
                    input_embeddings=mixture_states.layer_outputs[clip, :HIDDEN_SIZE],
                    labels=labels[clip],
                    target_hidden=target_states.hidden,
                    target_embeddings=target_embeddings,
                    target_activity=target_activity,
                    overlap_activity=true_overlap[clip],
                    text=text,
                )

    def _simulate_window(self, rng: np.random.Generator) -> tuple[list[Turn], Stems, Channel]:
        config = OVERLAP_EXAMPLE_CONFIG
        speaker_pool = self.simulator.sample_corpus_speakers(rng)
        channel = sample_channel(rng)
        speaker_count = min(int(rng.integers(config.min_speakers, config.max_speakers + 1)), len(speaker_pool))
        spec = build_augmented_spec(speaker_count, config.meeting_seconds, TurnStyle.CROSSTALK, channel)
        turns = self.simulator.simulate_turns(spec, rng, speaker_pool)
        return turns, self.simulator.acoustics.render_stems(turns, channel, rng), channel

    def _encode_clip(self, samples: Floats, clip: slice, reference_log_mel: Floats) -> EncoderStates:
        """Encode only the frames of `clip`, normalizing their features with the statistics of `reference_log_mel`."""
        # Subsampling looks back one encoder frame, so one is prepended and then dropped.
        start = (clip.start + MARGIN_FRAMES - 1) * MEL_FRAMES_PER_ENCODER_FRAME
        end = (clip.stop + MARGIN_FRAMES) * MEL_FRAMES_PER_ENCODER_FRAME
        log_mel = compute_padded_log_mel(samples)[start:end]
        patches = self.encoder.compute_patches(log_mel, reference_log_mel)[1:]
        layer_outputs, hidden = self.encoder.run_layers(patches)
        return EncoderStates(log_mel[MEL_FRAMES_PER_ENCODER_FRAME:], layer_outputs, hidden, patches)

    def _estimate_noisy_activity(
        self, states: EncoderStates, mixture: Floats, true_overlap: Bools, rng: np.random.Generator
    ) -> FrameActivity:
        """Run the engine's heads on the mixture, and perturb their outputs."""
        config = LABEL_NOISE_CONFIG
        audio = AudioChunk.from_samples(mixture)
        if self.vad and rng.random() < config.vad_probability:
            audio = self.vad.detect_speech(audio)
        features = build_head_input(states)
        embeddings, speech_probabilities = self.embedding_head.embed_frames(features)
        overlap = self.overlap_detector.compute_probabilities(features, audio)
        smoothed_true_overlap = gaussian_filter1d(true_overlap.astype(np.float32), 1)
        overlap = np.maximum(overlap, smoothed_true_overlap * rng.uniform(*config.true_overlap_gain))
        if rng.random() < config.false_alarm_probability:
            distances = np.arange(len(overlap)) - rng.integers(len(overlap))
            false_alarm = np.exp(-((distances / rng.uniform(*config.false_alarm_width_frames)) ** 2))
            overlap = np.maximum(overlap, false_alarm * rng.uniform(*config.false_alarm_peak))
        overlap = overlap ** rng.uniform(*config.overlap_exponent)
        noise = gaussian_filter1d(rng.normal(size=embeddings.shape), config.embedding_noise_smoothing_frames, axis=0)
        noisy_embeddings = embeddings + noise * embeddings.std() * rng.uniform(*config.embedding_noise_gain)
        return FrameActivity(noisy_embeddings, speech_probabilities, overlap)


def _mix_speakers(stems: Stems, speakers: set[str], channel: Channel) -> Floats:
    """Return `WINDOW_SAMPLES` of the noise plus the stems of `speakers`."""
    samples = sum((stems.speakers[speaker] for speaker in sorted(speakers)), stems.noise)
    if channel == Channel.TELEPHONE:
        samples = simulate_telephone_channel(samples + 1e-9)  # the offset keeps a silent signal from being all zeros
    samples = samples[:WINDOW_SAMPLES]
    return np.pad(samples, (0, WINDOW_SAMPLES - len(samples))).astype(np.float32)


def _sample_clip(region: tuple[int, int], clip_frames: int, window_frames: int, rng: np.random.Generator) -> slice:
    """Place a clip around `region`, with enough leading context to identify the primary speaker."""
    region_start, region_end = region
    context_frames = clip_frames - (region_end - region_start)
    leading_frames = context_frames * rng.uniform(*OVERLAP_EXAMPLE_CONFIG.leading_context_fraction)
    leading_frames = max(leading_frames, OVERLAP_CONFIG.primary_speaker_decay_frames)
    start = int(np.clip(region_start - leading_frames, 0, window_frames - clip_frames))
    return slice(start, start + clip_frames)


def _get_clip_text(turns: list[Turn], clip: slice, activity: Bools) -> str | None:
    """Return the words that were recognized in the clean recordings, or None if they are incomplete or uncertain."""
    config = OVERLAP_EXAMPLE_CONFIG
    frame_range = range(clip.start, clip.stop)[TRANSCRIBED_FRAMES]
    turn_words = (word for turn in turns for word in turn.recognized_words)
    words = [word for word in turn_words if int(word.midpoint / ENCODER_FRAME_SECONDS) in frame_range]
    max_active_frames = config.max_frames_per_word * len(words) + config.untranscribed_frame_allowance
    if activity[TRANSCRIBED_FRAMES].sum() > max_active_frames:
        return None
    if words and np.mean([word.confidence for word in words]) < config.min_mean_confidence:
        return None
    text = " ".join(word.text for word in words).rstrip(".,?!")
    return text[:1].upper() + text[1:]
