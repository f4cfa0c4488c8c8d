"""A learned manager is a state, which sums the dialogue up, and a policy, which acts on that."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from homesvc.dialogue.evidence import NONE, Array
from homesvc.dialogue.manager import Choice, Screen, Situation
from homesvc.home.words import Goal

Flags = NDArray[np.bool_]
Arrays = dict[str, Any]
"""What training leaves: plain arrays, by name."""

CLEAR = 0.98
"""No policy may ask about what is this likely, so clear words always get through."""
_REFUSAL = 0.8


class MisfitError(Exception):
    """The menu has outgrown what the manager was trained on."""


class View(NamedTuple):
    features: Array
    choices: tuple[Choice | None, ...]
    """What each summary action would do now, or None if it is not allowed."""
    belief: dict[Goal, float]

    @property
    def allowed(self) -> Flags:
        return np.array([choice is not None for choice in self.choices])


class State(Protocol):
    def begin(self) -> None: ...

    def hear(self, evidence: Array, screen: Screen) -> View: ...


Tracking = Callable[[Situation], State]
Policy = Callable[[Array, Flags], tuple[int, float]]
"""From the features and the allowed actions to an action, and the chance that it had."""


class Step(NamedTuple):
    evidence: Array
    screen: Screen
    view: View
    action: int
    chance: float


class LearnedManager:
    def __init__(
        self,
        situation: Situation,
        tracking: Tracking,
        policy: Policy,
        steps: list[Step] | None = None,
    ) -> None:
        """Training passes `steps`, to which each decision is added."""
        self._vocabulary = situation.vocabulary
        self._state, self._policy, self._steps = tracking(situation), policy, steps
        self.belief: dict[Goal, float] = {}

    def begin(self, menu: Goal, called: bool) -> None:
        """A menu that was reached by buttons is tracked as if its words had been clear."""
        self._state.begin()
        self.belief = {}
        for depth, word in enumerate(menu):
            certain = np.zeros(len(self._vocabulary) + 1)
            certain[self._vocabulary.index[word]] = 1
            self._state.hear(certain, Screen(menu[:depth]))

    def hear(self, evidence: Array, screen: Screen, lateness: float) -> Choice:
        if evidence[NONE] > _REFUSAL:
            return Choice("ignore")
        view = self._state.hear(evidence, screen)
        action, chance = self._policy(view.features, view.allowed)
        if self._steps is not None:
            self._steps.append(Step(evidence, screen, view, action, chance))
        self.belief = view.belief
        choice = view.choices[action]
        assert choice, "a policy keeps to the allowed actions"
        return choice


def best_allowed(worth: NDArray[Any], allowed: Flags) -> int:
    return int(np.where(allowed, worth, -np.inf).argmax())


def sometimes_random(policy: Policy, rate: float, rng: np.random.Generator) -> Policy:
    """Epsilon-greedy, around a policy that always makes the same choice."""

    def choose(features: Array, allowed: Flags) -> tuple[int, float]:
        usual, _ = policy(features, allowed)
        action = int(rng.choice(np.flatnonzero(allowed))) if rng.random() < rate else usual
        return action, rate / int(allowed.sum()) + (1 - rate) * (action == usual)

    return choose
