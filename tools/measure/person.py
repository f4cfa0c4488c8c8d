"""A simulated person, who talks to the real daemon with real recordings, and answers it."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

import numpy as np
import soxr

from homesvc.audio.files import read_recording
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.inputs import Gap, Input
from homesvc.daemon.service import Daemon
from homesvc.home.events import Action, Event
from homesvc.home.words import BACK, NO, YES, Goal

WORDS = ("house", YES, NO, BACK, "tv", "light", "on", "off", "volume", "up", "down")
WAKE_TRIES, MOST_WORDS = 3, 8
LEVEL = 0.05


class Voice:
    """SPEAKER/<condition>/<word>/*. The first half of the room's sample is left for enrolment."""

    def __init__(self, speaker: Path, conditions: Sequence[str], tv_below_db: float) -> None:
        self.takes: Mapping[tuple[str, str], list[Samples]] = {
            (condition, word): [
                read_recording(path, 15) for path in sorted((speaker / condition / word).iterdir())
            ]
            for condition in conditions
            for word in WORDS
        }
        room = read_recording(speaker / "room-sample.flac", 1800)
        self.room_sample, later = np.array_split(room, 2)
        self._tv = later * (LEVEL * 10 ** (-tv_below_db / 20) / later.std())

    def say(self, condition: str, word: str, takes: slice, rng: np.random.Generator) -> Samples:
        """One of those takes, a little faster or slower, over a new stretch of the television."""
        own = self.takes[condition, word][takes]
        take = soxr.resample(own[rng.integers(len(own))], rng.uniform(0.96, 1.04), 1)
        power = (take[: len(take) // 320 * 320].reshape(-1, 320) ** 2).mean(axis=1)
        level = np.sqrt(power[power > power.max() / 100].mean())
        sound = np.pad(take * LEVEL / level, (RATE // 2, RATE))
        start = rng.integers(len(self._tv))
        tv = self._tv.take(np.arange(start, start + len(sound)), mode="wrap")
        return np.asarray(sound + tv, np.float32)


class Person:
    """Falls back on the buttons when the voice fails, and that task counts as failed."""

    def __init__(self, voice: Voice, takes: slice, seed: int) -> None:
        self.conditions: Mapping[str, float] = {}
        """How likely each is, for the next word."""
        self._voice, self._takes, self._seed, self._tasks = voice, takes, seed, 0
        self._sent: list[Goal] = []

    def notice(self, event: Event) -> None:
        if isinstance(event, Action):
            self._sent.append(event.goal)

    def do_task(self, daemon: Daemon) -> Generator[Input, None, bool]:
        self._tasks += 1
        rng = np.random.default_rng([self._seed, self._tasks])
        goals = [goal for goal in daemon.home.menu.commands if set(goal) <= set(WORDS)]
        goal, exchange = goals[rng.integers(len(goals))], daemon.panel.exchange
        yield Gap(600)
        yield Gap(0)
        self._sent.clear()
        conversation = exchange.conversation
        assert conversation

        def say(word: str) -> Samples:
            condition = rng.choice(list(self.conditions), p=list(self.conditions.values()))
            return self._voice.say(str(condition), word, self._takes, rng)

        for _ in range(WAKE_TRIES):
            if not conversation.awake:
                yield say(conversation.wake_word)
        if not (woke := conversation.awake):
            exchange.press(conversation.wake_word, daemon.t)
        for _ in range(MOST_WORDS):
            if not self._sent and conversation.awake:
                yield say(_next_word(goal, *conversation.screen))
        by_voice = woke and self._sent == [goal]
        if self._sent and goal not in self._sent:
            exchange.press(conversation.wake_word, daemon.t)
        while goal not in self._sent:
            exchange.press(_next_word(goal, *conversation.screen), daemon.t)
        return by_voice


def _next_word(goal: Goal, menu: Goal, confirm: Goal | None) -> str:
    if confirm:
        return YES if goal[: len(confirm)] == confirm else NO
    return goal[len(menu)] if goal[: len(menu)] == menu else BACK
