"""Whether each part works, and what every page shows of that."""

import shutil
from typing import Literal

from fastapi import APIRouter

from homesvc.daemon.doctor import Finding, examine
from homesvc.home.events import Record
from homesvc.journal.database import reading
from homesvc.journal.history import has_spoken_command
from homesvc.journal.journal import RESERVE_BYTES
from homesvc.web.site import TheSite

router = APIRouter()


class Part(Record):
    name: str
    state: Literal["works", "unused", "fault"]
    detail: str


@router.get("/status")
def status(site: TheSite) -> dict[str, object]:
    with reading(site.home.speaker_folder) as journal:
        started = has_spoken_command(journal)
    return {
        "problems": site.daemon.health.problems.copy(),
        "started": started,
        "calling": site.daemon.alerts.calling,
        "job": site.jobs.latest,
        "untaught": site.jobs.untaught,
    }


@router.delete("/call")
def answer_call(site: TheSite) -> None:
    site.daemon.alerts.acknowledge()


@router.post("/examination")
def examine_all(site: TheSite) -> list[Finding]:
    return list(examine(site.home, site.daemon.answer))


@router.get("/health")
def health(site: TheSite) -> list[Part]:
    daemon, config = site.daemon, site.home.config
    free = shutil.disk_usage(site.home.root).free
    known = len(daemon.recogniser.model.words) if daemon.recogniser else 0
    live = daemon.panel.exchange.setting.source == "microphone"
    fed = "Not in use, as this run takes its words from elsewhere."
    simulated = "Not set up, so its commands are only simulated."
    usual = [
        ("microphone", live, "Sound is coming in.", fed),
        ("loudspeaker", live, "No fault has been seen.", fed),
        ("infrared sender", config.infrared, "lircd answered when it was last asked.", simulated),
        ("MQTT broker", config.mqtt, "Connected.", simulated),
        ("card", True, f"{free / 1e9:.1f} GB are free.", ""),
        ("model", known, f"It knows {known} words.", "No word has been recorded yet."),
        ("configuration", True, "The files are in use as they are.", ""),
    ]
    parts = {
        name: Part(name=name, state="works" if used else "unused", detail=works if used else unused)
        for name, used, works, unused in usual
    }
    problems = daemon.health.problems.copy()
    if free < RESERVE_BYTES:
        problems.setdefault("card", f"Only {free / 1e6:.0f} MB are free, so no sound is kept.")
    parts |= {name: Part(name=name, state="fault", detail=text) for name, text in problems.items()}
    return sorted(parts.values(), key=lambda part: part.state != "fault")
