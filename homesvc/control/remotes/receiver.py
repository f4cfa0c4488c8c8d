"""Key presses from an infrared receiver, in the kernel's mode2 format (linux/lirc.h)."""

import fcntl
import os
import select
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from homesvc.control.remotes.keys import Code, first_frame, raw_code
from homesvc.control.remotes.protocols import with_toggle
from homesvc.home.errors import EquipmentError

SPACE, PULSE, FREQUENCY, TIMEOUT, OVERFLOW = range(5)
LIRC_GET_FEATURES, LIRC_CAN_REC_MODE2 = 0x80046900, 0x40000
RELEASE_MICROSECONDS = 200_000
"""A held key repeats about every 110 ms, so a longer silence ends the press."""
FEWEST_DURATIONS = 11
"""Lamps and sunlight make shorter bursts, and so does the repeat code of a held key."""
KEPT_MICROSECONDS = 160_000
"""What a short press lasts. Sent in full, a held volume key would move many steps."""
USUAL_CARRIER = 38_000
"""Few receivers measure it."""


def find_receiver() -> Path:
    """The installer's name for it, or else the first device that can receive."""
    for path in [Path("/dev/lirc-rx"), *sorted(Path("/dev").glob("lirc[0-9]*"))]:
        with suppress(OSError), path.open("rb", buffering=0) as device:
            (features,) = struct.unpack("I", fcntl.ioctl(device, LIRC_GET_FEATURES, bytes(4)))
            if features & LIRC_CAN_REC_MODE2:
                return path
    raise EquipmentError(
        "There is no infrared receiver. Wire one up and restart the box, or name one with --device."
    )


def is_same_key(one: Code | None, other: Code | None) -> bool:
    if one is None or other is None or not (one.raw and other.raw):
        return one is not None and one == other
    first, second = first_frame(one.numbers), first_frame(other.numbers)
    return len(first) == len(second) and all(
        abs(a - b) < 250 + a / 10 for a, b in zip(first, second, strict=True)
    )


class Receiver:
    def __init__(self, path: Path) -> None:
        try:
            self._device = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise EquipmentError(
                f"The infrared receiver {path} cannot be opened: {error.strerror}. "
                "Check its wiring, or name another with --device."
            ) from None
        self._path = path
        self._unread = b""

    def learn(self, seconds: float) -> Code | None:
        """The next press, or None if none comes in time."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            burst, carrier = self._burst(deadline)
            if burst is None:
                break
            if len(first_frame(burst)) >= FEWEST_DURATIONS:
                try:
                    return with_toggle(burst) or raw_code(_short_press(burst), carrier)
                except ValueError:
                    continue
        return None

    def close(self) -> None:
        os.close(self._device)

    def _burst(self, deadline: float) -> tuple[list[int] | None, int]:
        burst: list[int] = []
        carrier, ended = USUAL_CARRIER, True
        for kind, value in self._samples(deadline):
            if kind == FREQUENCY and value:
                carrier = value
            elif kind == OVERFLOW:
                burst = []
            elif kind in ((SPACE, TIMEOUT) if len(burst) % 2 else (PULSE,)):
                burst.append(value)
            elif kind in (PULSE, SPACE, TIMEOUT) and burst:
                burst[-1] += value
            if burst and len(burst) % 2 == 0 and burst[-1] >= RELEASE_MICROSECONDS:
                ended = False
                break
        return (None if ended and not burst else burst), carrier

    def _samples(self, deadline: float) -> Iterator[tuple[int, int]]:
        """Ends with the stream or the time. A pause in the stream counts as a long space."""
        while time.monotonic() < deadline:
            if len(self._unread) >= 4:
                (sample,), self._unread = struct.unpack("I", self._unread[:4]), self._unread[4:]
                yield sample >> 24, sample & 0xFFFFFF
            elif not select.select([self._device], [], [], RELEASE_MICROSECONDS / 1e6)[0]:
                yield SPACE, RELEASE_MICROSECONDS
            else:
                try:
                    more = os.read(self._device, 1024)
                except OSError:
                    raise EquipmentError(
                        f"{self._path} does not receive infrared. Name the receiver with --device."
                    ) from None
                if not more:
                    return
                self._unread += more


def _short_press(burst: list[int]) -> list[int]:
    kept = first_frame(burst)
    while len(kept) + 1 < len(burst) and sum(burst[: len(kept) + 1]) < KEPT_MICROSECONDS:
        kept = [*kept, burst[len(kept)], *first_frame(burst[len(kept) + 1 :])]
    return kept
