"""Takes from a folder of recordings: DIR/<word>/* and DIR/_background/*."""

import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path

from homesvc.audio.files import read_recording
from homesvc.audio.levels import find_fault
from homesvc.audio.samples import RATE, Samples
from homesvc.home.built_in import enrollable_words
from homesvc.home.errors import RecordingError, did_you_mean
from homesvc.home.events import Caution, Progress
from homesvc.home.folder import Home
from homesvc.home.words import as_word, fold
from homesvc.speech.takes import BACKGROUND, LONGEST_BACKGROUND_SECONDS, LONGEST_TAKE_SECONDS, Takes

MAX_FILES = 20_000
SHORTEST_SECONDS = 0.05
SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a")
LAYOUT = "Give each word a folder of its own, as in: recordings/house/1.wav"


def import_takes(home: Home, folder: Path) -> Iterator[Progress | Caution]:
    """Add every recording or, if one cannot be used, none."""
    cautions: list[str] = []
    recordings = find_recordings(folder, cautions)
    for done, (word, path) in enumerate(recordings):
        yield Progress(stage="Checking the recordings", share=done / len(recordings))
        if (fault := find_fault(read_take(word, path))) and word != BACKGROUND:
            cautions.append(f"{path}: {fault} It was kept.")
    known = enrollable_words(home.menu)
    for word in sorted({word for word, _ in recordings} - {*known, BACKGROUND}):
        cautions.append(
            f'"{word}" is in no menu, so it does nothing yet. Its takes were kept. '
            f"{did_you_mean(word, known, or_list=False)}".strip()
        )

    takes = Takes(home.speaker_folder)
    with takes.all_or_none():
        for done, (word, path) in enumerate(recordings):
            yield Progress(stage="Keeping the takes", share=done / len(recordings))
            if word == BACKGROUND:
                takes.add_background(read_take(word, path))
            else:
                takes.add(word, read_take(word, path))
    for caution in cautions:
        yield Caution(text=caution)


def read_take(word: str, path: Path) -> Samples:
    longest = LONGEST_BACKGROUND_SECONDS if word == BACKGROUND else LONGEST_TAKE_SECONDS
    samples = read_recording(path, longest)
    if len(samples) < SHORTEST_SECONDS * RATE:
        raise RecordingError(f"{path}: the recording is too short for a word. Record it again.")
    return samples


def find_recordings(folder: Path, cautions: list[str]) -> list[tuple[str, Path]]:
    recordings: list[tuple[str, Path]] = []
    for entry in _entries(folder):
        if not entry.is_dir():
            if _is_sound(entry):
                cautions.append(f"{entry} was left out, as it is in no word's folder.")
        elif not entry.name.startswith("_") or fold(entry.name) == BACKGROUND:
            paths = [path for path in _entries(entry) if _is_sound(path)]
            if not paths:
                cautions.append(f"{entry} was left out, as it holds no recordings.")
            recordings += [(_word(entry), path) for path in paths]
        if len(recordings) > MAX_FILES:
            raise RecordingError(f"{folder} holds over {MAX_FILES} recordings. Enrol fewer.")
    if not recordings:
        raise RecordingError(f"{folder} holds no recordings of words. {LAYOUT}")
    return recordings


def _entries(folder: Path) -> list[Path]:
    """In the order in which a person counts: 2 before 10."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise RecordingError(f"{folder} cannot be read: {error.strerror}. {LAYOUT}") from None
    return sorted(entries, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), fold(p.name)))


def _is_sound(path: Path) -> bool:
    """Also true of formats that cannot be read, so that they are refused and not passed over."""
    kind = mimetypes.guess_type(path.name)[0] or ""
    return path.is_file() and (fold(path.suffix) in SUFFIXES or kind.startswith(("audio", "video")))


def _word(folder: Path) -> str:
    try:
        return BACKGROUND if fold(folder.name) == BACKGROUND else as_word(folder.name)
    except ValueError as error:
        raise RecordingError(f"{folder}: its name is the word. {error}") from None
