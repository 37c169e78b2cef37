"""Whisper in int8, through CTranslate2. This module is slow to import, so `WhisperLoader` imports it on first use."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens
from opencc import OpenCC

from minutary_engine.arrays import Floats
from minutary_engine.audio import MEL_FRAME_SAMPLES, SAMPLE_RATE
from minutary_engine.audio.loudness import normalize_loudness
from minutary_engine.config import Device
from minutary_engine.errors import ModelError
from minutary_engine.hints import Hints, Script
from minutary_engine.transcript import CJK_PATTERN, Seconds, Word
from minutary_engine.workers import WORKER_COUNT

MAX_SEQUENCE_TOKENS = 448
CHINESE_LANGUAGES = ("zh", "yue")
FULL_WIDTH_PUNCTUATION = str.maketrans(",?!;:.", "\uff0c\uff1f\uff01\uff1b\uff1a\u3002")
# The preceding text that Whisper is given. Hesitant speech keeps it from tidying away a meeting's disfluencies. A
# sentence with content would be copied to the output in place of what is said.
PROMPTS_BY_LANGUAGE = {"zh": "嗯\uff0c这个\uff0c呃\uff0c就是说啊\uff0c"}
# Subtitle credits, which Whisper learned to write where there is no speech.
SUBTITLE_CREDIT_PATTERN = re.compile("字幕|訂閱|订阅|點贊|点赞|谢谢观看|謝謝觀看|ご視聴|Amara")

type AlignedPiece = dict[str, Any]
"""A word or a part of one from faster-whisper's alignment, with the keys word, tokens, start, end and probability."""


@dataclass(frozen=True, slots=True)
class WhisperConfig:
    max_compression_ratio: float = 2.4  # A text that compresses better than this repeats itself.
    min_mean_log_probability: float = -1.2
    max_subtitle_credit_characters: int = 30
    max_tokens_per_second: int = 12
    max_glossary_tokens: int = 100
    retry_no_repeat_ngram_size: int = 6
    # The alignment adds the preceding silence to a word, so durations are limited.
    max_word_seconds: Seconds = 1.0
    max_cjk_character_seconds: Seconds = 0.3
    min_word_seconds: Seconds = 0.04


WHISPER_CONFIG = WhisperConfig()


class Whisper:
    """Safe to call from several threads at once. It runs on the CPU unless `device` is "cuda"."""

    def __init__(self, model_directory: Path, device: Device = "auto") -> None:
        if not (model_directory / "tokenizer.json").exists():  # The library would download one.
            raise ModelError(f"{model_directory} lacks Whisper's tokenizer.json.")
        try:
            self._model = WhisperModel(
                str(model_directory),
                "cuda" if device == "cuda" else "cpu",
                compute_type="int8",
                cpu_threads=1,
                num_workers=WORKER_COUNT + 1,  # The last window runs on the caller's thread.
            )
        except (RuntimeError, ValueError) as error:
            if "CUDA" in str(error):
                raise ModelError('`device="cuda"` was requested, but CUDA did not start for Whisper.') from error
            raise ModelError(f"{model_directory} does not hold a whole CTranslate2 Whisper.") from error
        self._script_converters = {Script.SIMPLIFIED: OpenCC("t2s"), Script.TRADITIONAL: OpenCC("s2tw")}

    def transcribe(
        self, samples: Floats, hints: Hints, skipped_languages: frozenset[str] = frozenset()
    ) -> tuple[str, list[Word]]:
        """Return the language and the words of up to 30 s. No words are decoded in one of `skipped_languages`."""
        model = self._model
        seconds = len(samples) / SAMPLE_RATE
        features = model.feature_extractor(normalize_loudness(samples))[..., :-1]
        encoder_output = model.encode(pad_or_trim(features))
        language = hints.language or self._detect_language(encoder_output)
        if language in skipped_languages:
            return language, []
        tokenizer = Tokenizer(model.hf_tokenizer, True, task="transcribe", language=language)
        tokens, phrase_ends = self._decode_with_fallback(encoder_output, tokenizer, hints, seconds)
        if not tokens:
            return language, []
        pieces = model.find_alignment(tokenizer, [tokens], encoder_output, len(samples) // MEL_FRAME_SAMPLES)[0]
        if language not in CHINESE_LANGUAGES:
            return language, _merge_pieces_into_words(pieces, seconds)
        _punctuate_phrase_ends(pieces, phrase_ends - {len(tokens)})
        return language, self.normalize_chinese(_merge_pieces_into_words(pieces, seconds), hints.script)

    def normalize_chinese(self, words: list[Word], script: Script) -> list[Word]:
        """Convert `words` to one script, with full-width punctuation and a final stop."""
        texts = [word.text for word in words]
        if texts and texts[-1][-1].isalnum():
            texts[-1] += "."
        texts = [re.sub(r"[,?!;:.]+$", _convert_to_full_width_mark, text) for text in texts]
        # A character's form depends on its neighbors, so all are converted at once, if that preserves their offsets.
        converter = self._script_converters[script]
        converted_text = converter.convert("".join(texts))
        if len(converted_text) == sum(map(len, texts)):
            end_offsets = np.cumsum([len(text) for text in texts])
            texts = [converted_text[end - len(text) : end] for text, end in zip(texts, end_offsets, strict=True)]
        else:
            texts = [converter.convert(text) for text in texts]
        return [replace(word, text=text) for word, text in zip(words, texts, strict=True)]

    def _detect_language(self, encoder_output: object) -> str:
        language_token, _ = self._model.model.detect_language(encoder_output)[0][0]
        return language_token.removeprefix("<|").removesuffix("|>")

    def _decode_with_fallback(
        self, encoder_output: object, tokenizer: Tokenizer, hints: Hints, seconds: Seconds
    ) -> tuple[list[int], set[int]]:
        """Return the text tokens, and the number of them before each timestamp. A poor result is retried unprompted."""
        config = WHISPER_CONFIG
        prompt_text = PROMPTS_BY_LANGUAGE.get(tokenizer.language_code, "")
        glossary_tokens = tokenizer.encode(", ".join(hints.terms))[: config.max_glossary_tokens]
        context_tokens: list[int] = glossary_tokens + tokenizer.encode(prompt_text)
        attempts: list[tuple[list[int], int]] = [(context_tokens, 0), ([], config.retry_no_repeat_ngram_size)]
        for previous_tokens, no_repeat_ngram_size in attempts:
            prompt = self._model.get_prompt(tokenizer, previous_tokens)
            max_length = len(prompt) + 2 * round(8 + config.max_tokens_per_second * seconds)
            [result] = self._model.model.generate(
                encoder_output,
                [prompt],
                beam_size=1,
                max_length=min(max_length, MAX_SEQUENCE_TOKENS),
                no_repeat_ngram_size=no_repeat_ngram_size,
                return_scores=True,
                suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
            )
            sequence = np.array(result.sequences_ids[0], int)
            is_text = sequence < tokenizer.eot
            is_timestamp = sequence > tokenizer.eot
            tokens = sequence[is_text].tolist()
            if _is_plausible_text(tokenizer.decode(tokens).strip(), result.scores[0], prompt_text):
                return tokens, set(np.cumsum(is_text)[is_timestamp].tolist())
        return [], set()


def _is_plausible_text(text: str, mean_log_probability: float, prompt_text: str) -> bool:
    """Reject a copy of the prompt, subtitle credits, an improbable text, and a repetition loop."""
    config = WHISPER_CONFIG
    if text in prompt_text:
        return False
    if len(text) < config.max_subtitle_credit_characters and SUBTITLE_CREDIT_PATTERN.search(text):
        return False
    is_probable = mean_log_probability > config.min_mean_log_probability
    return is_probable and get_compression_ratio(text) < config.max_compression_ratio


def _convert_to_full_width_mark(marks: re.Match[str]) -> str:
    return marks[0][0].translate(FULL_WIDTH_PUNCTUATION)


def _punctuate_phrase_ends(pieces: list[AlignedPiece], phrase_ends: set[int]) -> None:
    """Append a comma to each unpunctuated piece that ends a phrase. `phrase_ends` are counts of tokens."""
    token_count = 0
    for piece in pieces:
        token_count += len(piece["tokens"])
        if token_count in phrase_ends and piece["word"][-1:].isalnum():
            piece["word"] += ","


def _merge_pieces_into_words(pieces: list[AlignedPiece], clip_seconds: Seconds) -> list[Word]:
    """Attach punctuation to the preceding word, and likewise the parts of a Latin word in Chinese text."""
    config = WHISPER_CONFIG
    words: list[Word] = []
    for piece in pieces:
        text = piece["word"].replace("\ufffd", "").replace("\ufe50", ",")
        end = min(float(piece["end"]), clip_seconds)
        max_seconds = config.max_cjk_character_seconds * len(CJK_PATTERN.findall(text)) or config.max_word_seconds
        start = max(min(float(piece["start"]), end - config.min_word_seconds), end - max_seconds, 0)
        word = Word(text.strip(), start, max(end, config.min_word_seconds), round(float(piece["probability"]), 3))
        if not word.normalized_text:
            if words:
                words[-1] = replace(words[-1], text=words[-1].text + word.text)
        elif words and not text[0].isspace() and text.isascii() and not CJK_PATTERN.search(words[-1].text):
            previous = words[-1]
            confidence = min(previous.confidence, word.confidence)
            words[-1] = Word(previous.text + word.text, previous.start, word.end, confidence)
        else:
            previous_start = words[-1].start if words else 0
            words.append(replace(word, start=min(max(start, previous_start), word.end)))
    return words
