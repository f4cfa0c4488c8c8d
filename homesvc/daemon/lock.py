"""One holder for each home, and the socket through which others reach it if it is the daemon."""

import fcntl
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from homesvc.daemon.requests import Request
from homesvc.daemon.wire import Answer, receive_answer
from homesvc.home.errors import HomesvcError
from homesvc.home.folder import Home
from homesvc.home.health import Health

SOCKET = ".daemon.sock"
WAIT_SECONDS = 10

Ask = Callable[[Request], Answer]


class HomeLock:
    """A lock on the folder itself, which the kernel frees however its holder ends."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = os.open(root, os.O_RDONLY)
        # A socket's address holds about 100 bytes, and a home's path may be longer.
        self.socket_path = Path(f"/proc/self/fd/{self._folder}/{SOCKET}")

    def take(self) -> bool:
        """Take the lock, waiting a little for another command. False if a daemon holds it."""
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            try:
                fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            except BlockingIOError:
                if connection := self.connect():
                    connection.close()
                    return False
            time.sleep(0.05)
        raise HomesvcError(f"Another homesvc command is using {self._root}. Let it finish first.")

    def connect(self) -> Connection | None:
        with socket.socket(socket.AF_UNIX) as stream:
            try:
                stream.connect(str(self.socket_path))
            except FileNotFoundError, ConnectionRefusedError:
                return None
            except PermissionError:
                raise HomesvcError(
                    f"The daemon of {self._root} belongs to another user. Run this as that user."
                ) from None
            return Connection(stream.detach())

    def __enter__(self) -> HomeLock:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._folder)


@contextmanager
def reach(home: Home) -> Iterator[Ask]:
    """Ask the home's daemon if one runs, and otherwise hold the home and answer here."""
    with HomeLock(home.root) as lock:
        if lock.take():
            from homesvc.daemon.keeper import Keeper

            with Keeper(home, Health(quiet=True)) as keeper:
                yield keeper.answer
        else:
            yield lambda request: _ask_daemon(lock, request)


def _ask_daemon(lock: HomeLock, request: Request) -> Answer:
    stopped = "The daemon stopped before it had answered. Try again."
    if (connection := lock.connect()) is None:
        raise HomesvcError(stopped)
    with connection:
        # A frozen daemon would keep the request in its socket, and obey it on waking.
        if not connection.poll(WAIT_SECONDS):
            raise HomesvcError("The daemon does not answer. Restart it.")
        try:
            connection.recv_bytes()
            connection.send_bytes(request.model_dump_json().encode())
        except EOFError, OSError:
            raise HomesvcError(stopped) from None
        yield from receive_answer(connection, stopped)
