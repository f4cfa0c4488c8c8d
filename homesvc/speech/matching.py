"""One window of features against every word model: the best paths, and the clues along them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from homesvc.speech.arrays import Floats, sigmoid, unit
from homesvc.speech.hmm import STATES, Paths, decode
from homesvc.speech.spectrum import levelled

CONCENTRATION = 15.0
"""Of each state's von Mises-Fisher density, for frames that overlap as much as these do."""


class Clue(IntEnum):
    """What is measured along each word's best path."""

    RATIO = 0
    DISTANCE = 1
    LIKENESS = 2
    POOLED = 3
    WEAKEST = 4
    STRENGTH = 5
    VOICE = 6
    LEFT_OUT = 7
    DURATION = 8
    CLARITY = 9
    MEAN_RATIO = 10


def clarity(power: Floats) -> float:
    """How far the window's peak stands above its quiet parts: 0 for level, and 1 for 40 dB."""
    energy = np.sort(levelled(power.sum(axis=1)))
    return float(-np.log10(energy[len(energy) // 5] + 1e-4) / 4)


@dataclass(frozen=True)
class Match:
    paths: Paths
    clues: Floats
    """(words, len(Clue))"""


@dataclass(frozen=True)
class WordModels:
    """A hidden Markov model for each word, in a space that sets this person's sounds apart."""

    centre: Floats
    """(features,)"""
    projection: Floats
    """(features, dimensions)"""
    means: Floats
    """(STATES, words, dimensions)"""
    background: Floats
    """(centres, dimensions)"""
    durations: Floats
    """(words,): the mean log count of frames."""

    def project(self, features: Floats) -> Floats:
        return (features - self.centre) @ self.projection

    def match(self, features: Floats, voice: Floats, clarity: float) -> Match:
        """`voice` is (frames,): the log odds that the frame is the person's."""
        points = self.project(features)
        directions, bearings = unit(points), unit(self.means)
        flat = bearings.reshape(-1, points.shape[1])
        cosines = (flat @ directions.T).reshape(STATES, -1, len(points))
        background = (directions @ unit(self.background).T).max(axis=1)
        paths = decode(CONCENTRATION * (cosines - background))

        def total(values: Floats) -> Floats:
            """(states, words, ...): the sum of (frames, ...) over each state's frames."""
            sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
            return sums[paths.ends] - sums[paths.starts]

        counts = (paths.ends - paths.starts).astype(np.float32)
        frames = counts.sum(axis=0).clip(1)
        summed = total(directions)
        likeness = np.einsum("swd,swd->sw", summed, bearings)
        pooled = np.einsum("swd,swd->sw", unit(summed), bearings)
        nearest = (points @ self.background.T - (self.background**2).sum(axis=1) / 2).max(axis=1)
        distance = np.einsum("swd,swd->sw", total(points), self.means)
        distance -= counts * np.einsum("swd,swd->sw", self.means, self.means) / 2 + total(nearest)
        spoken = sigmoid(voice)

        clues = np.empty((len(frames), len(Clue)), np.float32)
        clues[:, Clue.RATIO] = paths.scores / 100
        clues[:, Clue.DISTANCE] = distance.sum(axis=0) / 500
        clues[:, Clue.LIKENESS] = (likeness / counts.clip(1)).mean(axis=0)
        clues[:, Clue.POOLED] = pooled.mean(axis=0)
        clues[:, Clue.WEAKEST] = np.sort(pooled, axis=0)[:3].mean(axis=0)
        clues[:, Clue.STRENGTH] = total(np.log(np.linalg.norm(points, axis=1) + 1e-3) - 2.5).sum(axis=0) / frames
        clues[:, Clue.VOICE] = total(voice.clip(-6, 6)).sum(axis=0) / frames / 10
        clues[:, Clue.LEFT_OUT] = (spoken.sum() - total(spoken).sum(axis=0)) / (spoken.sum() + 5)
        clues[:, Clue.DURATION] = np.abs(np.log(frames) - self.durations)
        clues[:, Clue.CLARITY] = clarity
        clues[:, Clue.MEAN_RATIO] = paths.scores / CONCENTRATION / frames
        return Match(paths, clues)
