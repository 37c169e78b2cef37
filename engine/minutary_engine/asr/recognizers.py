"""The implementations of `Recognizer`: Parakeet, Whisper, and a router that chooses between them by language."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import TYPE_CHECKING

from minutary_engine.arrays import Span
from minutary_engine.asr.english import is_english
from minutary_engine.asr.gaps import fill_gaps
from minutary_engine.asr.glossary import Glossary
from minutary_engine.asr.languages import (
    UnsupportedLanguageDetector,
    find_unsupported_spans,
    may_have_drifted_from_english,
)
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import ENCODER_FRAME_SAMPLES, ENCODER_FRAME_SECONDS, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.errors import ModelError
from minutary_engine.hints import PARAKEET_LANGUAGES, Hints
from minutary_engine.protocols import UNKNOWN_LANGUAGE, Recognition, Recognizer, RecognizerInput
from minutary_engine.transcript import Seconds, Word

if TYPE_CHECKING:
    from minutary_engine.asr.whisper import Whisper


@dataclass(frozen=True, slots=True)
class RecognizerConfig:
    # Where the encoder's probability of speech is lower, a gap is breath or laughter and not worth a retry.
    min_retry_head_probability: float = 0.75
    min_whisper_speech_mel_frames: int = 20  # Whisper skips a window with no more speech than this.


RECOGNIZER_CONFIG = RecognizerConfig()


class ParakeetRecognizer:
    """Decodes a window, reports spans in other languages, applies the glossary, and optionally retries the gaps."""

    def __init__(
        self, parakeet: Parakeet, language_detector: UnsupportedLanguageDetector, hints: Hints, *, retry_gaps: bool
    ) -> None:
        self._parakeet = parakeet
        self._language_detector = language_detector
        self._language = hints.language
        self._glossary = Glossary(hints.terms, parakeet)
        self._retry_gaps = retry_gaps

    def recognize_speech(self, window: RecognizerInput) -> Recognition:
        assert window.encoder_states, "The cascade runs the lower layers, so that they run once."
        hidden = window.encoder_states.hidden
        language = self._language
        encoder_frames = self._parakeet.encode(hidden)
        words = self._parakeet.decode(encoder_frames, window.vad_probabilities, language)
        unsupported_spans: list[Span] = []
        if language is None:
            unsupported_probabilities = self._language_detector.compute_probabilities(hidden, encoder_frames)
            speech_probabilities = window.max_speech_probabilities[::MEL_FRAMES_PER_ENCODER_FRAME]
            unsupported_spans = find_unsupported_spans(unsupported_probabilities, speech_probabilities, words)
            if not unsupported_spans and may_have_drifted_from_english(words):
                english_words = self._parakeet.decode(encoder_frames, window.vad_probabilities, "en")
                if is_english(english_words):
                    words = english_words
                    language = "en"
        words = self._glossary.apply_terms(words, encoder_frames)
        if self._retry_gaps:
            words = self._decode_gaps(window, words, unsupported_spans, language)
        return Recognition(words, encoder_frames, unsupported_spans)

    def _decode_gaps(
        self, window: RecognizerInput, words: list[Word], unsupported_spans: list[Span], language: str | None
    ) -> list[Word]:
        is_clear_speech = window.head_probabilities > RECOGNIZER_CONFIG.min_retry_head_probability
        is_retryable = (window.vad_probabilities > 0.5) & is_clear_speech
        for start, end in unsupported_spans:
            is_retryable[start * MEL_FRAMES_PER_ENCODER_FRAME : end * MEL_FRAMES_PER_ENCODER_FRAME] = False
        if language is None and is_english(words):
            language = "en"
        return fill_gaps(words, window.samples, is_retryable, partial(self._parakeet.transcribe, language=language))


class WhisperRecognizer:
    """Gives the whole window to Whisper, which `load_whisper` provides once a window has speech."""

    def __init__(self, load_whisper: Callable[[], Whisper], hints: Hints) -> None:
        self._load_whisper = load_whisper
        self._hints = hints

    def recognize_speech(self, window: RecognizerInput) -> Recognition:
        if (window.max_speech_probabilities > 0.5).sum() <= RECOGNIZER_CONFIG.min_whisper_speech_mel_frames:
            return Recognition([])
        language, words = self._load_whisper().transcribe(window.samples, self._hints)
        seconds = ceil(len(window.samples) / ENCODER_FRAME_SAMPLES) * ENCODER_FRAME_SECONDS
        return Recognition(sorted(words, key=lambda word: word.start), whisper_seconds={language: seconds})


class RecognizerRouter:
    """Runs the `primary` recognizer, then gives Whisper the spans that it reports as unsupported."""

    def __init__(self, primary: Recognizer, load_whisper: Callable[[], Whisper], hints: Hints) -> None:
        self._primary = primary
        self._load_whisper = load_whisper
        self._hints = hints

    def recognize_speech(self, window: RecognizerInput) -> Recognition:
        recognition = self._primary.recognize_speech(window)
        words = recognition.words
        whisper_seconds: dict[str, Seconds] = {}
        for start, end in recognition.unsupported_spans:
            language, whisper_words = self._transcribe_span(window, start, end)
            if language in PARAKEET_LANGUAGES:  # A false alarm, so the primary recognizer's words stand.
                continue
            kept_words = [word for word in words if not start <= word.midpoint / ENCODER_FRAME_SECONDS < end]
            words = sorted(kept_words + whisper_words, key=lambda word: word.start)
            whisper_seconds[language] = whisper_seconds.get(language, 0) + (end - start) * ENCODER_FRAME_SECONDS
        return Recognition(words, recognition.encoder_frames, whisper_seconds=whisper_seconds)

    def _transcribe_span(self, window: RecognizerInput, start_frame: int, end_frame: int) -> tuple[str, list[Word]]:
        samples = window.samples[start_frame * ENCODER_FRAME_SAMPLES : end_frame * ENCODER_FRAME_SAMPLES]
        try:
            language, words = self._load_whisper().transcribe(samples, self._hints, PARAKEET_LANGUAGES)
        except ModelError:
            return UNKNOWN_LANGUAGE, []  # Parakeet's guesses are still dropped: a marked gap is better than nonsense.
        return language, [word.shift_times(start_frame * ENCODER_FRAME_SECONDS) for word in words]
