"""One take from live sound: from just before the word until it is over."""

from collections.abc import Iterable

import numpy as np

from homesvc.audio.levels import SILENT_DB, find_word, levels
from homesvc.audio.samples import RATE, Samples

WAIT_SECONDS = 10
MARGIN = RATE // 2


def capture_word(
    blocks: Iterable[Samples], pause: float, longest_seconds: int
) -> tuple[Samples, str | None]:
    """The take, and what went wrong if anything did. `pause` seconds of quiet end it."""
    sound = np.zeros(0, np.float32)
    for block in blocks:
        sound = np.append(sound, block)
        if (word := find_word(sound)) is None:
            if len(sound) > WAIT_SECONDS * RATE:
                break
            continue
        start, end = max(word[0] - MARGIN, 0), word[1]
        if len(sound) - start > longest_seconds * RATE:
            take = sound[start : start + longest_seconds * RATE]
            return take, "The sound did not end. Is something else making a noise?"
        if len(sound) - end > pause * RATE:
            return sound[start : end + MARGIN], None
    return sound, "The take is silent: no word stood out from the room's sound."


def meter(block: Samples) -> float:
    """How far a level meter reaches, from 0 to 1."""
    return float(np.clip(1 - levels(block).max(initial=SILENT_DB) / SILENT_DB, 0, 1))
