from pathlib import Path

import pytest

from minutary_app.importers.parts import derive_title, sort_parts


def test_sort_parts_compares_numbers_by_value():
    expected = [Path(name) for name in ("call.wav", "Call 2.mp3", "call 10.wav")]
    assert sort_parts(reversed(expected)) == expected


@pytest.mark.parametrize(
    ("stems", "expected"),
    [
        (["Board part 1", "Board part 2"], "Board"),
        (["Board (Part 1 of 2)", "Board (Part 2 of 2)"], "Board"),
        (["Counterpart_01", "Counterpart_02"], "Counterpart"),
        (["周会第1部分", "周会第2部分"], "周会"),
        (["Board", "Board (2)"], "Board"),
        (["part-1", "part-2"], "part-1"),
        (["Board morning", "Board afternoon"], "Board morning"),
        (["2026-03-12 10.05", "2026-03-12 10.45"], "2026-03-12 10.05"),
        (["Board"], "Board"),
    ],
)
def test_derive_title_removes_part_number(stems, expected):
    assert derive_title([Path(f"{stem}.wav") for stem in stems], are_parts=True) == expected
