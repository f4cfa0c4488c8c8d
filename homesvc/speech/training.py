"""Takes to a model, with probabilities that were checked on takes held out from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.alignment import Example, align_takes
from homesvc.speech.arrays import Floats, unit
from homesvc.speech.calibration import calibrate
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics, estimate
from homesvc.speech.matching import WordModels
from homesvc.speech.model import Model
from homesvc.speech.network import Network, fit_network
from homesvc.speech.rehearsal import Rehearsal, Window, rehearse

Progress = Callable[[str, float], None]

NEXT_TAKE_LIKENESS = 0.8
"""The cosine that is assumed between a word's only take and the next time that it is said."""
LONGEST_WINDOW = 500


def train(
    encoder: Encoder,
    takes: Mapping[str, Sequence[Samples]],
    background: Sequence[Samples],
    wake_word: str,
    progress: Progress = lambda stage, share: None,
    used: Sequence[Example] = (),
) -> Model:
    """`used` are further examples of the same words, from everyday use."""
    rng = np.random.default_rng(0)
    forms = tuple(takes)
    examples = [*align_takes(encoder, takes), *used]
    learning = partial(progress, "Learning the words")
    rehearsal = rehearse(encoder, forms, examples, background, rng, learning)
    gate = fit_network(*rehearsal.glances.stacked(), units=64, steps=1500, rng=rng)
    voice = fit_network(*rehearsal.frames.stacked(), units=64, steps=500, rng=rng)
    prior = Statistics.empty(len(forms), len(rehearsal.folds[0].squares))
    progress("Checking the words", 0.5)
    frames, own = rehearsal.frames.stacked()
    others = frames[rng.choice(np.flatnonzero(~own), 6000)].astype(np.float32)
    build = partial(estimate, prior=prior, background=others, rng=rng)
    models = build(reduce(add, rehearsal.folds))

    trials = rehearsal.trials
    spoken: dict[int, Floats] = {}
    for fold in sorted({trial.fold for trial in trials}):
        unaware = _without(rehearsal, fold, build, rng)
        for index, trial in enumerate(trials):
            if trial.fold == fold:
                spoken[index] = _clues(unaware, voice, trial.window)
    clues = np.array([spoken[index] for index in range(len(trials))])
    said = np.array([trial.word for trial in trials])
    chatter, noise = (
        np.array([_clues(models, voice, window) for window in windows])
        for windows in (rehearsal.chatters, rehearsal.noises)
    )
    calibration = calibrate(clues, said, chatter, noise)

    repeated = {trial.word for trial in trials if trial.fold}
    tested = [i for i, trial in enumerate(trials) if trial.original and trial.word in repeated]
    results = np.array([calibration.probabilities(clues[index]) for index in tested])
    longest = np.percentile([np.ptp(np.flatnonzero(e.states >= 0)) for e in examples], 97)
    return Model(
        words=forms,
        encoder=encoder.checksum,
        word_models=models,
        voice=voice,
        gate=gate,
        calibration=calibration,
        window=min(int(longest * 1.15) + 35, LONGEST_WINDOW),
        tested=said[tested],
        results=results.reshape(-1, len(forms)),
    )


def _clues(models: WordModels, voice: Network, window: Window) -> Floats:
    features = window.features.astype(np.float32)
    return models.match(features, voice.logits(features), window.clarity).clues


def _without(
    rehearsal: Rehearsal,
    fold: int,
    build: Callable[[Statistics], WordModels],
    rng: np.random.Generator,
) -> WordModels:
    """Models that have not heard the fold. A word with no other take gets a blurred model."""
    held = rehearsal.folds[fold]
    rest = reduce(add, rehearsal.folds[:fold] + rehearsal.folds[fold + 1 :])
    lone = rest.takes == 0
    if not lone.any():
        return build(rest)
    models = build(rest + held)
    stray = unit(rng.standard_normal(models.means.shape, np.float32))
    stray *= np.linalg.norm(models.means, axis=2, keepdims=True)
    blurred = NEXT_TAKE_LIKENESS * models.means + (1 - NEXT_TAKE_LIKENESS**2) ** 0.5 * stray
    return replace(models, means=blurred)
