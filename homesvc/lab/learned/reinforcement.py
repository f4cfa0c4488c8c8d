"""Dialogues as episodes with rewards, and the one loop that trains every policy on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from homesvc.dialogue.evidence import Array, Indices
from homesvc.home.words import Goal
from homesvc.lab.learned.manager import Flags, Policy, Step, Tracking
from homesvc.lab.learned.practice import Dialogue, Practice
from homesvc.simulation.dialogues import SUCCESS

_MOVE = 10.0


class Episode(NamedTuple):
    """Each array has a row for each step."""

    features: Array
    allowed: Flags
    actions: Indices
    chances: Array
    rewards: Array

    def returns(self, discount: float) -> Array:
        weights = discount ** np.arange(len(self.rewards))
        return np.asarray(np.cumsum((weights * self.rewards)[::-1])[::-1] / weights)


class Learner(Protocol):
    def exploring(self, progress: float) -> Policy:
        """The policy to practise with, when this share of the training is done."""

    def learn(self, episodes: Sequence[Episode]) -> None: ...


Rewarding = Callable[[Dialogue], Iterable[Episode]]
Gather = Callable[[Policy, int], list[Episode]]
"""Plays so many dialogues with a policy."""


def reinforce(learner: Learner, gather: Gather, dialogues: int, batch: int) -> None:
    for done in range(0, dialogues, batch):
        policy = learner.exploring(done / dialogues)
        if episodes := gather(policy, min(batch, dialogues - done)):
            learner.learn(episodes)


def gathering(practice: Practice, tracking: Tracking, rewarding: Rewarding) -> Gather:
    return lambda policy, count: [
        episode
        for dialogue in practice.dialogues(tracking, policy, count)
        for episode in rewarding(dialogue)
    ]


def by_outcome(dialogue: Dialogue) -> Iterator[Episode]:
    """A word costs 1, and the right command earns 20."""
    yield _episode(dialogue.steps, SUCCESS * dialogue.success - 1)


def by_menu(dialogue: Dialogue) -> Iterator[Episode]:
    """An episode for each menu: a question costs 1, and a move wins or loses 10."""
    steps: list[Step] = []
    for step in dialogue.steps:
        if steps and step.screen.menu != steps[0].screen.menu:
            steps = []  # A word was taken for the wake word, which no policy chose.
        steps.append(step)
        choice, menu = step.view.choices[step.action], step.screen.menu
        if choice and choice.kind != "confirm" and choice.path != menu:
            yield _episode(steps, _MOVE if _is_right(menu, choice.path, dialogue.goal) else -_MOVE)
            steps = []
    if steps:
        yield _episode(steps, -_MOVE)


def _is_right(menu: Goal, target: Goal, goal: Goal) -> bool:
    if len(target) < len(menu):
        return goal[: len(menu)] != menu
    return goal[: len(target)] == target


def _episode(steps: Sequence[Step], last_reward: float) -> Episode:
    rows = [(step.view.features, step.view.allowed, step.action, step.chance) for step in steps]
    features, allowed, actions, chances = map(np.array, zip(*rows, strict=True))
    rewards = np.append(np.full(len(steps) - 1, -1.0), last_reward)
    return Episode(features, allowed, actions, chances, rewards)
