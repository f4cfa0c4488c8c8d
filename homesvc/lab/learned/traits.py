"""What sets one speaker and recogniser apart from another (Casanueva 2017, 4.2.4 and 4.3)."""

from collections.abc import Collection, Sequence

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.home.events import HeldOut
from homesvc.lab.voices import Voice

TRAITS = ("amount", "accuracy", "voice")
_AMOUNT_SCALE, _ACCURACY_SCALE = 3.0, 4.0


def word_accuracy(takes: Sequence[HeldOut], words: Sequence[str]) -> Array:
    """Each word has one take more, which is as good as the speaker's average."""
    right = np.array([bool(take.nbest) and take.nbest[0].word == take.word for take in takes])
    said = np.array([[take.word == word for take in takes] for word in words], dtype=float)
    usual = (right.sum() + 0.5) / (len(takes) + 1)
    return np.asarray((said @ right + usual) / (said.sum(axis=1) + 1))


def describe(voices: Sequence[Voice], words: Sequence[str], traits: Collection[str]) -> Array:
    """(voices, dimensions), in length scales. It keeps the distances, in fewer dimensions."""
    columns = [np.zeros((len(voices), 0))]
    if "amount" in traits:
        # A word's only take cannot be held out.
        takes = [[max(1.0, len(voice.held_out) / len(voice.words))] for voice in voices]
        columns.append(np.array(takes) / _AMOUNT_SCALE)
    if "accuracy" in traits:
        columns.append(np.array([word_accuracy(v.known, words) for v in voices]) / _ACCURACY_SCALE)
    if "voice" in traits and len(voices) > 1:
        prints = np.array([voice.voiceprint for voice in voices])
        apart = np.sqrt(2 * prints.var(axis=0, ddof=1).sum())
        columns.append(prints / (2 * apart + 1e-9))
    table = np.hstack(columns)
    directions, sizes, _ = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
    return np.asarray((directions * sizes)[:, sizes > 1e-9])
