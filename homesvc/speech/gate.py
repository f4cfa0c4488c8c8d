"""The cheap first stage: a glance at the spectrum, which keeps the encoder idle until needed."""

import numpy as np

from homesvc.speech.arrays import Floats, Ints
from homesvc.speech.spectrum import by_frame

# Lengths are in frames.
GLANCE = 12
PAST = 75
"""The sound before the glance, which shows how far the glance stands out from the room."""
_SLICES, _PAST_SLICES, _PAST_BANDS = 4, 5, 10


def glances(power: Floats, ends: Ints) -> Floats:
    """(len(ends), inputs): what came before each end, whatever its level."""
    frames = by_frame(power).take(ends[:, None] + np.arange(-GLANCE, 0), 0, mode="clip")
    recent = _sliced(frames, _SLICES)
    places = ends[:, None] + np.arange(-GLANCE - PAST, -GLANCE)
    past = _sliced(by_frame(power, _PAST_BANDS).take(places, 0, mode="clip"), _PAST_SLICES)
    peak = recent.max(axis=1, keepdims=True) + np.float32(1e-30)
    seen: Floats = np.log10((np.hstack([recent, past]) / peak).clip(1e-5, 100))
    return seen


def _sliced(frames: Floats, slices: int) -> Floats:
    """(glances, slices * bands) from (glances, frames, bands): the mean of each slice of time."""
    count, length, bands = frames.shape
    means: Floats = frames.reshape(count, slices, length // slices, bands).mean(axis=2)
    return means.reshape(count, slices * bands)
