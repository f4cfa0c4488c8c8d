import sqlite3
from contextlib import closing

import numpy as np
import pytest
import soundfile
from rig.box import query_journal

from homesvc.home.events import Action, Guess, Heard
from homesvc.home.health import Health
from homesvc.journal.journal import Entry, Journal

SOUND = np.linspace(-0.5, 0.5, 8000, dtype=np.float32)
HEARD = Heard(t=3, word="on", nbest=(Guess(word="on", p=0.9),))
ENTRY = Entry(HEARD, SOUND, "v1", ("tv",), "act", (), None, {("tv", "on"): 0.99})


@pytest.fixture
def health():
    return Health()


@pytest.fixture
def journal(home, health):
    return Journal(home / "speakers/example", health)


def converse(journal, goal=("tv", "on"), outcome="sent"):
    dialogue = journal.begin_dialogue("microphone", "tree")
    turn = journal.add_turn(dialogue, ENTRY)
    journal.add_action(Action(t=3, goal=goal, outcome=outcome), dialogue, turn)
    journal.end_dialogue(dialogue, "timeout")


def test_a_turn_is_kept_with_its_sound_its_outcome_and_its_dialogues_ending(home, journal):
    converse(journal)
    journal.close()
    ((audio, *rest),) = query_journal(
        home,
        "SELECT audio, model, nbest, belief, outcome, ending FROM turns"
        " JOIN actions ON turn = turns.id JOIN dialogues ON turns.dialogue = dialogues.id",
    )
    assert rest == ["v1", '[{"word":"on","p":0.9}]', '{"tv on":0.99}', "sent", "timeout"]
    assert soundfile.read(journal.folder / audio)[0] == pytest.approx(SOUND, abs=1e-6)


def test_only_the_owner_can_read_it(journal):
    converse(journal)
    journal.habits()
    modes = {path.stat().st_mode & 0o77 for path in [journal.folder, *journal.folder.rglob("*")]}
    journal.close()
    assert modes == {0}


def test_habits_count_the_persons_own_finished_commands(journal):
    converse(journal)
    converse(journal)
    converse(journal, ("light", "on"), "failed")
    journal.add_action(Action(t=0, goal=("tv", "off"), outcome="sent"), None, None)
    assert journal.habits() == {("tv", "on"): 2}
    journal.close()


def test_a_damaged_journal_is_set_aside_and_a_new_one_begun(home, journal, health):
    journal.folder.mkdir()
    (journal.folder / "journal.sqlite").write_bytes(b"damaged" * 1000)
    converse(journal)
    journal.close()
    assert query_journal(home, "SELECT count(*) FROM turns") == [(1,)]
    (aside,) = journal.folder.glob("damaged-*/journal.sqlite")
    assert aside.read_bytes() == b"damaged" * 1000
    assert str(aside.parent) in health.problems["old journal"]


def test_a_journal_that_cannot_be_written_is_named_and_tried_again(home, journal, health):
    journal.folder.touch()
    converse(journal)
    assert journal.habits() == {}
    assert "cannot be written" in health.problems["journal"]
    journal.folder.unlink()
    converse(journal)
    journal.close()
    assert query_journal(home, "SELECT count(*) FROM turns") == [(1,)]
    assert not health.problems


def test_a_newer_versions_journal_is_left_alone(home, journal, health):
    journal.folder.mkdir()
    with closing(sqlite3.connect(journal.folder / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 999")
    converse(journal)
    journal.close()
    assert "newer homesvc" in health.problems["journal"]
    assert query_journal(home, "SELECT * FROM sqlite_master") == []
