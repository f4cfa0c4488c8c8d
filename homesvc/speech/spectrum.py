"""Power in the 80 mel bands that Whisper was trained on."""

from functools import cache

import numpy as np

from homesvc.audio.samples import RATE, Samples
from homesvc.speech.arrays import Floats

BANDS = 80
HOP = 160
SPAN = 400
OVERLAP = SPAN - HOP
FRAME = 2 * HOP
"""Samples in a frame of the encoder. A spectrum has two rows for each."""
FRAME_RATE = RATE // FRAME


def _filters() -> Floats:
    """(bins, BANDS): equal-area triangles on Slaney's scale, which is linear below 1 kHz."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    bins = np.fft.rfftfreq(SPAN, 1 / RATE)[:, None]
    slopes = np.minimum((bins - low) / (middle - low), (high - bins) / (high - middle))
    return np.asarray(slopes.clip(0) * 2 / (high - low), np.float32)


_FILTERS = _filters()
_TAPER = np.hanning(SPAN + 1)[:-1].astype(np.float32)


def running_spectrum(samples: Samples) -> Floats:
    """(rows, BANDS), a row for each HOP after the first OVERLAP samples."""
    spans = np.lib.stride_tricks.sliding_window_view(samples, SPAN)[::HOP]
    bins = np.fft.rfft(spans * _TAPER)
    power: Floats = (bins.real**2 + bins.imag**2) @ _FILTERS
    return power


def count_frames(samples: Samples) -> int:
    return max(-(-len(samples) // FRAME), 1)


def spectrum(samples: Samples) -> Floats:
    """(2 * frames, BANDS) of a whole recording, whose last frame is filled with silence."""
    missing = count_frames(samples) * FRAME - len(samples)
    return running_spectrum(np.pad(samples, (OVERLAP, missing)))


def by_frame(power: Floats, bands: int = BANDS) -> Floats:
    """(frames, bands): the two rows of each frame together, and neighbouring bands too."""
    frames = (power[0::2] + power[1::2]) / 2
    return frames if bands == BANDS else frames @ _merger(bands)


@cache
def _merger(bands: int) -> Floats:
    return np.repeat(np.eye(bands, dtype=np.float32), BANDS // bands, axis=0) * (bands / BANDS)


def levelled(power: Floats) -> Floats:
    """The power with its peak at 1, so that the microphone's gain makes no difference."""
    scaled: Floats = power / (power.max() + np.float32(1e-30))
    return scaled
