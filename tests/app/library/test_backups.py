import json
import random

import pytest

from minutary_app.library.backups import IncompleteBackupError, create_backup
from minutary_app.library.errors import BusyError, LibraryError
from minutary_app.library.inventory import list_user_backups
from minutary_app.library.meetings import Library
from minutary_app.library.restoring import restore_backup
from support.libraries import compute_exports, copy_released_library, execute_sql, read_expected_exports
from support.transcripts import PLANNING_TRANSCRIPT, SHORT_FLAC_BYTES, store_meeting


def test_restore_command_brings_back_deleted_meeting(run_minutary, library, tmp_path):
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    assert run_minutary("backup", tmp_path / "backup").returncode == 0
    assert run_minutary("backup", tmp_path / "backup").returncode == 1
    library.delete(meeting.id)
    assert run_minutary("restore", tmp_path / "backup").returncode == 0
    assert library.meetings() == [meeting]
    assert meeting.audio[0].read_bytes() == SHORT_FLAC_BYTES


def test_backup_names_each_meeting_without_intact_audio(library, tmp_path):
    meetings = [store_meeting(library, title=title) for title in ("Missing", "Whole", "Truncated")]
    meetings[0].audio[0].unlink()
    meetings[2].audio[0].write_bytes(SHORT_FLAC_BYTES[:-5])
    (library.tracks.directory / f"{'0' * 32}.flac").write_bytes(SHORT_FLAC_BYTES)
    with pytest.raises(IncompleteBackupError, match=r": 1 \(Missing\), 3 \(Truncated\)\.$"):
        create_backup(library.home, tmp_path / "backup")
    assert len(list(tmp_path.glob("backup/audio/*"))) == 2
    report = restore_backup(tmp_path / "new home", tmp_path / "backup")
    assert [track.meeting_id for track in report.incomplete_tracks] == [1, 3]


def test_backup_of_damaged_database_fails_and_leaves_nothing(library, tmp_path):
    store_meeting(library, PLANNING_TRANSCRIPT)
    [(page_number,)] = execute_sql(library.home, "SELECT rootpage FROM sqlite_master WHERE name = 'segments'")
    with (library.home / "library.sqlite").open("r+b") as file:
        file.seek((page_number - 1) * 4096)
        file.write(bytes(4096))
    with pytest.raises(LibraryError, match="is damaged, so no backup was made"):
        create_backup(library.home, tmp_path / "backup")
    assert list((tmp_path / "backup").iterdir()) == []
    assert list_user_backups(library.home) == []


def test_backup_replaces_empty_registry(library, tmp_path):
    (library.home / "backups").mkdir()
    (library.home / "backups" / "elsewhere.json").touch()
    assert [create_backup(library.home, tmp_path / "backup")] == list_user_backups(library.home)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_registry_with_trailing_comma_keeps_its_paths(tmp_path, encoding):
    paths = [tmp_path / "张伟", tmp_path / 'a "quoted" name']
    (tmp_path / "backups").mkdir()
    text = json.dumps(paths, default=str, ensure_ascii=False).replace("]", ",\r\n]")
    (tmp_path / "backups" / "elsewhere.json").write_text(text, encoding)
    assert list_user_backups(tmp_path) == paths


@pytest.mark.parametrize("damaged_copy", ["library", "backup"])
def test_restore_prefers_intact_audio(library, tmp_path, damaged_copy):
    [track_path] = store_meeting(library).audio
    directories = {"library": library.home, "backup": create_backup(library.home, tmp_path / "backup")}
    (directories[damaged_copy] / "audio" / track_path.name).write_bytes(SHORT_FLAC_BYTES[:-5])
    assert restore_backup(library.home, directories["backup"]).incomplete_tracks == []
    assert track_path.read_bytes() == SHORT_FLAC_BYTES


@pytest.mark.parametrize("content", [random.Random(0).randbytes(9000), b"", None], ids=["corrupt", "empty", "missing"])
def test_restore_replaces_unusable_database_and_keeps_newer_audio(library, tmp_path, content):
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    create_backup(library.home, tmp_path / "backup")
    [newer_track_path] = store_meeting(library).audio
    (library.home / "library.sqlite").unlink()
    if content is not None:
        (library.home / "library.sqlite").write_bytes(content)
    with pytest.raises(LibraryError):
        Library()
    report = restore_backup(library.home, tmp_path / "backup")
    assert library.transcript(meeting.id) == PLANNING_TRANSCRIPT
    assert list(library.home.rglob(newer_track_path.name)) == [
        report.previous_directory / "audio" / newer_track_path.name
    ]


def test_restore_is_refused_during_job_and_never_reuses_ids(library, tmp_path):
    backup_directory = create_backup(library.home, tmp_path / "backup")
    meeting = store_meeting(library)
    with library.queue.claim_job(str(meeting.id)), pytest.raises(BusyError, match="job is running"):
        restore_backup(library.home, backup_directory)
    assert library.meetings() == [meeting]
    restore_backup(library.home, backup_directory)
    assert store_meeting(library).id > meeting.id


def test_restore_rejects_directory_without_database(library, tmp_path):
    with pytest.raises(LibraryError, match="not a backup"):
        restore_backup(library.home, tmp_path)


def test_restore_migrates_old_backup_and_leaves_it_unchanged(library, tmp_path):
    store_meeting(library)
    backup_directory = copy_released_library("0002-minutes", tmp_path / "backup")
    restore_backup(library.home, backup_directory)
    expected_exports = read_expected_exports("0002-minutes")
    assert compute_exports(library, expected_exports) == expected_exports
    assert library.meeting(1).audio[0].read_bytes() == b"sound"
    assert execute_sql(backup_directory, "SELECT version_num FROM alembic_version") == [("0002",)]
