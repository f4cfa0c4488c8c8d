"""The hub's HTTP interface. No body is read until its sender is known."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, FastAPI, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from starlette.requests import ClientDisconnect

from homesvc.hub import intake
from homesvc.hub.database import formats, models
from homesvc.hub.members import Member, Role, find_member
from homesvc.hub.people import PersonRow, find_person, take_roll
from homesvc.hub.site import Hub, RefusalError
from homesvc.hub.study import describe_study, read_changes
from homesvc.learning.protocol import (
    LARGEST_REQUEST,
    Batch,
    Deletions,
    Enrolment,
    Message,
    Offer,
    Offered,
    Roll,
)

log = logging.getLogger(__name__)

BURST = 200
REQUESTS_A_SECOND = {"box": 2, "researcher": 50}

Name = Annotated[str, Path(pattern="^p[0-9a-f]{12}$")]


class Allowances:
    """A token bucket for each member."""

    def __init__(self) -> None:
        self._left: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def spend(self, member: Member) -> None:
        with self._lock:
            now = time.monotonic()
            left, then = self._left.get(member.name, (BURST, now))
            left = min(left + (now - then) * REQUESTS_A_SECOND[member.role], BURST)
            self._left[member.name] = (left - 1 if left >= 1 else left, now)
        if left < 1:
            raise RefusalError(429, "There have been too many requests. Wait a little.")


def make_app(hub: Hub) -> FastAPI:
    app, allowances = FastAPI(openapi_url=None), Allowances()

    def admit(role: Role) -> Callable[[Request], Member]:
        def member(request: Request) -> Member:
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if (found := find_member(hub, token)) is None:
                raise RefusalError(401, "The token is unknown, or has been revoked.")
            allowances.spend(found)
            if found.role != role:
                raise RefusalError(
                    403, f"This needs a {role}'s token, and that is a {found.role}'s."
                )
            return found

        return member

    Box = Annotated[Member, Depends(admit("box"))]
    Researcher = Annotated[Member, Depends(admit("researcher"))]

    def own_person(box: Box, pseudonym: Name) -> PersonRow:
        return find_person(hub, box.name, pseudonym)

    async def read_body(box: Box, request: Request) -> bytes:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_REQUEST:
                raise RefusalError(413, f"A request may hold {LARGEST_REQUEST // 10**6} MB.")
        return bytes(body)

    Person = Annotated[PersonRow, Depends(own_person)]
    Raw = Annotated[bytes, Depends(read_body)]

    @app.get("/health")
    def health() -> Response:
        with hub.engine.connect() as database:
            database.execute(select(formats)).all()
        return PlainTextResponse("ok")

    @app.put("/v1/people")
    def put_roll(box: Box, body: Raw) -> Response:
        take_roll(hub, box.name, _parse(Roll, body))
        return _answer(Message())

    @app.put("/v1/people/{pseudonym}/enrolment")
    def put_enrolment(person: Person, body: Raw) -> Response:
        return _answer(intake.set_enrolment(hub, person, _parse(Enrolment, body)))

    @app.post("/v1/people/{pseudonym}/items")
    def post_items(person: Person, body: Raw) -> Response:
        return _answer(intake.store(hub, person, _parse(Batch, body).parcels))

    @app.post("/v1/people/{pseudonym}/deletions")
    def post_deletions(person: Person, body: Raw) -> Response:
        intake.delete_items(hub, person, _parse(Deletions, body).turns)
        return _answer(Message())

    @app.get("/v1/people/{pseudonym}/model")
    def get_model(person: Person) -> Response:
        with hub.engine.connect() as database:
            row = database.execute(select(models).where(models.c.person == person.id)).first()
        return _answer(Offered(offer=Offer.model_validate(row._asdict()) if row else None))

    @app.get("/v1/study")
    def get_study(researcher: Researcher) -> Response:
        return _answer(describe_study(hub, researcher.study))

    @app.get("/v1/study/{speaker}")
    def get_changes(
        researcher: Researcher,
        speaker: Name,
        after: Annotated[int, Query(ge=0, lt=2**53)] = 0,
        first_day: Annotated[int, Query(ge=0, le=10**7)] = 0,
        last_day: Annotated[int, Query(ge=0, le=10**7)] = 10**7,
    ) -> Response:
        return _answer(read_changes(hub, researcher.study, speaker, after, first_day, last_day))

    for kind in (RefusalError, DBAPIError, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RefusalError):
        wait = {"Retry-After": "2"} if error.status == 429 else None
        return PlainTextResponse(str(error), error.status, wait)
    if not isinstance(error, ClientDisconnect):
        log.warning("A request failed: %s", error.orig if isinstance(error, DBAPIError) else error)
    return PlainTextResponse("Its database or its storage does not work at present.", 503)


def _parse[Body: Message](kind: type[Body], body: bytes) -> Body:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:100] or "The request"
        raise RefusalError(422, f"{place}: {first['msg']}") from None


def _answer(message: Message) -> Response:
    return Response(message.model_dump_json(), media_type="application/json")
