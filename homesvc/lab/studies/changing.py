"""A recogniser that improves while the policy learns (Casanueva 2017, figure 4.2).

Transfer from other speakers is tried at the same time, which the thesis left as future work.
"""

from homesvc.lab.figures import Measure
from homesvc.lab.learned.gp_policy import METHODS, GpLearner
from homesvc.lab.learned.traits import TRAITS, describe
from homesvc.lab.learned.tree_recipes import experience, source_points, train_tracker
from homesvc.lab.studies.curves import learning_curve
from homesvc.lab.studies.setting import Setting

_DIALOGUES_A_STEP = 100
_SYSTEMS: dict[str, tuple[bool, tuple[str, ...]]] = {
    "alone": (False, ()),
    "alone, amount": (False, ("amount",)),
    "alone, accuracy": (False, ("accuracy",)),
    "transfer": (True, ()),
    "transfer, all traits": (True, TRAITS),
}


def run(setting: Setting, speaker: int) -> list[Measure]:
    lesson, measures = setting.lesson(speaker), []
    own = [voices[speaker] for voices in setting.voices.values()]
    others = [v for voices in setting.voices.values() for v in voices if v is not voices[speaker]]
    tracker = train_tracker(lesson, lesson.others)
    lived = [experience(lesson, voice, tracker) for voice in others]
    for name, (transfers, kinds) in _SYSTEMS.items():
        traits = describe(own + others, setting.menu.words, kinds)
        learner = GpLearner(METHODS["dtc"], traits[0], lesson.rng())
        if transfers:
            source = source_points(zip(lived, traits[len(own) :], strict=True))
            learner.transfer(source, "dtc", "all")
        for takes, voice, now in zip(setting.voices, own, traits, strict=False):
            learner.traits = now
            curve = learning_curve(setting, speaker, voice, learner, tracker, [_DIALOGUES_A_STEP])
            measures += [Measure(name, takes, figures) for _, figures in curve]
    return measures
