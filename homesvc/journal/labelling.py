"""What each utterance was meant to be, who says so, and which ones a caretaker should hear."""

import sqlite3
from collections.abc import Mapping
from typing import Literal, NamedTuple

Source = Literal[
    "caretaker", "practice", "task", "retry", "near miss", "undone", "unfinished", "false wake"
]

DOUBTFUL = 0.5
"""A label of less weight waits for review."""
SAMPLE_BELOW = "0d"
"""Ids are random, so those below this are a fair twentieth of all utterances."""

_OPEN = "audio NOT NULL AND label_source IS NOT 'caretaker'"


class Label(NamedTuple):
    word: str | None
    """None for a sound that was none of the person's words."""
    source: Source
    weight: float


def set_labels(database: sqlite3.Connection, labels: Mapping[str, Label]) -> int:
    """Only a caretaker changes a caretaker's label. Returns how many changed."""
    statement = """
        UPDATE turns SET label = :word, label_source = :source, weight = :weight, shared = 0
        WHERE id = :id AND (:source = 'caretaker' OR label_source IS NOT 'caretaker'
            AND (label, label_source, weight) IS NOT (:word, :source, :weight))
    """
    rows = [{"id": turn, **label._asdict()} for turn, label in labels.items()]
    return database.executemany(statement, rows).rowcount


def doubtful(database: sqlite3.Connection, limit: int) -> list[sqlite3.Row]:
    """Utterances whose label learning does not trust, the least trusted and newest first."""
    query = f"SELECT * FROM turns WHERE {_OPEN} AND weight < ? ORDER BY weight, number DESC LIMIT ?"
    return database.execute(query, (DOUBTFUL, limit)).fetchall()


def random_sample(database: sqlite3.Connection, limit: int) -> list[sqlite3.Row]:
    """Recent utterances picked by lot. Reviewing them shows whether the labels can be trusted."""
    query = f"SELECT * FROM turns WHERE {_OPEN} AND +id < ? ORDER BY number DESC LIMIT ?"
    return database.execute(query, (SAMPLE_BELOW, limit)).fetchall()
