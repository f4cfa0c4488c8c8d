"""Viterbi decoding of every word at once, with a free start and end, pauses and skips.

A word is a left-to-right chain of states. A frame outside the word, or in a pause inside it,
is background, and scores 0, because frame scores are log ratios against the background.

The usual recursion steps through frames. This one steps through states, which are fewer: the best
entry into a state before frame t is a running maximum, once the state's running sum is taken out.
"""

from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Floats, Ints

STATES = 10
SKIP = 8.0
PAUSE = 4.0
PAUSE_FRAME = 0.3
"""Costs of leaving a state out, of starting a pause between two, and of each frame of it."""


@dataclass(frozen=True)
class Paths:
    scores: Floats
    """(words,): the best complete path."""
    starts: Ints
    ends: Ints
    """(states, words): a state holds the frames from start up to end, or none if skipped."""
    unfinished: Floats
    """(words,): the best path that is still inside the word after the last frame."""

    def of(self, words: Ints) -> Paths:
        return Paths(*(values[..., words] for values in vars(self).values()))

    def states(self, word: int, frames: int) -> Ints:
        """(frames,): each frame's state on that word's path, or -1."""
        times = np.arange(frames)
        inside = (self.starts[:, word, None] <= times) & (times < self.ends[:, word, None])
        return np.where(inside.any(axis=0), inside.argmax(axis=0), -1)


def decode(ratios: Floats, pause: float = PAUSE) -> Paths:
    """`ratios` is (states, words, frames)."""
    states, words, frames = ratios.shape
    times = np.arange(frames + 1)
    ramp = (times * PAUSE_FRAME).astype(np.float32)
    sums = np.zeros((states, words, frames + 1), np.float32)
    np.cumsum(ratios, axis=2, out=sums[:, :, 1:])

    # All are indexed by state, word and the count of frames consumed.
    left = np.zeros((states + 1, words, frames + 1), np.float32)
    entered = np.zeros_like(sums)
    stayed = np.full_like(sums, -np.inf)
    for state in range(states):
        if state:
            paused = np.maximum.accumulate(left[state] + ramp, axis=1) - (ramp + pause)
            np.maximum(left[state], paused, out=entered[state])
        best_entry = np.maximum.accumulate(entered[state] - sums[state], axis=1)
        np.add(sums[state, :, 1:], best_entry[:, :-1], out=stayed[state, :, 1:])
        np.maximum(stayed[state], entered[state] - SKIP, out=left[state + 1])

    starts, ends = np.zeros((2, states, words), int)
    each = np.arange(words)
    at = left[-1].argmax(axis=1)
    for state in reversed(range(states)):
        ends[state] = at
        entry = np.where(times < at[:, None], entered[state] - sums[state], -np.inf).argmax(axis=1)
        starts[state] = at = np.where(
            stayed[state, each, at] >= left[state + 1, each, at], entry, at
        )
        was_paused = entered[state, each, at] > left[state, each, at]
        if was_paused.any():
            exits = np.where(times <= at[:, None], left[state] + ramp, -np.inf).argmax(axis=1)
            at = np.where(was_paused, exits, at)
    unfinished = np.maximum(entered[1:, :, -1].max(axis=0), stayed[:, :, -1].max(axis=0))
    return Paths(left[-1].max(axis=1), starts, ends, unfinished)
