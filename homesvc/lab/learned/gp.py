"""Gaussian-process regression on temporal differences (Casanueva 2017, section 4.1).

A place is an action and then its features, already divided by their length scales. With no
discount a point is an ordinary example, so Monte Carlo learning uses the same code.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.spatial.distance import cdist

from homesvc.dialogue.evidence import Array

SIGNAL, NOISE = 25.0, 5.0
_JITTER = 1e-6


@dataclass(frozen=True)
class Points:
    """Each says that Q(here) - discount * Q(there) is the reward, give or take the noise."""

    here: Array
    there: Array
    discount: Array
    reward: Array

    def __len__(self) -> int:
        return len(self.reward)

    def __getitem__(self, rows: Any) -> Points:
        return Points(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Iterable[Points]) -> Points:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def kernel(left: Array, right: Array) -> Array:
    """A delta kernel on the action, times a radial basis function on the features."""
    near = np.exp(-0.5 * cdist(left[:, 1:], right[:, 1:], "sqeuclidean"))
    return np.asarray(SIGNAL * near * (left[:, :1] == right[:, 0]))


def _to_points(places: Array, points: Points) -> Array:
    covariance, on = kernel(places, points.here), points.discount > 0
    covariance[:, on] -= kernel(places, points.there[on]) * points.discount[on]
    return covariance


def td_kernel(left: Points, right: Points) -> Array:
    covariance, on = _to_points(left.here, right), left.discount > 0
    covariance[on] -= left.discount[on, None] * _to_points(left.there[on], right)
    return covariance


class Mean(NamedTuple):
    """A posterior mean, as a weighted sum of kernels. It is all that the box needs."""

    centres: Array
    weights: Array

    def at(self, places: Array) -> Array:
        return kernel(places, self.centres) @ self.weights


class Posterior:
    """Exact (equation 4.12), or by the deterministic training conditional on `inducing` (4.13)."""

    def __init__(
        self, points: Points, inducing: Points | None = None, prior: Mean | None = None
    ) -> None:
        surprise = points.reward
        if prior:
            surprise = surprise - prior.at(points.here) + points.discount * prior.at(points.there)
        self._basis = basis = points if inducing is None else inducing
        ridge = NOISE if inducing is None else _JITTER
        self._root = cholesky(td_kernel(basis, basis) + ridge * np.eye(len(basis)), lower=True)
        self._inner: Array | None = None
        if inducing is None:
            weights = cho_solve((self._root, True), surprise)
        else:
            # Whitened, as the inducing points are often nearly alike.
            white = solve_triangular(self._root, td_kernel(basis, points), lower=True)
            self._inner = cholesky(np.eye(len(basis)) + white @ white.T / NOISE, lower=True)
            whitened = cho_solve((self._inner, True), white @ surprise / NOISE)
            weights = solve_triangular(self._root, whitened, lower=True, trans="T")
        on = basis.discount > 0
        parts = [Mean(basis.here, weights), Mean(basis.there[on], -(basis.discount * weights)[on])]
        self.mean = Mean(*map(np.concatenate, zip(*parts, *filter(None, [prior]), strict=True)))

    def variance(self, places: Array) -> Array:
        covariance = _to_points(places, self._basis).T
        white = solve_triangular(self._root, covariance, lower=True, check_finite=False)
        left: Array = SIGNAL - (white**2).sum(axis=0)
        if self._inner is not None:
            unsure = solve_triangular(self._inner, white, lower=True, check_finite=False)
            left += (unsure**2).sum(axis=0)
        return left
