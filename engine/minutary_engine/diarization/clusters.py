"""Clusters of subsegments, and a score for whether two clusters are one speaker.

A plain cosine similarity falls with short or noisy speech and rises with a shared channel, so no single threshold suits
all recordings. Here the mean similarity between two clusters is divided by the mean similarity within each, which gives
about 1 for one speaker whatever the recording's quality. All stored statistics are sums, so merging is exact.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from minutary_engine.arrays import Floats, Ints
from minutary_engine.subsegment import EmbeddingModel, Subsegment, compute_duration_weight
from minutary_engine.transcript import Seconds


@dataclass(frozen=True, slots=True)
class ReliabilityConfig:
    """Two subsegments of d seconds by one speaker have a similarity of about max * d / (d + half_seconds)."""

    max_similarity: float
    half_seconds: Seconds


@dataclass(frozen=True, slots=True)
class MergeScoreConfig:
    """The terms of the merge score. A weight is a sum of duration weights, of which a subsegment has about 0.5."""

    same_speaker_ratio: float = 0.77  # The normalized similarity from which two large clusters are one speaker.
    # The threshold falls by this much for each unit by which the ratio's noise exceeds the tolerated noise.
    noise_allowance: float = 0.25
    tolerated_noise: float = 0.4
    tightness_slack_weight: float = 5  # At this total weight, a cluster may be twice as tight as is usual.
    segmentation_vote_scale: float = 0.15  # What a unanimous segmentation model adds or subtracts.
    # The secondary model's share of the score tends to this maximum, and is half of it at this weight.
    max_secondary_share: float = 0.6
    secondary_half_weight: float = 0.5
    # A linear calibration of the secondary model's ratio.
    secondary_offset: float = 0.1
    secondary_scale: float = 0.9
    # The duration bias grows with the logarithm of the total weight beyond the reference.
    duration_bias_scale: float = 0.06
    duration_bias_reference_weight: float = 6


RELIABILITY_BY_MODEL: Mapping[EmbeddingModel, ReliabilityConfig] = {
    EmbeddingModel.BUILT_IN: ReliabilityConfig(max_similarity=0.85, half_seconds=0.25),
    EmbeddingModel.DOWNLOADED: ReliabilityConfig(max_similarity=0.85, half_seconds=1.0),
}
MERGE_SCORE_CONFIG = MergeScoreConfig()


def compute_reliability(seconds: Seconds, model: EmbeddingModel) -> np.float64:
    """Return the expected similarity between an embedding of `seconds` of speech and its speaker's true centroid."""
    config = RELIABILITY_BY_MODEL[model]
    return np.sqrt(config.max_similarity * seconds / (seconds + config.half_seconds))


def compute_duration_bias(total_weight: float) -> float:
    """Return how much more a brief speaker must stand out in a long meeting, which has more outliers by chance."""
    config = MERGE_SCORE_CONFIG
    return config.duration_bias_scale * float(np.log(max(total_weight / config.duration_bias_reference_weight, 1)))


class Clusters:
    """Every subsegment has an embedding from `primary_model`, and some have one from `secondary_model`."""

    def __init__(self, primary_model: EmbeddingModel = EmbeddingModel.BUILT_IN) -> None:
        self.primary_model = primary_model
        [self.secondary_model] = [model for model in EmbeddingModel if model != primary_model]
        # For each cluster, the duration-weighted sum of its embeddings from each model.
        self.embedding_sums: list[dict[EmbeddingModel, Floats]] = []
        # The model axis of these arrays is in the order of `_models`.
        self._models = (self.primary_model, self.secondary_model)
        self._dot_products = np.zeros((len(self._models), 0, 0))  # [models, clusters, clusters], between the sums.
        # [4, models, clusters]: the sums of weights, squared weights, weighted reliabilities, and the squares of those.
        self._weight_sums = np.zeros((4, len(self._models), 0))
        self._votes = np.zeros((2, 0, 0))  # [2, clusters, clusters]: the segmentation model's votes, and their weights.

    def __len__(self) -> int:
        return len(self.embedding_sums)

    @property
    def weights(self) -> Floats:
        """The sum of the duration weights in each cluster."""
        return self._weight_sums[0, 0]

    @property
    def primary_sums(self) -> list[Floats]:
        return [sums[self.primary_model] for sums in self.embedding_sums]

    def add_cluster(self, subsegment: Subsegment, votes: Floats) -> None:
        """Append a cluster of one subsegment. `votes` [2, clusters] relates it to the existing clusters."""
        weight = compute_duration_weight(subsegment.speech_seconds)
        new_sums = {model: weight * embedding for model, embedding in subsegment.embeddings.items()}
        self.embedding_sums.append(new_sums)

        one_more_cluster = ((0, 0), (0, 1), (0, 1))
        self._dot_products = np.pad(self._dot_products, one_more_cluster)
        for model, new_sum in new_sums.items():
            products = [sums[model] @ new_sum if model in sums else 0 for sums in self.embedding_sums]
            self._dot_products[self._models.index(model), -1, :] = products
            self._dot_products[self._models.index(model), :, -1] = products
        self._votes = np.pad(self._votes, one_more_cluster)
        self._votes[:, -1, :-1] = votes
        self._votes[:, :-1, -1] = votes

        weights = np.array([weight if model in new_sums else 0 for model in self._models])
        reliabilities = np.array([compute_reliability(subsegment.speech_seconds, model) for model in self._models])
        weighted_reliabilities = weights * reliabilities
        new_weight_sums = np.stack([weights, weights**2, weighted_reliabilities, weighted_reliabilities**2])
        self._weight_sums = np.dstack([self._weight_sums, new_weight_sums])

    def merge_by_label(self, labels: Ints) -> Clusters:
        """Return new clusters in which those with the same label are merged. Labels count from 0."""
        membership = np.eye(labels.max(initial=-1) + 1)[labels]  # [clusters, merged clusters]
        merged = Clusters(self.primary_model)
        merged._dot_products = membership.T @ self._dot_products @ membership
        merged._votes = membership.T @ self._votes @ membership
        merged._weight_sums = self._weight_sums @ membership
        merged.embedding_sums = [{} for _ in range(membership.shape[1])]
        for label, sums in zip(labels.tolist(), self.embedding_sums, strict=True):
            merged_sums = merged.embedding_sums[label]
            for model, embedding_sum in sums.items():
                merged_sums[model] = merged_sums.get(model, 0) + embedding_sum
        return merged

    def compute_merge_scores(self) -> Floats:
        """Return [clusters, clusters], positive where two clusters are more likely one speaker than two."""
        config = MERGE_SCORE_CONFIG
        weights = np.maximum(self._weight_sums[0], 1e-9)  # [models, clusters]
        primary_weights = weights[0]
        within_similarities, redundancies = self._estimate_within_similarities()
        norms = weights * np.sqrt(np.maximum(within_similarities, 0.1))
        primary_ratios, secondary_ratios = self._dot_products / (norms[:, :, None] * norms[:, None, :])
        min_primary_weights, min_secondary_weights = np.minimum(weights[:, :, None], weights[:, None, :])

        secondary_shares = (
            config.max_secondary_share * min_secondary_weights / (min_secondary_weights + config.secondary_half_weight)
        )
        calibrated_secondary_ratios = config.secondary_offset + config.secondary_scale * secondary_ratios
        scores = (1 - secondary_shares) * primary_ratios + secondary_shares * calibrated_secondary_ratios
        votes, vote_weights = self._votes
        scores += config.segmentation_vote_scale * votes / (vote_weights + 1)

        variances = 1 / primary_weights + 2 * redundancies  # A subsegment's weight is about one half.
        noise = np.sqrt((variances[:, None] + variances) / 2)
        noise_allowances = config.noise_allowance * np.maximum(noise - config.tolerated_noise, 0)
        small_cluster_biases = compute_duration_bias(primary_weights.sum()) * np.exp(-2 * min_primary_weights)
        scores += noise_allowances + small_cluster_biases - config.same_speaker_ratio
        np.fill_diagonal(scores, -np.inf)
        return scores

    def find_best_merge(self, bias: Floats | float = 0) -> tuple[Ints, float]:
        """Return labels that merge the best pair, and its score. If no score is positive, the least harmful pair."""
        scores = self.compute_merge_scores() + bias
        gains = scores if scores.max() > 0 else scores * np.minimum.outer(self.weights, self.weights)
        first, second = sorted(divmod(int(gains.argmax()), len(self)))
        labels = np.insert(np.arange(len(self) - 1), second, first)
        return labels, float(scores[first, second])

    def _estimate_within_similarities(self) -> tuple[Floats, Floats]:
        """Return the mean similarity within each cluster [models, clusters], and each cluster's redundancy.

        In a long meeting, merging picks out a speaker's most similar subsegments. Such a cluster is tighter than the
        speaker is, and is no more informative than a few subsegments. So the similarity is capped, and the excess is
        the redundancy.
        """
        weights, squared_weights, reliabilities, squared_reliabilities = np.maximum(self._weight_sums, 1e-9)
        # Sums over the pairs of distinct subsegments within each cluster.
        observed_pair_sums = self._dot_products.diagonal(axis1=1, axis2=2) - squared_weights
        expected_pair_sums = reliabilities**2 - squared_reliabilities
        recording_quality = ((observed_pair_sums.sum(axis=1) + 2) / (expected_pair_sums.sum(axis=1) + 2))[:, None]
        # A prior of one pair, of this recording's quality, steadies the estimate for small clusters.
        expected_similarities = (reliabilities / weights) ** 2
        pair_weights = weights**2 - squared_weights
        similarities = (observed_pair_sums + recording_quality * expected_similarities) / (pair_weights + 1)

        slack = 1 + MERGE_SCORE_CONFIG.tightness_slack_weight / weights[0].sum()
        max_similarities = np.minimum(recording_quality, 1) * slack * expected_similarities
        primary_excess = np.maximum(similarities[0] - max_similarities[0], 0)
        redundancies = primary_excess / np.maximum(1 - max_similarities[0], 0.05)
        return np.minimum(similarities, max_similarities), redundancies
