"""The hand-written trackers and policy for slots, which the learned ones are set against."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.lab.learned.manager import Flags, Tracking
from homesvc.lab.learned.practice import Practice
from homesvc.lab.learned.slots import Clue, Part, Slots, part
from homesvc.simulation.dialogues import SUCCESS

_DOUBT = 1e-3


class EvidenceTracker:
    """The chance that a value was said at least once, and not denied (Casanueva, 5.1.2)."""

    def __init__(self, slots: Slots) -> None:
        self._slot = slots.slot
        self.begin()

    def begin(self) -> None:
        self._belief = np.zeros(len(self._slot))
        self._open = np.ones(len(self._slot))
        """Each value's claim on the belief that no value has earned."""

    def hear(self, clues: Array, evidence: Array) -> Array:
        kept = 1 - clues[:, Clue.DENIED]
        belief = self._update(self._belief * kept, clues[:, Clue.HEARD] + clues[:, Clue.AFFIRMED])
        self._belief = belief / np.maximum(1, self._totals(belief))
        self._open = np.maximum(self._open * kept, _DOUBT)
        rest = (1 + _DOUBT - self._totals(self._belief)) * self._open / self._totals(self._open)
        return np.asarray(np.log(self._belief + rest))

    def _update(self, belief: Array, said: Array) -> Array:
        return np.asarray(1 - (1 - belief) * (1 - said))

    def _totals(self, values: Array) -> Array:
        return np.asarray(np.bincount(self._slot, values)[self._slot], float)


class FocusTracker(EvidenceTracker):
    """New evidence pushes the old aside: the focus baseline of Malviya 2022, chapter 3."""

    def _update(self, belief: Array, said: Array) -> Array:
        return said + np.maximum(0, 1 - self._totals(said)) * belief


@dataclass(frozen=True)
class Rule:
    """Ask, confirm, act (Casanueva 2017, section 5.1.2), with a bar of its own for menus."""

    confirm: float = 0.4
    """Below this chance, the first doubtful slot is asked for. Above it, it is confirmed."""
    move: float = 0.4
    act: float = 0.8

    def __call__(self, features: Array, allowed: Flags) -> tuple[int, float]:
        chances, last = part(features, Part.CHANCE), int(part(features, Part.NEEDED).sum()) - 1
        for slot, chance in enumerate(chances[: last + 1]):
            if chance < (self.act if slot == last else self.move):
                confirm = len(chances) + slot
                return confirm if chance >= self.confirm and allowed[confirm] else slot, 1.0
        return len(allowed) - 1, 1.0


def tune_rule(practice: Callable[[], Practice], tracking: Tracking, dialogues: int) -> Rule:
    """A grid search, with the same tasks for each rule."""

    def reward(rule: Rule) -> float:
        done = practice().dialogues(tracking, rule, dialogues)
        return sum(SUCCESS * dialogue.success - dialogue.words for dialogue in done)

    grid = product((0.3, 0.6), (0.35, 0.6), (0.7, 0.85, 0.93))
    return max((Rule(*bars) for bars in grid), key=reward)
