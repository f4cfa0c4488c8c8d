from functools import cache

import numpy as np
import pytest
from dialogue.talking import EXAMPLE, key, menu_of, recognition
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression

from homesvc.dialogue.manager import Screen
from homesvc.home.events import Guess, HeldOut
from homesvc.lab.learned import expertise, network_recipes
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.learned.logistic import fit_logistic
from homesvc.lab.learned.manager import Step
from homesvc.lab.learned.networks import EXTRAS
from homesvc.lab.learned.practice import Dialogue, Rehearsal
from homesvc.lab.learned.rules import EvidenceTracker, FocusTracker
from homesvc.lab.learned.slots import Clue, Slots, values_of
from homesvc.lab.learned.traits import describe, word_accuracy
from homesvc.lab.studies.tracking import score_belief
from homesvc.lab.voices import Voice, imagined_voice

NOBODY = Voice("nobody", (), None, (), (), 0)
THREE = menu_of(red={"command": key()}, green={"command": key()}, blue={"command": key()})


def situation_of(menu):
    return Lesson(menu, NOBODY).situation(NOBODY)


def test_logistic_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 2, 4))
    answers = (inputs @ [1, -2, 0, 0.5] + rng.gumbel(size=(300, 2))).argmax(axis=1)
    oracle = LogisticRegression(fit_intercept=False, tol=1e-8)
    oracle.fit(inputs[:, 1] - inputs[:, 0], answers)
    assert fit_logistic(inputs, answers, np.zeros(4)) == pytest.approx(oracle.coef_[0], abs=1e-3)


@pytest.mark.parametrize(
    ("tracker", "earned"),
    [(EvidenceTracker, [0.5, 1 - 0.8 * 0.7, 0]), (FocusTracker, [0.7 * 0.5, 0.3 + 0.7 * 0.2, 0])],
)
def test_rule_trackers_match_their_formulas_worked_by_hand(tracker, earned):
    tracking = tracker(Slots(situation_of(THREE), values_of(THREE)))
    for heard in ([0.5, 0.2, 0], [0, 0.3, 0]):
        clues = np.zeros((3, len(Clue)))
        clues[:, Clue.HEARD] = heard
        belief = np.exp(tracking.hear(clues, None))
    assert belief == pytest.approx(np.add(earned, (1 - sum(earned)) / 3), abs=1e-3)


@cache
def noisy_corpus():
    """Three words, each heard rightly 60% of the time."""
    rng, situation, dialogues = np.random.default_rng(0), situation_of(THREE), []
    for said in rng.integers(3, size=2000):
        chances = np.where(np.arange(3) == said, 0.6, 0.2)
        heard = map(recognition, rng.choice(THREE.children[()], 3, p=chances))
        lists = (situation.vocabulary.evidence(each.nbest) for each in heard)
        steps = [Step(evidence, Screen(), None, 0, 1) for evidence in lists]
        dialogues.append(Dialogue(steps, (THREE.children[()][said],), True, 3))
    return dialogues


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({"sizes": (8, 16)}, "red green blue"),
        ({"extras": []}, "oven fan door"),
        ({"extras": EXTRAS}, "red green blue"),
    ],
)
def test_recurrent_tracker_learns_the_exact_bayes_filter(design, words):
    corpus, lesson = [(noisy_corpus(), np.zeros(0))], Lesson(THREE, NOBODY)
    arrays = network_recipes.fit(design | {"dropout": 0}, lesson, corpus, np.zeros(0), 150)
    words = words.split()
    situation = situation_of(menu_of(**{word: {"command": key()} for word in words}))
    state = network_recipes.tracking(arrays)(situation)
    for heard in ([0, 0, 0], [1, 2, 1], [2, 0, 1]):
        state.begin()
        for turn, word in enumerate(heard, 1):
            view = state.hear(
                situation.vocabulary.evidence([Guess(word=words[word], p=1)]), Screen()
            )
            odds = 3.0 ** np.bincount(heard[:turn], minlength=3)
            assert list(view.belief.values()) == pytest.approx(odds / odds.sum(), abs=0.1)


def test_expertise_is_the_binomial_posterior_when_words_are_certain(monkeypatch):
    monkeypatch.setattr(expertise, "_DRIFT", 0)
    monkeypatch.setattr(expertise, "_MISHEARD", 0)
    situation = situation_of(EXAMPLE)
    estimate = expertise.Expertise(situation)
    for word in ("tv", "five", "light", "hifi", "mute", "tv", "tv"):
        estimate.hear(situation.vocabulary.evidence([Guess(word=word, p=1)]), Screen())
    likelihood = binom.pmf(2, 7, expertise.LEVELS)
    assert estimate.posterior == pytest.approx(likelihood / likelihood.sum())


def test_belief_scores_worked_by_hand():
    belief = {("tv", "on"): 0.4, ("light", "on"): 0.3, ("light", "off"): 0.3}
    assert score_belief(belief, ("light", "on")) == pytest.approx((0, 100, 0.16 + 0.49 + 0.09))


def test_traits_keep_the_distances_between_speakers():
    voices = [imagined_voice(EXAMPLE, "en", error, 0) for error in (0.1, 0.3, 0.6)]
    traits = describe(voices, EXAMPLE.words, ["accuracy"])
    first, _, last = (word_accuracy(voice.known, EXAMPLE.words) for voice in voices)
    assert traits.shape == (3, 2)
    assert np.linalg.norm(traits[0] - traits[2]) == pytest.approx(np.linalg.norm(first - last) / 4)


def test_rehearsal_keeps_the_error_rate_and_covers_words_with_no_take():
    lists = ["tv:.9,on:.1", "tv:.9,on:.1", "tv:.8,on:.1", "on:.6,tv:.3"]
    takes = [HeldOut(word="tv", nbest=recognition(text).nbest) for text in lists]
    rehearsal, rng = Rehearsal(takes, EXAMPLE.words, 0), np.random.default_rng(0)
    channels = [rehearsal(rng) for _ in range(30)]
    right = [c.hear(word, rng).word == word for c in channels for word in EXAMPLE.words]
    assert np.mean(right) == pytest.approx(0.75, abs=0.05)
