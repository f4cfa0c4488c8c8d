"""N-best lists as vectors over the vocabulary."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from homesvc.home.events import Guess

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

NONE = -1
"""Where an evidence vector keeps the chance of "none of my words"."""


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(dict.fromkeys(words))
        self.index = {word: place for place, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def evidence(self, nbest: Sequence[Guess]) -> Array:
        """A distribution of shape (words + 1,). Words from elsewhere count as none."""
        vector = np.zeros(len(self.words) + 1)
        for guess in nbest:
            vector[self.index.get(guess.word, NONE)] += guess.p
        total = vector.sum()
        vector[NONE] += max(0.0, 1.0 - total)
        return vector / max(1.0, float(total))
