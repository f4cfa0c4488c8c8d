import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homesvc.speech.prominence import DOUBTS, Prominence


def hearing(*stretches):
    prominence = Prominence(100)
    for frames, level in stretches:
        prominence.add(np.full(frames, level, np.float32))
    return prominence


@given(st.floats(-20, 30), st.sampled_from([1e-8, 1, 1e4]))
def test_doubt_follows_the_rise_in_decibels_whatever_the_gain(rise, gain):
    prominence = hearing((450, gain), (30, gain * 10 ** (rise / 10)), (6, gain))
    share = min(max((7 - rise) / 6, 0), 1)
    assert prominence.doubt(36, 6) == pytest.approx(share * DOUBTS[0], abs=1e-3)


def test_a_word_in_silence_is_not_doubted():
    assert hearing((30, 1e-9)).doubt(30, 0) == 0


def test_a_slow_speakers_own_words_are_not_taken_for_the_room():
    prominence = hearing((200, 1), (250, 100))
    prominence.forget(250, 0)
    for heard in (prominence, unforgotten := hearing((200, 1), (250, 100))):
        heard.add(np.full(30, 100, np.float32))
    assert (prominence.doubt(30, 0), unforgotten.doubt(30, 0)) == (0, DOUBTS[0])
