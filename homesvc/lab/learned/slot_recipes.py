"""Training and running the slot-based managers that have a hand-written tracker."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial

from homesvc.dialogue.manager import Manager, Situation
from homesvc.lab.learned.lesson import SLOT_USERS, Lesson
from homesvc.lab.learned.manager import Arrays, LearnedManager, MisfitError, State, Tracking
from homesvc.lab.learned.practice import SITTING
from homesvc.lab.learned.q_lambda import QLambda, slot_factors, tabled
from homesvc.lab.learned.reinforcement import Gather, by_outcome, gathering, reinforce
from homesvc.lab.learned.rules import EvidenceTracker, FocusTracker, Rule, tune_rule
from homesvc.lab.learned.slots import Slots, SlotState, SlotTracker, Value, values_of

TRACKERS = {"evidence": EvidenceTracker, "focus": FocusTracker}
_TUNING, _Q_DIALOGUES = 200, 8000


def slot_tracking(
    tracker: Callable[[Slots], SlotTracker], depth: int = 0, values: Sequence[Value] = ()
) -> Tracking:
    """A policy may be tied to a number of slots, and a tracker to their values."""

    def start(situation: Situation) -> State:
        needed = values_of(situation.menu, depth)
        if depth and needed[-1][0] >= depth:
            raise MisfitError(f"commands of more than {depth} words")
        if values and (new := {word for _, word in set(needed) - set(values)} - {""}):
            raise MisfitError(f'"{min(new)}" in its new place in the menu')
        if values and not set(needed) <= set(values):
            raise MisfitError("such short commands")
        return SlotState(situation, values or needed, tracker)

    return start


def depth_of(lesson: Lesson) -> int:
    return max(map(len, lesson.menu.commands))


def tuned(lesson: Lesson, tracking: Tracking) -> tuple[float, ...]:
    practice = partial(lesson.practice, lesson.voice, SLOT_USERS, 2)
    return astuple(tune_rule(practice, tracking, lesson.scaled(_TUNING)))


def gatherer(lesson: Lesson) -> Gather:
    practice = lesson.practice(lesson.voice, SLOT_USERS, 1)
    return gathering(practice, slot_tracking(FocusTracker), by_outcome)


def train(name: str, lesson: Lesson) -> Arrays:
    if name in TRACKERS:
        return {"tracker": name, "rule": tuned(lesson, slot_tracking(TRACKERS[name]))}
    learner = QLambda(2 * depth_of(lesson) + 1, slot_factors, lesson.rng())
    reinforce(learner, gatherer(lesson), lesson.scaled(_Q_DIALOGUES), SITTING)
    states, values = learner.table()
    return {"depth": depth_of(lesson), "states": states, "values": values}


def start(arrays: Arrays, situation: Situation) -> Manager:
    if "rule" in arrays:
        tracking = slot_tracking(TRACKERS[str(arrays["tracker"])])
        return LearnedManager(situation, tracking, Rule(*arrays["rule"]))
    policy = tabled(arrays["states"], arrays["values"], slot_factors)
    return LearnedManager(situation, slot_tracking(FocusTracker, int(arrays["depth"])), policy)
