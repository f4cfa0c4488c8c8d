"""What the journal says of recent use, for the caretaker's pages. Each query reads few rows."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

WEEK_SECONDS = 7 * 24 * 3600
TURNS_A_WEEK = 2000
"""A busier week is judged by its latest utterances."""
LABELLED_TURNS = 3000


class Week(NamedTuple):
    start: float
    tasks: int
    succeeded: int
    words: int
    """Spoken in those tasks, wake words included."""


def latest(database: sqlite3.Connection, seconds: float) -> list[str]:
    """The utterances of the last seconds. Any from the future belong to a clock that jumped."""
    now = time.time()
    rows = database.execute("SELECT id FROM turns WHERE at BETWEEN ? AND ?", (now - seconds, now))
    return [turn for (turn,) in rows]


def recent(database: sqlite3.Connection, limit: int, before: int | None) -> list[sqlite3.Row]:
    """Utterances with sound, newest first."""
    query = "SELECT * FROM turns WHERE audio NOT NULL AND number < ? ORDER BY number DESC LIMIT ?"
    return database.execute(query, (before or 2**62, limit)).fetchall()


def audio_file(database: sqlite3.Connection, turn: str) -> str | None:
    row = database.execute("SELECT audio FROM turns WHERE id = ?", [turn]).fetchone()
    return str(row[0]) if row and row[0] else None


def has_spoken_command(database: sqlite3.Connection) -> bool:
    query = """
        SELECT 1 FROM actions JOIN turns ON turns.id = actions.turn
        WHERE outcome != 'failed' AND nbest != '[]' LIMIT 1
    """
    return database.execute(query).fetchone() is not None


def confusions(
    database: sqlite3.Connection, retired_at: Callable[[str], float] = lambda word: 0
) -> list[tuple[str, str | None, int]]:
    """For the latest trusted labels: the word meant, the word heard, and how often.

    `retired_at` gives the time before which a word had another sound.
    """
    query = """
        SELECT label, word, at FROM turns
        WHERE +label NOT NULL AND +weight >= 0.5 AND nbest != '[]' ORDER BY number DESC LIMIT ?
    """
    since, rows = cache(retired_at), database.execute(query, [LABELLED_TURNS])
    counts = Counter((label, word) for label, word, at in rows if at > since(label))
    return [(label, word, count) for (label, word), count in counts.items()]


def weeks(database: sqlite3.Connection, count: int) -> list[Week]:
    """Oldest first. A task is a spoken command, or a dialogue that got past the wake word and no
    further. It succeeded if the command went out and was not undone.
    """
    query = """
        WITH week AS (
            SELECT dialogue, count(*) AS words, total(word = 'undo' AND decision = 'act') AS undos
            FROM (
                SELECT dialogue, word, decision FROM turns
                WHERE at > :start AND at <= :end AND nbest != '[]'
                    AND decision NOT IN ('practice', 'near miss', 'ignore')
                ORDER BY at DESC LIMIT :limit
            ) GROUP BY dialogue
        )
        SELECT words, undos, count(DISTINCT actions.turn),
            count(DISTINCT CASE WHEN outcome != 'failed' THEN actions.turn END)
        FROM week LEFT JOIN actions USING (dialogue) GROUP BY dialogue
    """
    now, found = time.time(), []
    for ago in range(count, 0, -1):
        start = now - ago * WEEK_SECONDS
        span = {"start": start, "end": start + WEEK_SECONDS, "limit": TURNS_A_WEEK}
        tasks = succeeded = spoken = 0
        for words, undos, commands, sent in database.execute(query, span):
            if commands or words > 1:
                tasks += max(commands - int(undos), 1)
                succeeded += max(sent - 2 * int(undos), 0)
                spoken += words
        found.append(Week(start, tasks, succeeded, spoken))
    return found
