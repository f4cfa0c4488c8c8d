"""Who consents, and erasing those who no longer do."""

import time
import uuid
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, text, update
from sqlalchemy.exc import IntegrityError

from homesvc.hub.database import items, loans, members, models, people
from homesvc.hub.site import Hub, RefusalError
from homesvc.learning.protocol import Roll

LINGER_SECONDS = 3600
"""An upload that was under way may still write sound, so an erased folder is swept for so long."""

PersonRow = Row[Any]


def take_roll(hub: Hub, box: str, roll: Roll) -> None:
    """Withdrawals are made first and alone, so that no other fault can hold them up."""
    listed = {person.hub.pseudonym: person for person in roll.people}
    with hub.engine.begin() as database:
        for row in _present(database, box):
            if (person := listed.get(row.pseudonym)) is None:
                _erase(database, row.id)
            elif row.research and row.research != (person.research and person.research.pseudonym):
                _change(database, row.id, research=None)
                recall_loans(database, row.id)
    sweep_erased(hub, box)
    try:
        with hub.engine.begin() as database:
            known = {row.pseudonym: row.id for row in _present(database, box)}
            for name, person in listed.items():
                values = {
                    "research": person.research and person.research.pseudonym,
                    "consent": person.model_dump_json(),
                }
                if name in known:
                    _change(database, known[name], **values)
                else:
                    new = {"id": uuid.uuid4().hex, "box": box, "pseudonym": name}
                    database.execute(insert(people).values(new | values))
    except IntegrityError:
        raise RefusalError(
            409, "Another box has sent this person already. Use its token, or have it erased."
        ) from None


def leave(hub: Hub, box: str, erase: bool) -> None:
    """For a box whose token has ended. The dispatcher sweeps the sound of those who are erased."""
    with hub.engine.begin() as database:
        for row in _present(database, box):
            (_erase if erase else recall_loans)(database, row.id)
    empty_log(hub)


def find_person(hub: Hub, box: str, pseudonym: str) -> PersonRow:
    query = select(people).where(people.c.box == box, people.c.pseudonym == pseudonym)
    with hub.engine.connect() as database:
        if person := database.execute(query).first():
            return person
    raise _no_consent()


def lock_person(database: Connection, person: str) -> PersonRow:
    """Begin each change with this. It puts one person's changes in order, in both databases."""
    present = update(people).where(people.c.id == person, people.c.erased.is_(None))
    if row := database.execute(present.values(bytes=people.c.bytes).returning(people)).first():
        return row
    raise _no_consent()


def recall_loans(database: Connection, lender: str) -> None:
    """End the models whose prior holds this person's takes, and have them built again."""
    for borrower in database.scalars(
        select(loans.c.borrower).where(loans.c.lender == lender)
    ).all():
        drop_model(database, borrower)
        _change(database, borrower, built=-1)


def drop_model(database: Connection, person: str) -> None:
    database.execute(delete(models).where(models.c.person == person))
    database.execute(delete(loans).where(loans.c.borrower == person))


def sweep_erased(hub: Hub, box: str | None = None) -> None:
    query = select(people.c.id, people.c.erased).where(people.c.erased.is_not(None))
    with hub.engine.connect() as database:
        rows = database.execute(query.where(people.c.box == box) if box else query).all()
    for person, erased in rows:
        hub.storage.erase(person)
        if time.time() > erased + LINGER_SECONDS:
            with hub.engine.begin() as database:
                database.execute(delete(people).where(people.c.id == person))
    if rows:
        empty_log(hub)


def empty_log(hub: Hub) -> None:
    """SQLite's write-ahead log would keep a copy of the deleted rows."""
    if hub.engine.name == "sqlite":
        with hub.engine.connect() as database:
            database.execute(text("PRAGMA wal_checkpoint(TRUNCATE)")).all()


def _present(database: Connection, box: str) -> list[PersonRow]:
    """Also takes the lock that puts one box's rolls in order."""
    database.execute(update(members).where(members.c.name == box).values(study=members.c.study))
    query = select(people).where(people.c.box == box, people.c.erased.is_(None))
    return list(database.execute(query))


def _erase(database: Connection, person: str) -> None:
    personal = ("pseudonym", "research", "consent", "language", "wake_word", "retired", "takes")
    _change(database, person, erased=time.time(), complete=False, **dict.fromkeys(personal))
    recall_loans(database, person)
    drop_model(database, person)
    database.execute(delete(items).where(items.c.person == person))


def _change(database: Connection, person: str, **values: object) -> None:
    database.execute(update(people).where(people.c.id == person).values(values))


def _no_consent() -> RefusalError:
    return RefusalError(404, "This box has given no consent for that person.")
