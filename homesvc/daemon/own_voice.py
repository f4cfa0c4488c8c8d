"""Tells the person from the box's own prompt, when the two may have sounded together."""

from collections import deque
from collections.abc import Callable, Collection, Iterable

import numpy as np

from homesvc.audio.echo import find_clip, remove_clip
from homesvc.audio.room import TAPS, Room
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.prompts import Prompt
from homesvc.home.events import Recognition

MEMORY_SECONDS = 30
LATENCY_SECONDS = 1.0
"""The longest that a prompt may take from the box, through the room, to the stream."""
TAIL_SECONDS = 0.2
MARGIN_SECONDS = 0.2
LATEST = int((MARGIN_SECONDS + LATENCY_SECONDS) * RATE)

# Shares of a sound's energy that are left once the prompt has been taken out.
ONLY_ECHO = 0.025
"""By both means together, if the learned room has been foreseeing prompts well."""
MOSTLY_ECHO = 0.2
"""By a fit to this prompt alone. Less than this is its reverberation."""
PARTLY_ECHO = 0.6
SAFETY = 6
"""One word of a prompt may be foreseen this many times worse than a whole prompt."""

SPEECH_SECONDS = 0.4
"""A shorter prompt is a tone, which hides no word."""
CHUNK = RATE // 5
"""While the box speaks, sound is cleaned in pieces of this length, as each costs a search."""


class _Tape:
    """The last half minute of a stream."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[float, Samples]] = deque()

    def add(self, start: float, block: Samples) -> None:
        self._blocks.append((start, block))
        while self._blocks[0][0] < start - MEMORY_SECONDS:
            self._blocks.popleft()

    def between(self, start: float, end: float) -> Samples:
        """Silence stands for what is missing."""
        sound = np.zeros(max(round((end - start) * RATE), 1), np.float32)
        for t, block in self._blocks:
            place = round((t - start) * RATE)
            if -len(block) < place < len(sound):
                part = block[max(-place, 0) : len(sound) - place]
                sound[max(place, 0) :][: len(part)] = part
        return sound


class OwnVoice:
    """Keeps what it hears in memory alone."""

    def __init__(self) -> None:
        self._room = Room()
        self._raw, self._cleaned = _Tape(), _Tape()
        self._held: Samples = np.zeros(0, np.float32)
        self._passed_until = 0.0
        self._learned_until = -1.0
        self._echo_ends: dict[float, float] = {}

    def clean(self, start: float, block: Samples, prompts: Collection[Prompt]) -> Samples:
        """What the listener should hear next: the same stream, less the box's own speech."""
        self._raw.add(start, block)
        sound, now = np.concatenate([self._held, block]), start + len(block) / RATE
        since = now - len(sound) / RATE
        spoken = [p for p in prompts if p.end - p.start > SPEECH_SECONDS and p.start < now]
        self._learn(spoken, now)
        self._echo_ends = {
            p.start: self._echo_ends.get(p.start, p.end + LATENCY_SECONDS) for p in spoken
        }
        sounding = [p for p in spoken if since < self._echo_ends[p.start] and self._room.known]
        if sounding and len(sound) < CHUNK:
            self._held = sound
            return sound[:0]
        for prompt in sounding:
            origin = min(prompt.start - MARGIN_SECONDS, since)
            echo, place = self._room.echo(self._raw.between(origin, now), prompt.samples, LATEST)
            sound = sound - np.pad(echo, (1, 0))[-len(sound) :]
            if now > prompt.end:
                self._echo_ends[prompt.start] = origin + (place + len(prompt.samples) + TAPS) / RATE
        self._held, self._passed_until = sound[:0], now
        self._cleaned.add(since, sound)
        return sound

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
        origin = min(start, near[0].start) - 2 * MARGIN_SECONDS
        raw, sound = (t.between(origin, self._passed_until) for t in (self._raw, self._cleaned))

        def index(t: float) -> int:
            return int(np.clip((t - origin) * RATE, 0, len(sound) - 1))

        cleaned = sound
        own_words: set[str] = set()
        for prompt in near:
            earliest = index(prompt.start - MARGIN_SECONDS)
            place = earliest + find_clip(raw[earliest:], prompt.samples, LATEST)
            # Where the person alone was heard, `place` is chance, so the earliest counts too.
            if start < max(prompt.end, origin + (place + len(prompt.samples)) / RATE):
                own_words |= prompt.words
            if index(start - TAIL_SECONDS) < place + len(prompt.samples):
                cleaned = remove_clip(cleaned, prompt.samples, place)

        word = slice(index(start), index(end) + 1)
        whole, unexpected, left = (np.square(s[word]).sum() for s in (raw, sound, cleaned))
        distortion = min(max(ONLY_ECHO, SAFETY * self._room.miss), MOSTLY_ECHO)
        if left < distortion * whole or left < MOSTLY_ECHO * unexpected:
            return None
        if left < PARTLY_ECHO * unexpected and (heard[0].word is None or unexpected > whole / 2):
            samples = cleaned[index(start - MARGIN_SECONDS) : index(end + MARGIN_SECONDS)]
            heard = recognise(samples), samples
        if cleaned is not sound and heard[0].word is None:
            return None
        return None if heard[0].word in own_words else heard

    def _learn(self, spoken: list[Prompt], now: float) -> None:
        for prompt in spoken:
            end = prompt.end + LATENCY_SECONDS + TAPS / RATE
            if self._learned_until < prompt.start and end < now:
                self._learned_until = prompt.start
                heard = self._raw.between(prompt.start - MARGIN_SECONDS, end)
                if heard.any():
                    self._room.learn(heard, prompt.samples, LATEST)
