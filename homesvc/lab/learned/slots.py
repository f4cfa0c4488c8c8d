"""The slot-based state (Casanueva 2017, section 5.1), summed up as in Malviya 2022, section 4.5.3.

Slot n holds a goal's nth word, and the person may give the words in any order. To ask for a slot
is to show the menu that leads to it, and to confirm it is to ask about the path that ends in it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from homesvc.dialogue.evidence import NONE, Array, Indices
from homesvc.dialogue.manager import Choice, Screen, Situation
from homesvc.dialogue.paths import Paths
from homesvc.home.menu import Menu
from homesvc.home.words import NO, YES, Goal
from homesvc.lab.learned.expertise import Expertise
from homesvc.lab.learned.manager import CLEAR, View

Value = tuple[int, str]
"""A slot and its word, which is "" for a goal that has ended."""

_LEAST = 0.3
"""No question rests on a path that is less likely."""
_LEAST_TO_SEND = 0.6
"""Above a toss between "up" and "down": the word that was still to come would send it again."""
_FLOOR = 0.003
_OPEN, _UNASKED, _BACK = 0.15, 0.03, 0.5
"""Beside an answer, how likely another word is at the top menu and elsewhere, and "back"."""


class Clue(IntEnum):
    """What one turn says of one value."""

    HEARD = 0
    LOG_HEARD = 1
    AFFIRMED = 2
    DENIED = 3
    OFFERED = 4
    SHOWN = 5
    ENDED = 6


class Part(IntEnum):
    """The features that each slot has. After all of them come `ASKED`, `TURNS` and `INITIATIVE`."""

    CHANCE = 0
    RIVAL = 1
    NEEDED = 2
    TRIES = 3


ASKED, TURNS, INITIATIVE = -3, -2, -1


def part(features: Array, which: Part) -> Array:
    return np.asarray(features[:ASKED].reshape(len(Part), -1)[which])


def values_of(menu: Menu, depth: int = 0) -> list[Value]:
    depth = max(depth, *map(len, menu.commands))
    return sorted({value for goal in menu.commands for value in _padded(goal, depth)})


def _padded(goal: Goal, depth: int) -> list[Value]:
    return list(enumerate(goal + ("",) * (depth - len(goal))))


class _Layout(NamedTuple):
    """How one screen turns evidence into clues."""

    expected: Array
    """(words + 1,)"""
    clues: Array
    """(values, clues): which of them apply."""
    sources: Indices
    """(values, clues): the word that each is read from."""


class Slots:
    def __init__(self, situation: Situation, values: Sequence[Value]) -> None:
        self.situation, self.values = situation, values
        self.paths = Paths(situation)
        self.slot = np.array([slot for slot, _ in values])
        self.depth = int(self.slot.max()) + 1
        self._number = {value: place for place, value in enumerate(values)}
        self.goals = np.array([self._numbers(_padded(g, self.depth)) for g in self.paths.goals])
        """(goals, slots): the values that make up each goal."""
        self._words = np.array([situation.vocabulary.index.get(w, NONE) for _, w in values])
        self._ended = np.array([not word for _, word in values])
        sayable = [situation.enrolled.issuperset(goal) for goal in self.paths.goals]
        self._prior = np.log(np.where(sayable, 1, 1e-3))
        self._layouts: dict[Screen, _Layout] = {}

    def clues(self, evidence: Array, screen: Screen) -> Array:
        """(values, clues). As with a grammar, the words that answer the screen are favoured."""
        layout = self._layouts.get(screen) or self._layouts.setdefault(
            screen, self._lay_out(screen)
        )
        heard = evidence * layout.expected
        heard /= heard.sum()
        clues = layout.clues * heard[layout.sources]
        clues[:, Clue.LOG_HEARD] = layout.clues[:, Clue.LOG_HEARD] * (
            np.log1p(evidence[self._words] / _FLOOR) / -np.log(_FLOOR)
        )
        clues[:, Clue.OFFERED :] = layout.clues[:, Clue.OFFERED :]
        return clues

    def _lay_out(self, screen: Screen) -> _Layout:
        menu, asked = screen
        paths, entries = self.paths, self.situation.menu.children[menu]
        offered = self._numbers([(len(menu), word) for word in entries])
        shown = self._numbers(list(enumerate(asked or menu)))
        expected = np.full(len(self.situation.vocabulary) + 1, _UNASKED if menu or asked else _OPEN)
        expected[[paths.yes, paths.no] if asked else self._words[offered]] = 1
        expected[paths.back], expected[NONE] = _BACK if menu else _UNASKED, _UNASKED

        clues = np.zeros((len(self.values), len(Clue)))
        # An answer to this menu says nothing of another slot that has the same word.
        elsewhere = np.isin(self._words, self._words[offered]) & (self.slot != len(menu))
        clues[~self._ended & ~(elsewhere & bool(menu)), : Clue.AFFIRMED] = 1
        clues[shown, Clue.AFFIRMED], clues[shown[-1:], Clue.DENIED] = bool(asked), 1
        clues[offered, Clue.OFFERED], clues[shown, Clue.SHOWN] = not asked, 1
        clues[:, Clue.ENDED] = self._ended
        sources = np.tile(self._words[:, None], len(Clue))
        sources[:, Clue.AFFIRMED] = paths.yes
        sources[:, Clue.DENIED] = paths.no if asked else paths.back
        return _Layout(expected, clues, sources)

    def joint(self, scores: Array) -> Array:
        """The product of the slots' beliefs over the valid goals, from their logarithms."""
        logs = scores[self.goals].sum(axis=1) + self._prior
        odds: Array = np.exp(logs - logs.max())
        return odds / float(odds.sum())

    def _numbers(self, values: list[Value]) -> list[int]:
        return [self._number[value] for value in values]


class SlotTracker(Protocol):
    def begin(self) -> None: ...

    def hear(self, clues: Array, evidence: Array) -> Array:
        """The logarithm of the belief in each value, up to a constant for each slot."""


class SlotState:
    """Its actions are to ask for each slot, to confirm each slot, and last to act."""

    def __init__(
        self,
        situation: Situation,
        values: Sequence[Value],
        tracker: Callable[[Slots], SlotTracker],
    ) -> None:
        self._slots, self._menu = Slots(situation, values), situation.menu
        self._tracker = tracker(self._slots)
        self._expertise = Expertise(situation)
        self._can_confirm = situation.enrolled.issuperset((YES, NO))
        self._tries: Counter[Goal] = Counter()

    def begin(self) -> None:
        self._tracker.begin()
        self._tries.clear()

    def hear(self, evidence: Array, screen: Screen) -> View:
        slots, paths = self._slots, self._slots.paths
        belief = slots.joint(self._tracker.hear(slots.clues(evidence, screen), evidence))
        masses = paths.masses(belief[:, None]).tolist()
        self._tries[screen.menu] += 1
        self._expertise.hear(evidence, screen)

        parts = np.zeros((len(Part), slots.depth))
        choices: list[Choice | None] = [None] * (2 * slots.depth + 1)
        path: Goal = ()
        reached = 1.0
        while words := self._menu.children.get(path):
            slot, entries = len(path), [masses[paths.number[*path, word]] for word in words]
            chance, rival, *_ = (*sorted(entries, reverse=True), 0.0)
            parts[:, slot] = chance, rival, 1, min(self._tries[path], 4) / 4
            menu, path = path, (*path, words[entries.index(chance)])
            if reached >= _LEAST and chance < CLEAR:
                choices[slot] = Choice("show", menu)
                choices[slots.depth + slot] = Choice("confirm", path) if self._can_confirm else None
            reached = chance
        choices[-1] = Choice("act", path) if reached >= _LEAST_TO_SEND else None
        whole = bool(screen.confirm), self._tries.total() / 10, self._expertise.initiative
        goals = dict(zip(paths.goals, belief.tolist(), strict=True))
        return View(np.append(parts, whole), tuple(choices), goals)
