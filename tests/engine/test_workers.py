from threading import Barrier

from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.workers import WORKER_COUNT, ParallelStage, create_worker_pool


@given(st.lists(st.lists(st.integers(), max_size=12), min_size=1, max_size=4), st.integers(0, 5))
def test_parallel_stage_keeps_order_and_bounds_pending_jobs(batches, max_pending):
    *earlier_batches, last_batch = batches
    results = []
    submitted_jobs = []
    with create_worker_pool() as pool:
        stage = ParallelStage(pool, str, max_pending)
        for batch in earlier_batches:
            results += stage.feed(batch)
            submitted_jobs += batch
            assert len(submitted_jobs) - len(results) <= max_pending
        results += stage.finish(last_batch)
    assert results == [str(job) for job in submitted_jobs + last_batch]


def test_parallel_stage_runs_last_job_beside_busy_workers():
    job_count = WORKER_COUNT + 1
    barrier = Barrier(job_count, timeout=30)
    with create_worker_pool() as pool:
        arrival_indices = ParallelStage(pool, lambda _: barrier.wait(), 2 * WORKER_COUNT).finish(range(job_count))
        assert sorted(arrival_indices) == list(range(job_count))
