"""How far a sound stands out of the last seconds. A television's words rarely stand out of it."""

import numpy as np

from homesvc.speech.arrays import Floats

REMEMBERED = 400
"""The frames before a word that it is compared with."""
LOUD = 0.75
"""The quantile that stands for the level of a stretch."""
RISE_DB, DOUBTS = (1, 7), (4.0, 0.0)
"""A word that rises no more than this loses these log odds of being the person's."""


class Prominence:
    """Frames are counted back from the newest."""

    def __init__(self, longest_word: int) -> None:
        self._energy = np.zeros(REMEMBERED + longest_word, np.float32)

    def add(self, energy: Floats) -> None:
        self._energy = np.concatenate([self._energy[len(energy) :], energy])

    def doubt(self, start: int, end: int) -> float:
        before, word = self._energy[:-start][-REMEMBERED:], self._span(start, end)
        room, level = _loud(before) + 1e-30, _loud(word) + 1e-30
        return float(np.interp(10 * np.log10(level / room), RISE_DB, DOUBTS))

    def forget(self, start: int, end: int) -> None:
        """That was the person, whose next word need not be louder than their last."""
        self._span(start, end)[:] = 0

    def _span(self, start: int, end: int) -> Floats:
        return self._energy[-start:][: max(start - end, 1)]


def _loud(energy: Floats) -> float:
    return float(np.sort(energy)[int(LOUD * len(energy))])
