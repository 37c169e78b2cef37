"""All the work on one window. Windows are independent of each other, so each core processes its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from minutary_engine.asr.gaps import filter_words_by_vad, find_missed_spans
from minutary_engine.audio import MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.audio.windows import Window
from minutary_engine.backends.cascade.models import CascadeModels
from minutary_engine.backends.cascade.overlap.detection import FrameActivity
from minutary_engine.backends.cascade.overlap.merging import filter_confident_words, merge_hypotheses
from minutary_engine.backends.cascade.overlap.target_speaker import TargetSpeakerHypothesis
from minutary_engine.backends.speech_llm.feature_store import build_frame_records
from minutary_engine.diarization.embedders import build_head_input
from minutary_engine.diarization.subsegments import (
    embed_subsegments,
    select_subsegments_to_embed,
    split_into_subsegments,
)
from minutary_engine.hints import Hints
from minutary_engine.protocols import EncoderStates, Recognizer, RecognizerInput
from minutary_engine.subsegment import Subsegment
from minutary_engine.transcript import Seconds, Word

# An overlapped remark is too short to identify its speaker, so what they say around it is averaged in.
OVERLAP_EMBEDDING_SMOOTHING_FRAMES = 15


@dataclass(frozen=True, slots=True)
class WindowOptions:
    hints: Hints
    identifies_speakers: bool = False  # Identification needs more embeddings than diarization does.
    single_pass: bool = False  # For live captions: neither gaps nor overlap regions are decoded again.
    records_features: bool = False  # For the speech-LLM.


@dataclass(frozen=True, slots=True)
class WindowResult:
    """`subsegments` follow each other, and `overlapped_subsegments` are spoken over them."""

    start: Seconds
    subsegments: list[Subsegment]
    overlapped_subsegments: list[Subsegment] = field(default_factory=list)
    missed_spans: list[tuple[Seconds, Seconds]] = field(default_factory=list)
    whisper_seconds: Mapping[str, Seconds] = field(default_factory=dict)
    frame_records: np.ndarray | None = None


type ProcessWindow = Callable[[Window], WindowResult]


class WindowProcessor:
    """Runs the encoder's lower layers once, and passes their states to the heads and the recognizers."""

    def __init__(self, models: CascadeModels, recognizer: Recognizer, options: WindowOptions) -> None:
        self._models = models
        self._encoder_models = models.require_encoder_models()
        self._recognizer = recognizer
        self._options = options

    def process_window(self, window: Window) -> WindowResult:
        states = self._encoder_models.parakeet.lower_encoder.run_lower_layers(window.audio.samples)
        activity = self._run_heads(window, states)

        recognizer_input = self._build_recognizer_input(window, states, activity)
        recognition = self._recognizer.recognize_speech(recognizer_input)
        words = filter_words_by_vad(recognition.words, recognizer_input.max_speech_probabilities)

        hypotheses: list[TargetSpeakerHypothesis] = []
        if not recognition.whisper_seconds:  # These steps are specific to Parakeet's words.
            if not self._options.single_pass:
                words, hypotheses = self._recognize_overlaps(words, states, activity)
            words = filter_confident_words(words)

        frame_records = None
        if self._options.records_features:
            frame_records = build_frame_records(
                window,
                encoder_frames=recognition.encoder_frames,
                overlap_encoder_frames=np.sum([hypothesis.encoder_frames for hypothesis in hypotheses], axis=0),
                frame_embeddings=activity.embeddings,
                speech_probabilities=activity.speech_probabilities,
                overlap_probabilities=activity.overlap_probabilities,
            )

        overlapped_words = [word for hypothesis in hypotheses for word in hypothesis.words]
        certain_speech = np.minimum(recognizer_input.vad_probabilities, recognizer_input.head_probabilities)
        return WindowResult(
            start=window.start,
            subsegments=self._build_subsegments(window, words, activity),
            overlapped_subsegments=_build_overlapped_subsegments(window, hypotheses),
            missed_spans=find_missed_spans(window, words + overlapped_words, certain_speech),
            whisper_seconds=recognition.whisper_seconds,
            frame_records=frame_records,
        )

    def _run_heads(self, window: Window, states: EncoderStates) -> FrameActivity:
        features = build_head_input(states)
        frame_embeddings, speech_probabilities = self._encoder_models.embedding_head.embed_frames(features)
        overlap_probabilities = self._encoder_models.overlap_detector.compute_probabilities(features, window.audio)
        return FrameActivity(frame_embeddings, speech_probabilities, overlap_probabilities)

    def _build_recognizer_input(
        self, window: Window, states: EncoderStates, activity: FrameActivity
    ) -> RecognizerInput:
        head_probabilities = np.repeat(activity.speech_probabilities, MEL_FRAMES_PER_ENCODER_FRAME)[: len(window.audio)]
        # Live captions run no detector, and one that accepts noise serves only to skip silence.
        if self._options.single_pass or self._models.voice_activity_detector.accepts_noise:
            vad_probabilities = head_probabilities
        else:
            vad_probabilities = window.audio.vad_probabilities
        return RecognizerInput(window.audio.samples, vad_probabilities, head_probabilities, states)

    def _recognize_overlaps(
        self, words: list[Word], states: EncoderStates, activity: FrameActivity
    ) -> tuple[list[Word], list[TargetSpeakerHypothesis]]:
        recognizer = self._encoder_models.target_speaker_recognizer
        recognize_target = partial(recognizer.recognize_target, states, language=self._options.hints.language)
        return merge_hypotheses(words, activity, recognize_target)

    def _build_subsegments(self, window: Window, words: list[Word], activity: FrameActivity) -> list[Subsegment]:
        subsegments = split_into_subsegments(window, words, activity.embeddings)
        embedder = self._models.downloaded_embedder
        if embedder is None:
            return subsegments
        indices = select_subsegments_to_embed(subsegments, include_redundant=self._options.identifies_speakers)
        return embed_subsegments(subsegments, indices, words, window.audio.samples, embedder)


def _build_overlapped_subsegments(window: Window, hypotheses: list[TargetSpeakerHypothesis]) -> list[Subsegment]:
    """Return the hypotheses' subsegments, with only the words that `window` owns."""
    subsegments = []
    for hypothesis in hypotheses:
        frame_embeddings = uniform_filter1d(hypothesis.frame_embeddings, OVERLAP_EMBEDDING_SMOOTHING_FRAMES, axis=0)
        for subsegment in split_into_subsegments(window, hypothesis.words, frame_embeddings):
            if owned_words := tuple(word for word in subsegment.words if window.owns_time(word.midpoint)):
                subsegments.append(replace(subsegment, words=owned_words, is_overlapped=True))
    return subsegments
