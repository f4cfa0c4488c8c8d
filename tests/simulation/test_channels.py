from collections import Counter

import numpy as np
import pytest
from dialogue.talking import recognition

from homesvc.home.events import HeldOut
from homesvc.simulation.articulation import distances
from homesvc.simulation.channels import ArticulatoryChannel, GenerativeChannel

WORDS = ["pat", "bat", "sun", "mole"]
SOUNDS = ["pæt", "bæt", "sʌn", "moʊl"]


def heard(channel, word, count=1500):
    rng = np.random.default_rng(0)
    lists = [channel.hear(word, rng).nbest for _ in range(count)]
    for nbest in lists:
        chances = [guess.p for guess in nbest]
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) == pytest.approx(1)
        assert len({guess.word for guess in nbest}) == len(nbest)
    return lists


def test_generative_channel_keeps_the_confusions_and_confidences_it_was_fitted_to():
    texts = ["pat:.9,bat:.1"] * 30 + ["bat:.6,pat:.4"] * 10
    channel = GenerativeChannel([HeldOut(word="pat", nbest=recognition(t).nbest) for t in texts])
    tops = Counter((nbest[0].word, round(nbest[0].p, 1)) for nbest in heard(channel, "pat"))
    assert tops.keys() == {("pat", 0.9), ("bat", 0.6)}
    assert tops["pat", 0.9] / tops.total() == pytest.approx(0.75, abs=0.04)


def test_distance_is_the_weighted_share_of_features_lost():
    apart = distances(["b", "p"])
    # b is a voiced (1) labial (1) plosive (2) consonant (3), and p is the same without the voice.
    assert apart.tolist() == [[0, pytest.approx(1 / 7)], [pytest.approx(0.5 / 7), 0]]


def test_articulatory_channel_has_the_asked_error_rate_and_confuses_like_words():
    channel = ArticulatoryChannel(WORDS, distances(SOUNDS), error_rate=0.3)
    tops = {word: [nbest[0] for nbest in heard(channel, word)] for word in WORDS}
    right = [top.p for word in WORDS for top in tops[word] if top.word == word]
    wrong = [top.p for word in WORDS for top in tops[word] if top.word != word]
    assert len(wrong) / (len(right) + len(wrong)) == pytest.approx(0.3, abs=0.02)
    assert np.mean(right) > np.mean(wrong)
    assert Counter(t.word for t in tops["bat"] if t.word != "bat").most_common(1)[0][0] == "pat"
