"""People who want one command and say words until they get it, or give up."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from homesvc.dialogue.manager import Screen
from homesvc.home.words import BACK, NO, YES, Goal


class Expertise(NamedTuple):
    """How often a word is swapped for one of five others (Casanueva 2017, appendix B.1.2)."""

    swaps: float
    deviation: float


NOVICE, INTERMEDIATE, EXPERT = Expertise(0.1, 0.05), Expertise(0.05, 0.05), Expertise(0.0, 0.0)


class TreeUser:
    """Says the next word, answers yes or no, and goes back from a wrong menu (appendix B.1.1)."""

    def __init__(
        self, goals: Sequence[Goal], rng: np.random.Generator, expertise: Expertise = EXPERT
    ) -> None:
        self._goals, self._rng = goals, rng
        self._chances = np.full(len(goals), 1 / len(goals))
        words = sorted({word for goal in goals for word in goal} | {YES, NO, BACK})
        self._swaps = {
            word: (rng.normal(*expertise), rng.permutation([w for w in words if w != word])[:5])
            for word in words
        }
        self.goal: Goal = ()

    def start(self) -> None:
        self.goal = self._goals[self._rng.choice(len(self._goals), p=self._chances)]
        self._said: list[str] = []
        self._asked: Counter[int] = Counter()

    def say(self, screen: Screen) -> str | None:
        """The next word, or None to give up."""
        word = self._intend(screen)
        if word is None:
            return None
        self._said.append(word)
        chance, others = self._swaps[word]
        return str(self._rng.choice(others)) if self._rng.random() < chance else word

    def _intend(self, screen: Screen) -> str | None:
        if screen.confirm:
            return YES if self._wants(screen.confirm) else NO
        return self.goal[len(screen.menu)] if self._wants(screen.menu) else BACK

    def _wants(self, path: Goal) -> bool:
        return self.goal[: len(path)] == path


class SlotUser(TreeUser):
    """Gives the goal's words in any order at the top, and has favourite goals (appendix B.1.2).

    Any other menu is a request for one slot, which is answered.
    """

    def __init__(
        self, goals: Sequence[Goal], rng: np.random.Generator, expertise: Expertise = EXPERT
    ) -> None:
        super().__init__(goals, rng, expertise)
        liking = rng.normal(self._chances, 0.05).clip(min=1e-9)
        self._chances = liking / liking.sum()

    def _intend(self, screen: Screen) -> str | None:
        if screen != Screen():
            return super()._intend(screen)
        unsaid = [word for word in self.goal if word not in self._said] or list(self.goal)
        return unsaid[self._rng.integers(len(unsaid))]


class GoalDirectedUser(TreeUser):
    """Counts the turns spent on each word, and gives up past a limit (Pietquin 2004, 5.2.1)."""

    def __init__(self, goals: Sequence[Goal], rng: np.random.Generator, patience: int = 3) -> None:
        super().__init__(goals, rng)
        self._patience = patience

    def _intend(self, screen: Screen) -> str | None:
        # The word at stake is the first one that the box has not got right.
        at_stake = next(n for n in range(len(screen.menu), -1, -1) if self._wants(screen.menu[:n]))
        self._asked[at_stake] += 1
        return super()._intend(screen) if self._asked[at_stake] <= self._patience else None


class BayesianUser(GoalDirectedUser):
    """A sample from Pietquin's network (2004, 5.3.2), with one word to a turn.

    With chance `initiative` they give the word after the one asked for, and with chance `unhelpful`
    a wrong one of the menu's. The more initiative, the less patience.
    """

    def __init__(
        self,
        goals: Sequence[Goal],
        rng: np.random.Generator,
        initiative: float = 0.2,
        unhelpful: float = 0.02,
    ) -> None:
        super().__init__(goals, rng, patience=round(1 / max(initiative, 1e-3)))
        self._initiative, self._unhelpful = initiative, unhelpful

    def _intend(self, screen: Screen) -> str | None:
        word, depth = super()._intend(screen), len(screen.menu)
        if word in (None, YES, NO, BACK):
            return word
        if self._rng.random() < self._unhelpful:
            wrong = {goal[depth] for goal in self._goals if goal[:depth] == screen.menu} - {word}
            return str(self._rng.choice(sorted(wrong))) if wrong else word
        ahead = self.goal[depth + 1 :]
        return ahead[0] if ahead and self._rng.random() < self._initiative else word


class AgendaUser(TreeUser):
    """Works through a stack of words, and may change goal on the way (Malviya 2022, chapter 4).

    With chance `overlooks`, they let the box's mistake pass and say what is next on the stack.
    """

    def __init__(
        self,
        goals: Sequence[Goal],
        rng: np.random.Generator,
        overlooks: float = 0.1,
        changes: float = 0.4,
    ) -> None:
        super().__init__(goals, rng)
        self._overlooks, self._changes = overlooks, changes

    def start(self) -> None:
        super().start()
        self._agenda = list(reversed(self.goal))
        changes = self._rng.random() < self._changes and len(self.goal) > 1
        self._change_after = self._rng.integers(1, len(self.goal)) if changes else None

    def _intend(self, screen: Screen) -> str | None:
        if len(self._said) == self._change_after:
            self.goal = self._goals[int(self._rng.integers(len(self._goals)))]
            self._agenda = []
        if not self._wants(screen.confirm or screen.menu):
            if not self._agenda or self._rng.random() >= self._overlooks:
                self._agenda.append(NO if screen.confirm else BACK)
        elif screen.confirm:
            self._agenda = [*reversed(self.goal[len(screen.confirm) :]), YES]
        else:
            self._agenda = list(reversed(self.goal[len(screen.menu) :]))
        return self._agenda.pop()


UserKind = Callable[[Sequence[Goal], np.random.Generator], TreeUser]

USERS: dict[str, UserKind] = {
    "cooperative": TreeUser,
    "intermediate": partial(TreeUser, expertise=INTERMEDIATE),
    "novice": partial(TreeUser, expertise=NOVICE),
    "slot-expert": SlotUser,
    "slot-intermediate": partial(SlotUser, expertise=INTERMEDIATE),
    "slot-novice": partial(SlotUser, expertise=NOVICE),
    "impatient": GoalDirectedUser,
    "bayesian": BayesianUser,
    "agenda": AgendaUser,
    "agenda-unfriendly": partial(AgendaUser, overlooks=0.7),
}
