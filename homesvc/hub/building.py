"""One person's next model, built by a worker with the code that a box uses."""

import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import soundfile
from sqlalchemy import Connection, func, insert, select, update

from homesvc.audio.samples import Samples
from homesvc.home.errors import ModelError
from homesvc.hub.database import items, loans, members, models, people
from homesvc.hub.people import PersonRow, drop_model, lock_person
from homesvc.hub.site import Hub, RefusalError, Site, open_hub
from homesvc.hub.study import consenting
from homesvc.journal.items import Item
from homesvc.learning.adapting import Build, build, propose
from homesvc.learning.material import CANDIDATES, LEAST_WEIGHT, Material, Saying
from homesvc.speech.adaptation import from_bytes, to_bytes
from homesvc.speech.encoder import open_encoder
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.takes import word_of

MOST_LENDERS = 6
FEW_TAKES = 2
"""A word with more takes than this borrows none."""


def build_model(site: Site, person_id: str) -> None:
    """Safe to run twice, and to kill at any moment: only its last transaction changes anything."""
    with open_hub(site) as hub, suppress(RefusalError):
        with hub.engine.connect() as database:
            person = database.execute(select(people).where(people.c.id == person_id)).one()
            own = _select(database, person_id, items.c.kind.in_(["take", "background"]))
            sayings = _sayings(hub, database, person, own)
            last = database.execute(select(models).where(models.c.person == person_id)).first()
            lent = _borrow(database, person, own)
            lenders = set(database.scalars(select(loans.c.lender).filter_by(borrower=person_id)))
        new = None
        if any(item.form for item in own):
            material = _material(hub, person, own, sayings, lent)
            usable = last and set(last.takes) == {item.id for item in own}
            new = _learn(hub, material, last if usable and lenders >= lent.keys() else None)
        _publish(hub, person, new, own, lent)


def _learn(hub: Hub, material: Material, last: Any) -> Build | None:
    """None if the last model stays."""
    encoder = open_encoder(hub.site.encoder, hub.site.folder / "encoder")
    old = first = None
    with suppress(ModelError):
        old = Build(from_bytes(last.arrays), last.turns) if last else None
    if old is None or old.model.encoder != encoder.checksum:
        old = first = build(encoder, replace(material, sayings=()), None, _unwatched)
    new, _ = propose(Recogniser(encoder, old.model), old.learned, material, _unwatched)
    return new or first


def _unwatched(stage: str, share: float) -> None:
    pass


def _select(
    database: Connection, person: str, *conditions: Any, limit: int | None = None
) -> list[Item]:
    query = select(items.c.fields).where(items.c.person == person, items.c.bytes > 0, *conditions)
    query = query.order_by(items.c.number.desc(), items.c.at, items.c.id).limit(limit)
    return [Item.model_validate_json(fields) for fields in database.scalars(query)]


def _sayings(
    hub: Hub, database: Connection, person: PersonRow, own: Sequence[Item]
) -> list[Saying]:
    trusted = (items.c.kind == "turn") & (items.c.weight >= LEAST_WEIGHT)
    turns = []
    for word in {None, *(item.label for item in own)}:
        since = items.c.at > (person.retired or {}).get(word, 0)
        turns += _select(
            database, person.id, trusted, items.c.label == word, since, limit=CANDIDATES
        )
    return [
        Saying(t.id, t.label, t.label_source or "", t.weight, partial(_read, hub, person.id, t))
        for t in sorted(turns, key=lambda turn: -turn.number)
    ]


def _borrow(database: Connection, person: PersonRow, own: Sequence[Item]) -> dict[str, list[Item]]:
    """For a newcomer: a take of each word from others of the study who consent to research."""
    labels = [item.label for item in own]
    words = {word for word in labels if word and labels.count(word) <= FEW_TAKES}
    study = database.scalars(select(members.c.study).where(members.c.name == person.box)).one()
    query = consenting(study).where(people.c.language == person.language, people.c.id != person.id)
    lent: dict[str, list[Item]] = {}
    for lender in database.execute(query.order_by(people.c.id).limit(5 * MOST_LENDERS)).all():
        takes = _select(database, lender.id, items.c.kind == "take", items.c.label.in_(words))
        if takes and len(lent) < MOST_LENDERS:
            lent[lender.id] = list({take.label: take for take in takes}.values())
    return lent


def _material(
    hub: Hub,
    person: PersonRow,
    own: Sequence[Item],
    sayings: Sequence[Saying],
    lent: dict[str, list[Item]],
) -> Material:
    takes = defaultdict(list)
    others: dict[str, dict[str, Samples]] = defaultdict(dict)
    for item in own:
        if (samples := _read(hub, person.id, item)) is not None:
            takes[item.form if item.kind == "take" else None].append(samples)
    for lender, borrowed in lent.items():
        for item in borrowed:
            if (samples := _read(hub, lender, item)) is not None:
                others[lender][word_of(item.form or "")] = samples
    forms = {form: takes[form] for form in sorted(filter(None, takes))}
    return Material(forms, takes[None], person.wake_word, sayings, list(others.values()))


def _read(hub: Hub, person: str, item: Item) -> Samples | None:
    flac = hub.storage.get(person, item.id)
    return soundfile.read(io.BytesIO(flac), dtype="float32")[0] if flac else None


def _publish(
    hub: Hub, person: PersonRow, new: Build | None, own: Sequence[Item], lent: dict[str, list[Item]]
) -> None:
    arrays = to_bytes(new.model) if new else b""
    with hub.engine.begin() as database:
        now = lock_person(database, person.id)
        if now.built > person.built and now.built >= person.revision:
            return  # Another worker got here first.
        if new:
            takes = [item.id for item in own]
            used = {lender: [item.id for item in lent[lender]] for lender in lent}
            agreeing = select(people.c.id).where(
                people.c.id.in_(lent), people.c.research.is_not(None)
            )
            if set(database.scalars(agreeing.with_for_update(read=True))) != lent.keys():
                return
            used[person.id] = [*takes, *new.learned]
            if not all(_all_held(database, *pair) for pair in used.items()):
                return  # Something was deleted meanwhile, so the build is done again.
            drop_model(database, person.id)
            model = {"arrays": arrays, "takes": takes, "turns": new.learned}
            database.execute(insert(models).values(person=person.id, **model))
            for lender in lent:
                database.execute(insert(loans).values(lender=lender, borrower=person.id))
        elif now.built != person.built:
            return  # A loan was recalled meanwhile, and the model that would stay has gone.
        done = {"built": person.revision, "failures": 0}
        database.execute(update(people).where(people.c.id == person.id).values(done))


def _all_held(database: Connection, person: str, keys: Sequence[str]) -> bool:
    held = select(func.count()).where(items.c.person == person, items.c.id.in_(keys))
    return database.scalar(held.where(items.c.kind != "deleted")) == len(keys)
