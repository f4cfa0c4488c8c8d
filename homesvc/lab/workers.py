"""Runs an experiment's jobs in this process, on this machine's cores, or on a Dask cluster."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from homesvc.home.errors import HomesvcError
from homesvc.lab.extra import needing_extra

_ALONE = threading.Lock()


def run_jobs[Result](
    jobs: Sequence[Callable[[], Result]], workers: int = 1, dask: str | None = None
) -> Iterator[Result]:
    """In the order of the jobs. Each job seeds itself, so where it runs makes no difference."""
    if not dask and min(workers, len(jobs)) <= 1:
        yield from (job() for job in jobs)
        return
    with _cluster(dask) if dask else _processes(min(workers, len(jobs))) as executor:
        yield from executor.map(_run_alone, jobs)


def _run_alone[Result](job: Callable[[], Result]) -> Result:
    """A Dask worker's threads would share PyTorch's one random generator."""
    with _ALONE:
        return job()


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))
    try:
        yield executor
    except BrokenProcessPool:
        raise HomesvcError(
            "A worker died, perhaps for lack of memory. Try fewer --workers."
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    with needing_extra():
        from distributed import Client

    try:
        client = Client(address, set_as_default=False, timeout=15)  # type: ignore[no-untyped-call]
    except OSError, ValueError:
        raise HomesvcError(f"No Dask scheduler answers at {address}.") from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
