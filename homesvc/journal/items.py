"""One utterance as it leaves the box, for a hub or a researcher."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from homesvc.home.events import Record
from homesvc.home.words import Word
from homesvc.journal.database import reading

PAGE = 100

Id = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Name = Annotated[str, Field(max_length=600)]
Json = Annotated[str, Field(max_length=400_000)]


class Item(Record):
    """`database.py` describes the fields of a turn."""

    id: Id
    kind: Literal["take", "background", "turn"]
    number: int = Field(0, ge=0, lt=2**53)
    """The order of the turns. Takes come before them all."""
    at: float = Field(ge=0, lt=1e11)
    frames: int = Field(0, ge=0)
    """Samples of sound at 16 kHz, or 0 if none was kept."""
    label: Word | None = None
    form: Name | None = None
    """Of a take: its word, or "word~2" for a second way of saying it."""
    label_source: Name | None = None
    weight: float = Field(0, ge=0, le=1)
    dialogue: Id | None = None
    t: float | None = None
    """Seconds into its dialogue. The daemon's own time would show when the person sleeps."""
    source: Name | None = None
    manager: Name | None = None
    model: Name | None = None
    heard_in: Name | None = None
    word: Name | None = None
    nbest: Json | None = None
    belief: Json | None = None
    decision: Name | None = None
    menu: Name | None = None
    confirm: Name | None = None
    actions: Json | None = None
    """JSON: [{"goal", "outcome"}]"""
    ending: Name | None = None


_QUERY = """
    SELECT turns.id, 'turn' AS kind, turns.number, turns.at, label, label_source, weight, dialogue,
        round(t - (SELECT t FROM turns AS first WHERE first.dialogue = turns.dialogue
            ORDER BY first.number LIMIT 1), 3) AS t,
        source, manager, model, heard_in, word, nbest, belief, decision, menu, confirm, ending,
        audio, iif(audio IS NULL, 0, CAST(round(seconds * 16000) AS INTEGER)) AS frames,
        (SELECT json_group_array(json_object('goal', goal, 'outcome', outcome))
            FROM actions WHERE turn = turns.id) AS actions
    FROM turns CROSS JOIN dialogues ON dialogues.id = dialogue
"""


def read_items(
    journal: sqlite3.Connection, folder: Path, clauses: str
) -> Iterator[tuple[Item, Path | None]]:
    """Turns and their sound's files. `clauses` is SQL, and never a user's text."""
    cursor = journal.execute(f"{_QUERY} {clauses}")
    names = [name for name, *_ in cursor.description]
    for row in cursor:
        fields = dict(zip(names, row, strict=True))
        audio = fields.pop("audio")
        yield Item.model_validate(fields), folder / audio if audio else None


def walk_items(speaker_folder: Path, condition: str = "TRUE") -> Iterator[tuple[Item, Path | None]]:
    """Oldest first, a page at a time: while a read lasts, SQLite cannot wipe a deleted row."""
    after = 0
    while True:
        clauses = f"WHERE turns.number > {after} AND {condition} ORDER BY turns.number LIMIT {PAGE}"
        with reading(speaker_folder) as journal:
            page = list(read_items(journal, speaker_folder / "journal", clauses))
        if not page:
            return
        yield from page
        after = page[-1][0].number
