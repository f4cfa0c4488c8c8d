"""A researcher's copy of a study, kept in step with the hub. It needs no `hub` extra."""

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from homesvc.home.errors import HomesvcError
from homesvc.home.files import write_whole
from homesvc.journal.dataset import MARKER, Totals, claim, describe, sound_name
from homesvc.journal.items import Item
from homesvc.learning.link import HubError, Link
from homesvc.learning.protocol import Changes, Study

INDEX = ".pull-1.sqlite"

_TABLES = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS request (terms TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS speakers (speaker TEXT PRIMARY KEY, copy TEXT, revision INTEGER);
    CREATE TABLE IF NOT EXISTS items (
        speaker TEXT, id TEXT, number INTEGER, sound TEXT, fields TEXT, PRIMARY KEY (speaker, id)
    );
    CREATE INDEX IF NOT EXISTS items_in_order ON items (speaker, number, id);
"""
_OURS = re.compile(r"\d+-[0-9a-f]{32}\.flac|\.draft-.*")
_NEW_SPEAKER = "INSERT OR IGNORE INTO speakers VALUES (?, ?, 0)"


@dataclass
class Pulled:
    study: Study
    fetched: int = 0
    removed: int = 0


def pull(link: Link, folder: Path, first: date | None, last: date | None) -> tuple[Pulled, Totals]:
    """Fetch what is new, and remove what was deleted or withdrawn. It resumes if it is cut off."""
    if (
        (folder / MARKER).exists()
        and (folder / "turns.csv").exists()
        and not (folder / INDEX).exists()
    ):
        raise HomesvcError(f"{folder} holds a box's export. Name another folder.")
    study = link.call("GET", "study", Study)
    claim(folder)
    ends = {"first_day": first, "last_day": last}
    days = "".join(
        f"&{k}={max((day - date(1970, 1, 1)).days, 0)}" for k, day in ends.items() if day
    )
    pulled = Pulled(study)
    with closing(sqlite3.connect(folder / INDEX)) as index:
        index.executescript(_TABLES)
        _check_terms(index, folder, [study.name, str(first or "the start"), str(last or "now")])
        try:
            after = {}
            for speaker, copy_id, revision in index.execute("SELECT * FROM speakers").fetchall():
                if speaker in study.speakers and study.speakers[speaker].copy_id == copy_id:
                    after[speaker] = revision
                else:
                    pulled.removed += _remove_speaker(index, folder, speaker)
            for speaker, mark in study.speakers.items():
                with index:
                    index.execute(_NEW_SPEAKER, (speaker, mark.copy_id))
                revision = after.get(speaker, 0)
                while revision < mark.revision:
                    changes = link.call("GET", f"study/{speaker}?after={revision}{days}", Changes)
                    if changes.revision <= revision or not all(p.intact for p in changes.parcels):
                        raise HubError("The hub sent a damaged answer. Pull again.")
                    pulled.removed += _apply(index, folder, speaker, changes)
                    pulled.fetched += len(changes.parcels)
                    revision = changes.revision
        finally:
            _drop_strays(index, folder)
            totals = describe(folder, _items(index))
    return pulled, totals


def _check_terms(index: sqlite3.Connection, folder: Path, terms: list[str]) -> None:
    with index:
        if (row := index.execute("SELECT terms FROM request").fetchone()) is None:
            index.execute("INSERT INTO request VALUES (?)", [json.dumps(terms)])
        elif (earlier := json.loads(row[0])) != terms:
            raise HomesvcError(
                '{} holds the study "{}", from {} until {}. '.format(folder, *earlier)
                + "Ask for the same, or name a new folder."
            )


def _apply(index: sqlite3.Connection, folder: Path, speaker: str, changes: Changes) -> int:
    """Returns how many utterances were removed."""

    def remove(key: str) -> int:
        query = "DELETE FROM items WHERE speaker = ? AND id = ? RETURNING sound"
        rows = index.execute(query, (speaker, key)).fetchall()
        for (sound,) in rows:
            if sound:
                (folder / "audio" / sound).unlink(missing_ok=True)
        return len(rows)

    with index:
        for parcel in changes.parcels:
            item, sound = parcel.item, sound_name(speaker, parcel.item)
            remove(item.id)
            if sound:
                write_whole(folder / "audio" / sound, parcel.flac)
            row = (speaker, item.id, item.number, sound, item.model_dump_json())
            index.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?)", row)
        query = "UPDATE speakers SET revision = ? WHERE speaker = ?"
        index.execute(query, (changes.revision, speaker))
        return sum(map(remove, changes.deleted))


def _remove_speaker(index: sqlite3.Connection, folder: Path, speaker: str) -> int:
    if (folder / "audio" / speaker).exists():
        shutil.rmtree(folder / "audio" / speaker)
    with index:
        index.execute("DELETE FROM speakers WHERE speaker = ?", [speaker])
        return index.execute("DELETE FROM items WHERE speaker = ?", [speaker]).rowcount


def _drop_strays(index: sqlite3.Connection, folder: Path) -> None:
    """A pull that is cut off leaves sound with no row, which no later deletion would find."""
    for (speaker,) in index.execute("SELECT speaker FROM speakers").fetchall():
        rows = index.execute("SELECT sound FROM items WHERE speaker = ?", [speaker])
        listed = {sound for (sound,) in rows}
        for path in (folder / "audio" / speaker).glob("*/*"):
            if _OURS.fullmatch(path.name) and "/".join(path.parts[-3:]) not in listed:
                path.unlink()


def _items(index: sqlite3.Connection) -> Iterator[tuple[str, Item]]:
    query = "SELECT speaker, fields FROM items ORDER BY speaker, number, id"
    return ((speaker, Item.model_validate_json(fields)) for speaker, fields in index.execute(query))
