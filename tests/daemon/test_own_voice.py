import numpy as np
import pytest
from rig import voice

from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence, speak
from homesvc.daemon.own_voice import OwnVoice
from homesvc.daemon.prompts import Prompt
from homesvc.home.folder import load_home
from homesvc.speech.recogniser import open_recogniser

PLAYED_AT, LATENCY = 1.0, 0.3


@pytest.fixture(scope="module")
def recogniser(first_enrolled_home):
    return open_recogniser(load_home(first_enrolled_home))


def place(sound, at):
    return np.concatenate([silence(at), sound, silence(6)])[: 6 * RATE]


def screen(recogniser, sound, start, end, prompt):
    """The word that gets through, when the listener has spotted something in that span."""
    own_voice = OwnVoice()
    own_voice.clean(0, voice.hiss(sound), ())
    samples = sound[int(start * RATE) : int(end * RATE)]
    heard = (recogniser.recognise(samples), samples)
    said = own_voice.screen(heard, start, end, [prompt], recogniser.recognise)
    return said and said[0].word


@pytest.mark.parametrize("word", ["house", "yes", "volume"])
def test_a_prompt_is_refused_by_its_sound_even_if_it_is_the_persons_own_take(recogniser, word):
    clip = voice.take(word)
    echo = voice.reverberate(place(clip, PLAYED_AT + LATENCY))
    span = (PLAYED_AT + LATENCY, PLAYED_AT + LATENCY + len(clip) / RATE)
    other = Prompt(PLAYED_AT - 10, clip, frozenset())
    assert screen(recogniser, echo, *span, other) == word
    assert screen(recogniser, echo, *span, Prompt(PLAYED_AT, clip, frozenset())) is None


@pytest.mark.parametrize("loudness", [0, 0.15, 0.5])
@pytest.mark.parametrize("word", ["yes", "no"])
def test_the_person_is_heard_over_a_prompt(recogniser, word, loudness):
    clip, answer = speak("Did you mean light on?", "en"), voice.take(word, 7)
    sound = loudness * voice.reverberate(place(clip, PLAYED_AT + LATENCY)) + place(answer, 1.5)
    prompt = Prompt(PLAYED_AT, clip, frozenset(["did", "you", "mean", "light", "on"]))
    assert screen(recogniser, sound, 1.7, 1.3 + len(answer) / RATE, prompt) == word


def test_a_word_of_the_prompt_is_refused_only_while_the_prompt_lasts(recogniser):
    """As when a loudspeaker distorts so much that its sound cannot be matched."""
    prompt = Prompt(PLAYED_AT, speak("Did you mean light on?", "en+f3"), frozenset(["light"]))
    word = voice.take("light", 7)
    for at, expected in [(1.2, None), (4, "light")]:
        assert screen(recogniser, place(word, at), at, at + len(word) / RATE, prompt) == expected
