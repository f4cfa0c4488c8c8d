"""Whether a new model may replace the old one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from homesvc.home.events import Guess

FEWEST_TESTS = 8
NOTABLE = 0.15
"""A word is named as better or worse when its mean probability moves so far."""
COLLAPSE, CHANCE = 0.3, 0.6
"""A word collapses if that falls by COLLAPSE, and by more than CHANCE / sqrt(tests) too."""
WAKES = 0.5
SURE = 0.9
"""A higher probability makes the box no quicker to act, so it earns nothing."""


@dataclass(frozen=True)
class Test:
    """One recording of `word`, as each model heard it."""

    word: str
    old: Sequence[Guess]
    new: Sequence[Guess]
    weight: float = 1

    @property
    def gain(self) -> float:
        return min(chance(self.word, self.new), SURE) - min(chance(self.word, self.old), SURE)


@dataclass(frozen=True)
class Verdict:
    objection: str | None
    """Why the old model stays, as the end of a sentence. None if the new one passed."""
    tested: int = 0
    right_before: float | None = None
    right_after: float | None = None
    better: tuple[str, ...] = ()
    worse: tuple[str, ...] = ()


TOO_FEW = Verdict(f"fewer than {FEWEST_TESTS} new words have a trusted label to test on")


def chance(word: str, nbest: Sequence[Guess]) -> float:
    return sum(guess.p for guess in nbest if guess.word == word)


def judge(
    tests: Sequence[Test], takes: Sequence[Test], wake_word: str, false_wakes: tuple[int, int]
) -> Verdict:
    """Neither model learned from `tests`. `takes` stand in for the words that those lack, and
    `false_wakes` counts what each model woke to in sound that holds no word.

    The score is the mean probability of the right word. It moves before the count of errors does,
    and unlike a log loss it is bounded, so a few wrong labels cannot decide it.
    """
    if len(tests) < FEWEST_TESTS:
        return TOO_FEW
    gains = _gains([*tests, *takes])
    collapsed = [
        word
        for word, moves in gains.items()
        if -fmean(moves) > max(COLLAPSE, CHANCE / len(moves) ** 0.5)
    ]
    others = [test for test in tests if test.word != wake_word]
    old_wakes = false_wakes[0] + sum(chance(wake_word, test.old) > WAKES for test in others)
    new_wakes = false_wakes[1] + sum(chance(wake_word, test.new) > WAKES for test in others)
    objection = None
    if sum(test.weight * test.gain for test in tests) < 0:
        objection = f"the new one did less well on {len(tests)} recent words"
    elif collapsed:
        objection = f"""the new one was much worse at "{'", "'.join(sorted(collapsed))}\""""
    elif new_wakes > old_wakes:
        objection = "the new one woke by mistake more often"
    recent = {word: fmean(moves) for word, moves in sorted(_gains(tests).items())}
    return Verdict(
        objection,
        len(tests),
        fmean(bool(test.old) and test.old[0].word == test.word for test in tests),
        fmean(bool(test.new) and test.new[0].word == test.word for test in tests),
        tuple(word for word, gain in recent.items() if gain > NOTABLE),
        tuple(word for word, gain in recent.items() if gain < -NOTABLE),
    )


def _gains(tests: Sequence[Test]) -> Mapping[str, list[float]]:
    gains = defaultdict(list)
    for test in tests:
        gains[test.word].append(test.gain)
    return gains
