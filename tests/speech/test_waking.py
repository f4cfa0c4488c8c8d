import numpy as np
import pytest

from homesvc.home.events import Guess, Recognition
from homesvc.speech.calibration import Judgement
from homesvc.speech.waking import Utterance, Waking

WORDS = ("house", "tv", "light", "volume", "nine")
ASLEEP, IN_LIGHT = frozenset(["house"]), frozenset(["house", "light"])


def passed_on(sounds, live=ASLEEP, apart=3):
    """For each that the dialogue hears, the word that it is told, and the likeliest."""
    waking, heard = Waking(WORDS, "house", ["tv", "light"]), []
    for number, sound in enumerate(sounds.split()):
        word, chance = sound.split(":")
        p, t = float(chance), number * apart
        recognition = Recognition(word=word if p > 0.5 else None, nbest=[Guess(word=word, p=p)])
        utterance = Utterance(t + 1, t, t + 0.5, np.zeros(1, np.float32), recognition)
        heard += waking.sift(utterance, Judgement(p * (np.array(WORDS) == word), 20), live)
    assert [one.t for one in heard] == sorted(one.t for one in heard)
    return [(one.recognition.word, one.recognition.nbest[0].word) for one in heard]


DOUBT, WOKEN = (None, "house"), ("house", "house")


@pytest.mark.parametrize(
    ("sounds", "expected"),
    [
        ("house:.9", [WOKEN]),
        ("house:.1", [DOUBT]),
        ("house:.1 house:.1", [DOUBT, WOKEN]),
        ("house:.1 tv:.9", [DOUBT, WOKEN, ("tv", "tv")]),
        ("house:.1 tv:.02 volume:.9", [DOUBT, WOKEN, (None, "tv"), ("volume", "volume")]),
        ("house:.1 volume:.4 tv:.9", [DOUBT]),
        ("house:.1 volume:.9", [DOUBT]),
        ("house:.005 tv:.02 volume:.9", [DOUBT]),
        ("tv:.99 volume:.99", []),
    ],
)
def test_a_doubtful_wake_word_needs_a_command_after_it(sounds, expected):
    assert passed_on(sounds) == expected


def test_a_near_miss_is_soon_forgotten():
    assert passed_on("house:.1 tv:.9", apart=14) == [DOUBT]


def test_awake_only_a_clear_word_of_another_menu_is_passed_on():
    assert passed_on("volume:.3 nine:.9", IN_LIGHT) == [("nine", "nine")]
