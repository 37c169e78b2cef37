import random
import shutil

import pytest

from minutary_app.library import inventory
from minutary_app.library.backups import create_backup
from minutary_app.library.erasure.tombstones import TombstoneLog
from minutary_app.library.errors import BusyError, LibraryError
from minutary_app.library.meetings import Library
from minutary_app.library.restoring import restore_backup
from support import erasure_tokens as content
from support.erasure_machine import ErasureMachine
from support.faults import requires_fork, run_on_small_volume
from support.full_disk import use_full_and_read_only_volume
from support.libraries import copy_released_library, execute_sql, read_all_bytes
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


def enroll_traceably(library, name, seed):
    """Return the tokens of the new sample and its voiceprint."""
    rng = random.Random(seed)
    tokens = [content.generate_token(rng) for _ in range(2)]
    library.people.enroll_person(name, [content.build_voice_sample(rng, *tokens)], consent=True)
    return set(tokens)


def age_meeting(library, meeting_id):
    execute_sql(library.home, f"UPDATE meetings SET added = '2020-01-01 09:00:00.000000' WHERE id = {meeting_id}")


@requires_fork
def test_random_steps_with_faults_lose_nothing_kept_and_leave_nothing_removed(library, tmp_path):
    machine = ErasureMachine(tmp_path, seed=0)
    step_names = {"import", "edit", "redaction", "deletion", "forgetting", "backup", "restore"}
    expected_events = step_names | {"kill, killed", "full disk, refused"}
    for step_count in (50, *[10] * 20):  # Faults are placed by line, so any change of the code changes the sequence.
        machine.run_steps(step_count)
        if expected_events <= set().union(*machine.statistics):
            return
    pytest.fail(f"Some of {expected_events} never occurred: {machine.statistics}")


def test_library_on_full_or_read_only_volume_stays_usable(tmp_path):
    run_on_small_volume(tmp_path / "volume", 48_000_000, use_full_and_read_only_volume)


def test_inventory_lists_every_table(library):
    query = "SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT LIKE 'sqlite_%'"
    assert {name for (name,) in execute_sql(library.home, query)} == set(inventory.REDACTION_POLICIES)


def test_forget_reaches_backup_that_is_plugged_in_later(library, tmp_path):
    tokens = enroll_traceably(library, "Ann", seed=0)
    backup_directory = create_backup(library.home, tmp_path / "mount point")
    backup_directory.rename(tmp_path / "unplugged")
    backup_directory.mkdir()
    assert library.people.forget("Ann") == [backup_directory]
    assert content.scan_files(tmp_path / "unplugged") == tokens
    assert b"Ann" not in read_all_bytes(library.home).replace(bytes(tmp_path), b"")
    backup_directory.rmdir()
    (tmp_path / "unplugged").rename(backup_directory)
    assert library.people.forget("Ann") == []
    assert content.scan_files(tmp_path) == set()


def test_forget_rejects_unknown_name(library):
    with pytest.raises(LibraryError, match="is called Anne"):
        library.people.forget("Anne")


def test_forget_follows_person_through_rename_and_merge(library, tmp_path):
    kept_tokens = enroll_traceably(library, "Ann", seed=0)
    enroll_traceably(library, "Bo", seed=1)
    enroll_traceably(library, "B. Lee", seed=2)
    backup_directory = create_backup(library.home, tmp_path / "backup")
    (backup_directory / "thesis.draft").write_text("Chapter 1")
    execute_sql(library.home, "DELETE FROM samples WHERE id = 3")  # Now only the backup has this sample.
    library.people.merge("B. Lee", "Bo")
    library.people.rename("Ann", "Cy")
    library.people.rename("Bo", "Ann")
    library.people.forget("Ann")
    assert content.scan_files(backup_directory) == kept_tokens
    assert (backup_directory / "thesis.draft").read_text() == "Chapter 1"


def test_person_who_consents_again_outlasts_earlier_tombstone(library, tmp_path):
    enroll_traceably(library, "Ann", seed=0)
    library.people.forget("Ann")
    enroll_traceably(library, "Ann", seed=0)
    restore_backup(library.home, create_backup(library.home, tmp_path / "backup"))
    assert library.people.find_person("Ann").sample_count == 1


def test_library_restored_to_new_home_keeps_erasing_from_backups(library, tmp_path):
    enroll_traceably(library, "Ann", seed=0)
    unregistered_backup = shutil.copytree(create_backup(library.home, tmp_path / "old"), tmp_path / "unregistered")
    library.people.forget("Ann")
    enroll_traceably(library, "Bo", seed=1)
    for name in ("other", "new"):
        create_backup(library.home, tmp_path / name)
    shutil.rmtree(library.home)
    new_home = tmp_path / "new home"
    restore_backup(new_home, tmp_path / "new")
    assert Library(new_home).people.forget("Bo") == []
    restore_backup(new_home, unregistered_backup)
    assert content.scan_files(tmp_path) == set()


def test_backup_of_format_0002_is_erased_without_migration(tmp_path):
    backup_directory = copy_released_library("0002", tmp_path / "backup")
    restore_backup(tmp_path / "home", backup_directory)
    library = Library(tmp_path / "home")
    assert library.people.forget("张伟") == []
    assert library.redact_passage(1, 20, 26) == []
    assert execute_sql(backup_directory, "SELECT version_num FROM alembic_version") == [("0002",)]
    assert execute_sql(backup_directory, "SELECT * FROM samples") == []
    assert [text for text in (b"smaller", b"Take it") if text in read_all_bytes(tmp_path)] == []
    restore_backup(library.home, backup_directory)
    assert library.meeting(1).redactions == [[20, 26]]
    assert len(library.search("budget")) == 1


def test_erasure_reports_damaged_automatic_backup_and_finishes(library, tmp_path):
    store_meeting(library)
    backup_directory = create_backup(library.home, tmp_path / "backup")
    (library.home / "library.sqlite").write_bytes(b"not a database" * 100)
    damaged_directory = restore_backup(library.home, backup_directory).previous_directory
    assert library.delete(1) == [damaged_directory]
    assert TombstoneLog.load(library.home) == TombstoneLog()


@pytest.mark.parametrize("job_name", ["1", "1-enrollment"])
def test_redaction_is_refused_while_job_reads_meeting(library, job_name):
    store_meeting(library, PLANNING_TRANSCRIPT)
    with library.queue.claim_job(job_name), pytest.raises(BusyError):
        library.redact_passage(1, 0, 10)
    assert library.transcript(1) == PLANNING_TRANSCRIPT


def test_redaction_deletes_checkpoints_that_may_hold_passage(library):
    store_meeting(library, PLANNING_TRANSCRIPT)
    work_directory = library.home / "work"
    for job_name in ("1", "2", "0123abcd"):
        (work_directory / f"{job_name}.journal").write_text("budget")
    library.redact_passage(1, 0, 10)
    assert [path.name for path in work_directory.glob("*.journal")] == ["2.journal"]


def test_audio_expires_only_under_retention_period(library, tmp_path):
    old_meeting, queued_meeting, new_meeting = (store_meeting(library, PLANNING_TRANSCRIPT) for _ in range(3))
    age_meeting(library, old_meeting.id)
    age_meeting(library, queued_meeting.id)
    backup_directory = create_backup(library.home, tmp_path / "backup")
    restore_backup(library.home, backup_directory)
    library.queue.requeue_meeting(queued_meeting.id)
    assert Library().meeting(old_meeting.id).audio == old_meeting.audio

    library.eraser.set_retention_days(30)
    assert [meeting.audio for meeting in library.meetings()] == [(), queued_meeting.audio, new_meeting.audio]
    assert library.transcript(old_meeting.id) == PLANNING_TRANSCRIPT
    assert [path.parent.parent for path in tmp_path.rglob(old_meeting.audio[0].name)] == [backup_directory]
    age_meeting(library, new_meeting.id)
    assert Library().meeting(new_meeting.id).audio == ()
    assert not new_meeting.audio[0].exists()
