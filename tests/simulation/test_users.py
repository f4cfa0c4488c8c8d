import numpy as np
import pytest
from dialogue.talking import EXAMPLE, recognition

from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.manager import Screen
from homesvc.home.profile import Profile
from homesvc.simulation.channels import SampledChannel
from homesvc.simulation.dialogues import simulate
from homesvc.simulation.users import USERS

GOALS = list(EXAMPLE.commands)
PERFECT = SampledChannel((word, recognition(word)) for word in EXAMPLE.words)


def run(user, channel=PERFECT, tasks=200, manager="threshold", seed=0):
    conversation = Conversation(EXAMPLE, Profile(), EXAMPLE.words, manager=manager)
    return simulate(conversation, USERS[user], channel, GOALS, tasks, seed)


def test_perfect_recogniser_loses_no_reward():
    results = run("cooperative")
    assert results.success.all()
    assert not results.lost.any()


def test_words_needed_match_the_geometric_distribution():
    half_lost = SampledChannel((w, recognition(text)) for w in EXAMPLE.words for text in (w, "?"))
    results = run("cooperative", half_lost, tasks=1500)
    assert results.words.mean() == pytest.approx(2 * results.fewest.mean(), rel=0.04)


def test_impatient_user_gives_up_after_three_tries_and_the_cooperative_one_at_the_cap():
    deaf = SampledChannel([])
    assert set(run("impatient", deaf, 5).words) == {3}
    assert set(run("cooperative", deaf, 5).reward) == {-30}


@pytest.mark.parametrize("user", USERS)
def test_every_user_mostly_succeeds_when_heard_perfectly(user):
    assert run(user, tasks=60, manager="goal").success.mean() > 0.6


def test_novice_slips_about_one_word_in_ten():
    user = USERS["novice"](GOALS, np.random.default_rng(0))
    slips = []
    for _ in range(3000):
        user.start()
        slips.append(user.say(Screen(user.goal[:-1])) != user.goal[-1])
    assert np.mean(slips) == pytest.approx(0.1, abs=0.03)


def test_agenda_user_changes_goal_in_two_tasks_of_five():
    user = USERS["agenda"](GOALS, np.random.default_rng(0))
    changed = []
    for _ in range(1000):
        user.start()
        first = user.goal
        for depth in range(len(first)):
            user.say(Screen(first[:depth]))
        changed.append(user.goal != first)
    assert np.mean(changed) == pytest.approx(0.4, abs=0.05)


def test_same_seed_gives_the_same_dialogues():
    first, again, other = (run("novice", seed=seed).words.tolist() for seed in (1, 1, 2))
    assert first == again != other
