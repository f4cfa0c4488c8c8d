"""A Gaussian-process policy's learning curve."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from homesvc.dialogue.evidence import Array
from homesvc.lab.learned import tree_recipes
from homesvc.lab.learned.gp_policy import GpLearner, greedy
from homesvc.lab.learned.reinforcement import reinforce
from homesvc.lab.studies.setting import Setting
from homesvc.lab.voices import Voice


def learning_curve(
    setting: Setting,
    speaker: int,
    voice: Voice,
    learner: GpLearner,
    tracker: Array,
    marks: Sequence[int],
) -> Iterator[tuple[int, dict[str, Array]]]:
    """The test figures after each mark's number of dialogues, which the effort scales."""
    lesson = setting.lesson(speaker)
    gather = tree_recipes.gatherer(lesson, voice, tracker)
    for before, mark in pairwise(dict.fromkeys((-1, *(m and lesson.scaled(m) for m in marks)))):
        reinforce(learner, gather, mark - max(before, 0), tree_recipes.BATCH)
        planner = tree_recipes.planner(tracker, greedy(learner.mean, learner.traits))
        yield mark, setting.test(speaker, voice, planner)
