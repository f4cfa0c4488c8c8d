"""Each version that the person's model has had, and each try at a better one."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from homesvc.home.events import Record
from homesvc.home.files import write_whole

LONGEST = 400

Kind = Literal["enrolled", "adapted", "from hub", "kept", "rolled back", "rebuilt"]


class Change(Record):
    event: Literal["change"] = "change"
    at: float
    kind: Kind
    version: str
    """The model that was in use afterwards."""
    summary: str
    """Whole sentences, for a caretaker."""
    tested: int = 0
    """Recent utterances on which the old and the new model were compared."""
    right_before: float | None = None
    right_after: float | None = None
    better: tuple[str, ...] = ()
    worse: tuple[str, ...] = ()


class History(Record):
    format: Literal[1] = 1
    changes: tuple[Change, ...] = ()
    """Newest first."""


def read_history(speaker_folder: Path) -> tuple[Change, ...]:
    try:
        return History.model_validate_json(_path(speaker_folder).read_bytes()).changes
    except FileNotFoundError, ValidationError:
        return ()


def record_change(speaker_folder: Path, change: Change) -> None:
    history = History(changes=(change, *read_history(speaker_folder))[:LONGEST])
    write_whole(_path(speaker_folder), history.model_dump_json().encode())


def _path(speaker_folder: Path) -> Path:
    return speaker_folder / "versions" / "history.json"
