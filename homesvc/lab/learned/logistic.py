"""The state of the tree set-up: a logistic regression on the menu's last five N-best lists.

After Casanueva 2017, section 4.4.1. Here all entries of all menus share the weights, so a few takes
are enough and a change of menu needs no training.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from homesvc.dialogue.evidence import Array, Indices
from homesvc.dialogue.manager import Choice, Screen, Situation, follow
from homesvc.home.words import BACK, NO, YES, Goal
from homesvc.lab.learned.manager import CLEAR, Flags, View
from homesvc.lab.learned.practice import Dialogue

FOLLOW, ASK, CONFIRM = range(3)
_LISTS = 5
_FLOOR = 0.01
_GOES_ON = 0.1
"""The weight of an entry's own word, where a yes or no was due."""

UNTRAINED = np.append(np.tile([1.0, 0.0], _LISTS), 0.0)
"""Weights that multiply the lists together."""


class MenuState:
    def __init__(self, situation: Situation, weights: Array) -> None:
        self._menu, self._index, self._weights = situation.menu, situation.vocabulary.index, weights
        self._can_confirm = situation.enrolled.issuperset((YES, NO))
        self._path: Goal = ()
        self._lists: deque[Array] = deque(maxlen=_LISTS)

    def begin(self) -> None:
        self._lists.clear()

    def entries(self, menu: Goal) -> tuple[str, ...]:
        return (*self._menu.children[menu], *[BACK] * bool(menu))

    def clues(self, evidence: Array, screen: Screen) -> Array:
        """Take in one list. The regression's inputs come back, as (entries, weights)."""
        if screen.menu != self._path:
            self._path = screen.menu
            self.begin()
        entries = self.entries(screen.menu)
        heard = evidence[[self._index[word] for word in entries]]
        if screen.confirm and screen.confirm[:-1] == screen.menu:
            answers = [self._index[YES if word == screen.confirm[-1] else NO] for word in entries]
            heard = evidence[answers] + _GOES_ON * heard
        self._lists.appendleft(np.column_stack([np.log(heard + _FLOOR), heard]))
        clues = np.zeros((len(entries), len(UNTRAINED)))
        clues[:, : 2 * len(self._lists)] = np.hstack(self._lists)
        clues[-1, -1] = entries[-1] == BACK
        return clues

    def hear(self, evidence: Array, screen: Screen) -> View:
        belief = softmax(self.clues(evidence, screen) @ self._weights)
        menu, entries = screen.menu, self.entries(screen.menu)
        word = entries[belief.argmax()]
        second, top = np.sort(np.append(belief, 0.0))[-2:].tolist()
        move, doubt = follow(self._menu, menu, word), top < CLEAR
        can_confirm = doubt and self._can_confirm and word != BACK
        choices = (
            move,
            Choice("show", menu) if doubt else None,
            Choice("confirm", move.path) if can_confirm else None,
        )
        features = np.array([top, second, (len(self._lists) - 1) / _LISTS])
        paths = ((*menu, word) for word in self._menu.children[menu])
        return View(features, choices, dict(zip(paths, belief.tolist(), strict=False)))


def cautious(features: Array, allowed: Flags) -> tuple[int, float]:
    """A rule to collect the regression's examples with."""
    return (ASK if features[0] < 0.8 else FOLLOW), 1.0


def fit_tracker(situation: Situation, dialogues: Sequence[Dialogue]) -> Array:
    state, inputs, answers = MenuState(situation, UNTRAINED), [], []
    for steps, goal, *_ in dialogues:
        state.begin()
        for evidence, screen, *_ in steps:
            menu = screen.menu
            inputs.append(state.clues(evidence, screen))
            meant = goal[len(menu)] if goal[: len(menu)] == menu else BACK
            answers.append(state.entries(menu).index(meant))
    return fit_logistic(inputs, np.array(answers), UNTRAINED)


def fit_logistic(inputs: Sequence[Array], answers: Indices, prior: Array) -> Array:
    """A conditional logit, drawn toward `prior`. Each input is (alternatives, weights)."""
    table = np.zeros((len(inputs), max(map(len, inputs)), len(prior)))
    absent = np.full(table.shape[:2], -np.inf)
    for row, clues in enumerate(inputs):
        table[row, : len(clues)], absent[row, : len(clues)] = clues, 0
    rows = np.arange(len(inputs))

    def cost(weights: Array) -> tuple[float, Array]:
        logs = log_softmax(table @ weights + absent, axis=1)
        slope = np.tensordot(np.exp(logs), table, 2) - table[rows, answers].sum(axis=0)
        stray = weights - prior
        return stray @ stray / 2 - logs[rows, answers].sum(), slope + stray

    return np.asarray(minimize(cost, prior, jac=True, method="L-BFGS-B").x)
