"""Every learner on a listen-or-stop problem, whose best policy dynamic programming gives."""

import numpy as np
import pytest

from homesvc.lab.learned import deep, gp_policy
from homesvc.lab.learned.manager import sometimes_random
from homesvc.lab.learned.q_lambda import QLambda, tabled
from homesvc.lab.learned.reinforcement import Episode, reinforce
from homesvc.lab.learned.weights import seeded

STOP, LISTEN, SHOUT = range(3)
RIGHT = np.array([0.1, 0.3, 0.95, 0.6])
"""The chance that stopping is right at each stage. Listening leads on, and shouting is wrong."""
STAGES = np.eye(len(RIGHT))
ALLOWED = np.array([[True, stage < len(RIGHT) - 1, True] for stage in range(len(RIGHT))])


def best_actions():
    ahead, best = -np.inf, []
    for chance in RIGHT[::-1]:
        values = [20 * chance - 1, ahead - 1, -1]
        ahead = max(values)
        best.insert(0, values.index(ahead))
    return best


def gather(rng):
    def play(policy):
        rows, stage, action = [], rng.integers(len(RIGHT)) - 1, LISTEN
        while action == LISTEN:
            stage += 1
            action, chance = policy(STAGES[stage], ALLOWED[stage])
            won = action == STOP and rng.random() < RIGHT[stage]
            rows.append((STAGES[stage], ALLOWED[stage], action, chance, 20.0 * won - 1))
        return Episode(*map(np.array, zip(*rows, strict=True)))

    return lambda policy, count: [play(policy) for _ in range(count)]


def actions_of(policy):
    return [policy(*state)[0] for state in zip(STAGES, ALLOWED, strict=True)]


def always_stop(features, allowed):
    return STOP, 1.0


def test_the_problem_has_no_single_best_action():
    assert best_actions() == [LISTEN, LISTEN, STOP, STOP]


@pytest.mark.parametrize("name", gp_policy.METHODS)
def test_gaussian_process_finds_the_best_policy(name):
    rng = np.random.default_rng(0)
    learner = gp_policy.GpLearner(gp_policy.METHODS[name], np.zeros(0), rng)
    reinforce(learner, gather(rng), 400, 40)
    assert actions_of(gp_policy.greedy(learner.mean, learner.traits)) == best_actions()


def test_q_lambda_finds_the_best_policy_and_its_values():
    def factor(features):
        return (int(features.argmax()),)

    rng = np.random.default_rng(0)
    learner = QLambda(3, factor, rng)
    reinforce(learner, gather(rng), 3000, 10)
    states, values = learner.table()
    assert actions_of(tabled(states, values, factor)) == best_actions()
    assert values[states[:, 0].argsort()].max(axis=1) == pytest.approx([16, 17, 18, 11], abs=1)


@pytest.mark.parametrize(("name", "dialogues"), [("dqn", 400), ("a2c", 3000), ("a2cer", 400)])
def test_network_finds_the_best_policy(name, dialogues):
    rng = np.random.default_rng(0)
    with seeded(0):
        learner = deep.LEARNERS[name](len(RIGHT), 3, rng)
    reinforce(learner, gather(rng), dialogues, 20)
    assert actions_of(deep.greedy(learner.network)) == best_actions()


@pytest.mark.parametrize("name", ["dqn", "a2c"])
def test_warm_start_copies_the_demonstrations(name):
    rng = np.random.default_rng(0)
    with seeded(0):
        learner = deep.LEARNERS[name](len(RIGHT), 3, rng)
    learner.imitate(gather(rng)(lambda features, _: (SHOUT * int(features[0]), 1.0), 100))
    assert actions_of(deep.greedy(learner.network)) == [SHOUT, STOP, STOP, STOP]


def test_a2cer_improves_on_another_policys_log_with_no_dialogue_of_its_own():
    rng = np.random.default_rng(0)
    with seeded(0):
        learner = deep.A2cer(len(RIGHT), 3, rng)
    learner.keep(gather(rng)(sometimes_random(always_stop, 0.6, rng), 1000))
    for _ in range(25):
        learner.learn([])
    assert actions_of(deep.greedy(learner.network)) == best_actions()
