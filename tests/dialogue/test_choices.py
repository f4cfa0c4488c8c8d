"""What buttons and the switch can reach."""

import pytest
from dialogue.talking import EXAMPLE, FLAT, MANAGERS, Talk

from homesvc.home.built_in import with_built_in

pytestmark = pytest.mark.parametrize("manager", MANAGERS)


@pytest.mark.parametrize("menu", [EXAMPLE, FLAT])
def test_offered_choices_reach_every_command_with_no_word_enrolled(manager, menu):
    conversation = Talk(with_built_in(menu), manager, enrolled=()).conversation
    for goal in conversation.menu.commands:
        conversation.press("house", 0)
        for word in goal:
            assert word in conversation.choices
            turn = conversation.press(word, 0)
        assert bool(turn.confirm) == (goal in conversation.menu.guarded)
        if not turn.send:
            assert conversation.choices[0] == "yes"
            turn = conversation.press("yes", 0)
        assert turn.send == (goal,)


def test_nothing_times_out_while_the_person_is_choosing(manager):
    talk = Talk(FLAT, manager)
    talk.say("house tv volume up")
    for t in range(10, 200, 10):
        talk.conversation.linger(t)
        assert talk.conversation.tick(t) is None
    assert talk.conversation.choices[0] == "up"
    assert talk.conversation.tick(220).decision == "sleep"


def test_help_with_no_command_of_its_own_is_the_alarm(manager):
    talk = Talk(FLAT, manager)
    assert talk.say("help") == ["help"]
    talk.wait(100)
    assert talk.say("help:.6 no yes") == []
    assert talk.say("help:.6 yes") == ["help"]
    talk.say("help:.6 tv:.7,no:.2")
    assert talk.last.confirm != ("help",) or talk.last.decision == "ignore"
