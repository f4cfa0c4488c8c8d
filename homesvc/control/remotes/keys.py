"""A key of a remote, in the terms in which lircd sends it."""

from collections.abc import Sequence
from dataclasses import dataclass

# The kernel refuses a longer write to a transmitter (drivers/media/rc/lirc_dev.c).
MAX_DURATIONS = 1023
MAX_MICROSECONDS = 500_000

FRAME_GAP = 7_000
"""A longer space ends a frame. The longest inside one, in a header, is about 4,500 µs."""
SONY_PERIOD = 45_000
SONY_FRAMES = 3
CARRIERS = (33_000, 36_000, 38_000, 40_000, 56_000)

Timing = tuple[tuple[str, str], ...]
"""The settings of one remote in lircd.conf, each a name and its values."""


@dataclass(frozen=True)
class Code:
    timing: Timing
    numbers: tuple[int, ...]
    """Pulses and spaces in microseconds if `raw`, and otherwise the key's codes."""
    raw: bool


@dataclass(frozen=True)
class Key:
    label: str
    """What the file or the caretaker calls it."""
    code: Code | None
    fault: str = ""
    """Why there is no code."""


def raw_code(durations: Sequence[int], carrier: float) -> Code:
    """Pulses and spaces, made fit to send. Raises ValueError if they cannot be."""
    if not 20_000 <= carrier <= 500_000:
        raise ValueError(f"{carrier:.0f} Hz is no carrier for infrared")
    burst = list(durations[: len(durations) - 1 | 1])
    if len(burst) < 3 or min(burst) <= 0:
        raise ValueError("its timings are not a signal")
    burst = _shorten(_repeat_for_sony(burst))
    nearest = min(CARRIERS, key=lambda usual: abs(usual - carrier))
    hertz = nearest if abs(nearest - carrier) <= 1000 else round(carrier)
    timing = (("flags", "RAW_CODES"), ("gap", "40000"), ("frequency", str(hertz)))
    return Code((*timing, ("duty_cycle", "33")), tuple(burst), raw=True)


def first_frame(burst: Sequence[int]) -> list[int]:
    ends = (place for place in range(1, len(burst), 2) if burst[place] > FRAME_GAP)
    return list(burst[: next(ends, len(burst))])


def is_sony_header(pulse: int, space: int) -> bool:
    return 2200 < pulse < 2600 and 400 < space < 750


def _repeat_for_sony(burst: list[int]) -> list[int]:
    """Sony equipment ignores a key until it has seen the frame three times."""
    frame = first_frame(burst)
    if (
        len(frame) in (25, 31, 41)
        and is_sony_header(*frame[:2])
        and max(frame[1::2]) < 800
        and sum(frame) < SONY_PERIOD - 5000
        and len(burst) < SONY_FRAMES * len(frame)
    ):
        return ([*frame, SONY_PERIOD - sum(frame)] * SONY_FRAMES)[:-1]
    return burst


def _shorten(burst: list[int]) -> list[int]:
    """Drop the last frames of a key that was held for longer than the kernel will send."""
    total = end = 0
    for place, duration in enumerate(burst):
        if place % 2 and duration > FRAME_GAP:
            end = place
        total += duration
        if place >= MAX_DURATIONS or total > MAX_MICROSECONDS:
            if end < 3:
                raise ValueError("its signal lasts longer than Linux can send")
            return burst[:end]
    return burst
