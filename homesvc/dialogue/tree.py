"""One POMDP for each menu (Casanueva 2017, section 3.3)."""

import numpy as np

from homesvc.dialogue import pbvi
from homesvc.dialogue.evidence import NONE, Array
from homesvc.dialogue.manager import Choice, Screen, Situation, follow
from homesvc.home.words import BACK, Goal

_RIGHT_MOVE, _WRONG_MOVE = 10.0, -10.0
_DISCOUNT = 0.99
_PRIOR_ACCURACY = 0.95


def confusions(situation: Situation, prior_takes: float) -> Array:
    """P(heard | said), of shape (words, words): the thesis's weighted confusion matrix.

    The prior weighs as much as `prior_takes` takes, and is all there is for a word with one take.
    """
    vocabulary = situation.vocabulary
    size = len(vocabulary)
    counts = np.full((size, size), (1 - _PRIOR_ACCURACY) / (size - 1))
    np.fill_diagonal(counts, _PRIOR_ACCURACY)
    counts *= prior_takes
    for take in situation.held_out:
        if take.word in vocabulary.index:
            counts[vocabulary.index[take.word]] += vocabulary.evidence(take.nbest)[:NONE]
    matrix: Array = counts / counts.sum(axis=1, keepdims=True)
    return matrix


class TreeManager:
    """Believes in one word of the present menu, and forgets it at each move."""

    def __init__(
        self, situation: Situation, asking: float = 1, prior_takes: float = 20, refusal: float = 0.5
    ) -> None:
        """`asking` is the price of a question. A sound is ignored if P(none) is over `refusal`."""
        self._refusal = refusal
        self._menu = situation.menu
        matrix = confusions(situation, prior_takes)
        self._observe: dict[Goal, Array] = {}
        self._policies: dict[Goal, pbvi.Policy] = {}
        for path, words in self._menu.children.items():
            observe = matrix[[situation.vocabulary.index[word] for word in (*words, BACK)]]
            stop = np.where(np.eye(len(observe), dtype=bool), _RIGHT_MOVE, _WRONG_MOVE)
            self._observe[path] = observe
            self._policies[path] = pbvi.solve(stop, observe, asking, _DISCOUNT)
        self.begin((), called=False)

    def begin(self, menu: Goal, called: bool) -> None:
        self._path = menu
        self._belief = np.full(len(self._observe[menu]), 1 / len(self._observe[menu]))
        self._moved = False

    def hear(self, evidence: Array, screen: Screen, lateness: float) -> Choice:
        if self._moved or screen.menu != self._path:
            self.begin(screen.menu, called=True)
        if evidence[NONE] > self._refusal:
            return Choice("ignore")
        weighed = self._belief * (self._observe[self._path] @ evidence[:NONE])  # equation 3.4
        self._belief = weighed / weighed.sum()
        state = self._policies[self._path].choose(self._belief)
        if state is None:
            return Choice("show", self._path)
        self._moved = True
        return follow(self._menu, self._path, (*self._menu.children[self._path], BACK)[state])

    @property
    def belief(self) -> dict[Goal, float]:
        paths = [(*self._path, word) for word in self._menu.children[self._path]]
        return dict(zip(paths, self._belief[:-1].tolist(), strict=True))
