"""Stand-ins for a voice and its recogniser: a word goes in and an N-best list comes out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.home.events import Guess, HeldOut, Recognition


class Channel(Protocol):
    def hear(self, word: str, rng: np.random.Generator) -> Recognition: ...


def verdict(nbest: Sequence[Guess]) -> Recognition:
    """The top word, unless "none of my words" is likelier than all of them together."""
    heard = sum(guess.p for guess in nbest) >= 0.5
    return Recognition(word=nbest[0].word if heard else None, nbest=tuple(nbest))


def _ranked(words: Sequence[str], chances: Array) -> Recognition:
    order = np.argsort(-chances, kind="stable")
    return verdict([Guess(word=words[i], p=min(1.0, chances[i])) for i in order if chances[i]])


class SampledChannel:
    """Draws one of the real recognitions of the word (Casanueva 2017, section 3.2.3)."""

    def __init__(self, takes: Iterable[tuple[str, Recognition]]) -> None:
        self._takes: dict[str, list[Recognition]] = defaultdict(list)
        for word, recognition in takes:
            self._takes[word].append(recognition)

    def hear(self, word: str, rng: np.random.Generator) -> Recognition:
        takes = self._takes.get(word)
        return takes[rng.integers(len(takes))] if takes else Recognition(word=None, nbest=())


class GenerativeChannel:
    """Draws each rank's word, and then its score (Casanueva 2017, appendix B.2)."""

    def __init__(self, takes: Sequence[HeldOut], length: int = 5) -> None:
        self._words = sorted({t.word for t in takes} | {g.word for t in takes for g in t.nbest})
        self._index = {word: place for place, word in enumerate(self._words)}
        length = min(length, max(len(take.nbest) for take in takes))
        # The trace of a count lets a rank be filled when all its usual words are taken.
        self._counts = np.full((len(self._words), length, len(self._words)), 1e-6)
        """(said, rank, heard)"""
        scores = defaultdict(list)
        for take in takes:
            for rank, guess in enumerate(take.nbest[:length]):
                self._counts[self._index[take.word], rank, self._index[guess.word]] += 1
                scores[rank, guess.word == take.word].append(guess.p)
        self._scores = {kind: np.array(values) for kind, values in scores.items()}

    def hear(self, word: str, rng: np.random.Generator) -> Recognition:
        said = self._index[word]
        chances, unlisted = np.zeros(len(self._words)), np.ones(len(self._words), dtype=bool)
        above = 1.0
        for rank, counts in enumerate(self._counts[said]):
            heard = rng.choice(len(counts), p=counts * unlisted / (counts @ unlisted))
            above = chances[heard] = min(above, self._score(rank, bool(heard == said), rng))
            unlisted[heard] = False
        chances[unlisted] = max(0.0, 1 - chances.sum()) / max(1, unlisted.sum())
        return _ranked(self._words, chances / chances.sum())

    def _score(self, rank: int, right: bool, rng: np.random.Generator) -> float:
        """A draw from a Gaussian kernel density estimate, with Scott's bandwidth."""
        scores = self._scores[(rank, right) if (rank, right) in self._scores else (rank, not right)]
        return max(1e-6, rng.normal(rng.choice(scores), scores.std() * len(scores) ** -0.2))


class ArticulatoryChannel:
    """Pietquin's error and confidence models (2004, section 6.1.1), which need no recordings.

    A word is mistaken for another in proportion to exp(-steepness * distance), and the steepness is
    set to give the vocabulary `error_rate`. He gives one word and its confidence; here the rest of
    the probability goes to the words that are mistaken for that one.
    """

    _RIGHT_RATES = (3.0, 20.0)
    _WRONG_RATES = (1.0, 4.0)

    def __init__(self, words: Sequence[str], distances: Array, error_rate: float) -> None:
        self._words, self._distances = list(words), distances
        low, high = 0.0, 100.0
        for _ in range(40):
            steepness = (low + high) / 2
            odds = np.exp(-steepness * distances)
            self.confusions: Array = odds / odds.sum(axis=1, keepdims=True)
            """(said, heard)"""
            too_many = 1 - self.confusions.diagonal().mean() > error_rate
            low, high = (steepness, high) if too_many else (low, steepness)

    def hear(self, word: str, rng: np.random.Generator) -> Recognition:
        said = self._words.index(word)
        heard = rng.choice(len(self._words), p=self.confusions[said])
        if heard == said:
            confidence = 1 - _draw(self._RIGHT_RATES, 1.0, rng)
        else:
            # The curve flattens for words that are alike.
            apart = self._distances[said, heard] / self._distances.mean()
            confidence = _draw(self._WRONG_RATES, max(apart, 0.05), rng)
        confidence = max(confidence, 1 / len(self._words))
        others = self.confusions[:, heard] + 1e-12
        others[heard] = 0
        chances = np.minimum((1 - confidence) * others / others.sum(), 0.999 * confidence)
        chances[heard] = confidence
        return _ranked(self._words, chances / chances.sum())


def _draw(rates: tuple[float, float], scale: float, rng: np.random.Generator) -> float:
    """From the sum of two exponential densities, cut to 0..1 (equation 6.34)."""
    scaled = scale * np.array(rates)
    within = -np.expm1(-scaled)
    which = rng.choice(2, p=within / within.sum())
    return float(-np.log1p(-rng.random() * within[which]) / scaled[which])
