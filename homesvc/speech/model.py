"""All that was learned of one person, and the file of plain arrays that holds it."""

import hashlib
import io
import zipfile
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from homesvc.home.errors import ModelError
from homesvc.home.events import Guess, HeldOut
from homesvc.home.files import write_whole
from homesvc.home.folder import Home
from homesvc.speech.arrays import Floats, Ints
from homesvc.speech.calibration import Calibration
from homesvc.speech.matching import WordModels
from homesvc.speech.network import Network

FORMAT = 2
_PARTS = {"word_models": WordModels, "voice": Network, "gate": Network, "calibration": Calibration}


class StaleModelError(ModelError):
    """The model cannot be used as it is, and must be built again from the takes."""


@dataclass(frozen=True)
class Model:
    words: tuple[str, ...]
    forms: tuple[str, ...]
    """Each way of saying a word, which has a hidden Markov model of its own."""
    encoder: str
    """The checksum of the encoder whose features it learned."""
    word_models: WordModels
    voice: Network
    """Whether a frame of features is the person's."""
    gate: Network
    """Whether a glance at the spectrum may be the person's."""
    calibration: Calibration
    window: int
    """Frames that hold the person's longest word, with some sound on each side."""
    pause: int
    """Frames of silence that may break one of the person's words."""
    tested: Ints
    """(takes,): the word of each take that could be held out."""
    results: Floats
    """(takes, words): the probabilities that it then got."""

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.word_models.means.tobytes()).hexdigest()[:12]

    @cached_property
    def held_out(self) -> tuple[HeldOut, ...]:
        return tuple(
            HeldOut(word=self.words[word], nbest=self.nbest(result))
            for word, result in zip(self.tested, self.results, strict=True)
        )

    def nbest(self, probabilities: Floats) -> tuple[Guess, ...]:
        """Best first. A long vocabulary's hopeless words are left off."""
        order = np.argsort(-probabilities, kind="stable")[:40]
        # Shaved, so that no rounding can lift the sum above 1.
        shares = (probabilities[order].astype(float) * (1 - 1e-6)).tolist()
        return tuple(Guess(word=self.words[i], p=p) for i, p in zip(order, shares, strict=True))

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"format": FORMAT}
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _PARTS:
                arrays |= {f"{field.name}.{name}": array for name, array in asdict(value).items()}
            else:
                arrays[field.name] = value
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        write_whole(path, buffer.getvalue())


def model_path(home: Home) -> Path:
    return home.speaker_folder / "model.npz"


def load_model(path: Path) -> Model:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise StaleModelError(f"The model {path} was made by another version of homesvc.")
            parts = {
                name: kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))
                for name, kind in _PARTS.items()
            }
            return Model(
                words=tuple(arrays["words"].tolist()),
                forms=tuple(arrays["forms"].tolist()),
                encoder=str(arrays["encoder"]),
                window=int(arrays["window"]),
                pause=int(arrays["pause"]),
                tested=arrays["tested"],
                results=arrays["results"],
                **parts,
            )
    except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise StaleModelError(f"The model {path} is missing or damaged.") from None
