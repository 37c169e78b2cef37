"""Processes a window without Parakeet: any recognizer that takes audio, and an embedder for every subsegment.

Without encoder states there is no second pass over overlapped speech, and speakers change only at a pause, at
punctuation or where the segmentation model says so.
"""

from minutary_engine.asr.gaps import filter_words_by_vad, find_missed_spans
from minutary_engine.audio.windows import Window
from minutary_engine.backends.cascade.window import WindowResult
from minutary_engine.diarization.subsegments import embed_subsegments, split_into_subsegments
from minutary_engine.protocols import Recognizer, RecognizerInput, SpeakerEmbedder


def process_window_without_encoder(recognizer: Recognizer, embedder: SpeakerEmbedder, window: Window) -> WindowResult:
    samples = window.audio.samples
    speech_probabilities = window.audio.vad_probabilities
    recognition = recognizer.recognize_speech(RecognizerInput(samples, speech_probabilities, speech_probabilities))
    words = filter_words_by_vad(recognition.words, speech_probabilities)
    subsegments = split_into_subsegments(window, words, frame_embeddings=None)
    return WindowResult(
        start=window.start,
        subsegments=embed_subsegments(subsegments, range(len(subsegments)), words, samples, embedder),
        missed_spans=find_missed_spans(window, words, speech_probabilities),
        whisper_seconds=recognition.whisper_seconds,
    )
