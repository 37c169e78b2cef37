from itertools import combinations

import pytest

from minutary_engine.errors import MinutaryError
from minutary_training.corpora.utterances import Split, read_utterances_by_speaker
from support.speech import MEETING_SCRIPT


def test_invalid_manifest_error_names_line(data_directory, tmp_path):
    valid_lines = (data_directory / "voices" / "manifest.jsonl").read_text()
    (tmp_path / "manifest.jsonl").write_text(valid_lines + '{"audio": "no speaker.flac"}\n')
    with pytest.raises(MinutaryError, match=f"Line {len(MEETING_SCRIPT) + 1} of"):
        read_utterances_by_speaker(tmp_path, Split.TRAIN)


def test_splits_share_no_speaker(shared_data):
    speakers = {split: set(read_utterances_by_speaker(shared_data / "voices", split)) for split in Split}
    for first_split, second_split in combinations(Split, 2):
        assert speakers[first_split].isdisjoint(speakers[second_split])
    assert len(speakers[Split.SCORE]) == 40
