"""What a researcher may read: their own study's speakers, while those consent to research."""

from typing import Any

from sqlalchemy import Select, select

from homesvc.hub.database import items, members, people
from homesvc.hub.site import Hub, RefusalError
from homesvc.journal.dataset import sound_name
from homesvc.journal.erasing import DAY
from homesvc.journal.items import Item
from homesvc.learning.protocol import BATCH_BYTES, Changes, Mark, Parcel, Study

PAGE = 200


def consenting(study: str) -> Select[Any, Any, Any]:
    """A box whose token is revoked could not withdraw, so its people count as withdrawn."""
    return (
        select(people.c.id, people.c.research, people.c.revision)
        .join(members)
        .where(members.c.study == study, members.c.token_sha256.is_not(None))
        .where(people.c.research.is_not(None))
    )


def describe_study(hub: Hub, study: str) -> Study:
    with hub.engine.connect() as database:
        rows = database.execute(consenting(study))
        marks = {row.research: Mark(copy_id=row.id, revision=row.revision) for row in rows}
    return Study(name=study, speakers=marks)


def read_changes(
    hub: Hub, study: str, speaker: str, after: int, first_day: int, last_day: int
) -> Changes:
    """Days count from 1970. Finer limits would let a search find the time of each utterance."""
    since, until = float(first_day * DAY), float((last_day + 1) * DAY)
    with hub.engine.connect() as database:
        person = database.execute(consenting(study).where(people.c.research == speaker)).first()
        if person is None:
            raise RefusalError(404, "That speaker has just left the study. Pull again.")
        in_range = (items.c.at >= since) & (items.c.at < until) & (items.c.kind != "background")
        query = select(items).where(items.c.person == person.id, items.c.revision > after)
        query = query.where(in_range | (items.c.kind == "deleted"))
        rows = database.execute(query.order_by(items.c.revision).limit(PAGE)).all()
    parcels, deleted, size = [], [], 0
    for row in rows:
        if size > 4 * BATCH_BYTES:
            break
        after = row.revision
        if row.kind == "deleted":
            deleted.append(row.id)
            continue
        # The time of day would show when the person is at home and awake.
        item = Item.model_validate_json(row.fields).model_copy(update={"at": row.at // DAY * DAY})
        flac = hub.storage.get(person.id, row.id) if sound_name(speaker, item) else b""
        parcels.append(Parcel.of(item, flac))
        size += len(flac) + len(row.fields)
    finished = len(parcels) + len(deleted) == len(rows) < PAGE
    revision = max(after, person.revision) if finished else after
    return Changes(parcels=parcels, deleted=deleted, revision=revision)
