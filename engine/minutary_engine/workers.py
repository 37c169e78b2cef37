"""Runs a stage's jobs on every core, and returns their results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

CORE_COUNT = os.process_cpu_count() or 1
MAX_WORKER_COUNT = 8  # Each worker needs about 70 MB, so more would exceed the documented peak memory.
WORKER_COUNT = min(CORE_COUNT, MAX_WORKER_COUNT)


@contextmanager
def create_worker_pool() -> Iterator[Executor]:
    pool = ThreadPoolExecutor(WORKER_COUNT)
    with threadpool_limits(1):  # The workers occupy every core, so BLAS threads would only spin.
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


class ParallelStage[Job, Result]:
    """An ordered parallel map. At most `max_pending` jobs wait, so memory does not grow with the recording."""

    def __init__(self, pool: Executor, process_job: Callable[[Job], Result], max_pending: int) -> None:
        self._pool = pool
        self._process_job = process_job
        self._max_pending = max_pending
        self._pending: deque[Future[Result]] = deque()

    def feed(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Submit `jobs`, and yield the results that are ready."""
        for job in jobs:
            self._pending.append(self._pool.submit(self._process_job, job))
            yield from self._collect_results(self._max_pending)
        yield from self._collect_results(self._max_pending)

    def finish(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Submit the last `jobs`, and yield all remaining results."""
        held_jobs: list[Job] = []  # The latest job, until it is known whether another follows.
        for job in jobs:
            yield from self.feed(held_jobs)
            held_jobs = [job]
        yield from self._collect_results(WORKER_COUNT)
        # The very last job runs on this thread, beside the others. After them, it would leave the other cores idle.
        last_results = [self._process_job(job) for job in held_jobs]
        yield from self._collect_results(0)
        yield from last_results

    def wait_for_oldest(self) -> Iterator[Result]:
        """Yield the oldest pending result, and any after it that are ready."""
        return self._collect_results(max(len(self._pending) - 1, 0))

    def _collect_results(self, max_pending: int) -> Iterator[Result]:
        """Yield the results that are ready, blocking while more than `max_pending` jobs are pending."""
        while self._pending and (len(self._pending) > max_pending or self._pending[0].done()):
            yield self._pending.popleft().result()
