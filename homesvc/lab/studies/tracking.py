"""Judges a slot tracker twice: by its beliefs on a corpus, and by how its own dialogues end."""

from collections import defaultdict
from functools import partial

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.home.words import Goal
from homesvc.lab.learned.lesson import SLOT_USERS
from homesvc.lab.learned.manager import LearnedManager, Tracking
from homesvc.lab.learned.network_recipes import collect
from homesvc.lab.learned.practice import Practice
from homesvc.lab.learned.rules import Rule
from homesvc.lab.studies.setting import Setting


class Judge:
    def __init__(self, setting: Setting, speaker: int) -> None:
        self._setting, self._speaker, self._lesson = setting, speaker, setting.lesson(speaker)
        practice = Practice.live(setting.menu, self._lesson.voice, SLOT_USERS, self._lesson.seed)
        self._corpus = collect(practice, setting.tasks)

    def __call__(self, tracking: Tracking) -> dict[str, Array]:
        """Each dialogue counts once, by the mean over its turns. All trackers get the same rule."""
        voice, rows = self._lesson.voice, []
        state = tracking(self._lesson.situation(voice))
        for steps, goal, *_ in self._corpus:
            state.begin()
            beliefs = (state.hear(step.evidence, step.screen).belief for step in steps)
            rows.append(np.mean([score_belief(belief, goal) for belief in beliefs], axis=0))
        figures = dict(zip(("accuracy", "slot_accuracy", "l2"), np.array(rows).T, strict=True))
        planner = partial(LearnedManager, tracking=tracking, policy=Rule())
        return figures | self._setting.test(self._speaker, voice, planner)


def score_belief(belief: dict[Goal, float], goal: Goal) -> tuple[float, float, float]:
    """Whether the top goal is right and how many slots are, in percent, and the squared error."""
    slots = []
    for slot in range(max(map(len, belief))):
        values: dict[Goal, float] = defaultdict(float)
        for other, chance in belief.items():
            values[other[slot : slot + 1]] += chance
        slots.append(max(values, key=values.__getitem__) == goal[slot : slot + 1])
    error = sum((chance - (other == goal)) ** 2 for other, chance in belief.items())
    return 100 * (max(belief, key=belief.__getitem__) == goal), 100 * sum(slots) / len(slots), error
