"""Clues to probabilities, by logistic regression on takes that the word models had not heard."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Floats, Ints, sigmoid, softmax
from homesvc.speech.matching import Clue

RIDGE = 0.05


@dataclass(frozen=True)
class Calibration:
    ranking: Floats
    """(clues,): which word it is, if it is one."""
    known: Floats
    """(clues + 2,): whether the best word was said, or something else that the person says."""
    spoken: Floats
    """(clues + 2,): whether it was the person at all."""

    def probabilities(self, clues: Floats) -> Floats:
        """(words,) from (words, clues). What they leave of 1 is "none of my words"."""
        scores = clues @ self.ranking
        best = _best(clues, scores)
        return softmax(scores) * sigmoid(best @ self.known) * sigmoid(best @ self.spoken)


def _best(clues: Floats, scores: Floats) -> Floats:
    """The best word's clues, its lead over the next, and a constant."""
    order = np.argsort(-scores)
    lead = scores[order[0]] - scores[order[1]] if len(order) > 1 else 10
    return np.append(clues[order[0]], [np.log1p(lead) / 2, 1])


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


def _fit_verdict(yes: Sequence[Floats], no: Sequence[Floats], prior: Floats) -> Floats:
    if not (yes and no):
        return prior
    cases = np.array([*yes, *no])
    answers = np.repeat([1, 0], [len(yes), len(no)])
    weights = np.where(answers, 1, len(yes) / len(no))
    return fit_choice(np.stack([0 * cases, cases], axis=1), answers, weights, prior)


def calibrate(spoken: Floats, said: Ints, chatter: Floats, background: Floats) -> Calibration:
    """`spoken` and `background` are (windows, words, clues); `said` is each window's true word.

    A word with its own model hidden stands for the person's other speech.
    """
    prior = np.zeros(len(Clue))
    prior[Clue.RATIO] = 15
    ranking = fit_choice(spoken, said, np.ones(len(said)), prior)
    genuine = [_best(clues, clues @ ranking) for clues in spoken]
    hidden = [np.delete(clues, word, 0) for clues, word in zip(spoken, said, strict=True)]
    others = [_best(clues, clues @ ranking) for clues in (*hidden, *chatter) if len(clues)]
    noises = [_best(clues, clues @ ranking) for clues in background]
    flat = np.zeros(len(Clue) + 2)
    return Calibration(
        ranking, _fit_verdict(genuine, others, flat), _fit_verdict(genuine, noises, flat)
    )
