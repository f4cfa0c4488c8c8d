"""Error and confidence against the number of takes (Casanueva 2017, section 3.1.2)."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from homesvc.dialogue.evidence import Array, Indices
from homesvc.home.errors import RecordingError
from homesvc.lab.figures import Measure
from homesvc.lab.gmm_hmm import WordModel, cepstra
from homesvc.lab.learned.manager import Flags
from homesvc.lab.studies.setting import Setting
from homesvc.speech.importing import read_take

_SCALES = np.geomspace(1e-3, 1, 30)


def judged(right: Flags, confidence: Array) -> dict[str, Array]:
    """The mean of "nce" is the normalised cross entropy: 1 at best, and 0 for a constant guess."""
    usual = np.clip(right.mean(), 0.5 / len(right), 1 - 0.5 / len(right))
    entropy = -usual * np.log(usual) - (1 - usual) * np.log(1 - usual)
    told = np.where(right, confidence, 1 - confidence).clip(1e-4)
    return {"error": 100.0 * ~right, "nce": 1 + np.log(told) / entropy}


def run(setting: Setting, speaker: int) -> list[Measure]:
    others = list(setting.speakers)
    own = others.pop(speaker)
    words = list(own.takes)
    models = []
    for word in words:
        if not (paths := [path for other in others for path in other.takes.get(word, ())]):
            raise RecordingError(f'No speaker but {own.folder} has takes of "{word}" to train on.')
        models.append(WordModel.trained(_read(word, paths)))
    enrolled, tests = ([_read(word, own.split(word)[part]) for word in words] for part in (0, 2))
    said = np.repeat(range(len(words)), list(map(len, tests)))
    everything = [take for takes in tests for take in takes]

    measures = []
    for count in (0, *setting.voices):
        adapted = (
            model.adapted(takes[:count]) for model, takes in zip(models, enrolled, strict=True)
        )
        scores = np.column_stack([model.score(everything) for model in adapted])
        measures.append(Measure("GMM-HMM with MAP", count, _at_best_scale(scores, said)))
    for count, voices in setting.voices.items():
        heard = voices[speaker].test
        right = np.array([take.nbest[0].word == take.word for take in heard])
        sure = np.array([t.nbest[0].p / (sum(g.p for g in t.nbest) or 1) for t in heard])
        measures.append(Measure("homesvc", count, judged(right, sure)))
    return measures


def _at_best_scale(scores: Array, said: Indices) -> dict[str, Array]:
    """The baseline is favoured: its likelihoods are flattened as suits the test takes best."""
    right = scores.argmax(axis=1) == said
    tops = (np.exp(log_softmax(scale * scores, axis=1).max(axis=1)) for scale in _SCALES)
    return max((judged(right, top) for top in tops), key=lambda figures: figures["nce"].mean())


def _read(word: str, paths: Iterable[Path]) -> Sequence[Array]:
    return [cepstra(read_take(word, path)) for path in paths]
