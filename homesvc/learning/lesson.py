"""Which sayings a model learns from, and how much each counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.home.events import Recognition
from homesvc.learning.gate import chance
from homesvc.learning.material import Saying
from homesvc.speech.adaptation import align
from homesvc.speech.alignment import Example
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.takes import word_of

MOST_EXAMPLES = 240
"""Shared among the words, so that a long journal costs no more time than a short one."""
MOST_OF_A_WORD, FEWEST_OF_A_WORD = 16, 2
NEWEST_WEIGHT, HALF_LIFE = 0.5, 10
"""Against a take's 1, as a saying holds the television too, and its label is a guess. The weight
halves with each HALF_LIFE later sayings of the same word, so a busy word follows the voice closely,
and a rare one forgets nothing."""
UNBELIEVABLE = 0.003
"""A guessed label is taken to be wrong if the model gives it less than this share."""
MOST_NOISES = 10


@dataclass(frozen=True)
class Aligned:
    saying: Saying
    example: Example
    heard: Recognition
    """By the model that aligned it."""

    @property
    def word(self) -> str:
        return word_of(self.example.form)


def believable(recogniser: Recogniser, sayings: Sequence[Saying]) -> Iterator[Aligned]:
    """Those that are of an enrolled word, can be read, and sound at all like their label."""
    words = set(recogniser.model.words)
    for saying in sayings:
        if saying.word is None or saying.word not in words or (samples := saying.read()) is None:
            continue
        example, heard = align(recogniser, saying.word, samples, saying.weight)
        least = 0 if saying.vouched else UNBELIEVABLE * sum(guess.p for guess in heard.nbest)
        if example and chance(saying.word, heard.nbest) >= least:
            yield Aligned(saying, example, heard)


def choose(recogniser: Recogniser, sayings: Sequence[Saying]) -> list[Aligned]:
    """The latest of each word. Those that were misheard or corrected keep their place longer."""
    counts = Counter(saying.word for saying in sayings if saying.word)
    places = next(
        (
            most
            for most in range(MOST_OF_A_WORD, FEWEST_OF_A_WORD, -1)
            if sum(min(count, most) for count in counts.values()) <= MOST_EXAMPLES
        ),
        FEWEST_OF_A_WORD,
    )
    chosen = []
    for word in counts:
        own = [saying for saying in sayings if saying.word == word]
        ages = {saying.id: age for age, saying in enumerate(own)}
        ranked = sorted(own, key=lambda s: -_worth(s) * 0.5 ** (ages[s.id] / HALF_LIFE))
        for found in islice(believable(recogniser, ranked), places):
            weight = (
                NEWEST_WEIGHT * found.saying.weight * 0.5 ** (ages[found.saying.id] / HALF_LIFE)
            )
            chosen.append(replace(found, example=replace(found.example, weight=weight)))
    return chosen


def noises(sayings: Sequence[Saying]) -> tuple[list[Saying], list[Samples]]:
    """The latest sounds that were no word, joined, so that they count as one background."""
    latest = islice((saying for saying in sayings if saying.word is None), MOST_NOISES)
    found = [(saying, sound) for saying in latest if (sound := saying.read()) is not None]
    joined = [np.concatenate([sound for _, sound in found])] if found else []
    return [saying for saying, _ in found], joined


def _worth(saying: Saying) -> float:
    return saying.weight * (2 if saying.source in ("caretaker", "retry", "near miss") else 1)
