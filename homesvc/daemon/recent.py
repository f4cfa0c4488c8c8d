"""What the box heard just now. It stays in memory, unless the person turns out to be calling."""

from collections import deque

import numpy as np

from homesvc.audio.samples import RATE, Samples
from homesvc.home.events import Heard, Recognition

TAIL_SECONDS = 5
NEAR_MISSES, NEAR_SECONDS = 3, 15


class Tail:
    """The last seconds of sound, in which a new model finds the start of a word under way."""

    def __init__(self) -> None:
        self._blocks: deque[Samples] = deque()
        self._length = 0

    def add(self, block: Samples) -> None:
        self._blocks.append(block)
        self._length += len(block)
        while self._length - len(self._blocks[0]) >= TAIL_SECONDS * RATE:
            self._length -= len(self._blocks.popleft())

    def take(self) -> Samples:
        sound = np.concatenate([np.zeros(0, np.float32), *self._blocks])
        self._blocks.clear()
        self._length = 0
        return sound


class NearMisses:
    """Sounds that were nearly the wake word. From them the model follows a weakening voice."""

    def __init__(self) -> None:
        self._heard: deque[tuple[Heard, Samples]] = deque(maxlen=NEAR_MISSES)

    def note(self, heard: Recognition, samples: Samples | None, t: float, wake_word: str) -> None:
        if samples is not None and heard.nbest and heard.nbest[0].word == wake_word:
            self._heard.append((Heard(t=t, word=heard.word, nbest=heard.nbest), samples))

    def take(self, t: float, now: Samples | None = None) -> list[tuple[Heard, Samples]]:
        """Those that came just before the wake word or the press at `t`.

        The listener gives a near miss again, as `now`, if the next word confirms it.
        """
        near = [(heard, samples) for heard, samples in self._heard if t - heard.t <= NEAR_SECONDS]
        self._heard.clear()
        return [(heard, samples) for heard, samples in near if samples is not now]
