"""The output grammar, as an immutable state machine.

Decoding is constrained to the tokens that it allows, and the loss is normalized over the same tokens.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, Self, override

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.backends.speech_llm.clips import Clip
from minutary_engine.backends.speech_llm.cues import DraftCues
from minutary_engine.backends.speech_llm.sequence import (
    PromptMarker,
    SequencePosition,
    TokenKind,
    Utterance,
    Vocabulary,
    build_prompt,
)

SPECIAL_TOKENS_PER_UTTERANCE = 3  # start time, end time, speaker


@dataclass(frozen=True, slots=True)
class GenerationLimits:
    """Bounds on free generation, which stop a model that hallucinates."""

    max_repetitions: int = 4
    """An n-gram that is generated this many times in a row ends its utterance."""
    max_repeated_ngram_tokens: int = 12
    max_tokens_per_frame: int = 2
    """Sets a clip's token budget, which four simultaneous speakers do not exhaust."""
    extra_budget_tokens: int = 20


GENERATION_LIMITS = GenerationLimits()


@dataclass(frozen=True, slots=True)
class GrammarState:
    """The output so far, when any text may be generated: the complete utterances and the parts of the current one."""

    vocabulary: Vocabulary
    clip: Clip
    utterances: tuple[Utterance, ...] = ()
    start_frame: int | None = None
    text_tokens: tuple[int, ...] = ()
    end_frame: int | None = None

    def consume_token(self, token: int) -> Self:
        """Return the state after `token`."""
        kind, index = self.vocabulary.parse_token(token)
        if kind == TokenKind.TEXT:
            return replace(self, text_tokens=(*self.text_tokens, token))
        if self.start_frame is None:
            return replace(self, start_frame=index)
        if self.end_frame is None:
            return replace(self, end_frame=index)
        utterance = Utterance(self.start_frame, self.text_tokens, self.end_frame, index)
        return replace(self, utterances=(*self.utterances, utterance), start_frame=None, text_tokens=(), end_frame=None)

    def build_position(self, token: int) -> SequencePosition:
        """Return the input position of `token`, the token that led to this state."""
        token_ranges = self.vocabulary.token_ranges
        allowed_tokens = {kind: token_ranges[kind][indices] for kind, indices in self._get_allowed_indices().items()}
        return SequencePosition(token, boundary_cues=self._compute_boundary_cues(), allowed_tokens=allowed_tokens)

    def build_continuation(self, tokens: Iterable[int]) -> list[SequencePosition]:
        """Return the input positions of `tokens`, which follow this state."""
        state = self
        positions = []
        for token in tokens:
            state = state.consume_token(token)
            positions.append(state.build_position(token))
        return positions

    def propose_token(self) -> int:
        """Return the next token of the cascade's transcript, for speculative decoding to verify."""
        get_token = self.vocabulary.get_token
        clip = self.clip
        start_frames = [clip.get_frame_index(subsegment.words[0].start) for subsegment in clip.subsegments]
        if self.start_frame is None:
            latest_start = max((utterance.start_frame for utterance in self.utterances), default=-1)
            later_starts = [frame for frame in start_frames if frame > latest_start]
            return get_token(TokenKind.TIME, later_starts[0]) if later_starts else get_token(TokenKind.END)
        if not start_frames:
            return get_token(TokenKind.END)
        nearest_index = int(np.abs(np.subtract(start_frames, self.start_frame)).argmin())
        speaker_id, subsegment = clip.attributed_subsegments[nearest_index]
        if self.end_frame is not None:
            return self._get_speaker_token(speaker_id)
        remaining_tokens = self.vocabulary.encode_words(subsegment.words)[len(self.text_tokens) :]
        if remaining_tokens:
            return remaining_tokens[0]
        return get_token(TokenKind.TIME, clip.get_frame_index(subsegment.words[-1].end))

    def _compute_boundary_cues(self) -> Floats | None:
        return None

    def _get_allowed_indices(self) -> dict[TokenKind, slice]:
        """Return the kinds that may come next, each with the allowed part of its token range."""
        frame_count = self.clip.frame_count
        if self.start_frame is None:
            allowed = {TokenKind.END: slice(1)}
            earliest_start = self._find_earliest_start_frame()
            if earliest_start < frame_count and not self._is_token_budget_exceeded():
                allowed[TokenKind.TIME] = slice(earliest_start, frame_count)
            return allowed
        if self.end_frame is not None:
            return {TokenKind.SPEAKER: slice(self._count_allowed_speakers())}
        if not self.text_tokens:
            return {TokenKind.TEXT: slice(None)}
        allowed = {TokenKind.TIME: slice(self.start_frame, frame_count)}
        if not self._is_token_budget_exceeded() and not self._ends_in_repetition():
            allowed[TokenKind.TEXT] = slice(None)
        return allowed

    def _find_earliest_start_frame(self) -> int:
        """Start times never decrease, and must increase after an utterance that repeats the one before it."""
        if not self.utterances:
            return 0
        latest = self.utterances[-1]
        if len(self.utterances) > 1:
            previous = self.utterances[-2]
            if previous.start_frame == latest.start_frame and previous.text_tokens == latest.text_tokens:
                return latest.start_frame + 1
        return latest.start_frame

    def _is_token_budget_exceeded(self) -> bool:
        token_count = sum(len(utterance.text_tokens) + SPECIAL_TOKENS_PER_UTTERANCE for utterance in self.utterances)
        budget = GENERATION_LIMITS.max_tokens_per_frame * self.clip.frame_count + GENERATION_LIMITS.extra_budget_tokens
        return token_count + len(self.text_tokens) > budget

    def _ends_in_repetition(self) -> bool:
        repetitions = GENERATION_LIMITS.max_repetitions
        return any(
            self.text_tokens[-repetitions * ngram_size :] == self.text_tokens[-ngram_size:] * repetitions
            for ngram_size in range(1, GENERATION_LIMITS.max_repeated_ngram_tokens + 1)
        )

    def _count_allowed_speakers(self) -> int:
        """With cues, the clip's candidates. Without, the enrolled speakers, those who have spoken, and one more."""
        if self.vocabulary.config.uses_cues:
            return len(self.clip.speaker_ids)
        spoken_count = max((utterance.speaker_index + 1 for utterance in self.utterances), default=0)
        return max(len(self.clip.enrolled_speakers), spoken_count) + 1

    def _get_speaker_token(self, speaker_id: int) -> int:
        speaker_index = 0
        if speaker_id in self.clip.speaker_ids:
            speaker_index = self.clip.speaker_ids.index(speaker_id) % self.vocabulary.config.speaker_token_count
        return self.vocabulary.get_token(TokenKind.SPEAKER, speaker_index)


class DraftCursor(NamedTuple):
    """How far the output has advanced through the draft."""

    first_word_index: int  # of the current utterance
    next_word_index: int
    token_offset: int  # the number of tokens of the next word that are already generated

    @property
    def is_after_word(self) -> bool:
        """Whether the current utterance has at least one word, and no incomplete word."""
        return self.token_offset == 0 and self.next_word_index != self.first_word_index


@dataclass(frozen=True, slots=True)
class DraftGrammarState(GrammarState):
    """Words and times must be the draft's, so none is hallucinated. An utterance may end after any word."""

    word_token_offsets: tuple[int, ...] = ()  # the number of draft tokens before each word, then their total
    draft_cues: DraftCues | None = None

    @override
    def propose_token(self) -> int:
        allowed = self._get_allowed_indices()
        if TokenKind.SPEAKER in allowed:
            subsegment_index = self.clip.get_subsegment_index(self._locate_cursor().first_word_index)
            speaker_id, _ = self.clip.attributed_subsegments[subsegment_index]
            return self._get_speaker_token(speaker_id)
        kind = min(allowed)  # TEXT before TIME: continue to the end of the subsegment
        return self.vocabulary.get_token(kind, allowed[kind].start)

    @override
    def _compute_boundary_cues(self) -> Floats | None:
        cursor = self._locate_cursor()
        if self.draft_cues is None or not cursor.is_after_word:
            return None
        previous_speakers = [utterance.speaker_index for utterance in self.utterances]
        return self.draft_cues.compute_boundary_cues(cursor.first_word_index, cursor.next_word_index, previous_speakers)

    @override
    def _get_allowed_indices(self) -> dict[TokenKind, slice]:
        clip = self.clip
        cursor = self._locate_cursor()
        if self.start_frame is None:
            if cursor.next_word_index >= len(clip.draft_words):
                return {TokenKind.END: _select_index(0)}
            next_word = clip.draft_words[cursor.next_word_index]
            return {TokenKind.TIME: _select_index(clip.get_frame_index(next_word.start))}
        if self.end_frame is not None:
            return {TokenKind.SPEAKER: slice(self._count_allowed_speakers())}
        allowed = {}
        if cursor.is_after_word:
            previous_word = clip.draft_words[cursor.next_word_index - 1]
            allowed[TokenKind.TIME] = _select_index(clip.get_frame_index(previous_word.end))
        if cursor.next_word_index != clip.get_subsegment_end(cursor.first_word_index):
            word_tokens = self.vocabulary.encode_text(clip.draft_words[cursor.next_word_index].text)
            allowed[TokenKind.TEXT] = _select_index(word_tokens[cursor.token_offset])
        return allowed

    def _locate_cursor(self) -> DraftCursor:
        offsets = self.word_token_offsets
        utterance_offset = sum(len(utterance.text_tokens) for utterance in self.utterances)
        current_offset = utterance_offset + len(self.text_tokens)
        first_word_index = bisect_right(offsets, utterance_offset) - 1
        next_word_index = bisect_right(offsets, current_offset) - 1
        return DraftCursor(first_word_index, next_word_index, current_offset - offsets[next_word_index])


def start_sequence(vocabulary: Vocabulary, clip: Clip) -> tuple[list[SequencePosition], GrammarState]:
    """Return the whole prompt, including <write>, and the grammar's initial state."""
    state = GrammarState(vocabulary, clip)
    if vocabulary.config.uses_draft:
        token_counts = (len(vocabulary.encode_text(word.text)) for word in clip.draft_words)
        offsets = tuple(accumulate(token_counts, initial=0))
        draft_cues = DraftCues(clip) if vocabulary.config.uses_cues else None
        state = DraftGrammarState(vocabulary, clip, word_token_offsets=offsets, draft_cues=draft_cues)
    write_position = state.build_position(vocabulary.get_marker_token(PromptMarker.WRITE))
    return [*build_prompt(vocabulary, clip), write_position], state


def _select_index(index: int) -> slice:
    return slice(index, index + 1)
