"""Keeps a speaker count that is too low from putting one person's speech under another's name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minutary_engine.identification.roster import Roster, identify_speakers, sum_embeddings_by_speaker
from minutary_engine.subsegment import Subsegment
from minutary_engine.transcript import Seconds, SpeakerId


@dataclass(frozen=True, slots=True)
class VerificationConfig:
    min_speech_seconds: Seconds = 2  # A speaker with less speech cannot be verified, so the user's count decides.
    # A speaker who is this far below the threshold for a name may still be that person, on another microphone.
    margin_tolerance: float = 0.1


VERIFICATION_CONFIG = VerificationConfig()


def split_mismatched_speakers(
    subsegments: Sequence[Subsegment],
    speaker_ids: Sequence[SpeakerId],
    unconstrained_ids: Sequence[SpeakerId],
    roster: Roster,
) -> list[SpeakerId]:
    """Return `speaker_ids`, with speech that does not match its speaker's name moved to another speaker.

    `speaker_ids` come from clustering with a speaker count, and `unconstrained_ids` from clustering without. Each
    unconstrained speaker is verified against the names that it was merged into. The result can exceed the count.
    """
    names = identify_speakers(list(zip(speaker_ids, subsegments, strict=True)), roster)
    embedding_sums = sum_embeddings_by_speaker(list(zip(unconstrained_ids, subsegments, strict=True)), roster)
    seconds = np.array([subsegment.speech_seconds for subsegment in subsegments])
    labels = np.array(speaker_ids)
    for unconstrained_id, embedding_sum in enumerate(embedding_sums):
        is_member = np.equal(unconstrained_ids, unconstrained_id)
        if seconds[is_member].sum() < VERIFICATION_CONFIG.min_speech_seconds or not embedding_sum.any():
            continue
        plausible_names = roster.list_plausible_names(embedding_sum, VERIFICATION_CONFIG.margin_tolerance)
        mismatched_ids = [speaker_id for speaker_id, name in names.items() if name not in plausible_names]
        main_id = np.bincount(labels[is_member], seconds[is_member]).argmax()
        labels[is_member & np.isin(labels, mismatched_ids)] = labels.max() + 1 if main_id in mismatched_ids else main_id
    return labels.tolist()
