import pytest
from dialogue.talking import EXAMPLE, FLAT, MANAGERS, Talk, key, menu_of

from homesvc.dialogue.conversation import Conversation
from homesvc.home.errors import SettingsError
from homesvc.home.profile import Profile

pytestmark = pytest.mark.parametrize("manager", MANAGERS)


@pytest.mark.parametrize("p", [1, 0.9])
def test_clear_words_send_every_command_with_no_question(manager, p):
    talk = Talk(EXAMPLE, manager)
    for goal in EXAMPLE.commands:
        assert talk.say(" ".join(f"{word}:{p}" for word in ("house", *goal))) == [" ".join(goal)]
        assert [turn.menu for turn in talk.turns[-len(goal) : -1]] == [
            goal[:depth] for depth in range(1, len(goal))
        ]


def test_words_heard_while_asleep_are_not_addressed(manager):
    talk = Talk(EXAMPLE, manager)
    assert talk.say("light on ?,house:.3 undo") == []
    assert not any(turn.addressed or turn.awake for turn in talk.turns)
    assert talk.conversation.live == {"house", "help"}


def test_box_stays_awake_after_a_command_until_the_persons_time_out(manager):
    talk = Talk(EXAMPLE, manager, sleep_after=60)
    assert talk.say("house light on tv mute") == ["light on", "tv mute"]
    assert talk.wait(59) is None
    assert talk.wait(1).decision == "sleep"
    assert talk.wait(1) is None
    assert talk.say("light off") == []


def test_television_does_not_keep_the_box_awake(manager):
    talk = Talk(EXAMPLE, manager)
    assert talk.say("house tv" + " ?,on:.005" * 10) == []
    assert {turn.decision for turn in talk.turns[2:]} == {"ignore"}
    assert not talk.last.awake


def test_back_goes_up_one_menu_and_the_wake_word_to_the_top(manager):
    talk = Talk(EXAMPLE, manager)
    talk.say("house tv volume back")
    assert (talk.last.decision, talk.last.menu) == ("back", ("tv",))
    talk.say("channel house")
    assert talk.last.menu == ()
    assert talk.say("hifi back light on") == ["light on"]


def test_unknown_words_and_empty_lists_change_nothing(manager):
    talk = Talk(EXAMPLE, manager)
    assert talk.say("house light banana ? on") == ["light on"]


def test_person_can_start_with_three_words(manager):
    talk = Talk(EXAMPLE, manager, enrolled=["house", "light", "on"])
    assert talk.say("house ? ? ?") == []
    assert talk.conversation.live == {"house", "light", "on"}
    assert talk.say("light on") == ["light on"]


def test_home_with_no_devices_wakes_and_sends_nothing(manager):
    assert Talk(menu_of(), manager).say("house yes back ? tv") == []


def test_last_word_repeats_only_a_repeatable_command_and_only_soon(manager):
    talk = Talk(EXAMPLE, manager)
    assert talk.say("house tv volume up up ? up") == ["tv volume up"] * 3
    talk.wait(13)
    assert talk.say("up") == []
    assert talk.say("house tv mute mute") == ["tv mute"]


def test_repeat_does_not_capture_the_next_commands_word(manager):
    assert Talk(EXAMPLE, manager).say("house tv volume up light up") == ["tv volume up", "light up"]


@pytest.mark.parametrize(("answer", "sent"), [("yes", 1), ("up:.7", 1), ("no", 0), ("?", 0)])
def test_doubtful_repeat_is_asked_about(manager, answer, sent):
    talk = Talk(EXAMPLE, manager)
    talk.say("house tv volume up")
    assert talk.say("up:.7") == []
    assert talk.last.confirm == ("tv", "volume", "up")
    assert talk.say(answer) == ["tv volume up"] * sent


@pytest.mark.parametrize("words", ["door open", "leave"])
def test_guarded_command_and_its_sequence_wait_for_a_clear_yes(manager, words):
    talk = Talk(FLAT, manager)
    assert talk.say(f"house {words} {words.split()[-1]} ? yes:.5,no:.4") == []
    assert talk.say("yes") == [words]
    assert talk.say(f"house {words} no") == []
    assert talk.last.confirm != tuple(words.split())


def test_repeat_undo_and_help_cannot_slip_past_a_guard(manager):
    talk = Talk(FLAT, manager, help="door open")
    assert talk.say("help help") == []
    assert talk.say("yes open open") == ["door open"]
    assert talk.say("house door shut undo undo") == ["door shut"]
    assert talk.say("yes") == ["door open"]


def test_yes_after_the_time_out_sends_nothing(manager):
    talk = Talk(FLAT, manager)
    talk.say("house door open")
    talk.t += 30
    assert talk.say("yes house yes") == []


def test_help_works_asleep_and_in_any_menu(manager):
    talk = Talk(FLAT, manager, help="Nurse")
    assert talk.conversation.live == {"house", "help"}
    assert talk.say("help") == ["nurse"]
    assert talk.say("house door open help") == ["nurse"]
    talk.wait(100)
    assert talk.say("help:.6") == []
    assert talk.say("help:.6") == ["nurse"]


def test_optional_words_do_nothing_until_enrolled(manager):
    talk = Talk(FLAT, manager, enrolled=FLAT.words, help="nurse")
    assert talk.say("help house tv volume cancel up undo") == ["tv volume up"]


def test_undo_takes_back_a_recent_command_even_after_sleep(manager):
    talk = Talk(FLAT, manager)
    talk.say("house tv volume up")
    talk.wait(60)
    assert talk.say("house undo") == ["tv volume down"]
    talk.wait(200)
    assert talk.say("house undo") == []


def test_cancel_drops_the_task(manager):
    talk = Talk(FLAT, manager)
    assert talk.say("house tv channel one cancel") == []
    assert (talk.last.menu, talk.last.gathered) == ((), ())
    assert talk.wait(100).send == ()


def test_devices_own_cancel_wins_in_its_menu(manager):
    menu = menu_of(oven={"commands": {"start": key(), "cancel": key()}})
    assert Talk(menu, manager).say("house oven cancel") == ["oven cancel"]


def test_digits_go_together_when_full_on_yes_or_after_silence(manager):
    one, two = "tv channel one", "tv channel two"
    talk = Talk(FLAT, manager)
    assert talk.say("house tv channel one one") == []
    assert talk.say("two") == [one, one, two]
    assert talk.say("house tv channel two three back one yes") == [two, one]
    assert talk.say("house tv channel up house tv channel two") == ["tv channel up"]
    assert talk.wait(11) is None
    assert talk.wait(1).send == (("tv", "channel", "two"),)


def test_presses_reach_every_command_with_nothing_enrolled(manager):
    conversation = Conversation(FLAT, Profile(), (), manager=manager)
    for goal in FLAT.commands:
        needs_yes = goal in FLAT.guarded or goal in FLAT.digits
        turns = [conversation.press(word, 0) for word in (*goal, *["yes"] * needs_yes)]
        assert [turn.send for turn in turns] == [()] * (len(turns) - 1) + [(goal,)]


def test_voice_and_presses_share_one_dialogue(manager):
    talk = Talk(EXAMPLE, manager)
    talk.conversation.press("hifi", 0)
    assert talk.say("volume down") == ["hifi volume down"]


def test_misspelt_manager_or_help_command_is_named(manager):
    with pytest.raises(SettingsError, match=f'Did you mean "{manager}"'):
        Talk(FLAT, manager + "s")
    with pytest.raises(SettingsError, match=r'profile\.toml.*Did you mean "nurse"'):
        Talk(FLAT, manager, help="nurs")


def test_after_a_command_only_a_clear_word_begins_the_next(manager):
    talk = Talk(EXAMPLE, manager)
    assert talk.say("house tv mute light:.6 on") == ["tv mute"]
    assert talk.say("light:.95 on") == ["light on"]
