from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homesvc.speech.hmm import PAUSE, PAUSE_FRAME, SKIP, decode


def worth(ratios, spans):
    """Of one path, which gives each state its frames from start up to end."""
    total = 0.0
    for state, (start, end) in enumerate(spans):
        total += ratios[state, start:end].sum() if end > start else -SKIP
        if state and (gap := start - spans[state - 1][1]):
            total -= PAUSE + PAUSE_FRAME * gap
    return total


def every_path(states, frames):
    for edges in product(range(frames + 1), repeat=2 * states):
        if list(edges) == sorted(edges):
            yield list(zip(edges[::2], edges[1::2], strict=True))


PATHS = list(every_path(3, 6))


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 5, 20]))
def test_decoding_finds_the_best_of_all_paths(seed, spread):
    ratios = np.random.default_rng(seed).normal(0, spread, (3, 2, 6)).astype(np.float32)
    paths = decode(ratios)
    for word in range(2):
        best = max(worth(ratios[:, word], path) for path in PATHS)
        found = list(zip(paths.starts[:, word], paths.ends[:, word], strict=True))
        assert paths.scores[word] == pytest.approx(best, abs=1e-3)
        assert worth(ratios[:, word], found) == pytest.approx(best, abs=1e-3)


def test_a_word_that_a_pause_breaks_is_found_whole():
    said = np.array([-1] * 5 + [0, 0, 1, 1] + [-1] * 12 + [2, 2, 2] + [-1] * 4)
    ratios = np.where(np.arange(3)[:, None] == said, 6, -6).astype(np.float32)
    assert decode(ratios[:, None]).states(0, len(said)).tolist() == said.tolist()


def test_the_first_half_of_a_word_is_worth_more_unfinished():
    said = np.array([-1, -1, 0, 0, 1, 1])
    ratios = np.where(np.arange(4)[:, None] == said, 6, -6).astype(np.float32)
    paths = decode(ratios[:, None])
    assert (paths.unfinished[0], paths.scores[0]) == (24, 24 - 2 * SKIP)
