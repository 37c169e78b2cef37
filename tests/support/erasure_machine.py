"""A seeded state machine over everything that stores or erases content.

Run it alone, in `tests`, with `python -m support.erasure_machine DIRECTORY STEP_COUNT SEED`. If DIRECTORY is on a
volume of up to 100 MB, its disks really fill up.
"""

import os
import shutil
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from minutary_app.editing import retype_segment
from minutary_app.library import schema
from minutary_app.library.backups import create_backup
from minutary_app.library.meetings import Library
from minutary_app.library.restoring import restore_backup
from minutary_app.minutes.document import MinutesItem
from minutary_app.minutes.edits import AddItem
from minutary_app.minutes.storage import apply_edit_in_transaction
from minutary_engine.summarization.items import ItemKind, TimeSpan
from support import erasure_tokens as content
from support.erasure_model import LibraryModel, Origin, Step
from support.erasure_tokens import SLOT_COUNT, SLOT_SAMPLES, SLOT_SECONDS, format_word, get_slot_span

MAX_MEETING_COUNT = 4
MAX_PERSON_COUNT = 4
EVERY_SLOT = -1  # For a paraphrase, which any redaction of the meeting removes.


class ErasureMachine(LibraryModel):
    def plan_import(self):
        if len(self.library.meetings()) >= MAX_MEETING_COUNT:
            return None
        title = content.generate_token(self.rng)
        self.origins[title] = Origin(title)
        suffix, byte_order = self.rng.choice(list(content.BYTE_ORDERS_BY_SUFFIX.items()))
        audio_tokens = [self.create_token(title=title, slot=slot) for slot in range(SLOT_COUNT)]
        word_tokens = {slot: self.create_token(title=title, slot=slot) for slot in range(SLOT_COUNT)}
        samples = np.hstack(
            [content.generate_noise(self.rng, token, SLOT_SAMPLES, byte_order) for token in audio_tokens]
        )
        self.audio_by_title[title] = samples, audio_tokens

        def import_meeting():
            with self.library.tracks.create_track(suffix) as track_path:
                content.write_track(track_path, samples)
                self.library.add_meeting(title, [track_path], content.build_transcript(word_tokens))

        return Step(import_meeting, added={title, *audio_tokens, *word_tokens.values()})

    def plan_transcription(self):
        meeting, slots = self.choose_meeting()
        if not slots:
            return None
        tokens = {slot: self.create_token(title=meeting.title, slot=slot) for slot in slots}

        def transcribe_meeting():
            with self.library.queue.claim_job(str(meeting.id)):
                self.library.queue.complete_meeting(meeting.id, "fast", content.build_transcript(tokens))

        return Step(transcribe_meeting, added=set(tokens.values()))

    def plan_edit(self):
        meeting, slots = self.choose_meeting()
        if not slots:
            return None
        version = self.library.get_current_version(meeting.id)
        segment = self.rng.choice(version.labelled_transcript.segments)
        word = self.rng.choice(segment.words)
        token = self.create_token(title=meeting.title, slot=round(word.start / SLOT_SECONDS))
        edit = retype_segment(segment, segment.text.replace(word.text, format_word(token)))

        def edit_word():
            self.library.replace_segments(version.id, edit.removed, edit.added)
            self.library.glossary.record_correction(format_word(token))

        return Step(edit_word, added={token}, removed=content.find_tokens(word.text.encode()))

    def plan_minutes(self):
        meeting, slots = self.choose_meeting()
        if not slots:
            return None
        slot = self.rng.choice(slots)
        item_token = self.create_token(title=meeting.title, slot=slot)
        cache_token = self.create_token(title=meeting.title, slot=EVERY_SLOT)
        item = MinutesItem(ItemKind.DECISION, item_token, (TimeSpan(*get_slot_span(slot)),))

        def store_minutes():
            with self.library.database.open_transaction(write=True) as connection:
                apply_edit_in_transaction(connection, meeting.id, AddItem(item))
                row = {"meeting_id": meeting.id, "key": item.id, "value": cache_token}
                connection.execute(insert(schema.minutes_cache), row)

        return Step(store_minutes, added={item_token, cache_token})

    def plan_enrollment(self):
        meeting, slots = self.choose_meeting()
        if not slots:
            return None
        names = [person.name for person in self.library.people.all()]
        name = self.rng.choice(names) if len(names) >= MAX_PERSON_COUNT else f"Person {len(self.origins)}"
        if self.library.meeting(meeting.id).speakers != ("Speaker 1",):  # Naming again would replace a sample.
            tokens = [self.create_token(person=name) for _ in range(2)]
            sample = content.build_voice_sample(self.rng, *tokens)
            return Step(partial(self.library.people.enroll_person, name, [sample], consent=True), added=set(tokens))
        slot = self.rng.choice(slots)
        tokens = [self.create_token(title=meeting.title, slot=slot, person=name) for _ in range(2)]
        sample = content.build_voice_sample(self.rng, *tokens, [get_slot_span(slot)])
        enroll = partial(self.library.people.name_speaker, meeting.id, "Speaker 1", name, sample=sample, consent=True)
        return Step(enroll, added=set(tokens))

    def plan_redaction(self):
        meeting, slots = self.choose_meeting()
        if not slots:
            return None
        slot = self.rng.choice(slots)
        tokens = self.select_tokens(lambda origin: origin.title == meeting.title and origin.slot in (slot, EVERY_SLOT))
        redact = partial(self.library.redact_passage, meeting.id, *get_slot_span(slot))
        return Step(redact, removed=tokens, is_removed_from=lambda _directory: True)

    def plan_deletion(self):
        meeting, _slots = self.choose_meeting()
        if not meeting or self.rng.random() < 0.5:  # Lets meetings accumulate.
            return None
        tokens = self.select_tokens(lambda origin: origin.title == meeting.title and not origin.person)
        delete = partial(self.library.delete, meeting.id)
        return Step(delete, removed=tokens, is_removed_from=lambda directory: directory not in self.user_backups)

    def plan_forgetting(self):
        names = [person.name for person in self.library.people.all() if person.sample_count]
        if not names:
            return None
        name = self.rng.choice(names)
        tokens = self.select_tokens(lambda origin: origin.person == name)
        return Step(partial(self.library.people.forget, name), removed=tokens, is_removed_from=lambda _directory: True)

    def plan_backup(self):
        backup_directory = self.rng.choice(self.user_backups)
        self.plug_in(backup_directory)
        shutil.rmtree(backup_directory, ignore_errors=True)
        self.tokens_by_directory.pop(backup_directory, None)
        return Step(partial(create_backup, self.home, backup_directory))

    def plan_restore(self):
        backup_directory = self.rng.choice(list(self.tokens_by_directory))
        if backup_directory == self.home:
            return None
        self.plug_in(backup_directory)
        restore = partial(restore_backup, self.home, backup_directory)
        return Step(restore, self.tokens_by_directory[backup_directory], self.tokens_by_directory[self.home])

    def plan_unplugging(self):
        """Plug a backup in, or unplug it and leave an empty mount point."""
        backup_directory = self.rng.choice(self.user_backups)
        if backup_directory not in self.tokens_by_directory:
            return None
        if self.get_unplugged_path(backup_directory).exists():
            self.plug_in(backup_directory)
        else:
            backup_directory.replace(self.get_unplugged_path(backup_directory))
            backup_directory.mkdir()
        return Step(partial(Library, self.home))


def main():
    directory, step_count, seed = sys.argv[1:]
    os.environ["MINUTARY_HOME"] = f"{directory}/home"
    machine = ErasureMachine(Path(directory), int(seed))
    machine.run_steps(int(step_count))
    counts_by_name = defaultdict(dict)
    for (name, outcome), count in sorted(machine.statistics.items()):
        counts_by_name[name][outcome] = count
    for name, counts in counts_by_name.items():
        print(name, counts)


if __name__ == "__main__":
    main()
