"""The menu tree as arrays, so that all goals are weighed at once."""

from collections import Counter

import numpy as np

from homesvc.dialogue.evidence import Array, Indices
from homesvc.dialogue.manager import Screen, Situation
from homesvc.home.words import BACK, NO, YES, Goal

SILENCE = -1
"""In place of a word, past the end of a goal."""


class Paths:
    """A node is a menu or a goal. Rows are goals, and columns count the words said so far."""

    def __init__(self, situation: Situation) -> None:
        menu, index = situation.menu, situation.vocabulary.index
        self.goals = tuple(menu.commands)
        self.menus = tuple(menu.children)
        self.nodes = self.menus + self.goals
        self.number = {path: place for place, path in enumerate(self.nodes)}
        self.lengths = np.array([len(goal) for goal in self.goals], dtype=np.intp)
        shape = (len(self.goals), int(self.lengths.max(initial=0)) + 1)
        self.words: Indices = np.full(shape, SILENCE)
        """The word that comes next."""
        self.through: Indices = np.full(shape, len(self.nodes))
        """The node that has been reached, or one past the last node."""
        self.shortcut = np.zeros(shape, dtype=bool)
        """Whether the word after next leads to only one place from here."""
        places = Counter(
            (path[:depth], path[-1]) for path in self.nodes for depth in range(len(path))
        )
        for row, goal in enumerate(self.goals):
            self.words[row, : len(goal)] = [index[word] for word in goal]
            for said in range(len(goal) + 1):
                self.through[row, said] = self.number[goal[:said]]
            for said in range(len(goal) - 1):
                self.shortcut[row, said] = places[goal[:said], goal[said + 1]] == 1
        self.yes, self.no = index[YES], index[NO]
        self.back = index[BACK if BACK in situation.enrolled else menu.wake_word]
        """The way out of a wrong menu."""

    def inside(self, path: Goal) -> Indices:
        """1 for each goal that starts with `path`, and 0 for the others."""
        starts: Indices = (self.through[:, len(path)] == self.number[path]).astype(np.intp)
        return starts

    def shared(self, path: Goal) -> Indices:
        """How many first words each goal has in common with `path`."""
        route = [self.number[path[:depth]] for depth in range(1, len(path) + 1)]
        count: Indices = (self.through[:, 1 : len(path) + 1] == route).sum(axis=1)
        return count

    def answers(self, screen: Screen) -> Indices:
        """For each goal, what a person who wants it says to this screen."""
        if screen.confirm:
            return np.where(self.inside(screen.confirm), self.yes, self.no)
        return np.where(self.inside(screen.menu), self.words[:, len(screen.menu)], self.back)

    def masses(self, belief: Array) -> Array:
        """The belief in each node, from (goals, 1), or from (goals, words said) by its depth."""
        spread = np.broadcast_to(belief, self.through.shape).ravel()
        return np.asarray(np.bincount(self.through.ravel(), spread)[: len(self.nodes)], float)
