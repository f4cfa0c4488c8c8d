"""The three Gaussian-process policies, from scratch (Casanueva 2017, figure 4.1 and table 4.1)."""

import numpy as np

from homesvc.lab.figures import Measure
from homesvc.lab.learned.gp_policy import METHODS, GpLearner
from homesvc.lab.learned.tree_recipes import train_tracker
from homesvc.lab.studies.curves import learning_curve
from homesvc.lab.studies.setting import Setting

_MARKS = (10, 40, 160, 900)


def run(setting: Setting, speaker: int) -> list[Measure]:
    lesson, measures = setting.lesson(speaker), []
    tracker = train_tracker(lesson, lesson.others or [lesson.voice])
    for name, method in METHODS.items():
        learner = GpLearner(method, np.zeros(0), lesson.rng())
        curve = learning_curve(setting, speaker, lesson.voice, learner, tracker, _MARKS)
        measures += [Measure(name, *point) for point in curve]
    return measures
