"""Where the word is in a take that was recorded in quiet."""

import numpy as np

from homesvc.speech.arrays import Flags, Floats
from homesvc.speech.spectrum import BANDS, FRAME_RATE, by_frame, levelled

RANGE_DB = 35
SHORTEST_PAUSE = round(0.16 * FRAME_RATE)
FEWEST_FRAMES = 4
# Mains hum is left out, and the high bands, where weak consonants are, count for more.
_WEIGHTS = np.concatenate([np.zeros(2), np.linspace(1, 4, BANDS - 2)])


def voiced_frames(power: Floats) -> Flags:
    """(frames,): true in the word, and false before it, after it and in any pause inside it."""
    frames = by_frame(levelled(power))
    floor = np.percentile(frames, 15, axis=0)
    energy = (frames - 2 * floor).clip(0) @ _WEIGHTS
    # A take that was trimmed to the word has no quiet part from which to learn the floor.
    if floor @ _WEIGHTS > energy.max() / 8:
        energy, floor = frames @ _WEIGHTS, 0 * floor
    loud = np.flatnonzero(energy >= max(energy.max() * 10 ** (-RANGE_DB / 10), floor @ _WEIGHTS))
    if len(loud) < FEWEST_FRAMES:
        loud = np.sort(np.argsort(energy)[-FEWEST_FRAMES:])
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > SHORTEST_PAUSE) + 1)
    sizes = np.array([np.sqrt(energy[run]).sum() for run in runs])
    voiced = np.zeros(len(frames), bool)
    for run, size in zip(runs, sizes, strict=True):
        if size >= min(0.06 * sizes.sum(), sizes.max()):  # anything smaller is a click or a breath
            voiced[run[0] : run[-1] + 1] = True
    return voiced
