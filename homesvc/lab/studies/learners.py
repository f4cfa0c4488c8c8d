"""Policies on the same summary actions, for two users and three error rates (Malviya 2022, 4.6)."""

from functools import partial
from itertools import product

import numpy as np

from homesvc.dialogue.manager import Planner
from homesvc.lab.figures import Measure
from homesvc.lab.learned.catalogue import trained
from homesvc.lab.learned.gp_policy import METHODS, GpLearner, greedy
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.learned.manager import LearnedManager
from homesvc.lab.learned.reinforcement import reinforce
from homesvc.lab.learned.rules import FocusTracker
from homesvc.lab.learned.slot_recipes import gatherer, slot_tracking
from homesvc.lab.studies.setting import Setting
from homesvc.lab.voices import imagined_voice

_USERS = {"friendly": "agenda", "unfriendly": "agenda-unfriendly"}
_CONDITIONS = list(product(_USERS, (0, 15, 30)))
_GP_DIALOGUES, _GP_BATCH = 1000, 50


def run(setting: Setting, condition: int) -> list[Measure]:
    (manner, error), seed = _CONDITIONS[condition], setting.seed_of(condition)
    voice, user = imagined_voice(setting.menu, setting.language, error / 100, seed), _USERS[manner]
    lesson = Lesson(setting.menu, voice, seed=seed, effort=setting.effort, live_user=user)
    learner = GpLearner(METHODS["gp-sarsa"], np.zeros(0), lesson.rng())
    reinforce(learner, gatherer(lesson), lesson.scaled(_GP_DIALOGUES), _GP_BATCH)
    policy = greedy(learner.mean, learner.traits)
    planners: dict[str, Planner] = {
        "GP-Sarsa": partial(LearnedManager, tracking=slot_tracking(FocusTracker), policy=policy),
        **{name.upper(): trained(name, lesson) for name in ("dqn", "a2c", "a2cer")},
        "rules": trained("focus", lesson),
    }
    return [
        Measure(name, f"{manner} {error}%", setting.test(condition, voice, planner, user))
        for name, planner in planners.items()
    ]
