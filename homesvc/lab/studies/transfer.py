"""Transfer from other speakers (Casanueva 2017, figures 4.3 to 4.6)."""

from dataclasses import replace

from homesvc.lab.figures import Measure
from homesvc.lab.learned.gp_policy import METHODS, GpLearner
from homesvc.lab.learned.lesson import Selection, Transfer
from homesvc.lab.learned.tree_recipes import experience, source_points, train_tracker
from homesvc.lab.studies.curves import learning_curve
from homesvc.lab.studies.setting import Setting

_MARKS = (0, 10, 40, 160)
_SYSTEMS: dict[str, tuple[Transfer | None, Selection, tuple[str, ...]]] = {
    "from scratch": (None, "all", ()),
    "DTC": ("dtc", "all", ()),
    "Prior": ("prior", "all", ()),
    "Hybrid": ("hybrid", "all", ()),
    "DTC accuracy": ("dtc", "all", ("accuracy",)),
    "DTC accuracy Close": ("dtc", "close", ("accuracy",)),
    "DTC voice": ("dtc", "all", ("voice",)),
    "DTC voice Close": ("dtc", "close", ("voice",)),
}


def run(setting: Setting, speaker: int) -> list[Measure]:
    lesson, measures = setting.lesson(speaker), []
    tracker = train_tracker(lesson, lesson.others)
    lived = [experience(lesson, voice, tracker) for voice in lesson.others]
    for name, (model, selection, traits) in _SYSTEMS.items():
        own, *theirs = (its for _, its in replace(lesson, traits=traits).described())
        learner = GpLearner(METHODS["dtc"], own, lesson.rng())
        if model:
            learner.transfer(source_points(zip(lived, theirs, strict=True)), model, selection)
        curve = learning_curve(setting, speaker, lesson.voice, learner, tracker, _MARKS)
        measures += [Measure(name, *point) for point in curve]
    return measures
