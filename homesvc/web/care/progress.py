"""How the weeks have gone, what learning changed, and who agreed to sharing."""

from typing import Annotated

from fastapi import APIRouter, Body

from homesvc.daemon.requests import Adapt, Erase, Rollback
from homesvc.home.events import Caution
from homesvc.journal.consent import PURPOSES, Consent, Consents, Purpose
from homesvc.journal.database import reading
from homesvc.journal.history import weeks
from homesvc.learning.report import describe_learning
from homesvc.web.site import TheSite

WEEKS = 12

router = APIRouter()


@router.get("/progress")
def progress(site: TheSite) -> dict[str, object]:
    with reading(site.home.speaker_folder) as journal:
        history = [week._asdict() for week in weeks(journal, WEEKS)]
    return {"weeks": history, **describe_learning(site.home).model_dump()}


@router.post("/adaptation")
def adapt(site: TheSite) -> None:
    site.jobs.start(Adapt())


@router.post("/rollback")
def roll_back(site: TheSite, version: Annotated[str, Body(embed=True)]) -> None:
    site.jobs.start(Rollback(version=version))


@router.delete("/voice")
def erase(site: TheSite) -> list[str]:
    """What could not be done yet, such as telling a hub that is out of reach."""
    site.studio.rest()
    site.jobs.untaught = False
    return [reply.text for reply in site.daemon.answer(Erase()) if isinstance(reply, Caution)]


@router.get("/consent")
def consents(site: TheSite) -> dict[Purpose, Consent | None]:
    return {purpose: Consents(site.home.speaker_folder).current(purpose) for purpose in PURPOSES}


@router.put("/consent/{purpose}")
def give(
    site: TheSite, purpose: Purpose, by: Annotated[str, Body(embed=True, min_length=1)]
) -> None:
    Consents(site.home.speaker_folder).give(purpose, by)


@router.delete("/consent/{purpose}")
def withdraw(site: TheSite, purpose: Purpose) -> None:
    Consents(site.home.speaker_folder).withdraw(purpose, by="the caretaker's page")
