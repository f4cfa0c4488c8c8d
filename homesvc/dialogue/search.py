"""Chooses what to do by looking one utterance ahead.

Each screen worth showing is tried against examples of how the person's answer may be heard. The
belief that each example leads to is valued by the best of a few simple plans, each an alpha vector
over the goals: a rollout on base policies (Bertsekas and Castañon, 1999). All values are costs, in
words.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from homesvc.dialogue.evidence import Array, Indices
from homesvc.dialogue.hearing import Hearing
from homesvc.dialogue.manager import Choice, Screen, Situation
from homesvc.dialogue.paths import Paths
from homesvc.home.words import NO, YES, Goal

# The breadth of the search.
_MENUS_SHOWN = 4
_QUESTIONS = 3
_PLANS = 16
_ANSWERS = 24
_SETTLED = 0.95

# How strongly a word must beat the others: to move on, and to send a command.
_RIVALRY_TO_MOVE = 0.2
_RIVALRY_TO_SEND = 3.0
_RIVALRY_OF_YES = 0.5
_RIVALRY_TO_MEND, _MOST_EFFORT = 1.0, 4.0
_WORDS_TO_MEND = 3

_HOPELESS = 0.25
"""The chance that a screen's answer cannot be made out today, however often it is said."""
_FAILS_ANYWAY = 0.3
"""The chance that a screen which is not hopeless must be shown once more."""
_UNPROMPTED = 10
"""A command that comes when nobody wanted any costs as much as so many wrong ones."""
_PATIENCE = 2.5
_WEARY_WORD = 1.15
"""What a word is worth after so many tries in one menu, when the person may well give up."""
_WRONG_GUESS, _RIGHT_GUESS = 0.2, -0.05
"""Beside the word that answers it, a wrong guess annoys a little and a right one reassures."""


class Search:
    def __init__(self, situation: Situation, paths: Paths, hearing: Hearing) -> None:
        self._paths, self._hearing = paths, hearing
        self._can_confirm = situation.enrolled.issuperset((YES, NO))
        # A wrong command is put right with further words, and each of them may go wrong in turn.
        tries = float(np.median(hearing.tries(_RIVALRY_TO_MEND)))
        effort = min(tries**_WORDS_TO_MEND, _MOST_EFFORT)
        self._costs = effort * np.array([situation.menu.costs[goal] for goal in paths.goals])
        self._rows = np.arange(len(paths.goals))

        to_move = hearing.tries(_RIVALRY_TO_MOVE)
        self._back = float(to_move[paths.back])
        self._yes_or_no = float(hearing.tries(_RIVALRY_OF_YES)[[paths.yes, paths.no]].mean())
        self._step = np.append(to_move, 0.0)[paths.words]
        """(goals, words said): the tries that the next word takes."""
        last = (self._rows, paths.lengths - 1)
        self._step[last] = hearing.tries(_RIVALRY_TO_SEND)[paths.words[last]]

    def choose(
        self, state: Array, screen: Screen, tried: Mapping[Screen, float], may_act: bool
    ) -> Choice:
        """`state` is the tracker's. `tried` counts the answers that each screen has had."""
        paths = self._paths
        belief = state.sum(axis=1)
        weary = sum(count for (menu, _), count in tried.items() if menu == screen.menu) > _PATIENCE
        anybody = belief.sum()
        state, belief = state / belief.sum(), belief / belief.sum()
        masses = paths.masses(belief[:, None])
        menus = [paths.menus[i] for i in _likeliest(masses[: len(paths.menus)], _PLANS)]
        goals = _likeliest(belief, _PLANS)
        to_go = _from_here(self._steps(belief, masses, tried))
        plans = self._plans(screen.menu, menus, goals, to_go, masses, tried) * belief
        stuck = 1 + plans.sum(axis=1).min()

        # Running ahead of what the person has said may save a word, but it bewilders, and the
        # word that was still to come would repeat the command.
        named = paths.masses(_from_here(state)) > masses / 4
        likeliest, costs = paths.goals[goals[0]], dict[Choice, float]()
        if may_act and named[paths.number[likeliest]]:
            risk = anybody * self._guesses(goals[:1], to_go)[0] @ belief
            risk += (1 - anybody) * _UNPROMPTED * self._costs[goals[0]]
            costs[Choice("act", likeliest)] = float(risk) / (_WEARY_WORD if weary else 1)
        for option in self._options(menus, likeliest, masses, named, screen):
            hopeless = _hopeless(tried.get(option, 0.0))
            ahead = 1 + self._after_answer(paths.answers(option), belief, plans)
            cost = (1 - hopeless) * ahead + hopeless * stuck
            if option.confirm:
                right = masses[paths.number[option.confirm]]
                cost += right * _RIGHT_GUESS + (1 - right) * _WRONG_GUESS
                costs[Choice("confirm", option.confirm)] = cost
            else:
                costs[Choice("show", option.menu)] = cost
        return min(costs, key=costs.__getitem__)

    def _options(
        self,
        menus: list[Goal],
        likeliest: Goal,
        masses: Array,
        named: NDArray[np.bool_],
        screen: Screen,
    ) -> list[Screen]:
        paths = self._paths
        # Of nested menus that are about as likely, the innermost is the one worth showing.
        shown = sorted(menus, key=lambda menu: -masses[paths.number[menu]] * (1 + len(menu)))
        shown = [menu for menu in shown if named[paths.number[menu]]]
        shown = list(dict.fromkeys([screen.menu, *shown[:_MENUS_SHOWN], ()]))
        options = [Screen(menu) for menu in shown]
        if self._can_confirm:
            asked = [likeliest] if named[paths.number[likeliest]] else []
            asked += [menu for menu in shown if menu][:_QUESTIONS]
            asked += self._offers(screen.menu, masses)[:1]
            # A yes to a menu sends nothing, so it is worth a word only while there is doubt.
            asked = [p for p in asked if p == likeliest or masses[paths.number[p]] < _SETTLED]
            options += [Screen(path[:-1], path) for path in dict.fromkeys(asked)]
        return options

    def _plans(
        self,
        here: Goal,
        menus: list[Goal],
        goals: Indices,
        to_go: Array,
        masses: Array,
        tried: Mapping[Screen, float],
    ) -> Array:
        """(plans, goals): what each plan costs a person who wants each goal."""
        paths = self._paths
        follow = {menu: self._follow(menu, to_go) for menu in menus}
        wanted = self._rows == goals[:, None]
        plans = [*follow.values(), *self._guesses(goals, to_go)]
        if self._can_confirm:
            for row, is_it in zip(goals, wanted, strict=True):
                goal = paths.goals[row]
                if goal[:-1] in follow:
                    doubt = _hopeless(tried.get(Screen(goal[:-1], goal), 0.0))
                    plans.append(self._yes_or_no / (1 - doubt) + follow[goal[:-1]] * ~is_it)
            # The rest of the offers, for when the first has been turned down.
            offers = self._offer(here, masses, start=1) + to_go[:, len(here) + 1]
            plans.append(np.where(paths.inside(here), offers, offers.max() + to_go[:, 0]))
        return np.array(plans)

    def _guesses(self, goals: Indices, to_go: Array) -> Array:
        """Send each of the goals. Someone who wanted another must also begin again."""
        cost: Array = (self._costs[goals, None] + to_go[:, 0]) * (self._rows != goals[:, None])
        return cost

    def _steps(self, belief: Array, masses: Array, tried: Mapping[Screen, float]) -> Array:
        """(goals, words said): the tries for the next word, given how each menu has gone so far."""
        steps = self._step.copy()
        for (menu, question), count in tried.items():
            if question is None:
                inside = self._paths.inside(menu) == 1
                ways = [steps[inside, len(menu)] / (1 - _hopeless(count))]
                if self._can_confirm:
                    ways.append(self._offer(menu, masses, start=0)[inside])
                steps[inside, len(menu)] = min(ways, key=lambda way: way @ belief[inside])
        return steps

    def _follow(self, menu: Goal, to_go: Array) -> Array:
        """Show the menu, and then go where the person's words lead."""
        shared = self._paths.shared(menu)
        cost: Array = to_go[self._rows, shared] + self._back * (shared < len(menu))
        return cost

    def _offer(self, menu: Goal, masses: Array, start: int) -> Array:
        """The tries to get past the menu by offering its entries in turn, from rank `start`."""
        paths = self._paths
        offers = [paths.number[offer] for offer in self._offers(menu, masses)]
        turns = np.full(len(paths.nodes) + 1, len(offers))
        turns[np.roll(offers, -start)] = np.arange(1, len(offers) + 1)
        cost: Array = self._yes_or_no * turns[paths.through[:, len(menu) + 1]]
        return cost

    def _offers(self, menu: Goal, masses: Array) -> list[Goal]:
        paths = self._paths
        entries = np.unique(paths.through[paths.inside(menu) == 1, len(menu) + 1])
        return [paths.nodes[entries[i]] for i in _likeliest(masses[entries], len(entries))]

    def _after_answer(self, answers: Indices, belief: Array, plans: Array) -> float:
        """The expected cost of the best plan, once an answer has been heard."""
        chances = np.asarray(np.bincount(answers, belief), float)
        words = _likeliest(chances, min(_ANSWERS, int(np.count_nonzero(chances))))
        by_word = (answers == words[:, None]) @ plans.T  # (words, plans)
        heard, weights = self._hearing.examples(words)
        best = (heard @ by_word).min(axis=2) / (heard @ chances[words])  # (words, examples)
        return float(chances[words] @ (weights * best).sum(axis=1) / chances[words].sum())


def _from_here(table: Array) -> Array:
    """Each entry, added to those on its right."""
    return table[:, ::-1].cumsum(axis=1)[:, ::-1]


def _likeliest(chances: Array, count: int) -> Indices:
    return np.argsort(-chances, kind="stable")[:count]


def _hopeless(failures: float) -> float:
    """Bayes's rule, given that so many answers to a screen have not settled it."""
    if failures == 0:
        return 0.0
    return float(_HOPELESS / (_HOPELESS + (1 - _HOPELESS) * _FAILS_ANYWAY ** min(failures, 10)))
