"""The daemon's socket, on which other commands ask it to do what they would have done."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from pydantic import TypeAdapter, ValidationError

from homesvc.daemon.lock import Ask, HomeLock
from homesvc.daemon.requests import Request
from homesvc.daemon.wire import Answer, send_answer
from homesvc.home.errors import HomesvcError
from homesvc.home.health import Health

MAX_REQUEST_BYTES = 64_000_000
"""Ten minutes of background, as Base64."""


@contextmanager
def serve(lock: HomeLock, ask: Ask, health: Health) -> Iterator[None]:
    with socket.socket(socket.AF_UNIX) as door:
        os.fchmod(door.fileno(), 0o600)  # Linux gives the file the socket's own permissions.
        try:
            lock.socket_path.unlink(missing_ok=True)
            door.bind(str(lock.socket_path))
        except OSError as error:  # A worn card turns read-only.
            problem = f"The home cannot be written ({error.strerror}). Replace the card."
            health.report("home's folder", f"{problem} Spoken commands still work.")
        else:
            door.listen()
            threading.Thread(target=_accept, args=[door, ask], name="socket", daemon=True).start()
        try:
            yield
        finally:
            with suppress(OSError):
                door.shutdown(socket.SHUT_RDWR)
                lock.socket_path.unlink(missing_ok=True)


def _accept(door: socket.socket, ask: Ask) -> None:
    with suppress(OSError):
        while True:
            connection = Connection(door.accept()[0].detach())
            threading.Thread(target=_attend, args=[connection, ask], daemon=True).start()


def _attend(connection: Connection, ask: Ask) -> None:
    with connection, suppress(EOFError, OSError):
        connection.send_bytes(b"ready")
        send_answer(connection, _answer(connection.recv_bytes(MAX_REQUEST_BYTES), ask))


def _answer(message: bytes, ask: Ask) -> Answer:
    try:
        request: Request = TypeAdapter(Request).validate_json(message)
    except ValidationError:
        raise HomesvcError("The daemon is another version of homesvc. Restart it.") from None
    yield from ask(request)
