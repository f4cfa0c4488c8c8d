"""The tones and sentences with which the box answers, and its memory of having made them."""

from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile

import numpy as np

from homesvc.audio.loudspeaker import Loudspeaker
from homesvc.audio.samples import RATE, Samples
from homesvc.audio.synthesis import chime, silence, speak
from homesvc.dialogue.turn import Turn
from homesvc.home.errors import EquipmentError
from homesvc.home.events import Action
from homesvc.home.health import Health
from homesvc.home.sentences import sentence, spoken_language
from homesvc.home.words import Goal, fold

TONES = {
    "wake": (660, 880),
    "move": (880,),
    "gather": (880,),
    "back": (660,),
    "cancel": (660, 550),
    "sleep": (550, 440),
    "sent": (880, 1100, 1320),
    "confirmed": (880, 1100, 1320),
    "simulated": (880, 1100, 1320),
    "failed": (330, 330),
}

_speak = lru_cache(maxsize=64)(speak)


@dataclass(frozen=True)
class Prompt:
    start: float
    """The stream's time when it was handed to the loudspeaker, or due after another."""
    samples: Samples
    words: frozenset[str]

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE


class Prompter:
    def __init__(self, loudspeaker: Loudspeaker, language: str, health: Health) -> None:
        self.recent: deque[Prompt] = deque(maxlen=8)
        self._loudspeaker = loudspeaker
        self._language = language
        self._health = health

    def answer(self, turn: Turn, t: float) -> None:
        if turn.decision == "ignore":
            return
        self._hush(t)
        text = ""
        if turn.confirm:
            text = sentence(self._language, "confirm", turn.confirm)
        elif turn.decision == "ask":
            text = sentence(self._language, "again")
        elif turn.decision == "back":
            text = sentence(self._language, "menu" if turn.menu else "top_menu", turn.menu)
        self._play(turn.decision, text, t)

    def announce(self, action: Action, t: float) -> None:
        spoken = action.outcome in ("failed", "simulated")
        text = sentence(self._language, action.outcome, action.goal) if spoken else ""
        self._play(action.outcome, text, t)

    def say(self, name: str, words: Goal, t: float) -> None:
        self._play("", sentence(self._language, name, words), t)

    def name(self, word: str, t: float) -> None:
        """Say one word alone, as a choice."""
        self._play("", word, t)

    def busy_for(self, t: float) -> float:
        return max(0.0, self.recent[-1].end - t) if self.recent else 0.0

    def _hush(self, t: float) -> None:
        """The person has answered, so the rest of the question would only be in the way."""
        if self.recent and self.recent[-1].end > t:
            self._loudspeaker.hush()
            begun = list(dropwhile(lambda prompt: prompt.start >= t, reversed(self.recent)))
            self.recent.clear()
            for prompt in reversed(begun):
                played = prompt.samples[: int((t - prompt.start) * RATE) + 1]
                self.recent.append(replace(prompt, samples=played))

    def _play(self, tone: str, text: str, t: float) -> None:
        parts = [chime(TONES.get(tone, ()))]
        if text:
            try:
                parts += [silence(0.1), _speak(text, spoken_language(self._language))]
            except EquipmentError as error:
                self._health.report("voice", str(error))
                parts.append(chime((660, 660, 990)))
        clip = np.concatenate(parts)
        if len(clip) and self._loudspeaker.play(clip):
            start = max(t, self.recent[-1].end) if self.recent else t
            words = frozenset(fold(word).strip(".,?!") for word in text.split())
            self.recent.append(Prompt(start, clip, words))
