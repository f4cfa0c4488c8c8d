"""Real dialogues go through the daemon, and their labels are compared with what was meant."""

import numpy as np
import pytest
from rig import use
from rig.box import query_journal

from homesvc.daemon.requests import Tidy
from homesvc.daemon.service import open_daemon
from homesvc.home.events import Guess, Recognition
from homesvc.home.folder import load_home
from homesvc.learning import labels

SOUND = np.linspace(-0.1, 0.1, 1600, dtype=np.float32)


def said(word, **others):
    guesses = others or {word: 0.9999}
    return Recognition(word=word, nbest=tuple(Guess(word=w, p=p) for w, p in guesses.items()))


def label(home, *inputs):
    """Words come 2 s apart. A number is a pause, and a tuple a press."""

    def play(daemon):
        for step in (p for i in inputs for p in (i.split() if isinstance(i, str) else [i])):
            daemon.t += step if isinstance(step, int) else 2
            if isinstance(step, tuple):
                daemon.panel.exchange.press(*step, daemon.t)
            elif not isinstance(step, int):
                daemon.panel.hear(said(step) if isinstance(step, str) else step, SOUND, daemon.t)
        yield from ()

    with open_daemon(load_home(home), "heard", "tree", lambda event: None) as daemon:
        daemon.run(play(daemon))
        list(daemon.answer(Tidy()))
    return query_journal(home, "SELECT label, label_source, weight >= 0.5 FROM turns")


def test_a_finished_task_labels_its_words(home):
    assert label(home, "house light on") == [(w, "task", 1) for w in ("house", "light", "on")]


def test_a_misheard_first_try_gets_the_word_that_was_meant(home):
    found = label(home, "house", said("tv", tv=0.98, light=0.02), "back light on")
    assert found[1:3] == [("light", "retry", 1), ("back", "task", 1)]


def test_a_command_that_was_taken_back_at_once_is_not_trusted(home):
    found = label(home, "house tv volume up", "house tv volume down")
    assert found[3] == ("up", "undone", 0)
    assert found[-1] == ("down", "task", 1)


def test_the_same_command_much_later_takes_nothing_back(home):
    assert label(home, "house tv volume up", 600, "house tv volume down")[3] == ("up", "task", 1)


def test_an_unfinished_dialogue_waits_for_review(home):
    assert label(home, "house tv", 60) == [("house", "unfinished", 0), ("tv", "unfinished", 0)]


@pytest.mark.parametrize(
    ("pause", "expected"), [(3600, (None, "false wake")), (60, ("house", "unfinished"))]
)
def test_a_wake_that_led_nowhere_is_background_unless_the_person_was_trying(home, pause, expected):
    found = label(home, "house light on", 3600, said("house", house=0.7), pause, "house light off")
    assert found[3][:2] == expected


NEAR_MISS = said(None, house=0.3, off=0.01)


@pytest.mark.parametrize("then", [["house light on"], [("light",), ("on",)]])
def test_a_near_miss_just_before_a_wake_or_a_press_is_learned_as_the_wake_word(home, then):
    assert label(home, NEAR_MISS, *then)[0] == ("house", "near miss", 1)
    assert query_journal(home, "SELECT audio NOT NULL FROM turns")[0] == (1,)


def test_nothing_else_that_is_heard_while_asleep_is_kept(home):
    found = label(home, NEAR_MISS, 120, said(None, tv=0.3), "tv house light on", 60, NEAR_MISS)
    assert [word for word, *_ in found] == ["house", "light", "on"]


def test_a_caretakers_correction_outlasts_later_labelling(home):
    label(home, "house light on")
    with use.open_journal(home) as journal:
        journal.correct(query_journal(home, "SELECT id FROM turns ORDER BY number")[2][0], "OFF")
    assert label(home, "house tv on")[2] == ("off", "caretaker", 1)


def test_labelling_in_batches_gives_every_turn_its_label(home, monkeypatch):
    monkeypatch.setattr(labels, "BATCH", 7)
    monkeypatch.setattr(labels, "OVERLAP", 4)
    found = label(home, *["house light on", 600] * 10)
    assert found == [(word, "task", 1) for word in ("house", "light", "on")] * 10
