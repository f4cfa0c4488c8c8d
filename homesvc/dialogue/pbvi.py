"""Point-based value iteration (Pineau, Gordon and Thrun, 2003) for listen-or-stop problems.

The hidden state stays as it is. One action listens, at a price, and every other ends the problem.
"""

from dataclasses import dataclass

import numpy as np

from homesvc.dialogue.evidence import Array

_POINTS = 96
_MAX_BACKUPS = 200
_TOLERANCE = 0.01


@dataclass(frozen=True)
class Policy:
    stop: Array
    """(ways to stop, states): the reward of each."""
    listen: Array
    """(plans, states): the alpha vectors of the plans that begin by listening."""

    def value(self, belief: Array) -> float:
        return float(max((self.stop @ belief).max(), (self.listen @ belief).max()))

    def choose(self, belief: Array) -> int | None:
        """The best way to stop, or None to listen."""
        rewards = self.stop @ belief
        return int(rewards.argmax()) if rewards.max() >= (self.listen @ belief).max() else None


def solve(stop: Array, observe: Array, price: float, discount: float) -> Policy:
    """`observe` is (states, observations), with rows that sum to 1."""
    points = _reachable(observe)
    joint = points[:, None, :] * observe.T  # (points, observations, states)
    listen = discount * stop - price
    values = np.full(len(points), -np.inf)
    for _ in range(_MAX_BACKUPS):
        alphas = np.vstack([stop, listen])
        best = (joint.reshape(-1, len(observe)) @ alphas.T).argmax(axis=1)
        following = alphas[best].reshape(joint.shape)
        backed_up = discount * (following * observe.T).sum(axis=1) - price
        # Keeping each point's better vector makes the values rise steadily, and so converge.
        listen = np.vstack([listen, backed_up])
        worth = points @ listen.T
        listen = listen[np.unique(worth.argmax(axis=1))]
        before, values = values, worth.max(axis=1)
        if (values - before).max() < _TOLERANCE:
            break
    return Policy(stop, listen)


def _reachable(observe: Array) -> Array:
    """The uniform belief, and beliefs that one to three observations lead to from it."""
    rng = np.random.default_rng(0)
    states, observations = observe.shape
    points = np.ones((_POINTS, states))
    for place, point in enumerate(points[1:]):
        # Observations from several states reach the doubtful beliefs, where the choice is close.
        for state in rng.integers(states, size=1 + place % 3):
            point *= observe[:, rng.choice(observations, p=observe[state])]
    return np.unique(points / points.sum(axis=1, keepdims=True), axis=0)
