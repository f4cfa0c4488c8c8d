"""Clues to probabilities, by logistic regression on takes that the word models had not heard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Floats, Ints, sigmoid, softmax
from homesvc.speech.matching import Clue

RIDGE = 0.02
MEANT_ODDS = 3
"""Of a word over the person's other speech, before anything is heard."""
TRUST = 0.6
"""The background sample is short, so the log odds that it teaches are too far from 0."""
STRANGENESS_WEIGHT = 8
"""It cannot be learned: the sounds that it tells of are those that the background sample lacks."""
_KNOWN = [Clue.EDGE, Clue.CLARITY, Clue.VOICE, Clue.STRENGTH]
"""More clues would learn what sets a hidden word apart from one that was never enrolled."""


@dataclass(frozen=True)
class Calibration:
    ranking: Floats
    """Which word it is, if it is one."""
    known: Floats
    """Whether the best word was said, or something else that the person says."""
    spoken: Floats
    """Whether it was the person at all."""
    familiar: Floats
    """The strangeness that three in four of the person's words stay under."""

    def judge(self, clues: Floats) -> Judgement:
        """From (words, clues)."""
        scores = clues @ self.ranking
        known = sigmoid(_known(clues, scores) @ self.known + np.log(MEANT_ODDS))
        strange = max(clues[scores.argmax(), Clue.STRANGENESS] - self.familiar, 0)
        theirs = _spoken(clues, scores) @ self.spoken - STRANGENESS_WEIGHT * strange
        return Judgement(softmax(scores) * known, float(TRUST * theirs))


@dataclass(frozen=True)
class Judgement:
    words: Floats
    """(words,): the probability of each, if the sound is the person's."""
    theirs: float
    """The log odds that it is, where the person and the room speak equally often."""

    def probabilities(self, doubt: float = 0) -> Floats:
        """(words,). What they leave of 1 is "none of my words". `doubt` lowers the log odds."""
        return self.words * sigmoid(np.asarray(self.theirs - doubt))


def _known(clues: Floats, scores: Floats) -> Floats:
    """Some of the best word's clues, its lead over the next, and a constant."""
    order = np.argsort(-scores)
    best = clues[order[0]]
    lead = scores[order[0]] - scores[order[1]] if len(order) > 1 else 10
    more = [best[Clue.EDGE] * best[Clue.CLARITY], np.log1p(lead) / 2, 1]
    return np.concatenate([best[_KNOWN], more], dtype=float)


def _spoken(clues: Floats, scores: Floats) -> Floats:
    return np.concatenate([clues[scores.argmax()], [1]], dtype=float)


def fit_choice(options: Floats, chosen: Ints, weights: Floats, prior: Floats) -> Floats:
    """Conditional logit (McFadden, 1974) by Newton's method, with a Gaussian prior.

    `options` is (cases, choices, clues), and `chosen` and `weights` are (cases,).
    """
    options = options.astype(float) - options[np.arange(len(chosen)), chosen][:, None]

    def loss(theta: Floats) -> float:
        surprise = np.logaddexp.reduce(options @ theta, axis=1)
        return float(weights @ surprise + RIDGE * ((theta - prior) ** 2).sum() / 2)

    theta = prior.astype(float)
    for _ in range(50):
        shares = softmax(options @ theta)
        expected = np.einsum("nc,nck->nk", shares, options)
        spread = (options - expected[:, None]) * np.sqrt(shares * weights[:, None])[..., None]
        spread = spread.reshape(-1, len(theta))
        slope = weights @ expected + RIDGE * (theta - prior)
        step = np.linalg.solve(spread.T @ spread + RIDGE * np.eye(len(theta)), slope)
        if step @ slope < 1e-8:
            break
        before = loss(theta)
        while loss(theta - step) > before:
            step /= 2
        theta = theta - step
    return theta


def _fit_verdict(
    view: Callable[[Floats, Floats], Floats],
    ranking: Floats,
    yes: Sequence[Floats],
    no: Sequence[Floats],
) -> Floats:
    """Logistic regression on a view of each window's clues, with both sides weighing the same."""
    cases = np.array([view(clues, clues @ ranking) for clues in (*yes, *no)])
    answers = np.repeat([1, 0], [len(yes), len(no)])
    weights = np.where(answers, 1, len(yes) / len(no))
    return fit_choice(np.stack([0 * cases, cases], axis=1), answers, weights, 0 * cases[0])


def calibrate(
    spoken: Sequence[Floats], said: Ints, chatter: Sequence[Floats], noises: Sequence[Floats]
) -> Calibration:
    """Each window is (words, clues), and `said` is the true word of each spoken one.

    A word with its own model hidden stands for the person's other speech.
    """
    prior = np.zeros(len(Clue))
    prior[Clue.RATIO] = 8
    ranking = fit_choice(np.array(spoken), said, np.ones(len(said)), prior)
    hidden = [np.delete(clues, word, 0) for clues, word in zip(spoken, said, strict=True)]
    others = [clues for clues in (*hidden, *chatter) if len(clues)]
    known = _fit_verdict(_known, ranking, spoken, others)
    familiar = np.quantile(np.array(spoken)[np.arange(len(said)), said, Clue.STRANGENESS], 0.75)
    return Calibration(ranking, known, _fit_verdict(_spoken, ranking, spoken, noises), familiar)
