"""The speech-LLM's pass over a track, clip by clip. The cascade's speaker ids link the speakers across clips."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from transformers.utils import logging as transformers_logging

from minutary_engine.arrays import normalize_l2
from minutary_engine.asr.gaps import filter_words_by_vad
from minutary_engine.audio import ENCODER_FRAME_SECONDS, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.backends.speech_llm.clips import (
    Clip,
    compute_enclosing_span,
    get_subsegment_spans,
    group_spans_into_clips,
)
from minutary_engine.backends.speech_llm.config import (
    CONFIG_FILENAME,
    EMBEDDER_FILENAME,
    WEIGHTS_FILENAME,
    ModelConfig,
    read_config_file,
)
from minutary_engine.backends.speech_llm.decoding import decode_clip
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.model import SpeechLLM
from minutary_engine.backends.speech_llm.sequence import Utterance
from minutary_engine.backends.speech_llm.speakers import (
    MAX_ABSENT_SPEAKERS,
    EnrolledSpeaker,
    TrackSpeakers,
    match_rows_to_columns,
    sort_subsegments,
)
from minutary_engine.backends.speech_llm.weights import load_weights, read_weights_file
from minutary_engine.config import Device
from minutary_engine.errors import ModelError
from minutary_engine.identification.roster import Roster
from minutary_engine.models.catalog import InstalledModel
from minutary_engine.progress import Progress
from minutary_engine.subsegment import AttributedSubsegments
from minutary_engine.transcript import SpeakerId, Word, interpolate_word_times


@dataclass(frozen=True, slots=True)
class SpeakerLinkingConfig:
    """For a model without cues, whose speaker tokens are local to a clip."""

    name_match_bonus: float = 0.3
    """Added to the cosine similarity where the model and the cascade give the same name."""
    unenrolled_token_count: int = 4
    """Speaker tokens that the prompt leaves free for speakers who are not enrolled."""


SPEAKER_LINKING_CONFIG = SpeakerLinkingConfig()


class SpeechLLMTranscriber:
    """Loads and quantizes a model directory that `minutary-train export` wrote."""

    def __init__(self, model_directory: Path, *, device: Device = "auto", speculative: bool = True) -> None:
        transformers_logging.disable_progress_bar()
        transformers_logging.set_verbosity_error()
        config = read_config_file(ModelConfig, model_directory / CONFIG_FILENAME, json.loads)
        weights_path = model_directory / WEIGHTS_FILENAME
        weights = read_weights_file(weights_path)
        torch_device = select_device(device)
        dtype = torch.bfloat16 if torch_device.type == "cuda" else torch.float32
        self.model = SpeechLLM(config, torch_device, dtype, quantized=True).eval()
        load_weights(self.model, weights, weights_path)
        self.model_name = InstalledModel(f"{config.llm} with {model_directory.name}", weights_path).compute_tag()
        embedder_path = model_directory / EMBEDDER_FILENAME
        self.embedder_path = embedder_path if embedder_path.exists() else None
        self.speculative = speculative

    def transcribe(
        self,
        attributed_subsegments: AttributedSubsegments,
        feature_store: FeatureStore,
        speaker_names: Mapping[SpeakerId, str],
        roster: Roster | None,
        progress: Progress,
    ) -> Iterator[tuple[SpeakerId, Word]]:
        """Yield each word with its speaker, given the cascade's result for one track and the names that it found."""
        config = self.model.config
        subsegments = sort_subsegments(attributed_subsegments)
        track_speakers = TrackSpeakers(subsegments)
        max_speakers = config.max_cued_speakers if config.uses_cues else len(track_speakers)
        spans = get_subsegment_spans(subsegments)
        for group in group_spans_into_clips(spans, config.clip_seconds):
            progress("Asking the speech-LLM", group.start, len(subsegments))
            speaker_ids = track_speakers.select_candidates(subsegments[group], max_speakers)
            clip_span = compute_enclosing_span(spans[group])
            clip = Clip.read_from_store(
                feature_store, clip_span, config.clip_frames, subsegments[group], track_speakers, speaker_ids
            )
            clip = replace(clip, enrolled_speakers=self._select_enrolled_speakers(clip, speaker_names, roster))
            utterances = decode_clip(self.model, clip, speculative=self.speculative)
            speaker_ids_by_index = self._link_speakers(clip, utterances, speaker_names)
            remaining_draft = iter(clip.draft_words)
            for utterance in utterances:
                if config.uses_draft:
                    words = self._take_draft_words(remaining_draft, len(utterance.text_tokens))
                else:
                    words = self._decode_words(clip, utterance)
                for word in words:
                    yield speaker_ids_by_index[utterance.speaker_index], word

    def _select_enrolled_speakers(
        self, clip: Clip, speaker_names: Mapping[SpeakerId, str], roster: Roster | None
    ) -> list[EnrolledSpeaker]:
        """Return the identified speakers, then the roster's others if their embeddings have the model's size."""
        config = self.model.config
        embedding_sums = clip.track_speakers.embedding_sums[config.embedding_model]
        speakers = [
            EnrolledSpeaker(index, speaker_names[speaker_id], normalize_l2(embedding_sums[speaker_id]))
            for index, speaker_id in enumerate(clip.speaker_ids)
            if speaker_id in speaker_names and speaker_id in embedding_sums
        ]
        if roster:
            embeddings_by_name = roster.get_candidate_embeddings()
            absent_names = [name for name in embeddings_by_name if name not in speaker_names.values()]
            for index, name in enumerate(absent_names[:MAX_ABSENT_SPEAKERS], len(clip.speaker_ids)):
                speakers.append(EnrolledSpeaker(index, name, embeddings_by_name[name]))
        speakers = [speaker for speaker in speakers if len(speaker.embedding) == config.embedding_size]
        if config.uses_cues:
            return [speaker for speaker in speakers if speaker.speaker_index < config.speaker_token_count]
        max_count = max(config.speaker_token_count - SPEAKER_LINKING_CONFIG.unenrolled_token_count, 0)
        return [replace(speaker, speaker_index=index) for index, speaker in enumerate(speakers[:max_count])]

    def _link_speakers(
        self, clip: Clip, utterances: Sequence[Utterance], speaker_names: Mapping[SpeakerId, str]
    ) -> dict[int, SpeakerId]:
        """Return the speaker id for the index of each speaker token. Without cues, match them by embedding."""
        if self.model.config.uses_cues or not utterances:
            return dict(enumerate(clip.speaker_ids))
        speaker_indices = sorted({utterance.speaker_index for utterance in utterances})
        frame_embeddings = clip.records["embedding"].astype(np.float32)
        embedding_sums = np.zeros((len(speaker_indices), frame_embeddings.shape[1]), np.float32)
        for utterance in utterances:
            utterance_frames = frame_embeddings[utterance.start_frame : utterance.end_frame + 1]
            embedding_sums[speaker_indices.index(utterance.speaker_index)] += utterance_frames.sum(axis=0)
        scores = clip.track_speakers.compute_similarities(embedding_sums, clip.speaker_ids)
        for speaker in clip.enrolled_speakers:
            if speaker.speaker_index in speaker_indices:
                has_same_name = [speaker_names.get(speaker_id) == speaker.name for speaker_id in clip.speaker_ids]
                row = speaker_indices.index(speaker.speaker_index)
                scores[row, has_same_name] += SPEAKER_LINKING_CONFIG.name_match_bonus
        matches = match_rows_to_columns(scores)
        return {speaker_indices[row]: clip.speaker_ids[column] for row, column in matches.items()}

    def _take_draft_words(self, remaining_draft: Iterator[Word], token_count: int) -> list[Word]:
        """Consume the draft words that make up the next `token_count` text tokens."""
        words = []
        while token_count > 0:
            words.append(next(remaining_draft))
            token_count -= len(self.model.vocabulary.encode_text(words[-1].text))
        return words

    def _decode_words(self, clip: Clip, utterance: Utterance) -> list[Word]:
        """Return freely generated words with interpolated times, omitting those that fall in silence."""
        text = self.model.vocabulary.decode_text(utterance.text_tokens)
        start = utterance.start_frame * ENCODER_FRAME_SECONDS
        end = (utterance.end_frame + 1) * ENCODER_FRAME_SECONDS
        speech_probabilities = np.repeat(clip.records["speech_probability"], MEL_FRAMES_PER_ENCODER_FRAME)
        words = filter_words_by_vad(interpolate_word_times(text, start, end), speech_probabilities)
        return [word.shift_times(clip.first_frame * ENCODER_FRAME_SECONDS) for word in words]


def select_device(device: Device = "auto") -> torch.device:
    """Resolve "auto" to CUDA if it is available, and otherwise to the CPU."""
    if device == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    if device == "cuda":
        raise ModelError('The speech-LLM cannot use the device "cuda", because torch finds no CUDA device.')
    return torch.device("cpu")
