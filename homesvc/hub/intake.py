"""Storing and deleting a person's recordings. Every step can be repeated after a crash.

Sound is written before its row, and deleted before its row. A box repeats whatever was not
acknowledged, so a crash between the two is mended by the next try.
"""

import io
import time
from collections.abc import Collection, Sequence
from typing import Any

import soundfile
from sqlalchemy import Connection, delete, insert, select, update

from homesvc.audio.samples import RATE
from homesvc.hub.database import items, models, people
from homesvc.hub.people import PersonRow, drop_model, empty_log, lock_person, recall_loans
from homesvc.hub.site import Hub, RefusalError
from homesvc.journal.items import Item
from homesvc.learning.protocol import LONGEST_SECONDS, Enrolment, Parcel, Receipt, Wanted

ROW_BYTES = 200
"""What a row counts for in the quota, beside its sound and its fields."""
CHUNK = 500


def store(hub: Hub, person: PersonRow, parcels: Sequence[Parcel]) -> Receipt:
    refused = {p.item.id: fault for p in parcels if (fault := _find_fault(p, person))}
    good = {parcel.item.id: parcel for parcel in parcels if parcel.item.id not in refused}
    with hub.engine.connect() as database:
        known = _rows(database, person.id, good)
    sounds = {key: p.flac for key, p in good.items() if p.flac and _lacks_sound(known.get(key), p)}
    if good.keys() - known.keys():
        _check_room(hub, person, sum(map(len, sounds.values())))
    hub.storage.put(person.id, sounds)

    with hub.engine.begin() as database:
        person, known = lock_person(database, person.id), _rows(database, person.id, good)
        rows, dead = [], []
        for key, parcel in good.items():
            old, item, size = known.get(key), parcel.item, len(parcel.flac)
            if old and old.kind == "deleted" and key not in (person.takes or ()):
                dead.append(key)
                continue
            if old and old.bytes:  # The box may have dropped the sound for its own quota.
                item = item.model_copy(update={"frames": _item(old).frames})
                size = old.bytes
            row = {"id": key, "bytes": size, "fields": item.model_dump_json()}
            if not old or old.fields != row["fields"]:
                rows.append(
                    row | item.model_dump(include={"kind", "at", "label", "weight", "number"})
                )
        _write(hub, database, person, rows, known)
    hub.storage.delete(person.id, sounds.keys() & dead)
    return Receipt(refused=refused)


def set_enrolment(hub: Hub, person: PersonRow, enrolment: Enrolment) -> Wanted:
    with hub.engine.connect() as database:
        held = _held_takes(database, person.id)
    if gone := held - set(enrolment.takes):
        delete_items(hub, person, gone)
    with hub.engine.begin() as database:
        lock_person(database, person.id)
        wanted = sorted(set(enrolment.takes) - _held_takes(database, person.id))
        values = enrolment.model_dump() | {"complete": bool(enrolment.takes) and not wanted}
        database.execute(update(people).where(people.c.id == person.id).values(values))
    return Wanted(copy_id=person.id, takes=wanted)


def delete_items(hub: Hub, person: PersonRow, keys: Collection[str]) -> None:
    """Each leaves a marker, which tells researchers, and keeps a delayed upload from undoing it."""
    ordered = sorted(set(keys))
    for chunk in (ordered[start : start + CHUNK] for start in range(0, len(ordered), CHUNK)):
        hub.storage.delete(person.id, chunk)
        with hub.engine.begin() as database:
            person, known = lock_person(database, person.id), _rows(database, person.id, chunk)
            room = person.bytes < hub.site.quota_bytes
            blank = dict.fromkeys(("at", "label", "weight", "number", "fields"))
            rows = [
                {"id": key, "kind": "deleted", "bytes": 0, **blank}
                for key in chunk
                if (known[key].kind != "deleted" if key in known else room)
            ]
            _write(hub, database, person, rows, known)
            query = select(models.c.takes, models.c.turns).where(models.c.person == person.id)
            if any({*takes, *turns} & {*chunk} for takes, turns in database.execute(query).all()):
                drop_model(database, person.id)
            if any(row.kind == "take" for row in known.values()):
                recall_loans(database, person.id)
    empty_log(hub)


def _write(
    hub: Hub,
    database: Connection,
    person: PersonRow,
    rows: Sequence[dict[str, Any]],
    known: dict[str, Any],
) -> None:
    """Each changed row gets the person's next revision, by which researchers find what is new."""
    if not rows:
        return
    replaced = [known[row["id"]] for row in rows if row["id"] in known]
    own = items.c.person == person.id
    if replaced:
        database.execute(delete(items).where(own, items.c.id.in_([old.id for old in replaced])))
    numbered = enumerate(rows, person.revision + 1)
    database.execute(
        insert(items), [{"person": person.id, "revision": n, **r} for n, r in numbered]
    )
    growth = sum(map(_size, rows)) - sum(_size(old._asdict()) for old in replaced)
    values = {
        "revision": person.revision + len(rows),
        "bytes": person.bytes + growth,
        "due": time.time() + hub.site.settle_seconds,
    }
    if any(row["kind"] != "turn" for row in rows):
        held = _held_takes(database, person.id)
        values["complete"] = bool(held) and held == set(person.takes or ())
    database.execute(update(people).where(people.c.id == person.id).values(values))


def _size(row: dict[str, Any]) -> int:
    return int(row["bytes"]) + len(row["fields"] or "") + ROW_BYTES


def _rows(database: Connection, person: str, keys: Collection[str]) -> dict[str, Any]:
    query = select(items).where(items.c.person == person, items.c.id.in_(list(keys)))
    return {row.id: row for row in database.execute(query)}


def _item(row: Any) -> Item:
    return Item.model_validate_json(row.fields)


def _held_takes(database: Connection, person: str) -> set[str]:
    query = select(items.c.id).where(items.c.kind.in_(["take", "background"]))
    return set(database.scalars(query.where(items.c.person == person)))


def _lacks_sound(row: Any, parcel: Parcel) -> bool:
    """A take that was deleted can be enrolled again. A turn cannot come back."""
    return row is None or not (row.bytes or (row.kind == "deleted" and parcel.item.kind == "turn"))


def _check_room(hub: Hub, person: PersonRow, more: int) -> None:
    if person.bytes + more > hub.site.quota_bytes:
        limit = f"{hub.site.quota_bytes / 1e9:g} GB"
        raise RefusalError(507, f"It holds its limit of {limit} for this person. Ask its keeper.")


def _find_fault(parcel: Parcel, person: PersonRow) -> str | None:
    item = parcel.item
    if not parcel.intact:
        return "its checksum is wrong"
    if item.kind != "turn" and not (parcel.flac and item.id in (person.takes or ())):
        return "it is not one of the takes that the box has listed"
    if item.kind == "take" and not (item.label and item.form):
        return "it is a take of no word"
    if not parcel.flac:
        return "its sound is missing" if item.frames else None
    try:
        with soundfile.SoundFile(io.BytesIO(parcel.flac)) as sound:
            if (sound.format, sound.samplerate, sound.channels) != ("FLAC", RATE, 1):
                return "its sound is not mono FLAC at 16 kHz"
            if not 0 < sound.frames <= LONGEST_SECONDS * RATE:
                return f"its sound is empty, or lasts over {LONGEST_SECONDS} s"
            if len(sound.read(dtype="int32")) != item.frames:
                return "its sound has the wrong length"
    except soundfile.LibsndfileError:
        return "its sound is damaged"
    return None
