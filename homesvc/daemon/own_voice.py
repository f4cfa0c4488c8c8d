"""Tells the person from the box's own prompt, when the two may have sounded together."""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from homesvc.audio.echo import find_clip, remove_clip
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.prompts import Prompt
from homesvc.home.events import Recognition

MEMORY_SECONDS = 30
LATENCY_SECONDS = 1.0
"""The longest that a prompt may take from the box, through the room, to the stream."""
TAIL_SECONDS = 0.2
MARGIN_SECONDS = 0.2
MOSTLY_ECHO = 0.2
"""Below this share of its energy, what is left of a sound is the prompt's reverberation."""
HARDLY_ECHO = 0.85


class OwnVoice:
    """Keeps the last half minute of sound, in memory alone."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[float, Samples]] = deque()

    def remember(self, start: float, block: Samples) -> None:
        self._blocks.append((start, block))
        while self._blocks[0][0] < start - MEMORY_SECONDS:
            self._blocks.popleft()

    def screen(
        self,
        heard: tuple[Recognition, Samples],
        start: float,
        end: float,
        prompts: Iterable[Prompt],
        recognise: Callable[[Samples], Recognition],
    ) -> tuple[Recognition, Samples] | None:
        """What the person said from `start` to `end`, or None if it was only the box."""
        reach = LATENCY_SECONDS + TAIL_SECONDS
        near = [prompt for prompt in prompts if prompt.start < end and start < prompt.end + reach]
        if not near:
            return heard
        first = min(start, near[0].start) - 2 * MARGIN_SECONDS
        blocks = [(t, block) for t, block in self._blocks if t + len(block) / RATE > first]
        origin, sound = blocks[0][0], np.concatenate([block for _, block in blocks])

        def index(t: float) -> int:
            return int(np.clip((t - origin) * RATE, 0, len(sound) - 1))

        cleaned = sound
        own_words: set[str] = set()
        for prompt in near:
            earliest = index(prompt.start - MARGIN_SECONDS)
            latest = int((MARGIN_SECONDS + LATENCY_SECONDS) * RATE)
            place = earliest + find_clip(cleaned[earliest:], prompt.samples, latest)
            # Where the person alone was heard, `place` is chance, so the earliest counts too.
            if start < max(prompt.end, origin + (place + len(prompt.samples)) / RATE):
                own_words |= prompt.words
            if index(start - TAIL_SECONDS) < place + len(prompt.samples):
                cleaned = remove_clip(cleaned, prompt.samples, place)

        word = slice(index(start), index(end) + 1)
        left = float(np.square(cleaned[word]).sum() / (np.square(sound[word]).sum() + 1e-12))
        if left < MOSTLY_ECHO:
            return None
        if left < HARDLY_ECHO:
            samples = cleaned[index(start - MARGIN_SECONDS) : index(end + MARGIN_SECONDS)]
            heard = recognise(samples), samples
        if cleaned is not sound and heard[0].word is None:
            return None
        return None if heard[0].word in own_words else heard
