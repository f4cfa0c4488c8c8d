"""The cheap first stage: a glance at the spectrum, which keeps the encoder idle until it matters."""

import numpy as np

from homesvc.speech.arrays import Floats, Ints
from homesvc.speech.spectrum import by_frame

GLANCE = 12
"""Frames in a glance."""
_BANDS = 40


def glances(power: Floats, ends: Ints) -> Floats:
    """(len(ends), inputs): the GLANCE frames before each end, whatever their level."""
    frames = by_frame(power, _BANDS).take(ends[:, None] + np.arange(-GLANCE, 0), 0, mode="clip")
    coarse = (frames[:, 0::2] + frames[:, 1::2]).reshape(len(ends), -1)
    peak = coarse.max(axis=1, keepdims=True) + np.float32(1e-30)
    seen: Floats = np.log10(coarse / peak + np.float32(1e-5))
    return seen
