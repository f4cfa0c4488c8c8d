"""Taking utterances out of the journal: at a person's wish, or for age and room."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path


def delete_turns(database: sqlite3.Connection, folder: Path, turns: Iterable[str]) -> int:
    """Their ids stay behind, so that the hub and the models forget them too."""
    deleted = 0
    for turn in turns:
        query = "DELETE FROM turns WHERE id = ? RETURNING audio"
        for (audio,) in database.execute(query, [turn]).fetchall():
            database.execute("INSERT OR IGNORE INTO deletions VALUES (?)", [turn])
            if audio:
                (folder / audio).unlink(missing_ok=True)
            deleted += 1
    return deleted


def delete_dialogue(database: sqlite3.Connection, folder: Path, dialogue: str) -> int:
    turns = database.execute("SELECT id FROM turns WHERE dialogue = ?", [dialogue]).fetchall()
    deleted = delete_turns(database, folder, [turn for (turn,) in turns])
    database.execute("DELETE FROM dialogues WHERE id = ?", [dialogue])
    return deleted
