"""Computes every metric of a set of transcripts, pooled over its recordings."""

import logging
from collections import defaultdict
from collections.abc import Iterable

import meeteval.io
from meeteval.wer import ErrorRate, siso_character_error_rate, siso_word_error_rate
from meeteval.wer.wer.time_constrained import tcp_word_error_rate
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from minutary_engine.transcript import SegLSTEntry
from minutary_training.scoring import ErrorCounts, normalize_text, score_cpwer, score_sawer
from minutary_training.seglst import sort_by_start_time

TCPWER_COLLAR_SECONDS = 5
MAX_RECORDING_SECONDS = 1e6
TEXT_METRICS = ("WER", "CER", "cpWER", "tcpWER", "saWER")


def compute_pooled_metrics(transcript_pairs: Iterable[tuple[list[SegLSTEntry], list[SegLSTEntry]]]) -> dict[str, float]:
    """Return percentages, given each recording's reference and hypothesis.

    WER and CER ignore speakers. DER has no collar and includes overlapped speech.
    """
    logging.getLogger("preprocess").setLevel(logging.ERROR)  # MeetEval warns of every speaker who overlaps themselves
    totals: dict[str, ErrorCounts] = defaultdict(ErrorCounts)
    diarization_error_rate = DiarizationErrorRate()
    scored_region = Timeline([Segment(0, MAX_RECORDING_SECONDS)])
    for reference, hypothesis in transcript_pairs:
        for metric, counts in _count_text_errors(reference, hypothesis).items():
            totals[metric] += counts
        diarization_error_rate(_build_annotation(reference), _build_annotation(hypothesis), uem=scored_region)
    metrics = {metric: round(totals[metric].error_percent, 2) for metric in TEXT_METRICS}
    metrics["DER"] = round(100 * abs(diarization_error_rate), 2)  # pyannote's abs() is the accumulated value
    return metrics


def _count_text_errors(reference: list[SegLSTEntry], hypothesis: list[SegLSTEntry]) -> dict[str, ErrorCounts]:
    reference_text = _concatenate_text(reference)
    hypothesis_text = _concatenate_text(hypothesis)
    word_errors = siso_word_error_rate(reference_text, hypothesis_text)
    character_errors = siso_character_error_rate(reference_text.replace(" ", ""), hypothesis_text.replace(" ", ""))
    time_constrained_errors = tcp_word_error_rate(
        _convert_to_meeteval(reference), _convert_to_meeteval(hypothesis), collar=TCPWER_COLLAR_SECONDS
    )
    return {
        "WER": _convert_to_counts(word_errors),
        "CER": _convert_to_counts(character_errors),
        "cpWER": score_cpwer(reference, hypothesis),
        "tcpWER": _convert_to_counts(time_constrained_errors),
        "saWER": score_sawer(reference, hypothesis),
    }


def _concatenate_text(segments: list[SegLSTEntry]) -> str:
    return normalize_text(" ".join(segment["words"] for segment in sort_by_start_time(segments)))


def _convert_to_meeteval(segments: list[SegLSTEntry]) -> meeteval.io.SegLST:
    return meeteval.io.SegLST(
        [{**segment, "session_id": "", "words": normalize_text(segment["words"])} for segment in segments]
    )


def _convert_to_counts(error_rate: ErrorRate) -> ErrorCounts:
    return ErrorCounts(word_count=error_rate.length, error_count=error_rate.errors)


def _build_annotation(segments: list[SegLSTEntry]) -> Annotation:
    annotation = Annotation()
    for index, segment in enumerate(segments):
        annotation[Segment(segment["start_time"], segment["end_time"]), index] = segment["speaker"]
    return annotation.support()
