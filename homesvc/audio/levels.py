"""How loud a take is, where its word ends, and what is wrong with it."""

import numpy as np
from numpy.typing import NDArray

from homesvc.audio.samples import RATE, Samples

FRAME = RATE // 50
SILENT_DB = -70
"""Relative to full scale. A take whose loudest frame is below this holds no usable word."""
WORD_ABOVE_ROOM_DB = 12
SHORTEST_WORD_FRAMES = 5


def levels(samples: Samples) -> NDArray[np.float32]:
    """Decibels relative to full scale, for each 20 ms. A constant offset does not count."""
    frames = np.pad(samples, (0, -len(samples) % FRAME), "edge").reshape(-1, FRAME)
    return np.asarray(10 * np.log10(frames.var(axis=1) + 1e-10), np.float32)


def find_word(samples: Samples) -> tuple[int, int] | None:
    """The first and last sample of what stands out from the room, if anything does."""
    decibels = levels(samples)
    room = float(np.percentile(decibels, 10))
    (loud,) = np.nonzero(decibels > max(room + WORD_ABOVE_ROOM_DB, SILENT_DB))
    if len(loud) < SHORTEST_WORD_FRAMES:
        return None
    return int(loud[0]) * FRAME, int(loud[-1] + 1) * FRAME


def find_fault(samples: Samples) -> str | None:
    """What a caretaker should know about a take, as a sentence."""
    if levels(samples).max() < SILENT_DB:
        return "The take is silent. Check the microphone, or move it nearer."
    if np.count_nonzero(np.abs(samples) > 0.98) > FRAME // 20:
        return "The take is clipped. Turn the microphone down, or move it away."
    return None
