"""The one path from a window of sound to probabilities, for files and the microphone alike."""

from dataclasses import dataclass

import numpy as np

from homesvc.home.events import Recognition
from homesvc.speech.arrays import Floats
from homesvc.speech.calibration import Judgement
from homesvc.speech.encoder import Encoder
from homesvc.speech.matching import Clue, Match, Window
from homesvc.speech.model import Model

CLARITIES, ACCEPT = (0.45, 0.7), (0.5, 0.72)
"""The probability that a word needs, in noise and in quiet. In quiet, a true word has more."""


@dataclass(frozen=True)
class Look:
    """What one window holds. Its frames count from the first that was searched."""

    match: Match
    judgement: Judgement
    voice: Floats
    """(frames,): the log odds that the frame is the person's."""

    @property
    def probabilities(self) -> Floats:
        """(words,)"""
        return self.judgement.probabilities()

    @property
    def best(self) -> int:
        return int(self.judgement.words.argmax())

    @property
    def start(self) -> int:
        return int(self.match.paths.starts[0, self.best])

    @property
    def end(self) -> int:
        return int(self.match.paths.ends[-1, self.best])


def look(encoder: Encoder, model: Model, power: Floats, skip: int = 0) -> Look:
    """Find the best word in a spectrum. The first `skip` frames are context and no more."""
    whole = encoder.encode(power)
    window = Window(whole.features[skip:], whole.energy[skip:])
    voice = model.voice.logits(window.features)
    match = model.word_models.match(window, voice)
    return Look(match, model.calibration.judge(match.clues), voice)


def verdict(model: Model, seen: Look) -> Recognition:
    nbest = model.nbest(seen.probabilities)
    needed = np.interp(seen.match.clues[0, Clue.CLARITY], CLARITIES, ACCEPT)
    accepted = seen.probabilities.sum() >= needed
    return Recognition(word=nbest[0].word if accepted else None, nbest=nbest)
