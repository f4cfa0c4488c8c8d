"""One speaker's folder of recordings, turned into real N-best lists."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.home.errors import RecordingError
from homesvc.home.events import HeldOut, Recognition, Record
from homesvc.home.files import write_whole
from homesvc.home.menu import Menu
from homesvc.home.words import STEERING
from homesvc.speech import importing
from homesvc.speech.importing import find_recordings, read_take
from homesvc.speech.spectrum import spectrum
from homesvc.speech.takes import BACKGROUND

if TYPE_CHECKING:
    from homesvc.speech.encoder import Encoder

_MOST_ENROLLED = 3


class TooFewTakesError(RecordingError):
    pass


class Lists(Record):
    """How one speaker was heard by one model."""

    format: Literal[2] = 2
    held_out: tuple[HeldOut, ...]
    """The enrolled takes, cross-validated: all that the box itself would know."""
    spare: tuple[HeldOut, ...]
    """Further takes, for the baselines' observation models."""
    test: tuple[tuple[str, Recognition], ...]
    voiceprint: tuple[float, ...]

    @property
    def words(self) -> frozenset[str]:
        return frozenset(word for word, _ in self.test)

    @property
    def word_error(self) -> float:
        wrong = [not heard.nbest or heard.nbest[0].word != word for word, heard in self.test]
        return sum(wrong) / len(wrong)


@dataclass(frozen=True)
class Speaker:
    folder: Path
    takes: dict[str, list[Path]]
    """By the menu's word that each recorded word stands for."""
    background: list[Path]

    def split(self, word: str) -> tuple[list[Path], list[Path], list[Path]]:
        """Takes to enrol, to spare and to test on. Ten make three, two and five."""
        paths = self.takes[word]
        first_test = len(paths) - len(paths) // 2
        first_spare = min(_MOST_ENROLLED, first_test - len(paths) // 5)
        return paths[:first_spare], paths[first_spare:first_test], paths[first_test:]

    @property
    def most_enrolled(self) -> int:
        return max(len(self.split(word)[0]) for word in self.takes)


def find_speaker(folder: Path, menu: Menu, background: Path | None = None) -> Speaker:
    """A word is only a label, so recorded words that the menu lacks stand in for missing ones."""
    found = defaultdict(list)
    for word, path in find_recordings(folder, []):
        found[word].append(path)
    sounds = found.pop(BACKGROUND, []) + ([folder / background] if background else [])
    usable = {word: paths for word, paths in found.items() if len(paths) >= 2}
    others = sorted(usable.keys() - set(menu.words), key=lambda word: (-len(usable[word]), word))
    missing = [word for word in menu.words if word not in usable]
    labels = {word: word for word in menu.words if word in usable}
    labels.update(zip(missing, others, strict=False))
    steers = labels.keys() >= {menu.wake_word, *STEERING}
    if not steers or not any(labels.keys() >= set(goal) for goal in menu.commands):
        raise TooFewTakesError(
            f"{folder}: only {len(usable)} words have two takes or more. "
            "That is too few to wake the box, steer it and give a command."
        )
    return Speaker(folder, {word: usable[source] for word, source in labels.items()}, sounds)


def voiceprint(encoder: Encoder, takes: Iterable[Samples]) -> tuple[float, ...]:
    """The encoder's features, pooled over the loud frames. It stands for a mean i-vector."""
    windows = (encoder.encode(spectrum(take)) for take in takes)
    means = [np.average(w.features, axis=0, weights=w.energy + 1e-9) for w in windows]
    return tuple(np.mean(means, axis=0).tolist())


class Listener:
    """Trains the box's own recogniser, and keeps the lists so that a second run is quick."""

    def __init__(self, encoder: str, wake_word: str, cache: Path, encoder_folder: Path) -> None:
        self._source, self._wake_word, self._cache = encoder, wake_word, cache
        self._encoder_folder = encoder_folder

    def lists(self, speaker: Speaker, enrolled: int) -> Lists:
        """With up to `enrolled` takes of each word."""
        path = self._cache / f"{self._fingerprint(speaker, enrolled)}.json"
        if path.exists():
            return Lists.model_validate_json(path.read_bytes())
        lists = self._recognise(speaker, enrolled)
        write_whole(path, lists.model_dump_json().encode())
        return lists

    @cached_property
    def _encoder(self) -> Encoder:
        from homesvc.speech.encoder import open_encoder

        return open_encoder(self._source, self._encoder_folder)

    def _recognise(self, speaker: Speaker, enrolled: int) -> Lists:
        from homesvc.speech.recogniser import Recogniser
        from homesvc.speech.training import train

        splits = {word: speaker.split(word) for word in speaker.takes}
        takes = {
            word: [read_take(word, path) for path in split[0][:enrolled]]
            for word, split in splits.items()
        }
        background = [read_take(BACKGROUND, path) for path in speaker.background]
        model = train(self._encoder, takes, background, self._wake_word)
        recogniser = Recogniser(self._encoder, model)

        def hear(part: int) -> Sequence[tuple[str, Recognition]]:
            return [
                (word, recogniser.recognise(read_take(word, path)))
                for word, split in splits.items()
                for path in split[part]
            ]

        spare = tuple(HeldOut(word=word, nbest=heard.nbest) for word, heard in hear(1))
        pooled = voiceprint(self._encoder, (first for first, *_ in takes.values()))
        return Lists(held_out=model.held_out, spare=spare, test=tuple(hear(2)), voiceprint=pooled)

    def _fingerprint(self, speaker: Speaker, enrolled: int) -> str:
        """Of the recordings and of the recogniser's code, so that no stale list is ever used."""
        layout = Lists.model_fields["format"].default
        digest = hashlib.sha256(f"{layout} {self._source} {self._wake_word} {enrolled}".encode())
        code = sorted(Path(importing.__file__).parent.glob("*.py"))
        for name, paths in [*speaker.takes.items(), ("", speaker.background), ("", code)]:
            digest.update(name.encode())
            for path in paths:
                digest.update(path.read_bytes())
        return digest.hexdigest()[:24]
