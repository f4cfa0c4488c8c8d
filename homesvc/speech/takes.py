"""The enrolled recordings of one person. They are the truth, and models are derived from them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from homesvc.audio.files import encode_flac, read_recording
from homesvc.audio.samples import Samples
from homesvc.home.files import write_whole
from homesvc.home.words import as_word

BACKGROUND = "_background"
LONGEST_TAKE_SECONDS = 15
LONGEST_BACKGROUND_SECONDS = 1800


class Takes:
    """takes/<word>/<number>-<digest>.flac. The number gives the order, as the clock may jump."""

    def __init__(self, speaker_folder: Path) -> None:
        self.folder = speaker_folder / "takes"

    def add(self, word: str, samples: Samples) -> Path:
        """Keep the take, or return the file that holds the same sound already."""
        return self._add(as_word(word), samples)

    def add_background(self, samples: Samples) -> Path:
        return self._add(BACKGROUND, samples)

    def paths(self) -> dict[str, list[Path]]:
        """Each enrolled word's files, oldest first."""
        words = sorted(folder.name for folder in self.folder.glob("[!._]*/"))
        return {word: paths for word in words if (paths := self._paths(word))}

    def background_paths(self) -> list[Path]:
        return self._paths(BACKGROUND)

    def read(self) -> dict[str, list[Samples]]:
        """Each enrolled word's takes, oldest first."""
        return {
            word: [read_recording(path, LONGEST_TAKE_SECONDS) for path in paths]
            for word, paths in self.paths().items()
        }

    def read_background(self) -> list[Samples]:
        return [read_recording(p, LONGEST_BACKGROUND_SECONDS) for p in self.background_paths()]

    def counts(self) -> dict[str, int]:
        return {word: len(paths) for word, paths in self.paths().items()}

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
