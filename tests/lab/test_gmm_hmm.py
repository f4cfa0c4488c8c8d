from itertools import product

import numpy as np
import pytest
from rig import voice
from scipy.special import logsumexp
from scipy.stats import norm

from homesvc.lab.gmm_hmm import RELEVANCE, WordModel, cepstra
from homesvc.lab.studies.recogniser import judged


def test_likelihood_is_the_sum_over_every_path():
    rng = np.random.default_rng(0)
    means, variances = rng.normal(size=(2, 2, 3)), 0.5 + rng.random((2, 2, 3))
    weights, stays, take = (
        np.array([[0.3, 0.7], [0.5, 0.5]]),
        np.array([0.6, 0.8]),
        rng.random((5, 3)),
    )
    each = norm.logpdf(take[:, None, None], means, np.sqrt(variances)).sum(axis=3)
    emitted = logsumexp(each, axis=2, b=weights)
    paths = [
        emitted[:n, 0].sum()
        + emitted[n:, 1].sum()
        + np.log(0.6 ** (n - 1) * 0.4 * 0.8 ** (4 - n) * 0.2)
        for n in range(1, 5)
    ]
    score = WordModel(means, variances, weights, stays).score([take])
    assert score == pytest.approx([logsumexp(paths)])


def test_map_moves_a_mean_halfway_after_as_many_frames_as_the_relevance():
    means = np.array([[[0.0], [90.0]], [[30.0], [90.0]]])
    model = WordModel(means, np.ones((2, 2, 1)), np.full((2, 2), 0.5), np.full(2, 0.5))
    take = np.repeat([[2.0], [34.0]], int(RELEVANCE), axis=0)
    assert model.adapted([take]).means.ravel() == pytest.approx([1, 90, 32, 90])


def test_trained_models_tell_new_takes_apart():
    words = ("house", "volume", "yes")
    models = [WordModel.trained([cepstra(voice.take(word, n)) for n in range(4)]) for word in words]
    scores = [m.score([cepstra(voice.take(word, 7))]) for word, m in product(words, models)]
    assert np.reshape(scores, (3, 3)).argmax(axis=1).tolist() == [0, 1, 2]


def test_nce_is_zero_for_a_constant_guess_and_one_for_a_perfect_one():
    right = np.array([True, True, True, False])
    assert judged(right, np.full(4, 0.75))["nce"].mean() == pytest.approx(0)
    assert judged(right, 1.0 * right)["nce"].mean() == pytest.approx(1)
