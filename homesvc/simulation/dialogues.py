"""Runs simulated tasks through a conversation, and scores them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.evidence import Array
from homesvc.dialogue.manager import Screen
from homesvc.home.words import YES, Goal
from homesvc.simulation.channels import Channel
from homesvc.simulation.users import TreeUser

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
    def pooled(cls, parts: Sequence["Results"]) -> "Results":
        columns = zip(*((p.success, p.words, p.fewest, p.seconds) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def simulate(
    conversation: Conversation,
    make_user: Callable[[Sequence[Goal], np.random.Generator], TreeUser],
    channel: Channel,
    goals: Sequence[Goal],
    tasks: int,
    seed: int,
) -> Results:
    """Each task starts awake and ends at the first command sent. Nothing times out.

    A task has random numbers of its own, so that with one seed every manager meets the same goals.
    """
    rng = np.random.default_rng(seed)
    user = make_user(goals, rng)
    rows: list[tuple[bool, int, int]] = []
    seconds: list[float] = []
    for task in range(tasks):
        rng.bit_generator.state = np.random.PCG64([seed, task]).state
        user.start()
        turn, said = conversation.press(conversation.wake_word, 0.0), 0
        while not turn.send and said < MOST_WORDS:
            word = YES if turn.gathered else user.say(Screen(turn.menu, turn.confirm))
            if word is None:
                break
            recognition = channel.hear(word, rng)
            started = time.thread_time()
            turn, said = conversation.hear(recognition, 0.0), said + 1
            seconds.append(time.thread_time() - started)
        rows.append((turn.send == (user.goal,), said, len(user.goal)))
    success, words, fewest = np.array(rows, dtype=float).T
    return Results(success, words, fewest, np.array(seconds))
