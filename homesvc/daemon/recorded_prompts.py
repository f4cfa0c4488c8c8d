"""Prompts in a familiar voice: speakers/<name>/prompts/<language>/<name>.<any sound format>."""

from itertools import chain
from pathlib import Path

import numpy as np

from homesvc.audio.files import encode_flac, read_recording
from homesvc.audio.levels import find_word
from homesvc.audio.samples import RATE, Samples
from homesvc.home.built_in import enrollable_words
from homesvc.home.errors import RecordingError
from homesvc.home.files import write_whole
from homesvc.home.folder import Home
from homesvc.home.sentences import catalogue, label, spoken_language
from homesvc.home.words import fold

LONGEST_SECONDS = 15
PEAK = 0.7
MARGIN = RATE // 10
_FORMATS = (".flac", ".wav", ".ogg", ".mp3")


class RecordedPrompts:
    """A sentence with words in it is recorded in pieces, around them, and each word once."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._language = home.config.language
        self.folder = home.speaker_folder / "prompts" / spoken_language(self._language)

    def script(self) -> dict[str, str]:
        """All that can be recorded: each file's name, and what to say in it."""
        sentences = (self._frame(name).items() for name in catalogue(self._language, "voice"))
        words = enrollable_words(self._home.menu)
        return dict(chain(*sentences)) | {f"word-{w}": label(self._language, w) for w in words}

    def files(self) -> dict[str, Path]:
        """The newest file of each name."""
        paths = [path for path in self.folder.glob("[!.]*") if fold(path.suffix) in _FORMATS]
        return {fold(path.stem): path for path in sorted(paths, key=lambda p: p.lstat().st_mtime)}

    def read(self, name: str | None, words: tuple[str, ...]) -> Samples | None:
        """A sentence, or just the words. None if a piece is missing: two voices would confuse."""
        frame = self._frame(name) if name else {}
        names = [*frame]
        if name not in frame:
            place = int(f"{name}-start" in frame)
            names[place:place] = [f"word-{word}" for word in words]
        files = self.files()
        if not all(name in files for name in names):
            return None
        return np.concatenate([_tidy(files[name]) for name in names])

    def keep(self, name: str, samples: Samples) -> None:
        write_whole(self.folder / f"{name}.flac", encode_flac(samples))

    def _frame(self, name: str) -> dict[str, str]:
        before, gap, after = catalogue(self._language, "voice")[name].partition("{words}")
        pieces = {f"{name}-start": before, f"{name}-end": after} if gap else {name: before}
        return {file: text.strip() for file, text in pieces.items() if text.strip(" .?!।")}


def _tidy(path: Path) -> Samples:
    samples = read_recording(path, LONGEST_SECONDS)
    if word := find_word(samples):
        samples = samples[max(word[0] - MARGIN, 0) : word[1] + MARGIN]
    if not (peak := float(np.abs(samples).max(initial=0))) > 1e-3:
        raise RecordingError(f"{path}: the recording is silent. Record it again.")
    return samples * np.float32(PEAK / peak)
