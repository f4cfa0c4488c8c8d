"""How this person's words come out of the recogniser: the observation model of `goal`."""

import numpy as np

from homesvc.dialogue.evidence import NONE, Array, Indices
from homesvc.dialogue.manager import Situation

_SHARPNESSES = np.array([1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4])
_FLOORS = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2])
_TRUST = 1.0
"""The log-likelihood that held-out takes must gain for each step away from the recogniser."""
_REFUSED = 0.005
"""How far "none of my words" may still be one of them."""
_OWN_TAKES = 8
_BORROWED_TAKES = 24
_PRIOR_TAKES = 4
_MOST_HELD_OUT = 2000


class Hearing:
    """Likelihoods are scaled so that a word which is certain has about 1."""

    def __init__(self, situation: Situation) -> None:
        vocabulary = situation.vocabulary
        self.size = len(vocabulary)
        takes = [take for take in situation.held_out if take.word in vocabulary.index]
        takes = takes[:: 1 + len(takes) // _MOST_HELD_OUT]
        said = np.array([vocabulary.index[take.word] for take in takes], dtype=np.intp)
        lists = np.array([vocabulary.evidence(take.nbest) for take in takes])
        lists = lists.reshape(len(takes), self.size + 1)
        self._calibrate(lists, said)

        rng = np.random.default_rng(0)
        if len(takes) < _BORROWED_TAKES:
            lists = np.vstack([lists, _typical_lists(self.size, rng)])
        self._pool = self.likelihood(lists)
        self._choose_examples(said, np.pad(said, (0, len(lists) - len(said))), rng)

    def likelihood(self, evidence: Array) -> Array:
        """From (..., words + 1) to (..., words): of the sound, had each word been said."""
        return _soften(evidence, self._sharpness, self._floor)

    def examples(self, words: Indices) -> tuple[Array, Array]:
        """How each of `words` may be heard.

        The likelihoods are (said, examples, words), and their chances (said, examples).
        """
        columns = (words + self._shifts[words][..., None]) % self.size
        return self._pool[self._rows[words][..., None], columns], self._chances[words]

    def tries(self, rivalry: float) -> Array:
        """How often each word must be said to outweigh the others, weighted by `rivalry`."""
        own = self._pool[self._rows, (np.arange(self.size)[:, None] + self._shifts) % self.size]
        others = self._pool.sum(axis=1)[self._rows] - own
        clarity: Array = (self._chances * own / (own + rivalry * others)).sum(axis=1)
        return 1 / clarity

    def _calibrate(self, lists: Array, said: Indices) -> None:
        """Trust the recogniser's probabilities as far as the held-out takes bear them out."""
        fits = {}
        for flatter, sharpness in enumerate(_SHARPNESSES):
            for higher, floor in enumerate(_FLOORS):
                heard = _soften(lists, sharpness, floor)
                right = heard[np.arange(len(said)), said] / heard.sum(axis=1)
                fits[sharpness, floor] = np.log(right).sum() - _TRUST * (flatter + higher)
        self._sharpness, self._floor = max(fits, key=fits.__getitem__)

    def _choose_examples(self, said: Indices, truths: Indices, rng: np.random.Generator) -> None:
        """A word's own takes, and other words' takes with their columns turned to fit it."""
        right = self._pool[np.arange(len(truths)), truths]
        # Even steps from the worst take to the best stand for them all better than a draw does.
        steps = (np.arange(_BORROWED_TAKES) + 0.5) * len(truths) / _BORROWED_TAKES
        borrowed = np.argsort(right)[steps.astype(np.intp)]
        own_width = min(_OWN_TAKES, int(np.bincount(said).max(initial=0)))
        self._rows = np.tile(np.pad(borrowed, (0, own_width)), (self.size, 1))
        self._chances = np.zeros(self._rows.shape)
        self._chances[:, :_BORROWED_TAKES] = _PRIOR_TAKES / _BORROWED_TAKES
        for word in np.unique(said):
            takes = np.flatnonzero(said == word)
            own = rng.permutation(takes)[:own_width]
            places = slice(_BORROWED_TAKES, _BORROWED_TAKES + len(own))
            self._rows[word, places], self._chances[word, places] = own, len(takes) / len(own)
        self._chances /= self._chances.sum(axis=1, keepdims=True)
        self._shifts = truths[self._rows] - np.arange(self.size)[:, None]


def _soften(evidence: Array, sharpness: float, floor: float) -> Array:
    none = evidence[..., NONE, None]
    words = evidence[..., :NONE] ** sharpness
    words *= (1 - none) / np.maximum(words.sum(axis=-1, keepdims=True), 1e-300)
    heard: Array = (1 - floor) * words + (floor + _REFUSED * none) / words.shape[-1]
    return heard


def _typical_lists(size: int, rng: np.random.Generator) -> Array:
    """Calibrated lists for word 0, from a voice that is understood about nine times in ten."""
    distance = 3.5
    scores = distance * rng.standard_normal((_BORROWED_TAKES, size))
    scores[:, 0] += distance**2
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.pad(odds / odds.sum(axis=1, keepdims=True), ((0, 0), (0, 1)))
