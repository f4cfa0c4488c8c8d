"""Which state each frame of a take belongs to, found before there is any model of the word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.arrays import Floats, Ints, one_hot, unit
from homesvc.speech.encoder import Encoder
from homesvc.speech.hmm import STATES, decode
from homesvc.speech.spectrum import FRAME, count_frames, spectrum
from homesvc.speech.voicing import voiced_frames

MOST_PATTERNS = 4


@dataclass(frozen=True)
class Example:
    """One saying of a word."""

    form: str
    """The word, or "word~2" for a second way of saying it."""
    samples: Samples
    states: Ints
    """(frames,): each frame's state, or -1 outside the word."""
    weight: float = 1.0
    in_room: bool = False
    """It was heard in use, so it holds the room's echo and background already."""

    @property
    def word(self) -> Samples:
        """The samples, from the word's start to its end."""
        first, last = np.flatnonzero(self.states >= 0)[[0, -1]]
        return self.samples[first * FRAME : (last + 1) * FRAME]


def voiced_features(encoder: Encoder, samples: Samples) -> tuple[Floats, Ints]:
    """The features of the word in a quiet take (voiced, features), and which frames they are."""
    power = spectrum(samples)
    places = np.flatnonzero(voiced_frames(power))
    return encoder.encode(power).features[places], places


def outline(frames: Floats) -> Floats:
    """How each of a word's frames differs from their average, which is mostly the voice."""
    return unit((frames - frames.mean(axis=0)) / (frames.std(axis=0) + np.float32(0.2)))


def pattern(frames: Floats, states: Ints) -> Floats:
    """(STATES, features): the mean direction of each state's frames."""
    return unit(one_hot(states, STATES) @ frames)


def force(patterns: Floats, frames: Floats) -> tuple[Floats, Ints]:
    """Stretch each of (STATES, words, features) over all the frames.

    Gives the mean cosine (words,) and each frame's state (words, frames).
    """
    bonus = 20  # so large that no frame is left out
    paths = decode(patterns @ frames.T * 15 + bonus, pause=np.inf)
    states = np.array([paths.states(word, len(frames)) for word in range(patterns.shape[1])])
    return (paths.scores / len(frames) - bonus) / 15, states


def align_takes(encoder: Encoder, takes: Mapping[str, Sequence[Samples]]) -> list[Example]:
    return [example for form in takes for example in _align(encoder, form, takes[form])]


def _align(encoder: Encoder, form: str, takes: Sequence[Samples]) -> list[Example]:
    """Cut the most typical take evenly, fit the others to it, then fit all to their mean."""
    features, places = zip(*(voiced_features(encoder, take) for take in takes), strict=True)
    outlines = list(map(outline, features))
    states = [np.arange(len(frames)) * STATES // len(frames) for frames in outlines]
    if len(takes) > 1:
        patterns = np.stack(
            list(map(pattern, outlines[:MOST_PATTERNS], states, strict=False)), axis=1
        )
        fits = [force(patterns, frames) for frames in outlines]
        likeness = np.array([score for score, _ in fits])
        np.fill_diagonal(likeness, 0)
        states = [fitted[likeness.sum(axis=0).argmax()] for _, fitted in fits]
        mean = pattern(np.vstack(outlines), np.concatenate(states))[:, None]
        states = [force(mean, frames)[1][0] for frames in outlines]
    examples = []
    for take, voiced, labels in zip(takes, places, states, strict=True):
        whole = np.full(count_frames(take), -1)
        whole[voiced] = labels
        examples.append(Example(form, take, whole))
    return examples
