"""GP-Sarsa, GP-MC and DTC-Sarsa, and their transfer from other speakers (Casanueva 2017, ch. 4)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homesvc.dialogue.evidence import Array, Indices
from homesvc.lab.learned.gp import Mean, Points, Posterior
from homesvc.lab.learned.lesson import Selection, Transfer
from homesvc.lab.learned.manager import Flags, Policy, best_allowed
from homesvc.lab.learned.reinforcement import Episode

_LENGTH_SCALE = 0.5**0.5
_DISCOUNT = 1.0
_EXPLORATION = 0.2
_TRANSFERRED = 1000


class Method(NamedTuple):
    most_points: int
    inducing: int = 0
    monte_carlo: bool = False
    """If so, `most_points` counts for each action."""


METHODS = {
    "gp-sarsa": Method(1200),
    "gp-mc": Method(500, monte_carlo=True),
    "dtc": Method(1200, inducing=300),
}


def places(actions: Indices, features: Array, traits: Array) -> Array:
    """`traits` describe the speaker and the recogniser, in units of their length scales."""
    table = np.empty((len(actions), 1 + features.shape[-1] + len(traits)))
    table[:, 0], table[:, 1 + features.shape[-1] :] = actions, traits
    table[:, 1 : 1 + features.shape[-1]] = features / _LENGTH_SCALE
    return table


def td_points(episode: Episode, traits: Array) -> Points:
    here = places(episode.actions, episode.features, traits)
    discount = np.append(np.full(len(here) - 1, _DISCOUNT), 0.0)
    return Points(here, np.roll(here, -1, axis=0), discount, episode.rewards)


def greedy(mean: Mean | None, traits: Array) -> Policy:
    """With nothing learned, it takes the first action that is allowed."""

    def choose(features: Array, allowed: Flags) -> tuple[int, float]:
        if mean is None or allowed.sum() == 1:
            return int(allowed.argmax()), 1.0
        return best_allowed(mean.at(places(np.arange(len(allowed)), features, traits)), allowed), 1

    return choose


class GpLearner:
    """Keeps the newest points. The newest of those are the inducing points."""

    def __init__(self, method: Method, traits: Array, rng: np.random.Generator) -> None:
        self.traits = traits
        self._method, self._rng = method, rng
        self._points: list[Points] = []
        self._prior: Mean | None = None
        self._posterior: Posterior | None = None

    @property
    def mean(self) -> Mean | None:
        return self._posterior.mean if self._posterior else self._prior

    def transfer(self, source: Points, model: Transfer, selection: Selection) -> None:
        """Start from other speakers' points: as data, as a prior mean, or half as each."""
        source = source[self._rng.permutation(len(source))]
        if selection == "close":
            theirs = source.here[:, source.here.shape[1] - len(self.traits) :]
            source = source[np.argsort(-np.linalg.norm(theirs - self.traits, axis=1), stable=True)]
        source = source[-_TRANSFERRED:]
        to_prior = np.arange(len(source)) % 2 < {"dtc": 0, "hybrid": 1, "prior": 2}[model]
        if to_prior.any():
            self._prior = self._fit(source[to_prior]).mean
        if not to_prior.all():
            self._add([source[~to_prior]])

    def exploring(self, progress: float) -> Policy:
        """Now and then, the action whose value is least known (equation 2.31)."""
        usual = greedy(self.mean, self.traits)

        def choose(features: Array, allowed: Flags) -> tuple[int, float]:
            if self._posterior is None and self._prior is None:
                return int(self._rng.choice(np.flatnonzero(allowed))), 1 / int(allowed.sum())
            if not self._posterior or allowed.sum() == 1 or self._rng.random() >= _EXPLORATION:
                return usual(features, allowed)
            doubt = self._posterior.variance(places(np.arange(len(allowed)), features, self.traits))
            return best_allowed(doubt, allowed), _EXPLORATION

        return choose

    def learn(self, episodes: Sequence[Episode]) -> None:
        new = [td_points(episode, self.traits) for episode in episodes]
        if self._method.monte_carlo:
            new = [
                Points(points.here, points.here, np.zeros(len(points)), episode.returns(_DISCOUNT))
                for points, episode in zip(new, episodes, strict=True)
            ]
        self._add(new)

    def _add(self, new: list[Points]) -> None:
        points = Points.joined(self._points + new)
        groups = points.here[:, 0] * self._method.monte_carlo
        kept = [np.flatnonzero(groups == g)[-self._method.most_points :] for g in np.unique(groups)]
        self._points = [points[np.concatenate(kept)]]
        self._posterior = self._fit(self._points[0])

    def _fit(self, points: Points) -> Posterior:
        inducing = self._method.inducing
        return Posterior(points, points[-inducing:] if inducing else None, self._prior)
