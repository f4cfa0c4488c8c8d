"""Takes to a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.arrays import Floats, unit
from homesvc.speech.augment import Room
from homesvc.speech.calibration import calibrate
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics, estimate
from homesvc.speech.gate import GLANCE, glances
from homesvc.speech.hmm import STATES
from homesvc.speech.model import Model
from homesvc.speech.network import fit_network
from homesvc.speech.scoring import clarity
from homesvc.speech.spectrum import spectrum
from homesvc.speech.voicing import voiced_frames

Progress = Callable[[str, float], None]
FOLDS = 3
COPIES = 1400
TRIALS = 500


def train(
    encoder: Encoder,
    takes: Mapping[str, Sequence[Samples]],
    background: Sequence[Samples],
    wake_word: str,
    progress: Progress = lambda stage, share: None,
) -> Model:
    rng = np.random.default_rng(0)
    room = Room(background, rng)
    words = tuple(takes)
    flat = [(w, k, take) for w, word in enumerate(words) for k, take in enumerate(takes[word])]
    copies = int(np.clip(COPIES / len(flat), 4, 40))
    kept = int(np.clip(TRIALS / len(flat), 1, 12))
    noises = [room.background(75) for _ in range(200)]
    noise_features = [encoder.features(p).astype(np.float16) for p in noises]
    width = noise_features[0].shape[1]
    folds = [Statistics.empty(len(words), width) for _ in range(FOLDS)]
    trials, frames, answers, seen, said = [], [], [], [], []
    lengths: list[list[int]] = [[] for _ in words]
    longest = 0
    for done, (word, number, take) in enumerate(flat):
        progress("Learning the words", done / len(flat))
        power = spectrum(take)
        voiced = voiced_frames(power)
        lengths[word].append(voiced.sum())
        longest = max(longest, int(np.ptp(np.flatnonzero(voiced))))
        states = np.full(len(voiced) + 1, -1)
        states[:-1][voiced] = np.arange(voiced.sum()) * STATES // voiced.sum()
        heard = [(power, np.arange(len(voiced)))] + [room.copy(take, voiced) for _ in range(copies)]
        features = [encoder.features(p) for p, _ in heard]
        labels = np.concatenate([states[origins] for _, origins in heard])
        stacked = np.vstack(features)
        folds[number % FOLDS].add(word, stacked, labels)
        frames.append(stacked[::4].astype(np.float16))
        answers.append(labels[::4] >= 0)
        for copy in range(kept + 1):
            trials.append(
                (word, number, copy, features[copy].astype(np.float16), clarity(heard[copy][0]))
            )
        for p, origins in heard:
            ends = np.arange(GLANCE, len(origins) + 1, 3)
            inside = np.append(0, (states[origins] >= 0).cumsum())
            inside = inside[ends] - inside[ends - GLANCE]
            clear = (inside == 0) | (inside >= min(GLANCE * 0.6, inside.max(initial=0)))
            if clear.any():
                seen.append(glances(p, ends[clear]))
                said.append(inside[clear] > 0)
    for p in noises + [room.background(75) for _ in range(600)]:
        seen.append(glances(p, np.arange(GLANCE, 76, 4)))
        said.append(np.zeros(len(seen[-1]), bool))
    gate = fit_network(np.vstack(seen), np.concatenate(said), 64, 1500, rng)
    frames += noise_features[:120]
    answers += [np.zeros(len(f), bool) for f in noise_features[:120]]
    x, y = np.vstack(frames), np.concatenate(answers)
    voice = fit_network(x, y, 64, 500, rng)
    rest = x[rng.choice(np.flatnonzero(~y), 6000)].astype(np.float32)
    durations = np.array([np.log(length).mean() for length in lengths], np.float32)
    everything = reduce(add, folds)
    final = estimate(everything, rest, durations, rng)

    clues: dict[int, Floats] = {}
    false = []
    for fold in range(FOLDS):
        progress("Checking the words", fold / FOLDS)
        others = reduce(add, folds[:fold] + folds[fold + 1 :])
        lone = others.counts.sum(axis=0) == 0
        models = final if lone.all() else estimate(others, rest, durations, rng)
        if lone.any():
            sums, counts = everything.sums[:, lone], everything.counts[:, lone, None]
            own = (sums - counts * models.centre) @ models.projection / (counts + 1)
            size = np.linalg.norm(own, axis=2, keepdims=True)
            means = models.means.copy()
            means[:, lone] = 0.8 * own + 0.6 * size * unit(rng.standard_normal(own.shape))
            models = replace(models, means=means)
        for index, (word, number, _, f, clear) in enumerate(trials):
            if number % FOLDS == fold:
                f = f.astype(np.float32)
                clues[index] = models.match(f, voice.logits(f), clear).clues
        for p, f in list(zip(noises, noise_features))[120 + fold :: FOLDS]:
            f = f.astype(np.float32)
            false.append(final.match(f, voice.logits(f), clarity(p)).clues)
    spoken = np.array([clues[i] for i in range(len(trials))])
    calibration = calibrate(spoken, np.array([t[0] for t in trials]), np.array(false))
    tested = [i for i, t in enumerate(trials) if t[2] == 0 and len(lengths[t[0]]) > 1]
    results = np.array([calibration.probabilities(spoken[i]) for i in tested]).reshape(
        -1, len(words)
    )
    return Model(
        words,
        encoder.checksum,
        final,
        voice,
        gate,
        calibration,
        min(int(longest * 1.15) + 35, 500),
        np.array([trials[i][0] for i in tested], int),
        results,
    )
