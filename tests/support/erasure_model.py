"""Runs steps on a library, under kills and full disks, and compares it with a model after each.

The model of the library, and of each backup, is the set of tokens that it should hold.
"""

import random
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from minutary_app.library.inventory import CONTENT_FREE_PATTERNS, CONTENT_PATTERNS
from minutary_app.library.meetings import Library
from support import erasure_tokens as content
from support.erasure_tokens import SLOT_SAMPLES
from support.faults import Outcome, fill_disk, kill_process, observe_lines, run_with_fault

BACKUP_COUNT = 2  # Of each kind.
FAULT_PROBABILITY = 0.5


@dataclass(frozen=True)
class Origin:
    title: str | None = None
    slot: int | None = None
    person: str | None = None


@dataclass
class Step:
    run: Callable
    added: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    is_removed_from: Callable = lambda _backup_directory: False


class LibraryModel:
    """A subclass has a `plan_` method for each kind of step, which returns a `Step`, or None if it does not apply."""

    def __init__(self, directory, seed):
        self.rng = random.Random(seed)
        self.directory = directory
        self.home = directory / "home"
        self.library = Library(self.home)
        self.user_backups = [directory / f"backup-{index}" for index in range(BACKUP_COUNT)]
        self.tokens_by_directory = {self.home: set()}
        self.origins = {}
        self.audio_by_title = {}  # The original samples, and the token of each slot.
        self.line_counts = {}
        self.statistics = Counter()

    def run_steps(self, step_count):
        planners = [getattr(self, name) for name in dir(self) if name.startswith("plan_")]
        for step_index in range(step_count):
            step = None
            while step is None:
                planner = self.rng.choice(planners)
                step = planner()
            try:
                self.execute_step(planner.__name__.removeprefix("plan_"), step)
            except AssertionError as error:
                error.add_note(f"Step {step_index}: {planner.__name__}")
                raise

    def execute_step(self, name, step):
        outcome = self.run_perhaps_with_fault(name, step.run)
        if outcome != Outcome.COMPLETED:
            self.run_perhaps_with_fault("start", partial(Library, self.home))
        self.library = Library(self.home)
        old_tokens = self.tokens_by_directory[self.home]
        new_tokens = (old_tokens - step.removed) | step.added
        if outcome == Outcome.COMPLETED or content.read_content(self.home)[0] != old_tokens:
            self.tokens_by_directory[self.home] = new_tokens
            for backup_directory in filter(step.is_removed_from, list(self.tokens_by_directory)):
                self.tokens_by_directory[backup_directory] = self.tokens_by_directory[backup_directory] - step.removed
        self.discover_backups(old_tokens)
        self.check_invariants()

    def run_perhaps_with_fault(self, name, function):
        """The first run of each kind measures its length, within which later faults are placed."""
        if name not in self.line_counts or self.rng.random() > FAULT_PROBABILITY:
            with observe_lines(partial(self.line_counts.__setitem__, name)):
                function()
            self.statistics[name, "no fault"] += 1
            return Outcome.COMPLETED
        filler_path = self.directory / "filler"
        faults = {"kill": kill_process, "full disk": partial(fill_disk, filler_path)}
        fault_name = self.rng.choice(list(faults))
        outcome = run_with_fault(function, faults[fault_name], int(self.rng.random() * self.line_counts[name]))
        filler_path.unlink(missing_ok=True)
        self.statistics[name, f"{fault_name}, {outcome.name.lower()}"] += 1
        return outcome

    def discover_backups(self, tokens):
        """A backup holds what the library held before the step. Old automatic ones are removed, as a user might."""
        automatic_backups = sorted(self.home.glob("backups/*/"))
        for backup_directory in [*automatic_backups, *self.user_backups]:
            if (backup_directory / "library.sqlite").exists():
                self.tokens_by_directory.setdefault(backup_directory, tokens)
        for backup_directory in automatic_backups[:-BACKUP_COUNT]:
            del self.tokens_by_directory[backup_directory]
            shutil.rmtree(backup_directory)

    def check_invariants(self):
        directories = [path for path in self.tokens_by_directory if not self.get_unplugged_path(path).exists()]
        for directory in directories:
            expected_tokens = self.tokens_by_directory[directory]
            tokens, samples_by_title = content.read_content(directory)
            assert not expected_tokens - tokens, f"{directory} lost {self.describe_tokens(expected_tokens - tokens)}"
            nested_directories = [path for path in directories if path.is_relative_to(directory) and path != directory]
            scanned_tokens = content.scan_files(directory, nested_directories)
            unexpected_tokens = (tokens | scanned_tokens) - expected_tokens
            assert not unexpected_tokens, f"{directory} retains {self.describe_tokens(unexpected_tokens)}"
            assert len(scanned_tokens) >= 0.9 * len(expected_tokens)  # A few are split by the end of a page.
            for title, samples in samples_by_title.items():
                original_samples, slot_tokens = self.audio_by_title[title]
                is_kept = np.repeat([token in expected_tokens for token in slot_tokens], SLOT_SAMPLES)
                assert np.array_equal(samples, original_samples * is_kept)
        for backup_directory in set(self.user_backups) - set(directories):
            assert not content.scan_files(backup_directory)  # Nothing of an unfinished backup is left.
        for path in filter(Path.is_file, self.home.rglob("*")):
            assert any(map(path.relative_to(self.home).full_match, CONTENT_PATTERNS + CONTENT_FREE_PATTERNS)), path

    def describe_tokens(self, tokens):
        return [(token, self.origins[token]) for token in sorted(tokens)]

    def create_token(self, **origin):
        token = content.generate_token(self.rng)
        self.origins[token] = Origin(**origin)
        return token

    def select_tokens(self, condition):
        return {token for token, origin in self.origins.items() if condition(origin)}

    def choose_meeting(self):
        """Return a meeting, and those of its slots that are not redacted."""
        meetings = self.library.meetings()
        if not meetings:
            return None, []
        meeting = self.rng.choice(meetings)
        slot_tokens = self.audio_by_title[meeting.title][1]
        return meeting, [slot for slot, token in enumerate(slot_tokens) if token in self.tokens_by_directory[self.home]]

    def get_unplugged_path(self, backup_directory):
        return backup_directory.with_suffix(".unplugged")

    def plug_in(self, backup_directory):
        if self.get_unplugged_path(backup_directory).exists():
            self.get_unplugged_path(backup_directory).replace(backup_directory)
