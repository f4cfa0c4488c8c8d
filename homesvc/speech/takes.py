"""The enrolled recordings of one person. They are the truth, and models are derived from them."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from homesvc.audio.files import encode_flac, read_recording
from homesvc.audio.samples import Samples
from homesvc.home.files import make_private_folder, write_whole
from homesvc.home.words import as_word

BACKGROUND = "_background"
RETIRED = "_retired"
LONGEST_TAKE_SECONDS = 15
LONGEST_BACKGROUND_SECONDS = 1800


def form_key(word: str, form: int) -> str:
    return as_word(word) if form == 1 else f"{as_word(word)}~{form}"


def word_of(key: str) -> str:
    return key.partition("~")[0]


class Takes:
    """takes/<word>/<number>-<digest>.flac. The number gives the order, as the clock may jump.

    A second way of saying a word, as with a mask on, has the folder and the key "<word>~2".
    """

    def __init__(self, speaker_folder: Path) -> None:
        self.folder = speaker_folder / "takes"

    def add(self, word: str, samples: Samples, form: int = 1) -> Path:
        """Keep the take, or return the file that holds the same sound already."""
        return self._add(form_key(word, form), samples)

    def retire(self, word: str, form: int, but: Path) -> None:
        """Set aside all takes of a form but one, as the person has a new sound for it."""
        key = form_key(word, form)
        folder = self.folder / RETIRED / key
        make_private_folder(folder)
        for path in self._paths(key):
            if path != but:
                path.rename(folder / path.name)
        write_whole(folder / "when", str(time.time()).encode())

    def retired_at(self, word: str) -> float:
        """The Unix time before which the word had another sound, or 0."""
        path = self.folder / RETIRED / word / "when"
        return float(path.read_text()) if path.exists() else 0.0

    def add_background(self, samples: Samples) -> Path:
        return self._add(BACKGROUND, samples)

    def paths(self) -> dict[str, list[Path]]:
        """Each enrolled form's files, oldest first."""
        words = sorted(folder.name for folder in self.folder.glob("[!._]*/"))
        return {word: paths for word in words if (paths := self._paths(word))}

    def background_paths(self) -> list[Path]:
        return self._paths(BACKGROUND)

    def read(self) -> dict[str, list[Samples]]:
        """Each enrolled form's takes, oldest first."""
        return {
            word: [read_recording(path, LONGEST_TAKE_SECONDS) for path in paths]
            for word, paths in self.paths().items()
        }

    def read_background(self) -> list[Samples]:
        return [read_recording(p, LONGEST_BACKGROUND_SECONDS) for p in self.background_paths()]

    def counts(self) -> dict[str, int]:
        """The takes of each word, in all its forms."""
        counts: Counter[str] = Counter()
        for key, paths in self.paths().items():
            counts[word_of(key)] += len(paths)
        return dict(counts)

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """Remove the takes that were added inside, if it does not finish."""
        before = set(self.folder.glob("*/*.flac"))
        try:
            yield
        except BaseException:
            for path in set(self.folder.glob("*/*.flac")) - before:
                path.unlink()
            raise

    def _paths(self, name: str) -> list[Path]:
        return sorted((self.folder / name).glob("[0-9]" * 6 + "-*.flac"))

    def _add(self, name: str, samples: Samples) -> Path:
        digest = hashlib.sha256(np.ascontiguousarray(samples, np.float32).data).hexdigest()[:16]
        paths = self._paths(name)
        for path in paths:
            if path.stem.endswith(digest):
                return path
        number = int(paths[-1].name[:6]) + 1 if paths else 1
        path = self.folder / name / f"{number:06}-{digest}.flac"
        write_whole(path, encode_flac(samples))
        return path
