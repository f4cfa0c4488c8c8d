from functools import cache

import numpy as np
import pytest
from dialogue.talking import EXAMPLE, FLAT, MANAGERS, Talk
from hypothesis import given, settings
from hypothesis import strategies as st

from homesvc.dialogue.manager import Screen
from homesvc.home.words import OPTIONAL
from homesvc.simulation.users import TreeUser

pytestmark = pytest.mark.parametrize("manager", MANAGERS)
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def utterances(words):
    word = st.sampled_from(words)
    split = st.builds(
        lambda first, second, p, rest: f"{first}:{p},{second}:{rest * min(p, 1 - p)}",
        word,
        word,
        st.floats(0, 1),
        st.floats(0, 1),
    )
    return st.lists(st.one_of(word, split, split.map("?,{}".format)), max_size=30)


@cache
def reused(menu, manager):
    return Talk(menu, manager, help="door open" if menu is FLAT else None)


def woken(menu, manager):
    talk = reused(menu, manager)
    talk.wait(1000)
    talk.turns.clear()
    talk.say("house")
    return talk


@quick
@given(heard=utterances((*EXAMPLE.words, *OPTIONAL, "banana")))
def test_belief_stays_a_distribution(manager, heard):
    talk = woken(EXAMPLE, manager)
    talk.say(" ".join(heard))
    for turn in talk.turns:
        assert all(p >= 0 for p in turn.belief.values())
        assert sum(turn.belief.values()) <= 1 + 1e-9


@quick
@given(
    heard=utterances(EXAMPLE.words[1:]),
    goal=st.sampled_from(list(EXAMPLE.commands)),
)
def test_no_words_trap_the_person_in_a_menu(manager, heard, goal):
    talk = woken(EXAMPLE, manager)
    talk.say(" ".join(heard))
    user = TreeUser([goal], np.random.default_rng(0))
    user.start()
    for _ in range(12):
        word = user.say(Screen(talk.last.menu, talk.last.confirm)) if talk.last.awake else "house"
        if " ".join(goal) in talk.say(word):
            return
    pytest.fail("Answering each screen clearly did not lead to the goal.")


@quick
@given(heard=utterances(("door", "open", "shut", "leave", "yes", "no", "tv", *OPTIONAL)))
def test_guarded_command_is_only_sent_by_a_yes_to_its_question(manager, heard):
    talk = woken(FLAT, manager)
    for text in heard:
        asked = talk.last.confirm
        for sent in talk.say(text):
            if sent in ("door open", "leave"):
                assert asked == tuple(sent.split())
                assert "yes" in text
