"""A round of practice: the box names a word, the person says it, and sees how near it was."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from homesvc.home.events import HeldOut, Recognition

WORDS_A_ROUND = 6
TRIES = 3
PATIENCE_SECONDS = 45
RESULT_SECONDS = 5
"""The last attempt of a round stays on show for so long."""


@dataclass(frozen=True)
class Attempt:
    word: str
    nearness: float
    """The probability that the person's model gave to the word."""
    heard: str | None

    @property
    def good(self) -> bool:
        return self.heard == self.word


class Practice:
    """The weakest words come first. Each has a few tries, so that no word traps the person."""

    def __init__(self, words: Collection[str], held_out: Sequence[HeldOut], t: float) -> None:
        scores = defaultdict(list)
        for take in held_out:
            scores[take.word].append(sum(g.p for g in take.nbest if g.word == take.word))
        ranked = sorted(words, key=lambda w: (sum(scores[w]) / max(len(scores[w]), 1), w))
        self.words = tuple(ranked[:WORDS_A_ROUND])
        self.done = 0
        self.last: Attempt | None = None
        self.ends_at = t + PATIENCE_SECONDS
        self._tries = 0

    @property
    def word(self) -> str | None:
        """What to say now, or None when the round is over."""
        return self.words[self.done] if self.done < len(self.words) else None

    def hear(self, recognition: Recognition, t: float) -> Attempt:
        word = self.words[self.done]
        nearness = sum(guess.p for guess in recognition.nbest if guess.word == word)
        self.last = Attempt(word, nearness, recognition.word)
        self._tries += 1
        if self.last.good or self._tries == TRIES:
            self.done, self._tries = self.done + 1, 0
        self.ends_at = t + (PATIENCE_SECONDS if self.word else RESULT_SECONDS)
        return self.last
