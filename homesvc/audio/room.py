"""How the loudspeaker sounds at the microphone, learned from the prompts that have been played.

A fit to one prompt alone also fits, and so removes, a person who speaks over it. The room hardly
changes between prompts, so only their delay and loudness have to be found each time.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from homesvc.audio.echo import find_clip
from homesvc.audio.samples import RATE, Samples

TAPS = 6144
"""0.38 s of the room's response."""
LEAD = 128
"""Taps before the loudest sound, which may be a reflection."""
MEMORY = 0.8
"""The weight of all earlier prompts, against 1 for the newest."""
LOUDEST = 4
"""A prompt that seems this many times louder than before is a chance likeness."""
RECENT = RATE
"""Two sound cards' clocks drift apart, so the fine delay comes from the newest sound alone."""

Vector = NDArray[np.float64]


class Room:
    def __init__(self) -> None:
        self._response: Vector | None = None
        self._auto: Vector = np.zeros(TAPS)
        self._cross: Vector = np.zeros(TAPS)
        self._misses: deque[float] = deque(maxlen=8)

    @property
    def miss(self) -> float:
        """The share of a prompt's energy that is not foreseen, at best, as from distortion."""
        return min(self._misses, default=1)

    @property
    def known(self) -> bool:
        return self._response is not None

    def echo(self, heard: Samples, clip: Samples, latest: int) -> tuple[Samples, int]:
        """The clip as it lies in `heard`, and the sample at which it starts, up to `latest`."""
        assert self._response is not None
        expected = _convolve(clip, self._response)
        delay = _delay(heard, expected, latest, RECENT)
        echo = _shift(expected, delay, len(heard))
        gain = np.clip(heard @ echo / (echo @ echo + 1e-12), 0, LOUDEST)
        return np.asarray(gain * echo, np.float32), round(delay) + LEAD

    def learn(self, heard: Samples, clip: Samples, latest: int) -> None:
        """Least squares over all prompts so far. `heard` holds the whole clip and its tail."""
        if self._response is None:
            delay = float(find_clip(heard, clip, latest) - LEAD)
        else:
            delay = _delay(heard, _convolve(clip, self._response), latest, len(heard))
            unforeseen = heard - self.echo(heard, clip, latest)[0]
            self._misses.append(float(unforeseen @ unforeseen / (heard @ heard + 1e-12)))
        target = _shift(heard, -delay, len(clip) + TAPS - 1)
        size = _fft_size(len(target) + TAPS)
        source = np.fft.rfft(clip.astype(float), size)
        auto = np.fft.irfft(np.abs(source) ** 2, size)[:TAPS]
        cross = np.fft.irfft(np.fft.rfft(target, size) * source.conj(), size)[:TAPS]
        if not auto[0] > 0:
            return
        # A prompt that someone spoke over fits no room well, and so counts for little.
        misfit = np.square(target - _convolve(clip, _solve(auto, cross))).mean()
        weight = 1 / (misfit + 1e-3 * np.square(target).mean() + 1e-9)
        self._auto = MEMORY * self._auto + weight * auto
        self._cross = MEMORY * self._cross + weight * cross
        self._response = _solve(self._auto, self._cross)


def _solve(auto: Vector, cross: Vector) -> Vector:
    """The Wiener filter: conjugate gradients on a Toeplitz system, preconditioned by FFT."""
    auto = np.concatenate([[auto[0] * 1.0001], auto[1:]])
    matrix = np.fft.rfft(np.concatenate([auto, [0], auto[:0:-1]]))
    tapered = auto * np.linspace(1, 0, TAPS, endpoint=False)
    power = np.fft.rfft(tapered + np.concatenate([[0], tapered[:0:-1]])).real
    response, rest, direction, before = np.zeros(TAPS), cross.copy(), np.zeros(TAPS), 1.0
    for _ in range(30):
        step = np.fft.irfft(np.fft.rfft(rest) / power)
        if not (now := float(rest @ step)) > 0:
            break
        direction, before = step + now / before * direction, now
        image = np.fft.irfft(matrix * np.fft.rfft(direction, 2 * TAPS))[:TAPS]
        length = now / (direction @ image)
        response += length * direction
        rest -= length * image
    return response


def _delay(heard: Samples, expected: Vector, latest: int, recent: int) -> float:
    """To a sixteenth of a sample, as a third of one would leave much of the echo."""
    whole = find_clip(heard, expected.astype(np.float32), latest)
    length = min(len(heard) - whole, len(expected))
    first, size = max(length - recent, 0), _fft_size(min(length, recent) + 8)
    ours, theirs = expected[first:length], heard[whole + first : whole + length]
    cross = np.fft.rfft(theirs, size) * np.fft.rfft(ours, size).conj()
    bands = np.resize(cross, (256, len(cross) // 256)).sum(axis=1) if size >= 512 else cross
    turns = (np.arange(len(bands)) + 0.5) / len(bands) / 2
    steps = np.arange(-32, 33) / 16
    bands /= np.sqrt(np.abs(bands)) + 1e-12
    scores = (np.exp(2j * np.pi * np.outer(steps, turns)) @ bands).real
    return whole + float(steps[scores.argmax()])


def _shift(sound: Samples | Vector, delay: float, length: int) -> Vector:
    size = _fft_size(max(len(sound), length) + int(abs(delay)) + 64)
    turn = np.exp(-2j * np.pi * delay * np.fft.rfftfreq(size))
    return np.fft.irfft(np.fft.rfft(sound, size) * turn, size)[:length]


def _convolve(clip: Samples, response: Vector) -> Vector:
    length = len(clip) + len(response) - 1
    size = _fft_size(length)
    return np.fft.irfft(np.fft.rfft(clip, size) * np.fft.rfft(response, size), size)[:length]


def _fft_size(length: int) -> int:
    return 1 << length.bit_length()
