from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import voice

from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence, speak
from homesvc.home.folder import load_home
from homesvc.speech.alignment import align_takes
from homesvc.speech.extending import with_new_words
from homesvc.speech.prior import WORTH, learn_prior
from homesvc.speech.recogniser import Recogniser, open_recogniser
from homesvc.speech.scoring import look
from homesvc.speech.spectrum import spectrum

SAID = "house tv volume up"


@pytest.fixture(scope="module")
def recogniser(first_enrolled_home):
    return open_recogniser(load_home(first_enrolled_home))


@pytest.fixture(scope="module")
def evening():
    """Words over a television."""
    words = voice.say(SAID)
    return words + 0.4 * np.resize(voice.talk()[::-1], len(words))


def listen(recogniser, sound, block=1024):
    listener = recogniser.listen("house")
    blocks = (sound[start : start + block] for start in range(0, len(sound), block))
    heard = [*(utterance for part in blocks for utterance in listener.feed(part))]
    return [utterance for utterance in (*heard, *listener.flush()) if utterance.recognition.word]


def summary(heard):
    return [(utterance.t, utterance.recognition.word) for utterance in heard]


def test_words_are_spotted_over_talk(recogniser, evening):
    assert [word for _, word in summary(listen(recogniser, evening))] == SAID.split()


@settings(max_examples=8)
@given(st.integers(30, 40_000), st.sampled_from([0.1, 1, 10]))
def test_neither_gain_nor_block_size_matters(recogniser, evening, block, gain):
    usual, heard = listen(recogniser, evening), listen(recogniser, evening * gain, block)
    assert summary(heard) == summary(usual)
    for one, other in zip(heard, usual, strict=True):
        assert one.recognition.nbest[0].p == pytest.approx(other.recognition.nbest[0].p, abs=0.02)


def test_the_kept_sound_holds_the_start_of_the_word(recogniser):
    word = voice.take("volume", 7)
    [heard] = listen(recogniser, voice.say("volume"))
    assert (heard.samples**2).sum() > 0.99 * (word**2).sum()


def test_talk_and_a_cough_are_refused(recogniser):
    other = voice.hiss(0.5 * speak("The garden needs more rain before the autumn", "en-us+f4"))
    burst = np.random.default_rng(0).normal(0, 0.3, RATE // 3) * np.linspace(1, 0, RATE // 3) ** 3
    cough = voice.hiss(np.hstack([silence(0.5), burst, silence(0.5)], dtype=np.float32))
    assert listen(recogniser, np.hstack([other, cough])) == []
    assert recogniser.recognise(cough).word is None


@settings(max_examples=20)
@given(st.integers(0, 2**32 - 1), st.integers(1, 3 * RATE), st.sampled_from([0, 1e-6, 1]))
def test_any_sound_gets_probabilities(recogniser, seed, length, level):
    sound = level * np.random.default_rng(seed).standard_normal(length, np.float32)
    result = recogniser.recognise(sound)
    chances = [guess.p for guess in result.nbest]
    assert chances == sorted(chances, reverse=True)
    assert 0 <= chances[-1] <= sum(chances) <= 1
    assert result.word is None


def test_a_new_word_works_without_training(recogniser):
    takes = {"channel": [voice.take("channel", number) for number in range(3)]}
    model = with_new_words(recogniser.encoder, recogniser.model, takes)
    extended = Recogniser(recogniser.encoder, model)
    assert recogniser.recognise(voice.take("channel", 7)).word is None
    assert extended.recognise(voice.take("channel", 7)).word == "channel"
    assert extended.recognise(voice.take("light", 7)).word == "light"


def test_words_of_few_takes_score_higher_only_beside_words_of_many(recogniser):
    def scores(takes):
        models = replace(recogniser.model.word_models, takes=np.array(takes, np.float32))
        model = replace(recogniser.model, word_models=models)
        return look(recogniser.encoder, model, spectrum(voice.take("light", 7))).match.paths.scores

    light = np.array(recogniser.model.forms) == "light"
    even = scores(np.ones(len(light)))
    assert scores(np.full(len(light), 9)) == pytest.approx(even, abs=1e-2)
    assert scores(np.where(light, 1, 9))[light] > even[light] > scores(np.where(light, 9, 1))[light]


def prior_of(recogniser, sounds, others=()):
    takes = {word: [voice.take(sound)] for word, sound in zip(voice.WORDS, sounds, strict=True)}
    return learn_prior(
        recogniser.encoder, voice.WORDS, align_takes(recogniser.encoder, takes), others
    )


OWN_WAY = "apple river monday butter castle window pocket yellow garden thunder circle".split()  # noqa: SIM905


def test_words_said_as_they_are_spelt_get_a_prior(recogniser):
    assert prior_of(recogniser, voice.WORDS).takes == pytest.approx(WORTH)


def test_words_said_in_a_way_of_ones_own_get_none(recogniser):
    assert not prior_of(recogniser, OWN_WAY).takes.any()


def test_another_person_who_says_them_that_way_gives_one(recogniser):
    sounds = (np.pad(speak(sound, "en-us+m3", 140), RATE // 4) for sound in OWN_WAY)
    other = dict(zip(voice.WORDS, sounds, strict=True))
    assert prior_of(recogniser, OWN_WAY, [other]).takes == pytest.approx(WORTH)
