import numpy as np
import pytest
from rig import voice

from homesvc.audio.echo import find_clip, remove_clip
from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence, speak


def decibels(signal, noise):
    return 10 * np.log10(np.square(signal).sum() / np.square(noise).sum())


@pytest.mark.parametrize("delay", [0, 777, 9000])
def test_a_reverberant_prompt_is_removed_and_the_voice_under_it_is_kept(delay):
    clip = speak("Did you mean tv volume up?", "en+f2")
    echo = voice.reverberate(np.concatenate([silence(delay / RATE), clip, silence(1)]))
    person, word = np.zeros_like(echo), voice.take("yes") / 2
    person[RATE : RATE + len(word)] = word
    start = find_clip(echo + person, clip, RATE)
    assert abs(start - delay) <= 2
    assert decibels(echo, remove_clip(echo, clip, start)) > 15
    error = remove_clip(echo + person, clip, start) - person
    assert decibels(person, error) > decibels(person, echo) + 10
