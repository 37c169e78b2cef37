"""Subsegments whose embeddings are drawn at random around known speaker centroids."""

import numpy as np

from minutary_engine.arrays import normalize_l2
from minutary_engine.diarization.clusters import compute_reliability
from minutary_engine.subsegment import EmbeddingModel, Subsegment
from minutary_engine.transcript import Word

EMBEDDING_SIZE = 128


def generate_subsegments(speaker_ids, *, cross_speaker_similarity=0.2, quality=1.0, seconds_by_index=None):
    """Return a one-word subsegment for each of `speaker_ids`.

    `cross_speaker_similarity` is the cosine similarity of two speakers' centroids. `quality` scales the similarity
    between subsegments of one speaker.
    """
    rng = np.random.default_rng(0)
    # [models, speakers + 1, size]; the last vector is the component that all speakers share.
    directions = normalize_l2(rng.normal(size=(len(EmbeddingModel), max(speaker_ids) + 2, EMBEDDING_SIZE)))
    shared_component = cross_speaker_similarity**0.5 * directions[:, -1:]
    centroids = normalize_l2(shared_component + (1 - cross_speaker_similarity) ** 0.5 * directions)
    subsegments = []
    for index, speaker_id in enumerate(speaker_ids):
        seconds = (seconds_by_index or {}).get(index) or rng.uniform(1.2, 5)
        signal_gains = np.array([[compute_reliability(seconds, model)] for model in EmbeddingModel]) * quality**0.5
        noise = normalize_l2(rng.normal(size=(len(EmbeddingModel), EMBEDDING_SIZE)))
        vectors = normalize_l2(signal_gains * centroids[:, speaker_id] + (1 - signal_gains**2) ** 0.5 * noise)
        embeddings = dict(zip(EmbeddingModel, vectors, strict=True))
        if seconds <= 1:
            del embeddings[EmbeddingModel.DOWNLOADED]
        words = (Word("so.", 6 * index, 6 * index + seconds),)
        subsegments.append(Subsegment(words, seconds, embeddings, {}))
    return subsegments


def generate_speaker_sequence(speaker_count, random_turn_count):
    """Return each speaker's id once, in order, followed by `random_turn_count` random ids."""
    random_ids = np.random.default_rng(1).integers(speaker_count, size=random_turn_count).tolist()
    return [*range(speaker_count), *random_ids]
