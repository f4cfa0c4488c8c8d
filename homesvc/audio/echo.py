"""Takes a clip that the loudspeaker played out of what the microphone heard."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from homesvc.audio.samples import Samples

WINDOW, HOP = 512, 256
TAPS = 8
"""Frames of the room's response that are modelled: one before the direct sound, and 0.1 s after."""

_TAPER = np.sqrt(np.hanning(WINDOW + 1)[:-1])


def find_clip(heard: Samples, clip: Samples, latest: int) -> int:
    """The sample of `heard`, up to `latest`, at which the clip starts.

    Generalised cross-correlation (Knapp and Carter, 1976), whitened only in part, as full
    whitening would let the empty bands of a tone outvote it.
    """
    size = 1 << (len(heard) + len(clip)).bit_length()
    cross = np.fft.rfft(heard, size) * np.fft.rfft(clip, size).conj()
    correlation = np.fft.irfft(cross / (np.abs(cross) ** 0.7 + 1e-9), size)
    return int(np.abs(correlation[: min(latest, len(heard)) + 1]).argmax())


def remove_clip(heard: Samples, clip: Samples, start: int) -> Samples:
    """Subtract the clip as the room coloured it, fitted by least squares in each band.

    The band-to-band filters of Avargel and Cohen (2007), without the cross-band terms.
    """
    played = np.zeros_like(heard)
    played[start : start + len(clip)] = clip[: len(heard) - start]
    target = _spectra(heard).T[:, :, None]  # (bands, frames, 1)
    source = np.pad(_spectra(played).T, ((0, 0), (TAPS - 2, 1)))
    delayed = sliding_window_view(source, TAPS, axis=1)  # (bands, frames, taps)
    adjoint = delayed.conj().transpose(0, 2, 1)
    gram = adjoint @ delayed  # (bands, taps, taps)
    # The ridge keeps bands in which the clip is silent from fitting the person's voice.
    ridge = 1e-4 * np.abs(gram).mean() + 1e-12
    room = np.linalg.solve(gram + ridge * np.eye(TAPS), adjoint @ target)
    frames = np.fft.irfft((delayed @ room)[:, :, 0].T, WINDOW) * _TAPER  # (frames, WINDOW)
    echo = (frames[1:, :HOP] + frames[:-1, HOP:]).ravel()
    return np.asarray(heard - echo[: len(heard)], np.float32)


def _spectra(samples: Samples) -> NDArray[np.complexfloating]:
    """Shaped (frames, bands). Every sample lies in two frames."""
    frames = sliding_window_view(np.pad(samples, (HOP, WINDOW)), WINDOW)[::HOP]
    return np.fft.rfft(frames * _TAPER)
