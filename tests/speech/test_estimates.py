"""Each estimate against a general-purpose library that knows nothing of its shortcuts."""

import numpy as np
import pytest
import scipy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from homesvc.speech.calibration import RIDGE, fit_choice
from homesvc.speech.estimation import STEADIED, Statistics, discriminant, map_means
from homesvc.speech.hmm import STATES
from homesvc.speech.network import Network, committee, fit_network, gradients

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@settings(max_examples=20)
@given(generators)
def test_the_discriminant_solves_fishers_eigenproblem(rng):
    mixing = rng.normal(size=(7, 7))
    classes = [rng.normal(size=(40, 7)) @ mixing + 3 * rng.normal(size=7) for _ in range(4)]
    frames = np.vstack(classes)
    sums = np.array([rows.sum(axis=0) for rows in classes])
    centre, projection = discriminant(np.full(4, 40.0), sums, frames.T @ frames, 0.05)

    within = np.mean([np.cov(rows.T, bias=True) for rows in classes], axis=0)
    within = 0.95 * within + 0.05 * np.eye(7) * (within.trace() / 7 + 1e-3)
    _, axes = scipy.linalg.eigh(np.cov(sums.T), within)
    assert centre == pytest.approx(frames.mean(axis=0))
    assert np.abs(projection) == pytest.approx(np.abs(axes[:, :-4:-1]), abs=1e-4)


@settings(max_examples=20)
@given(generators, st.integers(0, 12), st.floats(0.1, 20))
def test_a_map_mean_is_the_peak_of_the_posterior(rng, count, relevance):
    expected, frames = rng.normal(), rng.normal(2, 1, count)

    def surprise(mean):
        prior = scipy.stats.norm.logpdf(mean, expected, relevance**-0.5)
        return -prior - scipy.stats.norm.logpdf(frames, mean).sum()

    mean = map_means(*map(np.array, ([expected], relevance, [frames.sum()], count)))
    assert mean[0] == pytest.approx(scipy.optimize.minimize_scalar(surprise).x, abs=1e-4)


@settings(max_examples=20)
@given(generators)
def test_steadying_keeps_the_means_and_damps_the_spread_within_a_stay(rng):
    states, features = np.repeat([0, 1, -1, 1, 2, -1, 0], 4), rng.normal(size=(28, 5))
    statistics = Statistics.empty(1, 5)
    statistics.add(0, features, states, 1, 1)
    stays = features[states >= 0].reshape(-1, 4, 5)
    between = sum(4 * np.outer(stay.mean(axis=0), stay.mean(axis=0)) for stay in stays)
    within = sum(4 * np.cov(stay.T, bias=True) for stay in stays)
    assert statistics.sums[1, 0] == pytest.approx(features[states == 1].sum(axis=0), abs=1e-4)
    assert statistics.squares == pytest.approx(between + (1 - STEADIED) ** 2 * within, abs=1e-4)


@settings(max_examples=20)
@given(generators)
def test_the_statistics_of_separate_takes_add(rng):
    together, *apart = (Statistics.empty(2, 5) for _ in range(3))
    for alone in apart:
        take = rng.integers(2), rng.normal(size=(30, 5)), rng.integers(-1, STATES, 30), 2, 0.7
        alone.add(*take)
        together.add(*take)
    for name, array in vars(apart[0] + apart[1]).items():
        assert array == pytest.approx(getattr(together, name), abs=1e-4)


@settings(max_examples=20)
@given(generators)
def test_the_conditional_logit_reaches_the_optimum(rng):
    options, prior = rng.normal(size=(30, 4, 3)), rng.normal(size=3)
    chosen, weights = (options @ [2, -1, 0] + rng.gumbel(size=(30, 4))).argmax(1), rng.random(30)

    def loss(theta):
        logs = scipy.special.log_softmax(options @ theta, axis=1)[np.arange(30), chosen]
        return -weights @ logs + RIDGE / 2 * np.sum((theta - prior) ** 2)

    best = scipy.optimize.minimize(loss, prior).x
    assert fit_choice(options, chosen, weights, prior) == pytest.approx(best, abs=2e-3)


def some_network(rng):
    return Network(*(rng.normal(size=shape) for shape in ((5, 4), 4, 4, 1)))


@settings(max_examples=10)
@given(generators)
def test_gradients_agree_with_automatic_differentiation(rng):
    network, inputs = some_network(rng), rng.normal(size=(9, 5))
    answers, kept = rng.integers(2, size=9) * 1.0, rng.integers(2, size=(9, 4)) * 1.25
    arrays = [torch.tensor(array, requires_grad=True) for array in vars(network).values()]
    units = torch.relu(torch.tensor(inputs) @ arrays[0] + arrays[1]) * torch.tensor(kept)
    torch.nn.functional.binary_cross_entropy_with_logits(
        units @ arrays[2] + arrays[3], torch.tensor(answers), reduction="sum"
    ).backward()
    for ours, theirs in zip(gradients(network, inputs, answers, kept), arrays, strict=True):
        assert ours == pytest.approx(theirs.grad.numpy(), abs=1e-6)


@given(generators)
def test_a_committee_gives_its_members_mean(rng):
    members, inputs = [some_network(rng) for _ in range(3)], rng.normal(size=(6, 5))
    mean = np.mean([member.logits(inputs) for member in members], axis=0)
    assert committee(members).logits(inputs) == pytest.approx(mean)


def test_a_network_learns_what_no_line_can_part():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3000, 2)).astype(np.float32)
    answers = points.prod(axis=1) > 0
    inputs = points * 40 + 300
    network = fit_network(inputs[:2000], answers[:2000], units=32, steps=600, rng=rng)
    assert np.mean((network.logits(inputs[2000:]) > 0) == answers[2000:]) > 0.95
