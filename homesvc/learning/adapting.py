"""From a model and its material to a better model. The box and the hub both run this."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from homesvc.audio.samples import RATE, Samples
from homesvc.journal.labelling import DOUBTFUL
from homesvc.learning.gate import FEWEST_TESTS, TOO_FEW, Test, Verdict, judge
from homesvc.learning.lesson import MOST_EXAMPLES, Aligned, believable, choose, noises
from homesvc.learning.material import Material, Saying
from homesvc.speech.adaptation import count_wakes
from homesvc.speech.encoder import Encoder
from homesvc.speech.model import Model
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.takes import word_of
from homesvc.speech.training import Progress, train

RECENT = 200
"""Only the latest sayings test a model, as the voice may have changed since the others."""
HELD_OUT = 30
MOST_TESTS = 100
WAKE_TEST_SECONDS = 60

Learned = Mapping[str, str | None]
"""The label of each turn that a model learned from."""


@dataclass(frozen=True)
class Build:
    model: Model
    learned: Learned


def build(encoder: Encoder, material: Material, guide: Model | None, progress: Progress) -> Build:
    """Learn all of the material, with no test. With no `guide` to align them, no sayings."""
    chosen = choose(Recogniser(encoder, guide), material.sayings) if guide else []
    chosen = [found for found in chosen if found.example.form in material.takes]
    return _learn(encoder, material, chosen, material.sayings, progress)


def propose(
    old: Recogniser, known: Collection[str], material: Material, progress: Progress
) -> tuple[Build | None, Verdict]:
    """A new model, if it passes the gate. `known` are the turns that the old one learned from."""
    fresh = _fresh(material, known)
    if len(fresh) < FEWEST_TESTS:
        return None, TOO_FEW
    progress("Listening to recent use", 0)
    # While sayings are few, none is spared: training itself tries each on word models built
    # without it.
    plenty = len(material.sayings) > 1.5 * MOST_EXAMPLES and len(fresh) >= 3 * HELD_OUT
    held = list(believable(old, fresh[::3][:HELD_OUT])) if plenty else []
    spared = {found.saying.id for found in held}
    spared |= {s.id for s in _fresh_noises(material, known)[::2]}
    rest = [saying for saying in material.sayings if saying.id not in spared]
    chosen = choose(old, rest)
    testable = {saying.id for saying in fresh}
    if not held and sum(found.saying.id in testable for found in chosen) < FEWEST_TESTS:
        return None, TOO_FEW

    new = _learn(old.encoder, material, chosen, rest, progress)
    progress("Comparing the models", 0)
    tests = _tests(held, Recogniser(old.encoder, new.model)) or [
        Test(found.word, found.heard.nbest, unheard.nbest, found.saying.weight)
        for found, unheard in zip(chosen, new.model.held_out[-len(chosen) :], strict=True)
        if found.saying.id in testable
    ]
    verdict = _judge(old, new.model, tests, material, {*known, *new.learned})
    return None if verdict.objection else new, verdict


def compare(old: Recogniser, known: Collection[str], new: Build, material: Material) -> Verdict:
    """The gate alone, for a model that was built elsewhere."""
    known = {*known, *new.learned}
    held = list(islice(believable(old, _fresh(material, known)), MOST_TESTS))
    if len(held) < FEWEST_TESTS:
        return TOO_FEW
    return _judge(old, new.model, _tests(held, Recogniser(old.encoder, new.model)), material, known)


def _learn(
    encoder: Encoder,
    material: Material,
    chosen: Sequence[Aligned],
    sayings: Sequence[Saying],
    progress: Progress,
) -> Build:
    mistaken, sounds = noises(sayings)
    used = [found.example for found in chosen]
    background = [*material.background, *sounds]
    takes, others = material.takes, material.others
    model = train(encoder, takes, background, material.wake_word, progress, used, others)
    return Build(model, {s.id: s.word for s in [*(found.saying for found in chosen), *mistaken]})


def _fresh(material: Material, known: Collection[str]) -> list[Saying]:
    recent = material.sayings[:RECENT]
    return [s for s in recent if s.word and s.weight >= DOUBTFUL and s.id not in known]


def _fresh_noises(material: Material, known: Collection[str]) -> list[Saying]:
    return [s for s in material.sayings if s.word is None and s.id not in known]


def _tests(held: Sequence[Aligned], new: Recogniser) -> list[Test]:
    return [
        Test(f.word, f.heard.nbest, new.recognise(f.example.samples).nbest, f.saying.weight)
        for f in held
    ]


def _judge(
    old: Recogniser, model: Model, tests: Sequence[Test], material: Material, known: Collection[str]
) -> Verdict:
    new, tested = Recogniser(old.encoder, model), {test.word for test in tests}
    # A word that is seldom said, as "help" is, must not be lost unnoticed.
    takes = [
        Test(word_of(form), old.recognise(own[-1]).nbest, new.recognise(own[-1]).nbest)
        for form, own in material.takes.items()
        if word_of(form) not in tested
    ]
    sounds: list[Samples] = [sound[-WAKE_TEST_SECONDS * RATE :] for sound in material.background]
    sounds = sounds[-1:] + noises(_fresh_noises(material, known))[1]
    before, after = (
        sum(count_wakes(recogniser, material.wake_word, sound) for sound in sounds)
        for recogniser in (old, new)
    )
    return judge(tests, takes, material.wake_word, (before, after))
