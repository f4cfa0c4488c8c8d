"""What a caretaker should hear of: room for more words, a fall in accuracy, an unusual silence."""

import math
import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from homesvc.home.events import Record
from homesvc.journal.labelling import DOUBTFUL, SAMPLE_BELOW

RECENT, EARLIER = 150, 600
"""Utterances whose accuracy is compared."""
GOOD_ENOUGH = 0.92
CLEAR_FALL = 2.6
"""Standard errors, which chance passes once in 200 times."""
FEWEST_REVIEWED = 20
HOUR = 3600
SHORTEST_SILENCE = 18 * HOUR
FEWEST_DAYS = 5


class Advice(Record):
    kind: Literal["add words", "falling", "silence", "sample"]
    text: str


def advise(journal: sqlite3.Connection, now: float) -> Iterator[Advice]:
    yield from silence(journal, now)
    yield from _accuracy(journal)
    yield from _sample(journal)


def silence(journal: sqlite3.Connection, now: float) -> Iterator[Advice]:
    """Half as long again as the longest usual gap. One holiday does not make a gap usual."""
    query = "SELECT at FROM actions WHERE dialogue NOT NULL ORDER BY number DESC LIMIT 3000"
    times = sorted(at for (at,) in journal.execute(query))
    if not times or times[-1] - times[0] < FEWEST_DAYS * 24 * HOUR or len(times) < 20:
        return
    usual = sorted(later - earlier for earlier, later in pairwise(times))[-3]
    if now - times[-1] > (limit := max(SHORTEST_SILENCE, 1.5 * usual)):
        yield Advice(
            kind="silence",
            text=f"No command has been given for over {limit // HOUR:.0f} hours, which is unusual. "
            "Check that the person is well, and that the box still wakes to their voice.",
        )


def _accuracy(journal: sqlite3.Connection) -> Iterator[Advice]:
    query = """
        SELECT word IS label FROM turns WHERE audio NOT NULL AND +label NOT NULL AND +weight >= ?
        ORDER BY number DESC LIMIT ?
    """
    right = [hit for (hit,) in journal.execute(query, (DOUBTFUL, RECENT + EARLIER))]
    recent, earlier = right[:RECENT], right[RECENT:]
    if len(recent) < RECENT:
        return
    share, overall = sum(recent) / RECENT, sum(right) / len(right)
    if earlier:
        before = sum(earlier) / len(earlier)
        error = math.sqrt(overall * (1 - overall) * (1 / RECENT + 1 / len(earlier)))
        if before - share > CLEAR_FALL * error:
            yield Advice(
                kind="falling",
                text=f"Recognition is falling: {share:.0%} of words are right, down from "
                f"{before:.0%}. Check the microphone's place, and record the hardest words again.",
            )
            return
    if share >= GOOD_ENOUGH:
        yield Advice(
            kind="add words",
            text=f"{share:.0%} of the last {RECENT} words were right the first time. "
            "That is good enough to add more words.",
        )


def _sample(journal: sqlite3.Connection) -> Iterator[Advice]:
    """Finished tasks flatter the recogniser. Utterances that were picked by lot do not."""
    query = """
        SELECT count(*), total(word IS label) FROM (
            SELECT word, label FROM turns WHERE id < ? AND label_source = 'caretaker'
            ORDER BY number DESC LIMIT 100
        )
    """
    reviewed, right = journal.execute(query, [SAMPLE_BELOW]).fetchone()
    if reviewed >= FEWEST_REVIEWED:
        yield Advice(
            kind="sample",
            text=f"Of {reviewed} recordings picked by lot and reviewed, "
            f"the box had heard {right / reviewed:.0%} rightly.",
        )
