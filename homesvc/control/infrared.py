"""Keys of remote controls, sent through lircd."""

import os
import signal
import socket
import struct
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import lirc
from lirc.exceptions import LircdCommandFailureError, LircError

from homesvc.home.errors import EquipmentError
from homesvc.home.health import Health

ANSWER_SECONDS = 2
WATCH_SECONDS = 2


class _RefusedError(EquipmentError):
    def __init__(self, remote: str, key: str, cause: str) -> None:
        self.unknown = "unknown" in cause
        advice = (
            "Import or learn the remote (homesvc remote), or correct the device's file."
            if self.unknown
            else "Check the infrared diode with: homesvc doctor"
        )
        super().__init__(f'lircd refused {key} of the remote "{remote}": {cause}. {advice}')


class _Connection(lirc.LircdConnection):  # type: ignore[misc]
    """The library's own readline spins for ever if lircd dies, and splits long replies wrongly."""

    def __init__(self, path: Path, stream: socket.socket) -> None:
        super().__init__(str(path), stream, ANSWER_SECONDS)
        self.stream = stream
        self.client = lirc.Client(self)
        self._command = ""
        self.lines = self._replies()

    def send(self, command: str) -> None:
        """A frozen lircd would keep a key in its socket and send it on waking, hours late.

        So each command travels behind a question. Once the box has hung up, lircd cannot answer
        that, and it drops the connection without looking at the rest.
        """
        self._command = command.strip()
        super().send(command if self._command == "VERSION" else f"VERSION\n{command}")

    def readline(self) -> str:
        return next(self.lines)

    def _replies(self) -> Generator[str]:
        # Between replies, lircd broadcasts SIGHUP and the keys that its receiver sees.
        previous, within = "", False
        with self.stream.makefile(encoding="utf-8", errors="replace") as lines:
            for line in map(str.strip, lines):
                if previous == "BEGIN" and line == self._command:
                    within = True
                    yield previous
                if within:
                    within = line != "END"
                    yield line
                previous = line
        raise ConnectionResetError


class Infrared:
    """Connects afresh for each key, so a restart of lircd goes unnoticed."""

    def __init__(self, path: Path, health: Health) -> None:
        self._path = path
        self._health = health
        self._diode = threading.Lock()

    def press(self, remote: str, key: str) -> None:
        if not self._diode.acquire(timeout=ANSWER_SECONDS):
            raise EquipmentError("lircd is still busy with another key.")
        try:
            with self._connect() as connection:
                try:
                    connection.client.send_once(remote, key)
                except LircdCommandFailureError as error:
                    cause = str(error).partition("failed: ")[2]
                    raise _RefusedError(remote, key, cause) from None
        finally:
            self._diode.release()

    def keys(self, remote: str) -> set[str] | None:
        """The remote's keys in small letters, as lircd ignores case. None if it has no such one."""
        with self._connect() as connection:
            try:
                listed = connection.client.list_remote_keys(remote)
            except LircdCommandFailureError:
                return None
        lines = [listed] if isinstance(listed, str) else listed
        return {line.split()[-1].lower() for line in lines}

    def can_send(self) -> bool:
        """lircd looks at its hardware before it looks for the key, which no remote has."""
        try:
            self.press("no.remote", "no.key")
        except _RefusedError as refusal:
            return refusal.unknown
        return True

    def watch(self, closed: threading.Event) -> None:
        """Keep the box's health up to date. One connection does, as lircd logs each new one."""
        while not closed.is_set():
            with suppress(EquipmentError), self._connect() as connection:
                while not closed.wait(WATCH_SECONDS):
                    connection.client.version()
                    self._health.report("infrared sender", None)
            closed.wait(WATCH_SECONDS)

    def reread_remotes(self) -> None:
        """Have lircd read its files again, if it runs as a user whom this one may signal."""
        with suppress(EquipmentError), self._connect() as connection, suppress(OSError):
            owner = connection.stream.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            process = struct.unpack("3i", owner)[0]
            # With socket activation, the socket's owner is systemd.
            if Path(f"/proc/{process}/comm").read_text() == "lircd\n":
                os.kill(process, signal.SIGHUP)

    @contextmanager
    def _connect(self) -> Iterator[_Connection]:
        try:
            with socket.socket(socket.AF_UNIX) as stream:
                connection = _Connection(self._path, stream)
                with closing(connection.lines):  # The reader, too, holds the socket open.
                    connection.client.version()
                    self._health.report("infrared sender", None)
                    yield connection
        except (LircError, OSError) as error:
            denied = isinstance(error.__context__, PermissionError)
            problem = (
                f"This user may not open lircd's socket, {self._path}. Join that file's group."
                if denied
                else f"lircd does not answer at {self._path}. Start it, or correct "
                '"socket" under [infrared] in config.toml.'
            )
            self._health.report("infrared sender", problem)
            raise EquipmentError(problem) from None
