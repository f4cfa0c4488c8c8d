"""The prior of MAP adaptation: other voices saying the words, where they resemble the person's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.audio.synthesis import silence, speak
from homesvc.home.errors import EquipmentError
from homesvc.speech.alignment import Example, force, outline, pattern, voiced_features
from homesvc.speech.arrays import Floats, Ints
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics
from homesvc.speech.spectrum import spectrum

Voice = Mapping[str, Samples]
"""One speaker's take of each of some words."""
Fitted = dict[int, tuple[Floats, Ints]]
"""For some forms, the features of a take's voiced frames, and their states."""

WORTH = 1.0
"""The takes that all other voices together are worth to a word."""
RESEMBLING = 0.4
"""The share of a voice's words that must be nearest to the person's own, or it is not used."""
NEAREST = 3
"""A word that is not among so many nearest is one that the person says in a way of their own."""
_SYNTHETIC = ("en-us", "en", "en-us+f2", "en-gb-scotland+m3", "en-029+klatt", "en-us+m2")
_TRIES = 2
"""If so many synthetic voices are all unlike the person's, the spelling is no guide."""
_WORDS_A_MINUTE = 130


def learn_prior(
    encoder: Encoder, forms: Sequence[str], takes: Sequence[Example], others: Iterable[Voice] = ()
) -> Statistics:
    """From the synthesiser, which says each word as it is spelt, and from `others`."""
    latest = {take.form: take for take in takes}
    own = [_voiced(encoder, latest[form]) for form in forms]
    patterns = np.stack([pattern(outline(frames), states) for frames, states in own], axis=1)
    centres = np.array([frames.mean(axis=0) for frames, _ in own])

    voices = [_fit(encoder, forms, patterns, voice) for voice in others]
    for tried, voice in enumerate(_synthetic_voices(forms), 1):
        voices.append(_fit(encoder, forms, patterns, voice))
        if tried == _TRIES and not any(voices[-tried:]):
            break

    prior = Statistics.empty(len(forms), encoder.width)
    for fitted in filter(None, voices):
        shift = np.mean([centres[form] - fitted[form][0].mean(axis=0) for form in fitted], axis=0)
        for form, (frames, states) in fitted.items():
            worth = WORTH / sum(form in other for other in voices)
            prior.add(form, frames + shift, states, 1, worth)
    return prior


def _synthetic_voices(forms: Sequence[str]) -> Iterator[Voice]:
    """None on a box that cannot speak, which `doctor` and the daemon report."""
    gap = silence(0.2)
    try:
        for name in _SYNTHETIC:
            yield {
                form: np.hstack([gap, speak(form, name, _WORDS_A_MINUTE), gap]) for form in forms
            }
    except EquipmentError:
        return


def _voiced(encoder: Encoder, take: Example) -> tuple[Floats, Ints]:
    inside = take.states >= 0
    return encoder.encode(spectrum(take.samples)).features[inside], take.states[inside]


def _fit(encoder: Encoder, forms: Sequence[str], patterns: Floats, voice: Voice) -> Fitted:
    """The voice's words, cut into the states of the person's. Empty if the voice is unlike."""
    fitted, ranks = {}, []
    for place, form in enumerate(forms):
        if form in voice:
            frames, _ = voiced_features(encoder, voice[form])
            likeness, states = force(patterns, outline(frames))
            ranks.append(int((likeness > likeness[place]).sum()))
            if ranks[-1] < NEAREST:
                fitted[place] = frames, states[place]
    return fitted if ranks.count(0) >= RESEMBLING * len(ranks) else {}
