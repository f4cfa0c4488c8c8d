"""Runs simulated tasks through a conversation, and scores them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.evidence import Array
from homesvc.dialogue.manager import Screen
from homesvc.home.words import YES, Goal
from homesvc.simulation.channels import Channel
from homesvc.simulation.users import UserKind

MOST_WORDS = 30
SUCCESS = 20


@dataclass(frozen=True)
class Results:
    """Each array has one entry for each task, but `seconds` has one for each decision."""

    success: Array
    words: Array
    fewest: Array
    """The words that a perfect recogniser would need."""
    seconds: Array

    @property
    def reward(self) -> Array:
        return SUCCESS * self.success - self.words

    @property
    def lost(self) -> Array:
        return SUCCESS - self.fewest - self.reward

    @classmethod
    def pooled(cls, parts: Sequence[Results]) -> Results:
        columns = zip(*((p.success, p.words, p.fewest, p.seconds) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))


class Task(NamedTuple):
    goal: Goal
    success: bool
    seconds: list[float]
    """For each word said, the time that the decision took."""


def run_tasks(
    conversation: Conversation, kind: UserKind, channel: Channel, goals: Sequence[Goal], seed: int
) -> Iterator[Task]:
    """Each task starts awake and ends at the first command sent. Nothing times out.

    A task has random numbers of its own, so that with one seed every manager meets the same goals.
    """
    rng = np.random.default_rng(seed)
    user = kind(goals, rng)
    for task in count():
        rng.bit_generator.state = np.random.PCG64([seed, task]).state
        user.start()
        turn, seconds = conversation.press(conversation.wake_word, 0.0), list[float]()
        while not turn.send and len(seconds) < MOST_WORDS:
            word = YES if turn.gathered else user.say(Screen(turn.menu, turn.confirm))
            if word is None:
                break
            recognition = channel.hear(word, rng)
            started = time.thread_time()
            turn = conversation.hear(recognition, 0.0)
            seconds.append(time.thread_time() - started)
        yield Task(user.goal, turn.send == (user.goal,), seconds)


def simulate(
    conversation: Conversation,
    kind: UserKind,
    channel: Channel,
    goals: Sequence[Goal],
    tasks: int,
    seed: int,
) -> Results:
    done = list(islice(run_tasks(conversation, kind, channel, goals, seed), tasks))
    rows = [(task.success, len(task.seconds), len(task.goal)) for task in done]
    success, words, fewest = np.array(rows, dtype=float).T
    return Results(success, words, fewest, np.concatenate([task.seconds for task in done]))
