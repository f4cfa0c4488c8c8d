"""Watkins's Q(lambda) on a factored state with confidence levels (Pietquin 2004, chapter 7)."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from homesvc.dialogue.evidence import Array, Indices
from homesvc.lab.learned.manager import Flags, Policy, best_allowed
from homesvc.lab.learned.reinforcement import Episode
from homesvc.lab.learned.slots import INITIATIVE, TURNS, Part, part
from homesvc.simulation.dialogues import SUCCESS

Factors = tuple[int, ...]

_LEVELS = (1e-9, 0.3, 0.6, 0.85, 0.98)
"""These include the chances at which an action becomes allowed."""
_EXPERT = 0.15
_LONG = 0.55
_LAMBDA = 0.9
_WARM, _COOL = 1.0, 0.1


def slot_factors(features: Array) -> Factors:
    """Each slot's confidence level, whether the dialogue has grown long, and the expertise."""
    levels = np.searchsorted(_LEVELS, part(features, Part.CHANCE), side="right").tolist()
    return *levels, int(features[TURNS] > _LONG), int(features[INITIATIVE] > _EXPERT)


def tabled(states: Indices, values: Array, factor: Callable[[Array], Factors]) -> Policy:
    """A state that training never met is taken for the nearest that it did."""

    def choose(features: Array, allowed: Flags) -> tuple[int, float]:
        return best_allowed(values[abs(states - factor(features)).sum(axis=1).argmin()], allowed), 1

    return choose


class QLambda:
    """Softmax exploration, an optimistic start, no discount, and a step of 1 / visits."""

    def __init__(
        self, actions: int, factor: Callable[[Array], Factors], rng: np.random.Generator
    ) -> None:
        self._factor, self._rng = factor, rng
        self._values: dict[Factors, Array] = defaultdict(lambda: np.full(actions, float(SUCCESS)))
        self._visits: dict[Factors, Array] = defaultdict(lambda: np.zeros(actions))

    def table(self) -> tuple[Indices, Array]:
        """The states, and their values. An action that was never tried loses its optimism."""
        values = [np.where(n > 0, self._values[state], -1e3) for state, n in self._visits.items()]
        return np.array(list(self._visits)), np.array(values)

    def exploring(self, progress: float) -> Policy:
        temperature = _WARM + (_COOL - _WARM) * progress

        def choose(features: Array, allowed: Flags) -> tuple[int, float]:
            values = np.where(allowed, self._values[self._factor(features)], -np.inf)
            odds = np.exp((values - values.max()) / temperature)
            action = int(np.searchsorted(odds.cumsum(), odds.sum() * self._rng.random(), "right"))
            return action, odds[action] / odds.sum()

        return choose

    def learn(self, episodes: Sequence[Episode]) -> None:
        """The forward view of the traces: a return is cut short where an action explored."""
        for features, allowed, actions, _, rewards in episodes:
            ahead = 0.0
            for step in reversed(range(len(actions))):
                state, action = self._factor(features[step]), actions[step]
                values, visits = self._values[state], self._visits[state]
                target, was_greedy = (
                    rewards[step] + ahead,
                    best_allowed(values, allowed[step]) == action,
                )
                visits[action] += 1
                values[action] += (target - values[action]) / visits[action]
                best = values[allowed[step]].max()
                ahead = best + _LAMBDA * was_greedy * (target - best)
