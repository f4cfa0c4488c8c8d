"""Managers put to the same tasks, with the baselines tuned on those very tasks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.manager import Planner
from homesvc.dialogue.threshold import ThresholdManager
from homesvc.dialogue.tree import TreeManager
from homesvc.home.events import HeldOut
from homesvc.home.menu import Menu
from homesvc.home.profile import Profile
from homesvc.simulation.channels import Channel
from homesvc.simulation.dialogues import Results, simulate
from homesvc.simulation.users import USERS

_GRIDS: dict[str | Planner, Sequence[str | Planner]] = {
    "threshold": [
        partial(ThresholdManager, threshold=threshold)
        for threshold in (0, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
    ],
    "tree": [
        # No television speaks here, so it is spared refusing any sound.
        partial(TreeManager, asking=asking, prior_takes=prior_takes, refusal=1)
        for asking in (0.3, 1, 3, 5, 7, 10, 14)
        for prior_takes in (3, 100)
    ],
}


@dataclass(frozen=True)
class Trial:
    menu: Menu
    words: Collection[str]
    channel: Channel
    user: str
    tasks: int
    seed: int

    def run(self, manager: str | Planner, held_out: Sequence[HeldOut]) -> Results:
        """A baseline is tried with each of its settings, and scores its best reward."""
        words, profile = frozenset(self.words), Profile(wake_word=self.menu.wake_word)
        goals = [goal for goal in self.menu.commands if words.issuperset(goal)]
        runs = (
            simulate(
                Conversation(self.menu, profile, words, held_out, planner),
                USERS[self.user],
                self.channel,
                goals,
                self.tasks,
                self.seed,
            )
            for planner in _GRIDS.get(manager) or [manager]
        )
        return max(runs, key=lambda results: results.reward.mean())
