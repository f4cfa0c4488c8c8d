import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from homesvc.lab.learned import gp_policy
from homesvc.lab.learned.gp import NOISE, SIGNAL, Mean, Points, Posterior, td_kernel
from homesvc.lab.learned.gp_policy import METHODS, GpLearner, td_points
from homesvc.lab.learned.reinforcement import Episode

quick = settings(max_examples=10)
seeds = given(st.integers(0, 1000))


def episode(rng, steps):
    allowed, actions = np.ones((steps, 2), bool), rng.integers(2, size=steps)
    return Episode(
        rng.random((steps, 2)), allowed, actions, np.ones(steps), rng.normal(0, 9, steps)
    )


def some_points(rng, episodes=15, traits=()):
    return Points.joined(td_points(episode(rng, 3), np.array(traits)) for _ in range(episodes))


def library_kernel(left, right):
    return SIGNAL * RBF(1.0)(left[:, 1:], right[:, 1:]) * np.equal.outer(left[:, 0], right[:, 0])


@quick
@seeds
def test_with_no_discount_it_is_scikit_learns_regression(seed):
    rng = np.random.default_rng(seed)
    here, asked = (np.column_stack([np.zeros(n), rng.random((n, 2)) * 3]) for n in (30, 5))
    rewards = rng.normal(0, 5, 30)
    posterior = Posterior(Points(here, here, np.zeros(30), rewards))
    oracle = GaussianProcessRegressor(SIGNAL * RBF(1.0), alpha=NOISE, optimizer=None)
    mean, deviation = oracle.fit(here, rewards).predict(asked, return_std=True)
    assert posterior.mean.at(asked) == pytest.approx(mean)
    assert posterior.variance(asked) == pytest.approx(deviation**2)


@quick
@seeds
def test_td_kernel_gives_engels_posterior_about_any_prior_mean(seed):
    rng = np.random.default_rng(seed)
    points, asked = some_points(rng), some_points(rng, 2).here
    prior = Mean(some_points(rng, 2).here, rng.normal(size=6))
    differences = np.eye(len(points)) - np.diag(points.discount[:-1], 1)
    gram = differences @ library_kernel(points.here, points.here) @ differences.T
    across = library_kernel(asked, points.here) @ differences.T
    gain = across @ np.linalg.inv(gram + NOISE * np.eye(len(points)))
    surprise = points.reward - differences @ prior.at(points.here)
    posterior = Posterior(points, prior=prior)
    assert td_kernel(points, points) == pytest.approx(gram)
    assert posterior.mean.at(asked) == pytest.approx(prior.at(asked) + gain @ surprise)
    assert posterior.variance(asked) == pytest.approx(SIGNAL - (gain * across).sum(axis=1))


@quick
@seeds
def test_sparse_posterior_is_exact_with_every_point_and_near_it_with_a_third(seed):
    rng = np.random.default_rng(seed)
    points, asked = some_points(rng, 60), some_points(rng, 3).here
    exact = Posterior(points)
    for inducing, slack in ((points, 1e-3), (points[-60:], 0.1)):
        sparse = Posterior(points, inducing)
        assert sparse.mean.at(asked) == pytest.approx(exact.mean.at(asked), abs=slack)
        assert sparse.variance(asked) == pytest.approx(exact.variance(asked), abs=slack)


def test_exploration_takes_the_action_that_is_least_known():
    rng = np.random.default_rng(0)
    learner = GpLearner(METHODS["dtc"], np.zeros(0), rng)
    here, everything = np.full((1, 2), 0.5), np.ones((1, 3), bool)
    seen = [
        Episode(here, everything, np.array([a]), np.ones(1), np.full(1, 9.0 - a)) for a in (0, 1)
    ]
    learner.learn(seen * 5)
    policy = learner.exploring(0)
    assert {policy(here[0], everything[0])[0] for _ in range(50)} == {0, 2}


def test_data_and_prior_transfer_start_alike_and_hybrid_uses_both_halves():
    source, asked = some_points(np.random.default_rng(0), 30), some_points(np.random.default_rng(1))
    means = {}
    for model in ("dtc", "prior", "hybrid"):
        learner = GpLearner(METHODS["dtc"], np.zeros(0), np.random.default_rng(0))
        learner.transfer(source, model, "all")
        means[model] = learner.mean.at(asked.here)
    exact = Posterior(source).mean.at(asked.here)
    assert means["dtc"] == pytest.approx(exact, abs=1e-3)
    assert means["prior"] == pytest.approx(exact, abs=1e-3)
    assert np.corrcoef(means["hybrid"], exact)[0, 1] > 0.5
    assert means["hybrid"] != pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize(("selection", "speakers"), [("close", {0.1}), ("all", {0.1, 2.0})])
def test_close_transfers_only_the_nearest_speaker(monkeypatch, selection, speakers):
    monkeypatch.setattr(gp_policy, "_TRANSFERRED", 40)
    rng = np.random.default_rng(0)
    learner = GpLearner(METHODS["dtc"], np.zeros(1), rng)
    source = Points.joined(some_points(rng, traits=[trait]) for trait in (0.1, 2.0))
    learner.transfer(source, "dtc", selection)
    assert set(learner.mean.centres[:, -1]) == speakers
