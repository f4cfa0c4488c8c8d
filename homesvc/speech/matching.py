"""One window of features against every word model: the best paths, and the clues along them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from homesvc.speech.arrays import Floats, Ints, sigmoid, unit
from homesvc.speech.hmm import STATES, Paths, decode

CONCENTRATION = 15.0
"""Of each state's von Mises-Fisher density, for frames that overlap as much as these do."""
LONE_TAKE_GAIN = 0.2
"""A mean of few takes fits the next one less well. Without this, a word that is often said, and so
often learned from, would draw the rare ones to itself."""
VOICE_WEIGHT = 0.4
"""Draws a word's path toward the frames that sound like the person."""


class Clue(IntEnum):
    """What is measured along each word's best path. All are scaled to about 1."""

    RATIO = 0
    """The log likelihood, over the background's."""
    MEAN_RATIO = 1
    DISTANCE = 2
    """RATIO for Gaussian densities, which also see how far a frame is from the centre."""
    POOLED = 3
    """The cosine between each state and the mean of its frames."""
    LIKENESS = 4
    """The mean cosine between state and frame, over the frames that stand out of the noise."""
    EDGE = 5
    """LIKENESS, less the background's."""
    STRENGTH = 6
    """How far the frames are from the centre."""
    VOICE = 7
    """The mean log odds that the frames are the person's."""
    LEFT_OUT = 8
    """The share of the person's sound that the path leaves out."""
    DURATION = 9
    """How far the length is from the word's usual one."""
    CLARITY = 10
    """How far the person's sound is above the rest: 0 for level, and 1 for 30 dB or more."""
    STRANGENESS = 11
    """How far the frames lie from their states. It is large in a voice that was never heard."""


@dataclass(frozen=True)
class Window:
    """A stretch of sound as the word models see it."""

    features: Floats
    """(frames, features)"""
    energy: Floats
    """(frames,), with its peak at 1."""


@dataclass(frozen=True)
class Match:
    paths: Paths
    forms: Ints
    """(words,): the form of each word that fits best, which its path and its clues belong to."""
    clues: Floats
    """(words, len(Clue))"""


@dataclass(frozen=True)
class WordModels:
    """A hidden Markov model for each form, in a space that sets this person's sounds apart."""

    centre: Floats
    """(features,)"""
    projection: Floats
    """(features, dimensions)"""
    means: Floats
    """(STATES, forms, dimensions)"""
    background: Floats
    """(centres, dimensions)"""
    durations: Floats
    """(forms,): the log of the mean count of frames."""
    takes: Floats
    """(forms,): what each was learned from, in takes."""
    owners: Ints
    """(forms,): the word of each form."""

    @cached_property
    def _bearings(self) -> tuple[Floats, Floats]:
        scarcity = 1 / self.takes.clip(1)
        gains = 1 + LONE_TAKE_GAIN * (scarcity - scarcity.mean())
        return unit(self.means) * gains[:, None], unit(self.background)

    def match(self, window: Window, voice: Floats) -> Match:
        """`voice` is (frames,): the log odds that the frame is the person's."""
        points = (window.features - self.centre) @ self.projection
        directions, (bearings, noises) = unit(points), self._bearings
        flat = bearings.reshape(-1, points.shape[1])
        cosines = (flat @ directions.T).reshape(STATES, -1, len(points))
        background = (directions @ noises.T).max(axis=1)
        theirs = sigmoid(voice)
        noise = (1 - theirs) @ window.energy / ((1 - theirs).sum() + 2)
        level = (theirs @ window.energy + 1e-3) / (theirs.sum() + 1e-3)
        audible = window.energy / (window.energy + 2 * noise + 1e-3)
        paths = decode(CONCENTRATION * (cosines - background) + VOICE_WEIGHT * voice.clip(-4, 4))
        ranked = np.argsort(-paths.scores, kind="stable")
        forms = ranked[np.unique(self.owners[ranked], return_index=True)[1]]
        paths, bearings, means = paths.of(forms), bearings[:, forms], self.means[:, forms]

        def by_state(values: Floats) -> Floats:
            """(states, words, ...): the sum of (frames, ...) over each state's frames."""
            sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
            spans: Floats = sums[paths.ends] - sums[paths.starts]
            return spans

        def total(values: Floats) -> Floats:
            sums: Floats = by_state(values).sum(axis=0)
            return sums

        def product(one: Floats, other: Floats) -> Floats:
            products: Floats = np.einsum("swd,swd->sw", one, other)
            return products

        counts = (paths.ends - paths.starts).astype(np.float32)
        frames, heard = counts.sum(axis=0).clip(1), total(audible) + 1e-3
        nearest = (points @ self.background.T - (self.background**2).sum(axis=1) / 2).max(axis=1)
        distance = product(by_state(points) - counts[..., None] * means / 2, means).sum(axis=0)
        likeness = product(by_state(directions * audible[:, None]), bearings).sum(axis=0) / heard
        lengths = np.linalg.norm(points, axis=1)

        clues = np.empty((len(forms), len(Clue)), np.float32)
        clues[:, Clue.RATIO] = paths.scores / 100
        clues[:, Clue.MEAN_RATIO] = paths.scores / CONCENTRATION / frames
        clues[:, Clue.DISTANCE] = (distance - total(nearest)) / 500
        clues[:, Clue.POOLED] = product(unit(by_state(directions)), bearings).mean(axis=0)
        clues[:, Clue.LIKENESS] = likeness
        clues[:, Clue.EDGE] = likeness - total(audible * background) / heard
        clues[:, Clue.STRENGTH] = total(np.log(lengths + 1e-3) - 2.5) / frames
        clues[:, Clue.VOICE] = total(voice.clip(-6, 6)) / frames / 10
        clues[:, Clue.LEFT_OUT] = 1 - total(audible * theirs) / (audible @ theirs + 1e-3)
        clues[:, Clue.DURATION] = np.abs(np.log(frames) - self.durations[forms])
        clues[:, Clue.CLARITY] = -np.log10(noise / level + 1e-3) / 3
        misfit = (total(lengths**2) - 2 * distance).clip(1e-3) / frames / points.shape[1]
        clues[:, Clue.STRANGENESS] = np.log(misfit)
        return Match(paths, forms, clues)
