"""Word models from sufficient statistics: the discriminant space, and MAP means inside it."""

from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Floats, Ints, one_hot
from homesvc.speech.hmm import STATES
from homesvc.speech.matching import WordModels

DIMENSIONS = 128
TAKES, SHRINKAGES = (1, 2), (0.05, 0.01)
"""One take of each word does not show how takes differ, so its covariance is trusted less."""
STEADIED = 0.7
"""How far a frame is drawn to the mean of its stay in a state, before its spread is counted. What
flickers within a stay averages out along a path, so the projection need not avoid it."""
CENTRES = 64
RELEVANCE = 0.3
"""The frames that a state's neighbours are worth to it."""


@dataclass
class Statistics:
    """All that the word models need of some frames. Those of separate takes simply add."""

    takes: Floats
    """(forms,)"""
    counts: Floats
    """(STATES, forms)"""
    sums: Floats
    """(STATES, forms, features)"""
    squares: Floats
    """(features, features)"""

    @classmethod
    def empty(cls, forms: int, features: int) -> Statistics:
        shapes = (forms,), (STATES, forms), (STATES, forms, features), (features, features)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    def add(self, form: int, features: Floats, states: Ints, copies: int, worth: float) -> None:
        """Add `copies` of one take, end to end. `states` is (frames,), with -1 outside the word."""
        weight = worth / copies
        self.takes[form] += worth
        frames, member = _steadied(features, states), one_hot(states[states >= 0], STATES)
        self.counts[:, form] += weight * member.sum(axis=1)
        self.sums[:, form] += weight * member @ frames
        self.squares += weight * (frames.T @ frames)

    def durations(self) -> Floats:
        lengths: Floats = np.log(self.counts.sum(axis=0) / self.takes)
        return lengths

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(*map(np.add, vars(self).values(), vars(other).values(), strict=True))


def _steadied(features: Floats, states: Ints) -> Floats:
    """The frames that are inside the word."""
    stays = np.cumsum(np.diff(states, prepend=-1) != 0)[states >= 0]
    frames = features[states >= 0]
    _, firsts, lengths = np.unique(stays, return_index=True, return_counts=True)
    means = np.add.reduceat(frames, firsts) / lengths[:, None].astype(np.float32)
    steadied: Floats = frames + STEADIED * (means.repeat(lengths, axis=0) - frames)
    return steadied


def discriminant(
    counts: Floats, sums: Floats, squares: Floats, shrinkage: float
) -> tuple[Floats, Floats]:
    """Fisher's linear discriminant, with the shared covariance shrunk toward a sphere.

    From counts (classes,), sums (classes, features) and squares (features, features), gives the
    centre (features,) and the projection (features, DIMENSIONS), in which that covariance is 1.
    """
    sums, counts = sums[counts > 0], counts[counts > 0]
    means, centre = sums / counts[:, None], sums.sum(axis=0) / counts.sum()
    within = (squares - sums.T @ means) / counts.sum()
    sphere = np.eye(len(within), dtype=np.float32) * (within.trace() / len(within) + 1e-3)
    within = (1 - shrinkage) * within + shrinkage * sphere
    solved = np.linalg.solve(within, (means - centre).T)
    sizes, mixtures = np.linalg.eigh((means - centre) @ solved)
    kept = np.flatnonzero(sizes > sizes[-1] * 1e-5)[::-1][:DIMENSIONS]
    return centre, solved @ (mixtures[:, kept] / np.sqrt(sizes[kept]))


def cluster(frames: Floats, centres: int, rng: np.random.Generator) -> Floats:
    """(centres, features) by Lloyd's algorithm."""
    means = frames[rng.choice(len(frames), centres, replace=False)]
    for _ in range(5):
        member = one_hot((frames @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1), centres)
        means = (member @ frames + means) / (member.sum(axis=1, keepdims=True) + 1)
    return means


def map_means(prior: Floats, relevance: Floats, sums: Floats, counts: Floats) -> Floats:
    """The posterior mean of each state, under a conjugate prior (Gauvain and Lee, 1994).

    `prior` and `sums` are (..., dimensions), and the others (...). The prior weighs as much as
    `relevance` of the person's own frames.
    """
    return (relevance[..., None] * prior + sums) / (relevance + counts)[..., None]


def state_means(seen: Statistics, prior: Statistics, centre: Floats, projection: Floats) -> Floats:
    """(STATES, forms, dimensions). Beneath `prior`, a state is taken to be like those near it."""

    def projected(frames: Statistics) -> Floats:
        return (frames.sums - frames.counts[..., None] * centre) @ projection

    sums, states = projected(seen), np.arange(STATES, dtype=np.float32)
    nearness = 0.3 ** np.abs(states[:, None] - states)
    around = np.tensordot(nearness, sums, 1) / (nearness @ seen.counts + 1e-6)[..., None]
    expected = map_means(
        around, np.full_like(seen.counts, RELEVANCE), projected(prior), prior.counts
    )
    return map_means(expected, prior.counts + RELEVANCE, sums, seen.counts)


def estimate(
    seen: Statistics, prior: Statistics, owners: Ints, background: Floats, rng: np.random.Generator
) -> WordModels:
    """`prior` holds frames that are not the person's own. `background` is (frames, features)."""
    both = seen + prior
    sums = both.sums.reshape(-1, len(both.squares))
    shrinkage = float(np.interp(seen.takes.mean(), TAKES, SHRINKAGES))
    centre, projection = discriminant(both.counts.ravel(), sums, both.squares, shrinkage)
    means = state_means(seen, prior, centre, projection)
    noises = cluster((background - centre) @ projection, CENTRES, rng)
    return WordModels(centre, projection, means, noises, seen.durations(), seen.takes, owners)
