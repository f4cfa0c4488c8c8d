"""Notices that the home's TOML files have changed, whoever changed them."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from homesvc.home.errors import HomesvcError, describe_os_error
from homesvc.home.folder import Home, load_home
from homesvc.home.health import Health

POLL_SECONDS = 0.5

Stamps = dict[Path, tuple[int, int, int]]


def changes(old: Home, new: Home) -> set[str]:
    """What differs: names from config.toml, "devices" and "profile"."""

    def parts(home: Home) -> dict[str, object]:
        # As lists, since the order of the commands is their place on the screen.
        devices = [list(home.menu.devices.items()), list(home.menu.commands)]
        return dict(home.config) | {"devices": devices, "profile": home.profile}

    before = parts(old)
    return {name for name, value in parts(new).items() if value != before[name]}


class Reloader:
    def __init__(self, root: Path, health: Health, adopt: Callable[[Home], None]) -> None:
        self._root = root
        self._health = health
        self._adopt = adopt
        self._busy = threading.Lock()
        self._closed = threading.Event()
        self._read = self._stamps()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="reloading", daemon=True).start()

    def close(self) -> None:
        with self._busy:
            self._closed.set()

    def _watch(self) -> None:
        seen = self._read
        while not self._closed.wait(POLL_SECONDS):
            before, seen = seen, self._stamps()
            # An editor saves in several steps, so the files must first hold still.
            if seen == before != self._read:
                self.reload()

    def reload(self) -> None:
        """Use the files as they now are or, if they are broken, say why not."""
        with self._busy:
            stamps = self._stamps()
            if stamps == self._read or self._closed.is_set():
                return
            self._read = stamps
            try:
                self._adopt(load_home(self._root))
            except (HomesvcError, OSError) as error:
                cause = describe_os_error(error) if isinstance(error, OSError) else error
                self._health.report("configuration", f"{cause} The last good settings are in use.")
            else:
                self._health.report("configuration", None)

    def _stamps(self) -> Stamps:
        stamps: Stamps = {}
        for pattern in ("config.toml", "devices/[!.]*", "speakers/*/profile.toml"):
            with suppress(OSError):
                for path in self._root.glob(pattern):
                    status = path.stat()
                    stamps[path] = (status.st_ino, status.st_ctime_ns, status.st_size)
        return stamps
