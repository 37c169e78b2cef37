"""Parakeet, a token-and-duration transducer (TDT): its upper encoder layers, greedy decoding, and scoring of text."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import log_softmax
from tokenizers import Tokenizer

from minutary_engine.arrays import Floats, Ints
from minutary_engine.asr.encoder import ENCODER_CONFIG, MARGIN_FRAMES, LowerEncoder
from minutary_engine.audio import ENCODER_FRAME_SECONDS, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.config import Device
from minutary_engine.models.runtime import load_session, load_session_on_device
from minutary_engine.transcript import Word

BLANK_TOKEN = 8192  # The joint network's logits are the text tokens, the blank, and then the durations.
DURATION_COUNT = 5
INITIAL_PREDICTOR_STATE = np.zeros((1, 2560), np.float32)
WORD_START_MARKER = "▁"
SUPPRESSED_LOGIT = -1e4
NON_ENGLISH_LETTER_PATTERN = re.compile("[\u00c0-\u1fff]")
NON_LATIN_LETTER_PATTERN = re.compile("[\u0370-\u052f\u1f00-\u1fff]")
NON_LATIN_LANGUAGES = ("bg", "el", "ru", "uk")


@dataclass(frozen=True, slots=True)
class DecodingConfig:
    """Parakeet sometimes lets the blank win by a little for whole sentences, so the blank is penalized in speech."""

    blank_penalty: float = 1.25  # In logits, where the probability of speech is 1.
    # Only a token with this probability among the text tokens overrules the blank. Others would invent sentences.
    min_overruling_probability: float = 0.6
    max_tokens_per_frame: int = 10


DECODING_CONFIG = DecodingConfig()


@dataclass(frozen=True, slots=True)
class DecodedToken:
    text: str
    start_frame: int
    end_frame: int
    probability: float


class Parakeet:
    """Safe to call from several threads at once."""

    def __init__(self, model_directory: Path, device: Device = "auto") -> None:
        self.lower_encoder = LowerEncoder(model_directory)
        self._upper_encoder = load_session_on_device(model_directory / "upper.onnx", device)
        self._predictor = load_session(model_directory / "predictor.onnx")
        self._joint = load_session(model_directory / "joint.onnx")
        self._tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
        self._token_texts = [self._tokenizer.id_to_token(token) or "" for token in range(BLANK_TOKEN)]
        self._non_english_tokens = self._find_tokens_matching(NON_ENGLISH_LETTER_PATTERN)
        self._non_latin_tokens = self._find_tokens_matching(NON_LATIN_LETTER_PATTERN)

    def transcribe(
        self, samples: Floats, dither: float = ENCODER_CONFIG.dither, language: str | None = None
    ) -> list[Word]:
        states = self.lower_encoder.run_lower_layers(samples, dither)
        return self.decode(self.encode(states.hidden), language=language)

    def encode(self, hidden: Floats) -> Floats:
        """Run the upper layers: [frames, 1024] -> [frames, 640]."""
        return self._upper_encoder.run(None, {"hidden": hidden})[0]

    def decode(
        self, encoder_frames: Floats, speech_probabilities: Floats | None = None, language: str | None = None
    ) -> list[Word]:
        """Decode greedily. `encoder_frames` include the margins; `speech_probabilities` are for each mel frame.

        The model cannot be told a `language`, but tokens with the letters of other languages can be suppressed.
        """
        suppressed_tokens = self._get_suppressed_tokens(language)
        blank_penalties: Floats = np.zeros(len(encoder_frames))
        if speech_probabilities is not None:
            frame_probabilities = np.pad(speech_probabilities[::MEL_FRAMES_PER_ENCODER_FRAME], MARGIN_FRAMES)
            blank_penalties = DECODING_CONFIG.blank_penalty * frame_probabilities
        unpadded_frame_count = len(encoder_frames) - 2 * MARGIN_FRAMES
        prediction, state = self._run_predictor(BLANK_TOKEN, INITIAL_PREDICTOR_STATE)
        tokens: list[DecodedToken] = []
        frame = 0
        steps_in_frame = 0
        while frame < len(encoder_frames):
            logits = self._run_joint(encoder_frames[frame : frame + 1], prediction)[0]
            logits[suppressed_tokens] = SUPPRESSED_LOGIT
            token, probability = select_token(logits[: BLANK_TOKEN + 1], blank_penalties[frame])
            duration = int(logits[BLANK_TOKEN + 1 :].argmax())
            if token != BLANK_TOKEN:
                start_frame = min(max(frame - MARGIN_FRAMES, 0), unpadded_frame_count - 1)
                end_frame = min(max(frame - MARGIN_FRAMES + duration, start_frame + 1), unpadded_frame_count)
                tokens.append(DecodedToken(self._token_texts[token], start_frame, end_frame, probability))
                prediction, state = self._run_predictor(token, state)
            steps_in_frame += 1
            if duration > 0 or token == BLANK_TOKEN or steps_in_frame == DECODING_CONFIG.max_tokens_per_frame:
                frame += max(duration, 1)
                steps_in_frame = 0
        return merge_tokens_into_words(tokens)

    def compute_log_likelihoods(self, encoder_frames: Floats, context: str, texts: list[str]) -> list[float]:
        """Return the log probability that each text is all that is said in `encoder_frames`, after `context`."""
        context_tokens = self.tokenize_text(context)
        log_likelihoods = []
        for text in texts:
            tokens = self.tokenize_text(text)
            predictions = self.compute_predictions(context_tokens + tokens)[len(context_tokens) :]
            log_likelihoods.append(self._run_forward_algorithm(encoder_frames, tokens, predictions))
        return log_likelihoods

    def compute_log_prior(self, context: str, text: str) -> float:
        """Return the log probability of `text` after `context` without audio: the internal language model's."""
        context_tokens = self.tokenize_text(context)
        tokens = self.tokenize_text(text)
        predictions = self.compute_predictions(context_tokens + tokens)[len(context_tokens) : -1, None]
        logits = [self._run_joint(np.zeros_like(prediction), prediction)[0, :BLANK_TOKEN] for prediction in predictions]
        return float(log_softmax(logits, axis=1)[np.arange(len(tokens)), tokens].sum())

    def tokenize_text(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids if text else []

    def compute_predictions(self, tokens: list[int]) -> Floats:
        """Return the predictor's output [tokens + 1, 640] before each token, and after the last."""
        state: Floats = INITIAL_PREDICTOR_STATE
        predictions = []
        for token in [BLANK_TOKEN, *tokens]:
            prediction, state = self._run_predictor(token, state)
            predictions.append(prediction)
        return np.concatenate(predictions)

    def _run_forward_algorithm(self, encoder_frames: Floats, tokens: list[int], predictions: Floats) -> float:
        """Return the log probability of `tokens`, summed over all alignments."""
        frame_count = len(encoder_frames)
        durations = np.arange(DURATION_COUNT)
        # The log probability of reaching each frame with the tokens so far. A duration may overshoot the last frame.
        log_alpha = np.append(0, np.full(frame_count + DURATION_COUNT - 1, -np.inf))
        for token, prediction in zip([*tokens, None], predictions[:, None], strict=True):
            logits = self._run_joint(encoder_frames, prediction)
            token_scores = log_softmax(logits[:, : BLANK_TOKEN + 1], axis=1)
            duration_scores = log_softmax(logits[:, BLANK_TOKEN + 1 :], axis=1)
            next_log_alpha = np.full_like(log_alpha, -np.inf)
            for frame in range(frame_count):
                scores = log_alpha[frame] + duration_scores[frame]
                targets = frame + durations
                blank_scores = scores[1:] + token_scores[frame, BLANK_TOKEN]  # A blank always advances.
                log_alpha[targets[1:]] = np.logaddexp(log_alpha[targets[1:]], blank_scores)
                if token is not None:
                    next_log_alpha[targets] = np.logaddexp(next_log_alpha[targets], scores + token_scores[frame, token])
            if token is not None:
                log_alpha = next_log_alpha
        return float(np.logaddexp.reduce(log_alpha[frame_count:]))

    def _run_predictor(self, token: int, state: Floats) -> list[Floats]:
        """Return the prediction and the next state."""
        return self._predictor.run(None, {"token": np.array([token], np.int64), "state": state})

    def _run_joint(self, encoder_frames: Floats, prediction: Floats) -> Floats:
        return self._joint.run(None, {"frames": encoder_frames, "prediction": prediction})[0]

    def _find_tokens_matching(self, pattern: re.Pattern[str]) -> Ints:
        return np.flatnonzero([bool(pattern.search(text)) for text in self._token_texts])

    def _get_suppressed_tokens(self, language: str | None) -> Ints:
        if language is None or language in NON_LATIN_LANGUAGES:
            return np.zeros(0, int)
        return self._non_english_tokens if language == "en" else self._non_latin_tokens


def select_token(logits: Floats, blank_penalty: float) -> tuple[int, float]:
    """Return the next token, and the probability that the model gives it."""
    best_token = int(logits[:BLANK_TOKEN].argmax())
    blank_lead = float(logits[BLANK_TOKEN] - logits[best_token])
    if blank_lead <= blank_penalty:
        # The softmax's denominator over the text tokens, relative to the best one.
        normalizer = float(np.exp(logits[:BLANK_TOKEN] - logits[best_token]).sum())
        if blank_lead <= 0 or 1 / normalizer > DECODING_CONFIG.min_overruling_probability:
            return best_token, 1 / (normalizer + float(np.exp(blank_lead)))
    return BLANK_TOKEN, 1


def merge_tokens_into_words(tokens: list[DecodedToken]) -> list[Word]:
    """Join subword tokens into words. Punctuation affects neither a word's end nor its confidence."""
    groups: list[list[DecodedToken]] = []
    for token in tokens:
        if token.text.startswith(WORD_START_MARKER) or not groups:
            groups.append([])
        if not token.text.startswith("<"):  # <unk> and the control tokens are not text.
            groups[-1].append(token)
    words = []
    for group in groups:
        spoken_tokens = [token for token in group if any(map(str.isalnum, token.text))]
        if not spoken_tokens:
            continue
        text = "".join(token.text for token in group).lstrip(WORD_START_MARKER)
        start = group[0].start_frame * ENCODER_FRAME_SECONDS
        end = spoken_tokens[-1].end_frame * ENCODER_FRAME_SECONDS
        confidence = min(token.probability for token in spoken_tokens)
        words.append(Word(text, start, end, round(confidence, 3)))
    return words
