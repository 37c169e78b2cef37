from minutary_training.evaluation import compute_pooled_metrics


def make_segment(speaker, start, text):
    return {"speaker": speaker, "start_time": start, "end_time": start + 2, "words": text}


REFERENCE = [make_segment("Ann", 0, "red cat"), make_segment("Bo", 2, "big dog")]


def test_swapped_names_raise_only_sawer():
    hypothesis = [make_segment("Bo", 0, "Red cat."), make_segment("Ann", 2, "big dog")]
    metrics = compute_pooled_metrics([(REFERENCE, hypothesis)])
    assert metrics == {"WER": 0, "CER": 0, "cpWER": 0, "tcpWER": 0, "saWER": 100, "DER": 0}


def test_late_segment_raises_only_tcpwer_and_der_beyond_word_errors():
    hypothesis = [make_segment("Ann", 0, "red hat"), make_segment("Bo", 30, "big dog")]
    metrics = compute_pooled_metrics([(REFERENCE, hypothesis)])
    assert metrics == {"WER": 25, "CER": 8.33, "cpWER": 25, "tcpWER": 125, "saWER": 25, "DER": 100}
