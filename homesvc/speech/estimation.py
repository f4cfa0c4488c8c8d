"""Word models from sufficient statistics: the discriminant space, and MAP means inside it."""

from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Floats, Ints, one_hot
from homesvc.speech.hmm import STATES
from homesvc.speech.matching import WordModels

DIMENSIONS = 128
SHRINKAGE = 0.05
CENTRES = 64
RELEVANCE = 0.1


@dataclass
class Statistics:
    """All that the word models need of some frames. Those of separate takes simply add."""

    takes: Floats
    """(words,)"""
    counts: Floats
    """(STATES, words)"""
    sums: Floats
    """(STATES, words, features)"""
    squares: Floats
    """(features, features)"""

    @classmethod
    def empty(cls, words: int, features: int) -> "Statistics":
        shapes = (words,), (STATES, words), (STATES, words, features), (features, features)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    def add(self, word: int, features: Floats, states: Ints, copies: int, worth: float) -> None:
        """Add `copies` of one take, end to end. `states` is (frames,), with -1 outside the word."""
        weight = worth / copies
        self.takes[word] += worth
        frames, member = features[states >= 0], one_hot(states[states >= 0], STATES)
        self.counts[:, word] += weight * member.sum(axis=1)
        self.sums[:, word] += weight * member @ frames
        self.squares += weight * (frames.T @ frames)

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(*map(np.add, vars(self).values(), vars(other).values()))


def discriminant(counts: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Fisher's linear discriminant, with the shared covariance shrunk toward a sphere.

    From counts (classes,), sums (classes, features) and squares (features, features), gives the
    centre (features,) and the projection (features, DIMENSIONS), in which that covariance is 1.
    """
    sums, counts = sums[counts > 0], counts[counts > 0]
    means, centre = sums / counts[:, None], sums.sum(axis=0) / counts.sum()
    within = (squares - sums.T @ means) / counts.sum()
    sphere = np.eye(len(within), dtype=np.float32) * (within.trace() / len(within) + 1e-3)
    within = (1 - SHRINKAGE) * within + SHRINKAGE * sphere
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


def estimate(
    seen: Statistics, prior: Statistics, background: Floats, rng: np.random.Generator
) -> WordModels:
    """`prior` holds frames that are not the person's own. `background` is (frames, features)."""
    both, width = seen + prior, len(seen.squares)
    centre, projection = discriminant(both.counts.ravel(), both.sums.reshape(-1, width), both.squares)

    def projected(frames: Statistics) -> Floats:
        return (frames.sums - frames.counts[..., None] * centre) @ projection

    relevance = prior.counts + RELEVANCE
    expected = projected(prior) / relevance[..., None]
    means = map_means(expected, relevance, projected(seen), seen.counts)
    noises = cluster((background - centre) @ projection, CENTRES, rng)
    durations = np.log((seen.counts.sum(axis=0) + 1e-3) / (seen.takes + 1e-3))
    return WordModels(centre, projection, means, noises, durations)
