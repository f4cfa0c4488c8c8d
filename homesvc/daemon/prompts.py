"""The tones and sentences with which the box answers, and its memory of having made them."""

from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile

import numpy as np

from homesvc.audio.loudspeaker import Loudspeaker
from homesvc.audio.samples import RATE, Samples
from homesvc.audio.synthesis import chime, silence, siren, speak
from homesvc.daemon.recorded_prompts import RecordedPrompts
from homesvc.dialogue.turn import Turn
from homesvc.home.errors import EquipmentError, RecordingError
from homesvc.home.events import Action
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.sentences import in_english, label, sentence, spoken_language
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
BETWEEN_ALARMS_SECONDS = 6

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
    def __init__(self, loudspeaker: Loudspeaker, home: Home, health: Health) -> None:
        self.recent: deque[Prompt] = deque(maxlen=8)
        self._loudspeaker = loudspeaker
        self._language = home.config.language
        self._recorded = RecordedPrompts(home)
        self._health = health
        self._alarm_due = 0.0

    def answer(self, turn: Turn, t: float) -> None:
        if turn.decision == "ignore":
            return
        self._hush(t)
        if turn.confirm:
            self._play(_tone(turn.decision), "confirm", turn.confirm, t)
        elif turn.decision == "ask":
            self._play(_tone(turn.decision), "again", (), t)
        elif turn.decision == "back":
            self._play(_tone(turn.decision), "menu" if turn.menu else "top_menu", turn.menu, t)
        else:
            self._play(_tone(turn.decision), None, (), t)

    def announce(self, action: Action, t: float) -> None:
        if action.notice:
            self._play(_tone(action.outcome), action.notice, action.about, t)
        elif action.outcome in ("failed", "simulated"):
            words = action.goal if action.outcome == "failed" else ()
            self._play(_tone(action.outcome), action.outcome, words, t)
        else:
            self._play(_tone(action.outcome), None, (), t)

    def say(self, name: str, words: Goal, t: float) -> None:
        self._play(silence(0), name, words, t)

    def name(self, word: str, t: float) -> None:
        """Say one word alone, as a choice."""
        self._play(silence(0), None, (word,), t)

    def alarm(self, calling: bool, t: float) -> None:
        """Sound it at once, and then after each pause, in which the person can still be heard."""
        if not calling:
            self._alarm_due = 0.0
        elif t >= self._alarm_due and not self.busy_for(t):
            self._play(siren(), "help_alarm", (), t)
            self._alarm_due = t + self.busy_for(t) + BETWEEN_ALARMS_SECONDS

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

    def _play(self, tone: Samples, name: str | None, words: Goal, t: float) -> None:
        """The tone, and then the named sentence or, with no name, the words alone."""
        labels = " ".join(label(self._language, word) for word in words)
        text = sentence(self._language, name, words) if name else labels
        parts = [tone, silence(0.1), self._voice(name, words, text)] if text else [tone]
        clip = np.concatenate(parts)
        if len(clip) and self._loudspeaker.play(clip):
            start = max(t, self.recent[-1].end) if self.recent else t
            said = [fold(word).strip(".,:?!।") for word in text.split()]
            self.recent.append(Prompt(start, clip, frozenset([*said, *map(in_english, said)])))

    def _voice(self, name: str | None, words: Goal, text: str) -> Samples:
        try:
            if (recorded := self._recorded.read(name, words)) is not None:
                self._health.report("recorded voice", None)
                return recorded
        except (RecordingError, OSError) as error:
            self._health.report("recorded voice", str(error))
        try:
            spoken = _speak(text, spoken_language(self._language))
        except EquipmentError as error:
            self._health.report("voice", str(error))
            return chime((660, 660, 990))
        self._health.report("voice", None)
        return spoken


def _tone(name: str) -> Samples:
    return chime(TONES.get(name, ()))
