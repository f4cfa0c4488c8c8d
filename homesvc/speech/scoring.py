"""The one path from a window of sound to probabilities, for files and the microphone alike."""

from dataclasses import dataclass

from homesvc.home.events import Recognition
from homesvc.speech.arrays import Floats
from homesvc.speech.encoder import Encoder
from homesvc.speech.matching import Match, clarity
from homesvc.speech.model import Model

ACCEPT = 0.5


@dataclass(frozen=True)
class Look:
    """What one window holds. Its frames count from the first that was searched."""

    match: Match
    probabilities: Floats
    """(words,)"""
    voice: Floats
    """(frames,): the log odds that the frame is the person's."""

    @property
    def best(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def start(self) -> int:
        return int(self.match.paths.starts[0, self.best])

    @property
    def end(self) -> int:
        return int(self.match.paths.ends[-1, self.best])


def look(encoder: Encoder, model: Model, power: Floats, skip: int = 0) -> Look:
    """Find the best word in a spectrum. The first `skip` frames are context and no more."""
    features = encoder.features(power)[skip:]
    voice = model.voice.logits(features)
    match = model.word_models.match(features, voice, clarity(power))
    return Look(match, model.calibration.probabilities(match.clues), voice)


def verdict(model: Model, probabilities: Floats, needed: float = ACCEPT) -> Recognition:
    nbest = model.nbest(probabilities)
    return Recognition(word=nbest[0].word if probabilities.sum() >= needed else None, nbest=nbest)
