import numpy as np
import pytest
from dialogue.talking import EXAMPLE, Talk, key, menu_of, recognition

from homesvc.dialogue.manager import Screen
from homesvc.home.events import HeldOut
from homesvc.simulation.users import TreeUser


def test_later_word_settles_a_doubt_about_an_earlier_one():
    assert Talk(EXAMPLE).say("house tv:.5,hifi:.45 radio three") == ["hifi radio three"]


def test_a_clear_word_is_not_asked_about_where_only_one_command_can_be_said():
    talk = Talk(EXAMPLE, enrolled={"house", "yes", "no", "light", "on"})
    assert talk.say("house light on") == ["light on"]
    assert not any(turn.confirm for turn in talk.turns)


def test_back_leads_straight_to_the_runner_up():
    talk = Talk(EXAMPLE)
    talk.say("house tv:.85,hifi:.15 back")
    assert talk.last.menu == ("hifi",)


def test_back_sends_nothing_even_where_it_leaves_one_command():
    talk = Talk(EXAMPLE, enrolled=set("house yes no back tv light on off volume up down".split()))  # noqa: SIM905
    assert talk.say("house off back") == []


def test_going_on_in_place_of_an_answer_counts_as_evidence():
    talk = Talk(EXAMPLE)
    assert talk.say("house tv:.3,hifi:.3,bluray:.3 channel five") == ["tv channel five"]


@pytest.mark.parametrize("words", ["channel five", "tv five"])
def test_level_can_be_skipped_where_it_is_unambiguous(words):
    assert Talk(EXAMPLE).say(f"house {words}") == ["tv channel five"]


def test_house_mute_acts_only_if_one_device_can_be_muted():
    one = menu_of(tv={"commands": {"on": key(), "mute": key()}}, light={"commands": {"on": key()}})
    assert Talk(one).say("house mute") == ["tv mute"]
    assert Talk(EXAMPLE).say("house mute") == []


def test_one_stray_word_after_a_command_sends_nothing():
    talk = Talk(EXAMPLE)
    for word in EXAMPLE.words:
        assert talk.say(f"house tv mute {word}") == ["tv mute"]


def test_same_mishearing_twice_counts_for_less_than_two_independent_ones():
    menu = menu_of(light={"commands": {word: key(cost=20) for word in ("on", "off", "up", "down")}})
    talk = Talk(menu, enrolled=set(menu.words) - {"yes"})
    talk.say("house light on:.75,off:.25 on:.75,off:.25")
    odds = talk.last.belief["light", "on"] / talk.last.belief["light", "off"]
    assert 3 < odds < 0.85 * 3**2


@pytest.mark.parametrize(("cost", "sent"), [(3, ["light on"]), (200, [])])
def test_cost_of_error_decides_whether_a_doubt_is_worth_a_question(cost, sent):
    menu = menu_of(light={"commands": {"on": key(cost=cost), "off": key(cost=cost)}})
    assert Talk(menu).say("house light on:.85,off:.15") == sent


def test_commands_are_offered_one_by_one_when_a_word_cannot_be_made_out():
    talk, user = Talk(EXAMPLE), TreeUser([("tv", "channel", "six")], np.random.default_rng(0))
    mumble = ",".join(f"{word}:{1 / 12.5}" for word in EXAMPLE.children["tv", "channel"])
    user.start()
    sent = talk.say("house")
    while not sent and len(talk.turns) < 20:
        sent = talk.say(user.say(Screen(talk.last.menu, talk.last.confirm)).replace("six", mumble))
    offers = [turn.confirm for turn in talk.turns if turn.confirm]
    assert sent == ["tv channel six"]
    assert len(offers) == len(set(offers)) > 3


def test_yes_or_no_is_asked_only_of_someone_whose_yes_and_no_differ():
    def decision(yes_and_no):
        held_out = [
            HeldOut(word=word, nbest=recognition(yes_and_no.get(word, word)).nbest)
            for word in EXAMPLE.words
            for _ in range(8)
        ]
        talk = Talk(EXAMPLE, held_out=held_out)
        talk.say("house light on:.7,off:.3")
        return talk.last.decision

    assert decision({}) == "confirm"
    assert decision({"yes": "yes:.5,no:.5", "no": "yes:.5,no:.5"}) == "ask"


def test_habit_settles_a_doubt_and_leaves_rare_commands_within_reach():
    habits = {("tv", "channel", "five"): 1e6}
    doubtful = "house tv channel five:.6,nine:.4"
    assert Talk(EXAMPLE).say(doubtful) == []
    talk = Talk(EXAMPLE, habits=habits)
    assert talk.say(doubtful) == ["tv channel five"]
    for goal in EXAMPLE.commands:
        assert talk.say(" ".join(("house", *goal))) == [" ".join(goal)]


def test_habit_does_not_send_a_command_before_its_last_word_and_again_after_it():
    talk = Talk(EXAMPLE, habits={("tv", "volume", "up"): 1e6})
    assert talk.say("house tv volume") == []
    assert talk.say("up") == ["tv volume up"]
