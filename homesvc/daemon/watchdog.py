"""Tells systemd that the daemon is ready and that sound flows, as sd_notify(3) describes."""

import os
import socket
import time
from contextlib import suppress

PATIENCE_MICROSECONDS = 30 * 60 * 1_000_000
"""While the microphone is known to be lost. Each restart takes the switch away for a moment."""


class Watchdog:
    """Does nothing outside systemd."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._microseconds = int(os.environ.get("WATCHDOG_USEC") or 0)
        self._fed_at = 0.0
        self._patient = False

    def ready(self) -> None:
        self._notify("READY=1")

    def stopping(self) -> None:
        self._notify("STOPPING=1")

    def tick(self, flowing: bool, lost: bool) -> None:
        """Call from the loop that listens, so that its hanging is noticed too."""
        if not self._microseconds:
            return
        if lost != self._patient:
            self._patient = lost
            self._notify(f"WATCHDOG_USEC={PATIENCE_MICROSECONDS if lost else self._microseconds}")
        if flowing and not lost and time.monotonic() - self._fed_at > self._microseconds / 4e6:
            self._fed_at = time.monotonic()
            self._notify("WATCHDOG=1")

    def _notify(self, state: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(state.encode(), socket.MSG_DONTWAIT, self._address)
