import pytest

from minutary_app.files import FileWriteError, remove_abandoned_drafts, save_file, write_atomically
from support.faults import Outcome, kill_process, requires_fork, run_with_fault


def test_save_file_refuses_to_replace_by_default(tmp_path):
    save_file(tmp_path / "a.txt", b"first")
    with pytest.raises(FileWriteError, match="exists already"):
        save_file(tmp_path / "a.txt", b"second")
    assert (tmp_path / "a.txt").read_text() == "first"


@requires_fork
def test_remove_abandoned_drafts_removes_only_those_of_killed_writes(tmp_path):
    def write_until_killed():
        with write_atomically(tmp_path / "killed.txt", overwrite=False) as temporary_path:
            temporary_path.write_text("confidential")
            kill_process()

    (tmp_path / ".thesis.draft").touch()
    assert run_with_fault(write_until_killed, kill_process, line_index=None) == Outcome.KILLED
    with write_atomically(tmp_path / "running.txt", overwrite=False) as running_path:
        running_path.touch()
        assert len(list(tmp_path.glob(".*.draft"))) == 3
        remove_abandoned_drafts()
        assert set(tmp_path.glob(".*.draft")) == {tmp_path / ".thesis.draft", running_path}


def test_save_file_overwrites_without_leaving_temporary_file(tmp_path):
    save_file(tmp_path / "a.txt", b"first")
    save_file(tmp_path / "a.txt", b"second", overwrite=True)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["second"]
