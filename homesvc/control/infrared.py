"""Keys of remote controls, sent through lircd."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import lirc
from lirc.exceptions import LircdCommandFailureError, LircError

from homesvc.home.errors import EquipmentError
from homesvc.home.health import Health

ANSWER_SECONDS = 2


class _Connection(lirc.LircdConnection):  # type: ignore[misc]
    """The library's own readline spins for ever if lircd dies, and splits long replies wrongly."""

    def __init__(self, path: Path, stream: socket.socket) -> None:
        super().__init__(str(path), stream, ANSWER_SECONDS)
        self._lines = self._replies(stream)

    def readline(self) -> str:
        return next(self._lines)

    @staticmethod
    def _replies(stream: socket.socket) -> Iterator[str]:
        # Between replies, lircd broadcasts the keys that its receiver sees.
        within = False
        with stream.makefile(encoding="utf-8", errors="replace") as lines:
            for line in map(str.strip, lines):
                if within or line == "BEGIN":
                    within = line != "END"
                    yield line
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
            with self._client() as client:
                try:
                    client.send_once(remote, key)
                except LircdCommandFailureError as error:
                    raise EquipmentError(
                        f'lircd refused {key} of the remote "{remote}": '
                        f"{str(error).partition('failed: ')[2]}. "
                        "Compare the device's file with the remote's file in /etc/lirc."
                    ) from None
        finally:
            self._diode.release()

    def answers(self) -> bool:
        try:
            with self._client():
                return True
        except EquipmentError:
            return False

    @contextmanager
    def _client(self) -> Iterator[lirc.Client]:
        try:
            with socket.socket(socket.AF_UNIX) as stream:
                client = lirc.Client(_Connection(self._path, stream))
                # A frozen lircd would keep a key in its socket and send it on waking, hours late.
                client.version()
                self._health.report("infrared sender", None)
                yield client
        except (LircError, OSError) as error:
            denied = isinstance(error.__context__, PermissionError)
            problem = (
                f"This user may not open lircd's socket, {self._path}. Join that file's group."
                if denied
                else f"lircd does not answer at {self._path}. Start it (sudo systemctl restart "
                'lircd), or correct "socket" under [infrared] in config.toml.'
            )
            self._health.report("infrared sender", problem)
            raise EquipmentError(problem) from None
