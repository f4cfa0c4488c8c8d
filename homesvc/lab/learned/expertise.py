"""How much initiative the person takes, inferred from their replies (Pietquin 2004, 8.3)."""

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.dialogue.manager import Screen, Situation

LEVELS = np.array([0.02, 0.2, 0.6])
"""The chance of giving a word from further down than the menu that is shown."""
_DRIFT = 0.005
_MISHEARD = 0.001


class Expertise:
    """A posterior over the levels. It outlasts a dialogue, and allows for a slow change."""

    def __init__(self, situation: Situation) -> None:
        menu, index = situation.menu, situation.vocabulary.index
        self._words = {
            path: ([index[word] for word in words], sorted(index[word] for word in deeper))
            for path, words in menu.children.items()
            if (deeper := menu.words_below[path] - set(words))
        }
        self.posterior = np.full(len(LEVELS), 1 / len(LEVELS))

    def hear(self, evidence: Array, screen: Screen) -> None:
        if screen.confirm or screen.menu not in self._words:
            return
        asked, unasked = (evidence[words].sum() / len(words) for words in self._words[screen.menu])
        before = (1 - _DRIFT) * self.posterior + _DRIFT / len(LEVELS)
        after = before * ((1 - LEVELS) * asked + LEVELS * unasked + _MISHEARD)
        self.posterior = after / after.sum()

    @property
    def initiative(self) -> float:
        return float(self.posterior @ LEVELS)
