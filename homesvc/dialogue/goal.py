"""A POMDP with one belief over all the goals, planned by search as each word is heard."""

from collections import defaultdict

from homesvc.dialogue.evidence import Array
from homesvc.dialogue.hearing import Hearing
from homesvc.dialogue.manager import Choice, Screen, Situation
from homesvc.dialogue.paths import Paths
from homesvc.dialogue.search import Search
from homesvc.dialogue.tracker import Tracker
from homesvc.home.words import Goal


class GoalManager:
    def __init__(self, situation: Situation) -> None:
        self._paths = Paths(situation)
        hearing = Hearing(situation)
        self._tracker = Tracker(situation, self._paths, hearing)
        self._search = Search(situation, self._paths, hearing)
        self._tried: defaultdict[Screen, float] = defaultdict(float)

    def begin(self, menu: Goal, called: bool) -> None:
        self._tracker.begin(menu, called)
        self._tried.clear()

    def hear(self, evidence: Array, screen: Screen, lateness: float) -> Choice:
        if not self._paths.goals:
            return Choice("ignore")
        theirs = self._tracker.hear(evidence, screen, lateness)
        self._tried[screen] += theirs
        if theirs < 0.5:
            return Choice("ignore")
        # Whatever it reveals, nobody expects "back" to move a device.
        may_act = bool(evidence[self._paths.back] < 0.5)
        return self._search.choose(self._tracker.state, screen, self._tried, may_act)

    @property
    def belief(self) -> dict[Goal, float]:
        return dict(zip(self._paths.goals, self._tracker.state.sum(axis=1).tolist(), strict=True))
