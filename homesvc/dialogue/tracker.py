"""One belief over every goal, and over how much of it the person has said.

A person mostly answers the screen, but may go on with their next word without looking, repeat
their last one, skip one, or slip. A sound may also be the television's, and nobody may want
anything at all. Each of these is a term of the forward recursion in `Tracker.hear`.
"""

from collections import deque

import numpy as np

from homesvc.dialogue.evidence import NONE, Array, Indices
from homesvc.dialogue.hearing import Hearing
from homesvc.dialogue.manager import Screen, Situation
from homesvc.dialogue.paths import Paths
from homesvc.home.words import Goal

# What a person does at one turn.
_ANSWERS = 0.7
_GOES_ON = 0.25
_REPEATS = 0.03
_TAKES_SHORTCUT = 0.2
_SKIPS = 0.02
_SLIPS = 0.002
_CHANGES_MIND = 0.01
_NEW_WISH = np.array([0.2, 0.7, 0.1])
"""Where a changed wish lies: in this menu, one menu up, or further."""
_FIRST_WISH = np.array([0.98, 0.01, 0.01])

# The room.
_INTRUSIONS = 0.03
"""Sounds that are not the person's, for each word that is."""
_LATE, _LATE_INTRUSIONS = 0.55, 3.0
"""Past this share of their time-out the person has probably stopped, and the room has not."""
_PASSES_FOR_WORD = 0.01
"""How far a word that the recogniser accepts may still be such a sound."""
_NOBODY_WHEN_CALLED = 0.005
_NOBODY_AFTERWARDS = 0.9

_FRESH_TAKES = 8.0
"""A word said n times before is heard as it was then with chance n / (n + this)."""
_MEMORY = 8

_HABIT_SHARE = 0.6
"""The most of the prior that habits can take. The rest keeps rare commands within reach."""
_HABIT_HALFWAY = 30


class Tracker:
    def __init__(self, situation: Situation, paths: Paths, hearing: Hearing) -> None:
        self._paths, self._hearing = paths, hearing
        self._prior = _prior(situation, paths.goals)
        self._rows = np.arange(len(paths.goals))
        self._skips = np.where(paths.shortcut, _TAKES_SHORTCUT, _SKIPS)
        self._past: deque[tuple[Indices, Array, float]] = deque(maxlen=_MEMORY)
        """For each recent utterance: each goal's answer, the words heard, and P(theirs)."""
        self.begin((), called=False)

    def begin(self, menu: Goal, called: bool) -> None:
        self.nobody = _NOBODY_WHEN_CALLED if called else _NOBODY_AFTERWARDS
        wish = self._afresh(menu, _FIRST_WISH)
        self.state = (1 - self.nobody) * wish / max(wish.sum(), 1e-9)
        """(goals, words said). With `nobody`, it sums to 1."""
        self._past.clear()

    def hear(self, evidence: Array, screen: Screen, lateness: float) -> float:
        """Update the belief, and return the chance that the person said this."""
        paths = self._paths
        before = self.state + _CHANGES_MIND * self._afresh(screen.menu, _NEW_WISH)
        heard = self._hearing.likelihood(evidence)
        next_word = np.append(heard, 0.0)[paths.words]

        after = before * (_SLIPS * heard.mean())
        after[:, 1:] += _GOES_ON * (before * next_word)[:, :-1]
        after[:, 1:] += _REPEATS * before[:, 1:] * next_word[:, :-1]
        # A doubtful word fits some skipped level by chance, so only a clear one is taken to skip.
        clear_word = next_word**3
        for skipped in range(1, before.shape[1] - 1):
            chance = self._skips[:, : -skipped - 1] * _SKIPS ** (skipped - 1)
            after[:, skipped + 1 :] += (
                chance * before[:, : -skipped - 1] * clear_word[:, skipped:-1]
            )

        answers = paths.answers(screen)
        answered = _ANSWERS * before * self._with_echoes(heard, answers, evidence)[:, None]
        on_course = paths.inside(screen.confirm or screen.menu)
        after += answered * (1 - on_course)[:, None]
        reached = len(screen.confirm) if screen.confirm else len(screen.menu) + 1
        after[:, reached] += answered.sum(axis=1) * on_course

        theirs = after.sum()
        rate = np.interp(lateness, (_LATE, 1), (_INTRUSIONS, _LATE_INTRUSIONS))
        intrusion = rate * (evidence[NONE] + _PASSES_FOR_WORD) / len(heard)
        after += before * intrusion
        total = after.sum() + self.nobody * intrusion
        self.state, self.nobody = after / total, float(self.nobody * intrusion / total)
        self._past.append((answers, evidence[:NONE], float(theirs / total)))
        return float(theirs / total)

    def _with_echoes(self, heard: Array, answers: Indices, evidence: Array) -> Array:
        """Each goal's likelihood, in a Pólya urn: a word tends to be misheard the same way."""
        likelihood = _FRESH_TAKES * heard[answers]
        draws = np.full(len(answers), _FRESH_TAKES)
        for earlier_answers, earlier, theirs in self._past:
            same_word = theirs * (earlier_answers == answers)
            likelihood += same_word * (earlier @ evidence[:NONE])
            draws += same_word
        return np.asarray(likelihood / draws)

    def _afresh(self, menu: Goal, shares: Array) -> Array:
        """A new wish in front of `menu`, shared out by how many menus up it lies."""
        said = self._paths.shared(menu)
        up = np.minimum(len(menu) - said, len(shares) - 1)
        state = np.zeros(self._paths.words.shape)
        state[self._rows, said] = shares[up] * self._prior / np.bincount(up, self._prior)[up]
        return state


def _prior(situation: Situation, goals: tuple[Goal, ...]) -> Array:
    sayable = np.array([1.0 if situation.enrolled.issuperset(goal) else 1e-3 for goal in goals])
    counts = np.array([situation.habits.get(goal, 0.0) for goal in goals])
    habit = _HABIT_SHARE * counts / (counts.sum() + _HABIT_HALFWAY)
    prior: Array = habit + (1 - habit.sum()) * sayable / sayable.sum()
    return prior
