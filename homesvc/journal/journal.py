"""Writes the journal from a thread of its own, so that a slow or full card delays no command."""

import json
import logging
import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from homesvc.home.errors import HomesvcError
from homesvc.home.events import Action, Heard, Recognition
from homesvc.home.files import write_whole
from homesvc.home.health import Health
from homesvc.home.words import Goal, as_word
from homesvc.journal import erasing
from homesvc.journal.database import is_damage, open_database, set_aside
from homesvc.journal.labelling import Label, set_labels

if TYPE_CHECKING:
    from homesvc.audio.samples import Samples

log = logging.getLogger(__name__)

HABIT_MEMORY = 5000
"""Habits are counted over this many of the latest commands."""
LEAST_BELIEF = 1e-4
RESERVE_BYTES = 100_000_000
"""No sound is kept when the card has less room than this, so that takes and models still fit."""


@dataclass(frozen=True)
class Entry:
    """One utterance that was addressed to the box, and what the box made of it."""

    heard: Heard
    samples: Samples | None
    model: str | None
    heard_in: Goal | None
    decision: str
    menu: Goal
    confirm: Goal | None
    belief: Mapping[Goal, float]


class Journal:
    """What the box adds returns at once. What a person changes waits, and may raise an error."""

    def __init__(self, speaker_folder: Path, health: Health) -> None:
        self.folder = speaker_folder / "journal"
        self._health = health
        self._writer = ThreadPoolExecutor(1, "journal")
        self._database: sqlite3.Connection | None = None

    def begin_dialogue(self, source: str, manager: str) -> str:
        row = _new_row(source=source, manager=manager)
        self._submit(lambda database: _insert(database, "dialogues", row))
        return str(row["id"])

    def end_dialogue(self, dialogue: str, ending: str) -> None:
        values = (time.time(), ending, dialogue)
        statement = "UPDATE dialogues SET ended_at = ?, ending = ? WHERE id = ?"
        self._submit(lambda database: database.execute(statement, values))

    def add_turn(self, dialogue: str, entry: Entry) -> str:
        row = _new_row(
            dialogue=dialogue,
            t=entry.heard.t,
            model=entry.model,
            word=entry.heard.word,
            nbest=_json([guess.model_dump() for guess in entry.heard.nbest]),
            heard_in=_phrase(entry.heard_in),
            decision=entry.decision,
            menu=_phrase(entry.menu),
            confirm=_phrase(entry.confirm),
            belief=_json(
                {_phrase(g): round(p, 5) for g, p in entry.belief.items() if p >= LEAST_BELIEF}
            ),
        )
        self._submit(lambda database: self._write_turn(database, row, entry.samples))
        return str(row["id"])

    def add_action(self, action: Action, dialogue: str | None, turn: str | None) -> None:
        row = _new_row(
            dialogue=dialogue,
            turn=turn,
            goal=_phrase(action.goal),
            outcome=action.outcome,
            reason=action.reason,
        )
        self._submit(lambda database: _insert(database, "actions", row))

    def add_practice(
        self, word: str, recognition: Recognition, samples: Samples, model: str | None
    ) -> str:
        """Keep an utterance that the person was asked to say, for learning."""
        dialogue = self.begin_dialogue("practice", "")
        heard = Heard(t=0, word=recognition.word, nbest=recognition.nbest)
        turn = self.add_turn(dialogue, Entry(heard, samples, model, None, "practice", (), None, {}))
        self._submit(lambda database: set_labels(database, {turn: Label(word, "practice", 1)}))
        self.end_dialogue(dialogue, "practice")
        return turn

    def correct(self, turn: str, word: str | None) -> None:
        """A caretaker says which word it was, or with None that it was no word."""
        try:
            label = Label(None if word is None else as_word(word), "caretaker", 1)
        except ValueError as error:
            raise HomesvcError(str(error)) from None
        if not self.change(lambda database: set_labels(database, {turn: label})):
            raise HomesvcError("That recording is no longer in the journal.")

    def delete(self, *turns: str) -> int:
        """Delete utterances and their sound. Returns how many there were."""
        return self.erase(lambda database: erasing.delete_turns(database, self.folder, turns))

    def delete_dialogue(self, dialogue: str) -> int:
        """Delete all that was said in one dialogue. Returns how many utterances there were."""
        return self.erase(lambda db: erasing.delete_dialogue(db, self.folder, dialogue))

    def erase[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """A change after which the write-ahead log keeps no copy of the old rows."""
        result = self.change(work)
        self.change(lambda database: database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())
        return result

    def change[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do the work as one transaction, after the writes that are waiting."""
        try:
            return self._writer.submit(self._transact, work).result()
        except (OSError, sqlite3.Error) as error:
            raise HomesvcError(self._describe(error)) from None

    def habits(self) -> dict[Goal, float]:
        """How often the person has lately finished each command. Empty if that cannot be read."""
        query = """
            SELECT goal, count(*) FROM (
                SELECT goal FROM actions WHERE dialogue NOT NULL AND outcome != 'failed'
                ORDER BY number DESC LIMIT ?
            ) GROUP BY goal
        """
        rows: list[tuple[str, int]] = []
        self._writer.submit(
            self._attempt, lambda database: rows.extend(database.execute(query, [HABIT_MEMORY]))
        ).result()
        return {tuple(goal.split()): count for goal, count in rows}

    def close(self) -> None:
        """Finish the writes that are waiting."""
        self._writer.submit(self._disconnect)
        self._writer.shutdown()

    def _submit(self, work: Callable[[sqlite3.Connection], object]) -> None:
        # A `do` that the daemon's stopping cut short may end after the journal has closed.
        with suppress(RuntimeError):
            self._writer.submit(self._attempt, work)

    def _attempt(self, work: Callable[[sqlite3.Connection], object]) -> None:
        try:
            self._transact(work)
        except sqlite3.IntegrityError:
            pass  # The start of this dialogue was deleted, or lost to a fault that was reported.
        except (OSError, sqlite3.Error, HomesvcError) as error:
            self._health.report("journal", f"{self._describe(error)} Commands still work.")
            self._disconnect()
        except Exception:
            log.exception("The journal lost an entry.")
        else:
            self._health.report("journal", None)

    def _transact[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            return self._commit(work)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self._disconnect()
        aside = set_aside(self.folder)
        problem = f"The journal was damaged. It is kept in {aside}, and a new one has begun."
        self._health.report("old journal", problem)
        return self._commit(work)

    def _commit[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        self._database = self._database or open_database(self.folder)
        with self._database:
            return work(self._database)

    def _describe(self, error: Exception) -> str:
        cause = error.strerror if isinstance(error, OSError) else error
        return f"The journal in {self.folder} cannot be written ({cause})."

    def _has_room(self) -> bool:
        room = shutil.disk_usage(self.folder).free >= RESERVE_BYTES
        problem = "The card is nearly full, so no more sound is kept. Commands still work."
        self._health.report("card", None if room else problem)
        return room

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _write_turn(
        self, database: sqlite3.Connection, row: dict[str, object], samples: Samples | None
    ) -> None:
        if samples is None or not len(samples) or not self._has_room():
            _insert(database, "turns", row)
            return
        from homesvc.audio.files import encode_flac  # `do` has no use for numpy
        from homesvc.audio.samples import RATE

        flac, name = encode_flac(samples), f"audio/{str(row['id'])[:2]}/{row['id']}.flac"
        sound = {"audio": name, "seconds": len(samples) / RATE, "bytes": len(flac)}
        # The row is committed only after its file is safe, and a refused row leaves no file.
        _insert(database, "turns", row | sound)
        write_whole(self.folder / name, flac)


def _new_row(**columns: object) -> dict[str, object]:
    return {"id": uuid.uuid4().hex, "at": time.time(), **columns}


def _insert(database: sqlite3.Connection, table: str, row: Mapping[str, object]) -> None:
    marks = ", ".join("?" * len(row))
    database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])


def _phrase(goal: Goal | None) -> str | None:
    return None if goal is None else " ".join(goal)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
