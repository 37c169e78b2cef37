"""The sequence format that training and decoding share.

    prompt   <people> (<speaker> name embedding)* <audio> (audio | cue)* auxiliary* <draft> (<time> words)* <write>
    output   (<time> words <time> <speaker>)* <end>

Utterances are serialized whole, in order of start time. Time tokens count frames of 80 ms from the clip's start.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, pairwise
from math import ceil
from typing import Any, NamedTuple

from minutary_engine.arrays import Floats
from minutary_engine.backends.speech_llm.clips import Clip
from minutary_engine.backends.speech_llm.config import ModelConfig
from minutary_engine.transcript import Word

NO_INDEX = -1
TEXT_CACHE_SIZE = 50_000


class TokenKind(IntEnum):
    """The kinds of token that the model generates, in the order of their ranges in the vocabulary."""

    TEXT = 0
    TIME = 1
    SPEAKER = 2
    END = 3


class PromptMarker(IntEnum):
    """The tokens that open the sections of the prompt. They are never generated."""

    PEOPLE = 0
    AUDIO = 1
    DRAFT = 2
    WRITE = 3


class Utterance(NamedTuple):
    start_frame: int
    text_tokens: tuple[int, ...]
    end_frame: int
    speaker_index: int  # among the speaker tokens


@dataclass(frozen=True, slots=True)
class SequencePosition:
    """One input position: a token, or one of the clip's continuous prompt vectors."""

    token: int = NO_INDEX
    vector_index: int = NO_INDEX
    boundary_cues: Floats | None = None
    """[speakers, BOUNDARY_CUE_SIZE]: the diarizer's evidence about the draft word that this token completes."""
    allowed_tokens: Mapping[TokenKind, range] = field(default_factory=dict)
    """The tokens that the grammar allows at the next position."""


class Vocabulary:
    """The LLM's text tokens, followed by the time, speaker, end and marker tokens."""

    def __init__(self, tokenizer: Any, text_token_count: int, config: ModelConfig) -> None:
        self._tokenizer = tokenizer
        self.config = config
        counts = [text_token_count, config.clip_frames, config.speaker_token_count, 1]
        boundaries = list(accumulate(counts, initial=0))
        self.token_ranges = [range(start, stop) for start, stop in pairwise(boundaries)]  # indexed by TokenKind
        self._first_marker_token = boundaries[-1]
        self.text_token_count = text_token_count
        self.special_token_count = boundaries[-1] + len(PromptMarker) - text_token_count
        self.encode_text = lru_cache(TEXT_CACHE_SIZE)(self._encode_text)

    def get_token(self, kind: TokenKind, index: int = 0) -> int:
        return self.token_ranges[kind][index]

    def get_marker_token(self, marker: PromptMarker) -> int:
        return self._first_marker_token + marker

    def parse_token(self, token: int) -> tuple[TokenKind, int]:
        """Return the kind of `token`, and its index among the tokens of that kind."""
        kind = next(kind for kind in TokenKind if token in self.token_ranges[kind])
        return kind, token - self.token_ranges[kind].start

    def encode_words(self, words: Iterable[Word]) -> tuple[int, ...]:
        return tuple(token for word in words for token in self.encode_text(word.text))

    def decode_text(self, tokens: Iterable[int]) -> str:
        return self._tokenizer.decode(list(tokens), skip_special_tokens=True)

    def serialize_utterances(self, utterances: Iterable[Utterance]) -> list[int]:
        """Return the output sequence, including its end token."""
        tokens = []
        for utterance in utterances:
            tokens.append(self.get_token(TokenKind.TIME, utterance.start_frame))
            tokens.extend(utterance.text_tokens)
            tokens.append(self.get_token(TokenKind.TIME, utterance.end_frame))
            tokens.append(self.get_token(TokenKind.SPEAKER, utterance.speaker_index))
        tokens.append(self.get_token(TokenKind.END))
        return tokens

    def _encode_text(self, text: str) -> tuple[int, ...]:
        """Return at least one token, so that every word occupies a position."""
        tokens = self._tokenizer.encode(f" {text}", add_special_tokens=False, split_special_tokens=True)
        return tuple(tokens) or (0,)


def build_prompt(vocabulary: Vocabulary, clip: Clip) -> list[SequencePosition]:
    """Return the positions before <write>.

    Vector indices refer to `SpeechLLM.compute_prompt_vectors`, which concatenates the enrolled speakers' embeddings,
    the audio, the frame cues and the auxiliary encoder's output.
    """
    positions = [SequencePosition(vocabulary.get_marker_token(PromptMarker.PEOPLE))]
    for vector_index, speaker in enumerate(clip.enrolled_speakers):
        positions.append(SequencePosition(vocabulary.get_token(TokenKind.SPEAKER, speaker.speaker_index)))
        positions.extend(SequencePosition(token) for token in vocabulary.encode_text(speaker.name))
        positions.append(SequencePosition(vector_index=vector_index))
    positions.append(SequencePosition(vocabulary.get_marker_token(PromptMarker.AUDIO)))
    for audio_index in _order_audio_vectors(vocabulary.config, clip.frame_count):
        positions.append(SequencePosition(vector_index=len(clip.enrolled_speakers) + audio_index))
    if vocabulary.config.uses_draft:
        positions.append(SequencePosition(vocabulary.get_marker_token(PromptMarker.DRAFT)))
        for _, subsegment in clip.attributed_subsegments:
            start_frame = clip.get_frame_index(subsegment.words[0].start)
            positions.append(SequencePosition(vocabulary.get_token(TokenKind.TIME, start_frame)))
            positions.extend(SequencePosition(token) for token in vocabulary.encode_words(subsegment.words))
    return positions


def _order_audio_vectors(config: ModelConfig, frame_count: int) -> list[int]:
    """Interleave the audio and cue vectors, each cue after the audio that it describes. Auxiliary vectors go last."""
    end_frames = _list_stride_ends(config.audio_stride_frames, frame_count)
    audio_vector_count = len(end_frames)
    if config.uses_cues:
        end_frames += _list_stride_ends(config.cue_interval_frames, frame_count)
    order = sorted(range(len(end_frames)), key=end_frames.__getitem__)
    if config.auxiliary_encoder:
        order.extend(range(len(end_frames), len(end_frames) + audio_vector_count))
    return order


def _list_stride_ends(stride_frames: int, frame_count: int) -> list[int]:
    return [stride_frames * (index + 1) for index in range(ceil(frame_count / stride_frames))]
