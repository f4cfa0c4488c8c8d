"""Training and running the managers of the tree set-up: `gp-sarsa`, `gp-mc` and `dtc`."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.dialogue.manager import Manager, Planner, Situation
from homesvc.lab.learned.gp import Mean, Points
from homesvc.lab.learned.gp_policy import METHODS, GpLearner, greedy, td_points
from homesvc.lab.learned.lesson import TREE_USERS, Lesson
from homesvc.lab.learned.logistic import UNTRAINED, MenuState, cautious, fit_tracker
from homesvc.lab.learned.manager import Arrays, LearnedManager, Policy, sometimes_random
from homesvc.lab.learned.reinforcement import Episode, Gather, by_menu, gathering, reinforce
from homesvc.lab.voices import Voice

BATCH = 40
_DIALOGUES, _TRACKED, _SOURCE_DIALOGUES = 600, 1000, 100


def train(name: str, lesson: Lesson) -> Arrays:
    (_, traits), *others = lesson.described()
    weights = train_tracker(lesson, [lesson.voice, *lesson.others])
    learner = GpLearner(METHODS[name], traits, lesson.rng())
    if name == "dtc" and others:
        source = source_points((experience(lesson, voice, weights), its) for voice, its in others)
        learner.transfer(source, lesson.transfer, lesson.selection)
    reinforce(learner, gatherer(lesson, lesson.voice, weights), lesson.scaled(_DIALOGUES), BATCH)
    assert learner.mean
    return {"tracker": weights, "traits": traits, **learner.mean._asdict()}


def start(arrays: Arrays, situation: Situation) -> Manager:
    policy = greedy(Mean(arrays["centres"], arrays["weights"]), arrays["traits"])
    return planner(arrays["tracker"], policy)(situation)


def planner(weights: Array, policy: Policy) -> Planner:
    return partial(LearnedManager, tracking=partial(MenuState, weights=weights), policy=policy)


def train_tracker(lesson: Lesson, voices: Sequence[Voice]) -> Array:
    """The first voice gives half of the dialogues, if there are others."""
    tracking, count = partial(MenuState, weights=UNTRAINED), lesson.scaled(_TRACKED)
    policy, dialogues = sometimes_random(cautious, 0.4, lesson.rng()), []
    for number, voice in enumerate(voices):
        share = -(-count // (len(voices) - 1)) if number else count
        dialogues += lesson.practice(voice, TREE_USERS, 0).dialogues(tracking, policy, share)
    return fit_tracker(lesson.situation(voices[0]), dialogues)


def gatherer(lesson: Lesson, voice: Voice, weights: Array) -> Gather:
    practice = lesson.practice(voice, TREE_USERS, 1)
    return gathering(practice, partial(MenuState, weights=weights), by_menu)


def experience(lesson: Lesson, voice: Voice, weights: Array) -> list[Episode]:
    """Another speaker's episodes, from a policy that is still learning that speaker."""
    learner = GpLearner(METHODS["dtc"], np.zeros(0), lesson.rng())
    gather, count = gatherer(lesson, voice, weights), lesson.scaled(_SOURCE_DIALOGUES)
    reinforce(learner, gather, count, BATCH)
    return gather(learner.exploring(1), count)


def source_points(sources: Iterable[tuple[Sequence[Episode], Array]]) -> Points:
    """From each speaker's episodes and traits."""
    return Points.joined(td_points(e, traits) for episodes, traits in sources for e in episodes)
