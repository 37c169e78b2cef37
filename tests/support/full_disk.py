"""Scenarios for `run_on_small_volume`, which need a disk that is really full or read-only."""

import random
import subprocess

import pytest
import soundfile

from minutary_app.library.backups import create_backup
from minutary_app.library.errors import LibraryError
from minutary_app.library.meetings import Library
from minutary_app.library.restoring import restore_backup
from support import erasure_tokens as content
from support.faults import fill_disk
from support.libraries import copy_released_library
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


def use_full_and_read_only_volume(volume):
    use_full_volume(volume)
    redact_on_full_volume(volume)
    use_read_only_volume(volume)


def use_full_volume(volume):
    library = Library(volume / "full")
    for _ in range(2):
        library.add_meeting("Without audio", [], PLANNING_TRANSCRIPT)
    with pytest.raises(LibraryError, match="No space left"), library.tracks.create_track() as track_path:
        fill_disk(volume / "filler")
        content.write_track(track_path, content.generate_noise(random.Random(0), "zq", 100_000))
    assert list(library.tracks.directory.iterdir()) == []
    with pytest.raises(LibraryError, match="No backup was made"):
        create_backup(Library(volume.with_name("elsewhere")).home, volume / "refused")
    assert list((volume / "refused").iterdir()) == []

    library = Library(library.home)
    assert [meeting.id for meeting in library.meetings()] == [1, 2]
    assert len(library.search("budget")) == 2
    library.set_trashed(1, True)
    assert library.delete(1) == []
    assert [meeting.id for meeting in Library(library.home).meetings()] == [2]
    create_backup(library.home, volume.with_name("backup of full disk"))
    (volume / "filler").unlink()


def redact_on_full_volume(volume):
    library = Library(volume / "redacted")
    for _ in range(2):  # Each is larger than the library's reserve.
        with library.tracks.create_track() as track_path:
            content.write_track(track_path, content.generate_noise(random.Random(0), "zq", 2_500_000))
            library.add_meeting("With audio", [track_path], PLANNING_TRANSCRIPT)
    fill_disk(volume / "filler")
    with pytest.raises(LibraryError, match="will be finished at the next start: No space left"):
        library.redact_passage(1, 0, 10)
    assert [hit.meeting_id for hit in library.search("budget")] == [2]
    assert library.delete(2) == []
    assert not soundfile.read(library.meeting(1).audio[0], frames=160_000)[0].any()
    (volume / "filler").unlink()


def use_read_only_volume(volume):
    library = Library(volume / "library")
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    old_backup = copy_released_library("0002", volume / "old backup")
    create_backup(library.home, volume / "backup")
    subprocess.run(["mount", "-o", "remount,ro,bind", volume], check=True)

    assert Library(library.home).meetings() == [meeting]
    copy_directory = create_backup(library.home, volume.with_name("copy"))
    restored_home = volume.with_name("restored")
    restore_backup(restored_home, old_backup)
    assert len(Library(restored_home).search("budget")) == 1
    for backup_directory in (copy_directory, volume / "backup"):
        assert restore_backup(restored_home, backup_directory).incomplete_tracks == []
        assert Library(restored_home).transcript(meeting.id) == PLANNING_TRANSCRIPT
    assert Library(restored_home).redact_passage(meeting.id, 0, 10) == [old_backup, volume / "backup"]
    restore_backup(restored_home, volume / "backup")
    assert Library(restored_home).search("budget") == []
