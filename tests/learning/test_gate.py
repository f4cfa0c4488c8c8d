from hypothesis import given
from hypothesis import strategies as st

from homesvc.home.events import Guess
from homesvc.learning import gate


def trial(word, old, new, rival="other"):
    def nbest(p):
        return sorted([Guess(word=word, p=p), Guess(word=rival, p=1 - p)], key=lambda g: -g.p)

    return gate.Test(word, nbest(old), nbest(new))


BETTER = [trial("on", 0.4, 0.9)] * 20


def judge(tests, takes=(), false_wakes=(0, 0)):
    return gate.judge(tests, takes, "house", false_wakes)


def test_a_better_model_passes_and_the_verdict_says_what_changed():
    verdict = judge([*BETTER, *[trial("off", 0.9, 0.7)] * 5])
    assert verdict == gate.Verdict(None, 25, 0.2, 1.0, ("on",), ("off",))


def test_too_few_tests_decide_nothing():
    assert judge(BETTER[:7]).objection


def test_one_word_may_not_collapse_for_the_sake_of_the_rest():
    assert '"off"' in judge([*BETTER, *[trial("off", 0.9, 0.3)] * 3]).objection


def test_a_word_that_was_not_said_lately_is_tested_on_its_take():
    assert '"help"' in judge(BETTER, takes=[trial("help", 0.99, 0.1)]).objection


def test_false_wakes_may_not_rise():
    assert judge(BETTER, false_wakes=(1, 1)).objection is None
    assert "woke" in judge(BETTER, false_wakes=(1, 2)).objection
    assert "woke" in judge([*BETTER, trial("on", 0.6, 0.4, rival="house")]).objection


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0.1, 0.9)), min_size=8))
def test_an_equal_model_passes_and_one_that_is_worse_throughout_never_does(heard):
    assert judge([trial(word, p, p) for word, p in heard]).objection is None
    assert judge([trial(word, p, p - 0.01) for word, p in heard]).objection
