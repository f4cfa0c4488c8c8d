from dialogue.talking import EXAMPLE, recognition

from homesvc.dialogue.conversation import Conversation
from homesvc.home.events import HeldOut
from homesvc.home.profile import Profile
from homesvc.simulation import forecast

ODD = {
    "five": ["nine:.7,five:.3"] * 3,
    "mute": ["mute", "mute", "on:.6,mute:.4"],
    "light": ["left:.8,light:.2"] * 3,
    "ok": [],
    "zero": [],
}
HELD_OUT = [
    HeldOut(word=word, nbest=recognition(text).nbest)
    for word in EXAMPLE.words
    for text in ODD.get(word, [word] * 3)
]
ENROLLED = set(EXAMPLE.words) - {"zero"}


def test_command_with_a_misheard_word_is_forecast_to_take_more_words():
    conversation = Conversation(EXAMPLE, Profile(), ENROLLED, HELD_OUT, "goal")
    easy, hard = (
        forecast.forecast_command(conversation, HELD_OUT, ("tv", "channel", word), 10)
        for word in ("two", "five")
    )
    assert (easy.success, easy.words) == (1, 3)
    assert hard.words >= 4
    assert ("tv", "guide", "ok") not in forecast.testable_goals(EXAMPLE, HELD_OUT)


def test_word_is_replaced_only_if_it_keeps_clashing_within_one_menu():
    advice = {a.word: (a.advice, a.rival) for a in forecast.advise(EXAMPLE, ENROLLED, HELD_OUT)}
    assert advice == {
        "five": ("replace", "nine"),
        "mute": ("record again", "on"),
        "light": ("record again", "left"),
        "ok": ("record again", None),
        "zero": ("enrol", None),
    }
