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
    """A doubtful wake word is believed once the next word is that word again, or may follow it."""

    def __init__(self, words: Sequence[str], wake_word: str, openers: Collection[str]) -> None:
        self._words, self._wake_word, self._openers = words, wake_word, frozenset(openers)
        self._near_miss: tuple[Utterance, float] | None = None

    def asleep(self, live: frozenset[str]) -> bool:
        return live <= {self._wake_word, HELP}

    def sift(
        self, utterance: Utterance, judgement: Judgement, live: frozenset[str]
    ) -> Iterator[Utterance]:
        """What the dialogue should hear. An utterance's word is the wake word only if it wakes."""
        chances = dict(zip(self._words, judgement.probabilities(ROOM_DOUBT).tolist(), strict=True))
        wake = chances.get(self._wake_word, 0.0) if self._wake_word in live else 0.0
        opener = sum(chances.get(word, 0.0) for word in self._openers)
        missed, before = self._near_miss or (utterance, 0.0)
        if utterance.start - missed.end > FOLLOWS_WITHIN or not self.asleep(live):
            before = 0.0
        if wake >= WAKES or before * max(wake, opener) >= PAIR_WAKES:
            self._near_miss = None
            if wake >= min(opener, WAKES):
                yield _with_word(utterance, self._wake_word)
            else:
                yield _with_word(replace(missed, t=utterance.t), self._wake_word)
                yield utterance
            return
        if sum(chances.values()) >= INTERRUPTS or wake > before:
            self._near_miss = (utterance, wake) if self.asleep(live) else None
        recognition = utterance.recognition
        if sum(guess.p for guess in recognition.nbest if guess.word in live) >= WORTH_HEARING:
            yield _with_word(utterance, None) if recognition.word == self._wake_word else utterance


def _with_word(utterance: Utterance, word: str | None) -> Utterance:
    return replace(utterance, recognition=Recognition(word=word, nbest=utterance.recognition.nbest))
