"""Training and running `lstm` and `general`: recurrent trackers under the rule-based policy."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.dialogue.manager import Manager, Situation
from homesvc.lab.learned.lesson import SLOT_USERS, Lesson
from homesvc.lab.learned.manager import Arrays, LearnedManager, Tracking, sometimes_random
from homesvc.lab.learned.networks import (
    GeneralNetwork,
    Network,
    NetworkTracker,
    SlotNetwork,
    examples,
    fit_network,
)
from homesvc.lab.learned.practice import Dialogue, Practice
from homesvc.lab.learned.rules import EvidenceTracker, Rule
from homesvc.lab.learned.slot_recipes import slot_tracking, tuned
from homesvc.lab.learned.slots import Slots, values_of
from homesvc.lab.learned.weights import restore, seeded, to_arrays

SMALL, LARGE = (25, 75), (75, 150)
_CORPUS = 3000
_STEPS = {"lstm": 400, "general": 300}
_DESIGNS: dict[str, Arrays] = {
    "lstm": {"sizes": SMALL, "dropout": 0.0},
    "general": {"extras": ["accuracy"], "dropout": 0.0},
}

Corpus = Sequence[tuple[Sequence[Dialogue], Array]]
"""Each speaker's dialogues and traits."""


def train(name: str, lesson: Lesson) -> Arrays:
    (own, traits), *others = lesson.described()
    shares = [(own, traits, 1.0), *((voice, theirs, 1 / len(others)) for voice, theirs in others)]
    corpus = [
        (collect(lesson.practice(voice, SLOT_USERS, 0), lesson.scaled(int(share * _CORPUS))), its)
        # `general` reads each word's accuracy from the speaker's own takes.
        for voice, its, share in (shares if name == "lstm" else shares[:1])
    ]
    arrays = fit(_DESIGNS[name], lesson, corpus, traits, lesson.scaled(_STEPS[name]))
    return arrays | {"rule": tuned(lesson, tracking(arrays))}


def start(arrays: Arrays, situation: Situation) -> Manager:
    return LearnedManager(situation, tracking(arrays), Rule(*arrays["rule"]))


def collect(practice: Practice, count: int) -> list[Dialogue]:
    """Dialogues with the rule-based manager, half of them with some random actions (5.1.2)."""
    rules = slot_tracking(EvidenceTracker)
    erratic = sometimes_random(Rule(), 0.2, np.random.default_rng(count))
    halves = (practice.dialogues(rules, policy, -(-count // 2)) for policy in (Rule(), erratic))
    return [dialogue for half in halves for dialogue in half]


def fit(design: Arrays, lesson: Lesson, corpus: Corpus, traits: Array, steps: int) -> Arrays:
    """A design has `sizes` for the tracker with a filter for each slot, or else `extras`."""
    values = values_of(lesson.menu)
    arrays = design | {"traits": traits, "language": lesson.language}
    if "sizes" in design:
        arrays["slots"], arrays["words"] = zip(*values, strict=True)
    slots = Slots(lesson.situation(lesson.voice), values)
    with seeded(lesson.seed):
        network = _network(arrays, slots)
        taught = [each for part in corpus for each in examples(network, slots, *part)]
        fit_network(network, slots, taught, steps, lesson.rng())
    return arrays | to_arrays(network)


def tracking(arrays: Arrays) -> Tracking:
    names = zip(arrays.get("slots", ()), arrays.get("words", ()), strict=True)
    values = [(int(slot), str(word)) for slot, word in names]
    depth = values[-1][0] + 1 if values else 0
    return slot_tracking(partial(_tracker, arrays), depth, values)


def _tracker(arrays: Arrays, slots: Slots) -> NetworkTracker:
    network = _network(arrays, slots)
    restore(network, arrays)
    return NetworkTracker(network, arrays["traits"])


def _network(arrays: Arrays, slots: Slots) -> Network:
    dropout = float(arrays["dropout"])
    if "sizes" in arrays:
        return SlotNetwork(slots, len(arrays["traits"]), list(map(int, arrays["sizes"])), dropout)
    return GeneralNetwork(slots, list(arrays["extras"]), str(arrays["language"]), dropout)
