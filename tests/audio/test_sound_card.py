from contextlib import closing

import numpy as np
import pytest
from rig import voice
from rig.servers import wait_for

from homesvc.audio.echo import find_clip
from homesvc.audio.loudspeaker import Loudspeaker
from homesvc.audio.microphone import Microphone
from homesvc.audio.samples import RATE
from homesvc.home.health import Health


@pytest.fixture(autouse=True)
def room(pulse, monkeypatch):
    for name, value in pulse.variables.items():
        monkeypatch.setenv(name, value)


def record(microphone, seconds):
    sound = np.zeros(0, np.float32)
    while len(sound) < seconds * RATE:
        sound = np.append(sound, microphone.read(20))
    return sound


def test_what_the_loudspeaker_plays_reaches_the_microphone_until_it_is_hushed():
    clip = voice.talk()
    with (
        closing(Microphone(None, Health())) as microphone,
        closing(Loudspeaker(None, Health())) as loudspeaker,
    ):
        record(microphone, 0.5)
        wait_for(lambda: microphone.read(1) is not None and loudspeaker.play(clip))
        sound = record(microphone, 2)
        loudspeaker.hush()
        after = record(microphone, 2)
    start = find_clip(sound, clip, RATE)
    assert np.corrcoef(sound[start:][: RATE // 2], clip[: RATE // 2])[0, 1] > 0.7
    assert np.abs(after[-RATE // 2 :]).max() < 1e-3


@pytest.mark.parametrize("kind", [Microphone, Loudspeaker])
def test_a_wrong_name_is_answered_with_the_right_ones(kind):
    health = Health()
    with closing(kind("Gramophone", health)):
        (problem,) = wait_for(lambda: list(health.problems.values()))
    assert '"Gramophone"' in problem
    assert '"default"' in problem
