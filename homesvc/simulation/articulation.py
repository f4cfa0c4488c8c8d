"""How far apart words are to say, from their phonemes' features (Pietquin 2004, 6.1.1.4)."""

# ruff: noqa: RUF001 (these are IPA letters)

from collections.abc import Sequence

import numpy as np

from homesvc.dialogue.evidence import Array

# Each feature has a weight and the IPA letters that carry it. The thesis publishes no weights.
_FEATURES: dict[str, tuple[float, str]] = {
    "vowel": (3, "iyɪᵻeøɛœæaɐəɜɚʌɑɒɔoʊu"),
    "consonant": (3, "pbtdʈɖkɡgʔmnɲŋɳfvθðszʃʒʂxhɦlɹrɾjwʋ"),
    "voiced": (1, "iyɪᵻeøɛœæaɐəɜɚʌɑɒɔoʊubdɖɡgmnɲŋɳvðzʒɦlɹrɾjwʋ"),
    "plosive": (2, "pbtdʈɖkɡgʔ"),
    "nasal": (2, "mnɲŋɳ"),
    "fricative": (2, "fvθðszʃʒʂxhɦ"),
    "approximant": (2, "lɹrɾjwʋ"),
    "lateral": (1, "l"),
    "labial": (1, "pbmfvwʋ"),
    "dental": (1, "θðfv"),
    "alveolar": (1, "tdnszlɹrɾ"),
    "palatal": (1, "ʈɖɲɳʃʒʂj"),
    "velar": (1, "kɡgŋxw"),
    "glottal": (1, "ʔhɦ"),
    "close": (1.5, "iyɪᵻʊu"),
    "mid": (1.5, "eøɛœəɜɚʌɔo"),
    "open": (1.5, "æaɐɑɒ"),
    "front": (1.5, "iyɪeøɛœæa"),
    "central": (1.5, "ᵻɐəɜɚ"),
    "back": (1.5, "ʌɑɒɔoʊu"),
    "rounded": (1, "yøœɒɔoʊu"),
    "tense": (0.5, "iyeøɜɑou"),
}
_GAP = 0.8
_GAP_AT_EDGE = 0.5
_LETTERS = sorted({letter for _, letters in _FEATURES.values() for letter in letters})
_HAS = np.array([[letter in ipa for _, ipa in _FEATURES.values()] for letter in _LETTERS])


def distances(pronunciations: Sequence[str]) -> Array:
    """(said, heard), from words in IPA."""
    weights = np.array([weight for weight, _ in _FEATURES.values()])
    # Equation 6.28 counts only the features that are lost, which would make "p" to "b" free. Here
    # one that is gained counts half.
    lost = (_HAS[:, None] & ~_HAS) @ weights
    swap = (lost + lost.T / 2) / ((_HAS[:, None] | _HAS) @ weights)
    words = [_phonemes(word) for word in pronunciations]
    return np.array([[_align(said, heard, swap) for heard in words] for said in words])


def phone_features(pronunciations: Sequence[str], length: int) -> Array:
    """(words, length, features): each word's first phonemes, and zeros after its end."""
    table = np.zeros((len(pronunciations), length, len(_FEATURES)))
    for row, word in zip(table, pronunciations, strict=True):
        phonemes = _phonemes(word)[:length]
        row[: len(phonemes)] = _HAS[phonemes]
    return table


def _phonemes(pronunciation: str) -> list[int]:
    """Marks of stress and length are passed over."""
    return [_LETTERS.index(letter) for letter in pronunciation if letter in _LETTERS]


def _align(said: list[int], heard: list[int], swap: Array) -> float:
    """Edit distance, in which a word's first and last sounds are the most easily dropped."""
    costs = _GAP * np.arange(len(heard) + 1)
    for place, phoneme in enumerate(said):
        drop = _GAP_AT_EDGE if place in (0, len(said) - 1) else _GAP
        before, costs = costs, costs + drop
        for other, sound in enumerate(heard, start=1):
            swapped = before[other - 1] + swap[phoneme, sound]
            costs[other] = min(costs[other], swapped, costs[other - 1] + _GAP)
    return float(costs[-1])
