import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutary_app.library.errors import LibraryError
from minutary_app.library.names import make_name_key, normalize_name, parse_name_list


@pytest.mark.parametrize("name", ["", "  ", "Speaker 2", "speaker  12", "Ann\x1b[2J"])
def test_normalize_name_rejects_misleading_name(name):
    with pytest.raises(LibraryError):
        normalize_name(name)


def test_name_key_ignores_case_spacing_and_unicode_form():
    assert make_name_key(" Ho\u0308lla  LEE") == make_name_key("Hölla Lee")


def test_parse_name_list_handles_quotes_and_chinese_commas():
    assert parse_name_list('Ann, "Lee, Bo",张伟\uff0c李娜,') == ["Ann", "Lee, Bo", "张伟", "李娜"]


@given(st.lists(st.text(st.sampled_from('ab,"é张'), min_size=1)))
def test_parse_name_list_round_trips_quoted_names(names):
    quoted_names = ['"' + name.replace('"', '""') + '"' for name in names]
    assert parse_name_list(", ".join(quoted_names)) == names
