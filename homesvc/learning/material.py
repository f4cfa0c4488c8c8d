"""What a model is built from, on a box or at a hub: takes, and sayings from everyday use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from homesvc.audio.files import read_recording
from homesvc.audio.samples import Samples
from homesvc.home.errors import RecordingError
from homesvc.journal.database import reading
from homesvc.speech.prior import Voice
from homesvc.speech.takes import Takes, word_of

LEAST_WEIGHT = 0.25
"""A label that is trusted less teaches nothing."""
CANDIDATES = 40
"""Only so many of a word's latest sayings are looked at, however long the journal is."""
LONGEST_SAYING_SECONDS = 30


@dataclass(frozen=True)
class Saying:
    id: str
    word: str | None
    """None for a sound that was no word."""
    source: str
    weight: float
    read: Callable[[], Samples | None]
    """None if the sound has gone or is damaged."""

    @property
    def vouched(self) -> bool:
        """A person gave the label."""
        return self.source in ("caretaker", "practice")


@dataclass(frozen=True)
class Material:
    takes: Mapping[str, Sequence[Samples]]
    background: Sequence[Samples]
    wake_word: str
    sayings: Sequence[Saying]
    """Newest first."""
    others: Sequence[Voice] = ()
    """Other people's takes of the words, for the prior."""


def take_names(speaker_folder: Path) -> frozenset[str]:
    """A name holds a digest of the sound, so it stands for that recording alone."""
    takes = Takes(speaker_folder)
    paths = [*takes.background_paths(), *(p for form in takes.paths().values() for p in form)]
    return frozenset(f"{path.parent.name}/{path.name}" for path in paths)


def recent_sayings(speaker_folder: Path) -> list[Saying]:
    condition = "label IS ? AND +weight >= ? AND +at > ?"
    takes = Takes(speaker_folder)
    words = {word: takes.retired_at(word) for word in map(word_of, takes.paths())}
    asked = [(word, LEAST_WEIGHT, since) for word, since in [*words.items(), (None, 0)]]
    return _sayings(speaker_folder, condition, asked)


def named_sayings(speaker_folder: Path, turns: Sequence[str]) -> list[Saying]:
    """Those that the journal still holds and trusts, as they are labelled now."""
    return _sayings(speaker_folder, "id = ? AND weight >= ?", [(t, LEAST_WEIGHT) for t in turns])


def _sayings(
    speaker_folder: Path, condition: str, asked: Sequence[Sequence[object]]
) -> list[Saying]:
    if not asked:
        return []
    query = f"""
        SELECT number, id, label, label_source, weight, audio, at FROM turns
        WHERE {condition} AND audio NOT NULL ORDER BY number DESC LIMIT {CANDIDATES}
    """
    with reading(speaker_folder) as journal:
        rows = [tuple(row) for values in asked for row in journal.execute(query, values)]
    retired_at = Takes(speaker_folder).retired_at
    return [
        Saying(turn, word, source, weight, partial(_read, speaker_folder / "journal" / audio))
        for _, turn, word, source, weight, audio, at in sorted(rows, reverse=True)
        if word is None or at > retired_at(word)
    ]


def _read(path: Path) -> Samples | None:
    try:
        return read_recording(path, LONGEST_SAYING_SECONDS)
    except RecordingError:
        return None
