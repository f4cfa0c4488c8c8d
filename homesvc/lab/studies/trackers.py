"""LSTM trackers trained on the other speakers only (Casanueva 2017, table 5.1)."""

from dataclasses import replace

from homesvc.lab.figures import Measure
from homesvc.lab.learned.lesson import SLOT_USERS
from homesvc.lab.learned.network_recipes import LARGE, SMALL, collect, fit, tracking
from homesvc.lab.learned.slot_recipes import TRACKERS, slot_tracking
from homesvc.lab.studies.setting import Setting
from homesvc.lab.studies.tracking import Judge

_CORPUS, _STEPS = 2500, 300
_DESIGNS = {
    "SML": {"sizes": SMALL, "dropout": 0.0},
    "SML-DO": {"sizes": SMALL, "dropout": 0.5},
    "LRG": {"sizes": LARGE, "dropout": 0.0},
    "LRG-DO": {"sizes": LARGE, "dropout": 0.5},
}
_TRAITS = {
    "none": (),
    "voice": ("voice",),
    "accuracy": ("accuracy",),
    "both": ("voice", "accuracy"),
}


def run(setting: Setting, speaker: int) -> list[Measure]:
    lesson, judge = setting.lesson(speaker), Judge(setting, speaker)
    measures = [Measure(n, "none", judge(slot_tracking(rule))) for n, rule in TRACKERS.items()]
    each = lesson.scaled(_CORPUS // len(lesson.others))
    dialogues = [collect(lesson.practice(voice, SLOT_USERS, 0), each) for voice in lesson.others]
    for label, traits in _TRAITS.items():
        own, *theirs = (its for _, its in replace(lesson, traits=traits).described())
        corpus = list(zip(dialogues, theirs, strict=True))
        for name, design in _DESIGNS.items():
            arrays = fit(design, lesson, corpus, own, lesson.scaled(_STEPS))
            measures.append(Measure(name, label, judge(tracking(arrays))))
    return measures
