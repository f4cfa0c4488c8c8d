"""Word models from sufficient statistics: the discriminant space, and MAP means inside it."""

from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Floats, Ints, one_hot
from homesvc.speech.hmm import STATES
from homesvc.speech.matching import WordModels

DIMENSIONS = 128
SHRINKAGE = 0.05


@dataclass
class Statistics:
    """All that the word models need of some frames. Those of separate takes simply add."""

    counts: Floats
    """(STATES, words)"""
    sums: Floats
    """(STATES, words, features)"""
    squares: Floats
    """(features, features)"""

    @classmethod
    def empty(cls, words: int, features: int) -> "Statistics":
        shapes = (STATES, words), (STATES, words, features), (features, features)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    def add(self, word: int, features: Floats, states: Ints) -> None:
        """`states` is (frames,), with -1 outside the word."""
        frames, member = features[states >= 0], one_hot(states[states >= 0], STATES)
        self.counts[:, word] += member.sum(axis=1)
        self.sums[:, word] += member @ frames
        self.squares += frames.T @ frames

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts, self.sums + other.sums, self.squares + other.squares
        )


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


def estimate(
    seen: Statistics, background: Floats, durations: Floats, rng: np.random.Generator
) -> WordModels:
    """`background` is (frames, features)."""
    width = len(seen.squares)
    centre, projection = discriminant(
        seen.counts.ravel(), seen.sums.reshape(-1, width), seen.squares
    )
    counts = seen.counts[..., None]
    means = (seen.sums - counts * centre) @ projection / (counts + 1)
    noises = cluster((background - centre) @ projection, 64, rng)
    return WordModels(centre, projection, means, noises, durations)
