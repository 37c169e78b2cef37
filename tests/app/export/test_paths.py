from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from minutary_app.export.paths import build_output_path


@given(st.text())
def test_output_path_is_valid_for_any_title(title):
    path = build_output_path(Path("out"), title, "txt")
    assert path.parent == Path("out")
    assert path.suffix == ".txt"
    assert len(path.name.encode()) < 255


@given(st.text())
def test_output_path_avoids_used_path(title):
    path = build_output_path(Path("out"), title, "txt")
    assert build_output_path(Path("out"), title, "txt", [path]) != path
