"""Hands builds to workers. The queue is the database, so a restart loses none."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Protocol

from sqlalchemy import select, update

from homesvc.home.children import Child
from homesvc.home.errors import HomesvcError
from homesvc.hub.database import members, people
from homesvc.hub.people import sweep_erased
from homesvc.hub.site import Hub, Site

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LEASE_SECONDS = 20
"""The builds of a hub that has died are taken up again after so long."""
SWEEP_SECONDS = 30
LONGEST_PAUSE = 3600


class Job(Protocol):
    def done(self) -> bool: ...
    def result(self) -> Any: ...


class Workers(Protocol):
    @property
    def size(self) -> int: ...
    def start(self, site: Site, person: str) -> Job: ...
    def close(self) -> None: ...


class Processes:
    """A new process for each build, so that one which dies takes no other with it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size or 1, "worker")
        self._children: set[Child] = set()

    def start(self, site: Site, person: str) -> Job:
        child = Child("homesvc.hub.worker", person)
        self._children.add(child)
        return self._threads.submit(self._follow, child, site)

    def close(self) -> None:
        for child in list(self._children):
            child.kill()
        self._threads.shutdown()

    def _follow(self, child: Child, site: Site) -> None:
        problem = b"The worker died."
        with child, suppress(EOFError, OSError):
            child.connection.send_bytes(site.model_dump_json().encode())
            problem = child.connection.recv_bytes()
        self._children.discard(child)
        if problem:
            raise HomesvcError(problem.decode())


class Cluster:
    """Dask runs a dead worker's build on another. A lost scheduler is connected to again."""

    def __init__(self, address: str) -> None:
        from distributed import Client

        self._connect = partial(Client, address, set_as_default=False, timeout=15)
        try:
            self._client: Any = self._connect()
        except OSError, ValueError:
            raise HomesvcError(f"No Dask scheduler answers at {address}.") from None

    @property
    def size(self) -> int:
        if self._client.status == "closed":
            self._client = self._connect()
        return int(sum(self._client.nthreads().values()))

    def start(self, site: Site, person: str) -> Job:
        from homesvc.hub.building import build_model

        job: Job = self._client.submit(build_model, site, person, pure=False)
        return job

    def close(self) -> None:
        self._client.close()


@contextmanager
def dispatching(hub: Hub, workers: Workers) -> Iterator[None]:
    stopping = threading.Event()
    thread = threading.Thread(target=_Dispatcher(hub, workers).run, args=[stopping], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
        workers.close()


class _Dispatcher:
    def __init__(self, hub: Hub, workers: Workers) -> None:
        self._hub, self._workers = hub, workers
        self._jobs: dict[str, Job] = {}
        self._renewed = self._swept = -float("inf")

    def run(self, stopping: threading.Event) -> None:
        pause = 0.0
        while not stopping.wait(pause):
            try:
                self._step()
                pause = POLL_SECONDS
            except Exception as error:  # The database, the storage or Dask may come back.
                log.warning("Builds are waiting: %s", error)
                pause = 5

    def _step(self) -> None:
        for person in [person for person, job in self._jobs.items() if job.done()]:
            self._finish(person)
        if self._jobs and time.monotonic() > self._renewed + LEASE_SECONDS / 4:
            self._set(people.c.id.in_(self._jobs), leased=time.time() + LEASE_SECONDS)
            self._renewed = time.monotonic()
        if (free := self._workers.size - len(self._jobs)) > 0:
            self._start(free)
        if time.monotonic() > self._swept + SWEEP_SECONDS:
            self._swept = time.monotonic()
            sweep_erased(self._hub)

    def _start(self, most: int) -> None:
        now = time.time()
        waiting = people.c.complete & (people.c.built < people.c.revision) & (people.c.due <= now)
        waiting &= people.c.leased < now
        query = select(people.c.id).join(members).where(waiting, people.c.id.not_in(self._jobs))
        query = query.where(members.c.token_sha256.is_not(None)).order_by(people.c.due).limit(most)
        with self._hub.engine.connect() as database:
            found = database.scalars(query).all()
        for person in found:
            # Another hub on the same database may have claimed it since.
            if self._set(waiting & (people.c.id == person), leased=now + LEASE_SECONDS):
                self._jobs[person] = self._workers.start(self._hub.site, person)

    def _finish(self, person: str) -> None:
        this = people.c.id == person
        try:
            self._jobs.pop(person).result()
        except Exception as error:
            with self._hub.engine.connect() as database:
                failures = (database.scalar(select(people.c.failures).where(this)) or 0) + 1
            pause = min(2**failures, LONGEST_PAUSE)
            log.warning("A build for %s failed, and is tried in %d s. %s", person, pause, error)
            self._set(this, leased=0, failures=failures, due=time.time() + pause)
        else:
            log.info("Learned from %s.", person)
            self._set(this, leased=0)

    def _set(self, which: Any, **values: float) -> int:
        with self._hub.engine.begin() as database:
            return database.execute(update(people).where(which).values(values)).rowcount
