"""Boxes and researchers, and their tokens. A token is random, so a plain hash keeps it safe."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import RowMapping, func, insert, select, update

from homesvc.home.errors import HomesvcError, did_you_mean
from homesvc.home.words import as_word
from homesvc.hub.database import members, people
from homesvc.hub.site import Hub

Role = Literal["box", "researcher"]


@dataclass(frozen=True)
class Member:
    name: str
    role: str
    study: str


def add_member(hub: Hub, role: Role, name: str, study: str) -> str:
    """Returns the token. A member that is added again gets a new one, and the old one ends."""
    name, study, token = _word(name), _word(study), f"{role}-{secrets.token_urlsafe(32)}"
    with hub.engine.begin() as database:
        known = database.execute(select(members).where(members.c.name == name)).first()
        values: dict[str, Any] = {"token_sha256": _hashed(token)}
        if known is None:
            database.execute(insert(members).values(name=name, role=role, study=study, **values))
        elif (known.role, known.study) != (role, study):
            # Moving a box would hand its recordings to researchers whom nobody agreed to.
            raise HomesvcError(
                f'"{name}" is a {known.role} of the study "{known.study}". Choose another name.'
            )
        else:
            database.execute(update(members).where(members.c.name == name).values(values))
    return token


def revoke(hub: Hub, name: str) -> str:
    name = _word(name)
    with hub.engine.begin() as database:
        ending = update(members).where(members.c.name == name).values(token_sha256=None)
        if not database.execute(ending).rowcount:
            hint = did_you_mean(name, database.scalars(select(members.c.name)))
            raise HomesvcError(f'The hub has no member "{name}". {hint}')
    return name


def find_member(hub: Hub, token: str) -> Member | None:
    query = select(members.c.name, members.c.role, members.c.study)
    with hub.engine.connect() as database:
        row = database.execute(query.where(members.c.token_sha256 == _hashed(token))).first()
    return Member(*row) if row else None


def list_members(hub: Hub) -> Sequence[RowMapping]:
    present = (people.c.box == members.c.name) & people.c.erased.is_(None)
    query = (
        select(
            *members.c["name", "role", "study"],
            members.c.token_sha256.is_(None).label("revoked"),
            func.count(people.c.id).label("speakers"),
            func.count(people.c.research).label("for_research"),
            func.coalesce(func.sum(people.c.bytes), 0).label("bytes"),
            func.coalesce(func.max(people.c.failures), 0).label("failed_builds"),
        )
        .outerjoin(people, present)
        .group_by(members.c.name)
        .order_by(members.c.study, members.c.name)
    )
    with hub.engine.connect() as database:
        return database.execute(query).mappings().all()


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _word(text: str) -> str:
    try:
        return as_word(text)
    except ValueError as error:
        raise HomesvcError(str(error)) from None
