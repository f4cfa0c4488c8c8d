"""Whether a sound wakes the box, which a television has all day to do by chance."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from homesvc.audio.samples import Samples
from homesvc.home.events import Recognition
from homesvc.home.words import HELP
from homesvc.speech.calibration import Judgement

ROOM_DOUBT = 1.5
"""The log odds of the room's speaking, over the person's, before anyone has called the box."""
WAKES = 0.4
"""The probability at which the wake word is enough by itself."""
PAIR_WAKES = 0.004
"""Or that of a near miss, multiplied by that of a word which confirms it."""
CLEAR, LATER_WORD = 0.5, 0.3
"""After a doubtful first word, a second that is so clear confirms it, and counts for so much."""
FOLLOWS_WITHIN = 12.0
INTERRUPTS = 0.3
WORTH_HEARING = 0.004


@dataclass(frozen=True)
class Utterance:
    t: float
    """When it was decided. All times are seconds of the stream."""
    start: float
    end: float
    samples: Samples
    """The word, with a little of the sound before and after it."""
    recognition: Recognition


class Waking:
    """A doubtful wake word is believed once the person is heard to go on with a command."""

    def __init__(self, words: Sequence[str], wake_word: str, openers: Collection[str]) -> None:
        self._words, self._wake_word, self._openers = words, wake_word, frozenset(openers)
        self._near_miss: tuple[Utterance, float] | None = None
        self._first_word: Utterance | None = None
        """What may have begun a command, after a near miss that was most like the wake word."""

    def asleep(self, live: frozenset[str]) -> bool:
        return live <= {self._wake_word, HELP}

    def sift(
        self, utterance: Utterance, judgement: Judgement, live: frozenset[str]
    ) -> Iterator[Utterance]:
        """What the dialogue should hear. An utterance's word is the wake word only if it wakes."""
        chances = dict(zip(self._words, judgement.probabilities(ROOM_DOUBT).tolist(), strict=True))
        wake = chances.pop(self._wake_word, 0.0) * (self._wake_word in live)
        opener = sum(chances.get(word, 0.0) for word in self._openers)
        best = max(chances.values(), default=0.0)
        later = best if self._first_word and best > CLEAR else 0.0
        missed, before = self._near_miss or (utterance, 0.0)
        if utterance.start - missed.end > FOLLOWS_WITHIN or not self.asleep(live):
            before = 0.0
        if wake >= WAKES or before * max(wake, opener, LATER_WORD * later) >= PAIR_WAKES:
            self._near_miss = None
            if wake >= min(max(opener, later), WAKES):
                yield _with_word(utterance, self._wake_word)
                return
            yield _with_word(replace(missed, t=utterance.t), self._wake_word)
            if self._first_word and opener < later:
                yield _with_word(replace(self._first_word, t=utterance.t), None)
            yield utterance
            return
        if wake + sum(chances.values()) >= INTERRUPTS or wake > before:
            self._near_miss = (utterance, wake) if self.asleep(live) else None
            self._first_word = None
        elif missed.recognition.nbest[0].word == self._wake_word and (
            _chance(utterance.recognition, self._openers) >= WORTH_HEARING
        ):
            self._first_word = utterance
        if self._matters(utterance.recognition, live):
            unwoken = utterance.recognition.word == self._wake_word
            yield _with_word(utterance, None) if unwoken else utterance

    def _matters(self, recognition: Recognition, live: frozenset[str]) -> bool:
        """A clear word of another menu shows that an earlier one was misheard."""
        if not self.asleep(live) and any(guess.p > CLEAR for guess in recognition.nbest):
            return True
        return _chance(recognition, live) >= WORTH_HEARING


def _chance(recognition: Recognition, words: frozenset[str]) -> float:
    return sum(guess.p for guess in recognition.nbest if guess.word in words)


def _with_word(utterance: Utterance, word: str | None) -> Utterance:
    return replace(utterance, recognition=Recognition(word=word, nbest=utterance.recognition.nbest))
