"""Takes to a model, with probabilities that were checked on takes held out from it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.alignment import Example, align_takes
from homesvc.speech.arrays import Flags, Floats, Ints, unit
from homesvc.speech.calibration import calibrate
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics, estimate
from homesvc.speech.matching import Window, WordModels
from homesvc.speech.model import Model
from homesvc.speech.network import Network, committee, fit_network
from homesvc.speech.prior import Voice, learn_prior
from homesvc.speech.rehearsal import Fold, rehearse
from homesvc.speech.takes import word_of

Progress = Callable[[str, float], None]

NEXT_TAKE_LIKENESS = 0.8
"""The cosine that is assumed between a word's only take and the next time that it is said."""
LONGEST_WINDOW = 500
USUAL_PAUSE, TAKES_THAT_SHOW_PAUSES = 25, 20


def train(
    encoder: Encoder,
    takes: Mapping[str, Sequence[Samples]],
    background: Sequence[Samples],
    wake_word: str,
    progress: Progress = lambda stage, share: None,
    used: Sequence[Example] = (),
    others: Sequence[Voice] = (),
) -> Model:
    """`used` are further examples of the words, from everyday use. `others` are for the prior."""
    rng = np.random.default_rng(0)
    forms = tuple(takes)
    enrolled = align_takes(encoder, takes)
    examples = [*enrolled, *used]
    learning = partial(progress, "Learning the words")
    folds, gate = rehearse(encoder, forms, examples, background, wake_word, rng, learning)
    prior = learn_prior(encoder, forms, enrolled, others)
    progress("Checking the words", 0.5)
    return _build(encoder, forms, examples, folds, gate, prior, rng)


def words_of(forms: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The words, and which of them each form belongs to."""
    words = tuple(dict.fromkeys(map(word_of, forms)))
    return words, np.array([words.index(word_of(form)) for form in forms])


def pace(examples: Sequence[Example]) -> tuple[int, int]:
    """The model's window and pause, from the longest words and the longest breaks in them."""
    voiced = [np.flatnonzero(example.states >= 0) for example in examples]
    longest = np.percentile([np.ptp(frames) for frames in voiced], 97)
    pause = np.percentile([np.diff(frames).max(initial=1) for frames in voiced], 95)
    if len(examples) < TAKES_THAT_SHOW_PAUSES:
        pause = max(pause, USUAL_PAUSE)
    return min(int(longest * 1.15) + 35, LONGEST_WINDOW), int(pause)


def _build(
    encoder: Encoder,
    forms: tuple[str, ...],
    examples: Sequence[Example],
    folds: list[Fold],
    gate: Network,
    prior: Statistics,
    rng: np.random.Generator,
) -> Model:
    words, owners = words_of(forms)
    totals = Counter(example.form for example in examples)
    lone = np.array([totals[form] == 1 for form in forms])

    def models_of(some: Sequence[Fold]) -> WordModels:
        rows, own = reduce(add, (fold.frames for fold in some)).stacked()
        others = rows[rng.choice(np.flatnonzero(~own), 6000)].astype(np.float32)
        return estimate(reduce(add, (fold.statistics for fold in some)), prior, owners, others, rng)

    voices: list[Network] = []
    spoken, chatter, noises = (list[Floats]() for _ in range(3))
    for fold in folds:
        rest = [other for other in folds if other is not fold]
        lesson = reduce(add, (other.frames for other in rest))
        voices.append(fit_network(*lesson.stacked(), units=32, steps=400, rng=rng))
        clues = partial(_clues, _blurred(models_of(rest), lone, rng), voices[-1])
        spoken += [clues(trial.window) for trial in fold.trials]
        chatter += map(clues, fold.chatters)
        noises += map(clues, fold.noises)
    trials = [trial for fold in folds for trial in fold.trials]
    said = owners[[trial.form for trial in trials]]
    calibration = calibrate(spoken, said, chatter, noises)

    originals = {t.example: i for i, t in enumerate(trials) if not lone[t.form]}
    tested = [originals[index] for index in range(len(examples)) if index in originals]
    results = np.array([calibration.judge(spoken[index]).probabilities() for index in tested])
    window, pause = pace(examples)
    return Model(
        words=words,
        forms=forms,
        encoder=encoder.checksum,
        word_models=models_of(folds),
        voice=committee(voices),
        gate=gate,
        calibration=calibration,
        window=window,
        pause=pause,
        tested=said[tested],
        results=results.reshape(-1, len(words)),
    )


def _clues(models: WordModels, voice: Network, window: Window) -> Floats:
    window = Window(window.features.astype(np.float32), window.energy)
    return models.match(window, voice.logits(window.features)).clues


def _blurred(models: WordModels, lone: Flags, rng: np.random.Generator) -> WordModels:
    """Stands for models that were made from other takes, where a word has only the one."""
    stray = unit(rng.standard_normal(models.means.shape, np.float32))
    stray *= np.linalg.norm(models.means, axis=2, keepdims=True)
    blurred = NEXT_TAKE_LIKENESS * models.means + (1 - NEXT_TAKE_LIKENESS**2) ** 0.5 * stray
    return replace(models, means=np.where(lone[:, None], blurred, models.means))
