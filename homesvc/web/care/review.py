"""Listening to what the box heard, and correcting or deleting it."""

import json
import sqlite3
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import FileResponse

from homesvc.home.built_in import enrollable_words
from homesvc.home.errors import HomesvcError
from homesvc.journal.database import reading
from homesvc.journal.history import audio_file, recent
from homesvc.journal.labelling import DOUBTFUL, doubtful, random_sample
from homesvc.web.access import RefusalError
from homesvc.web.site import TheSite

PAGE = 20
QUICK_TO_LABEL = 2000

router = APIRouter()

Meant = Annotated[str | None, Body(embed=True, min_length=1)]
"""None for a sound that was no word."""


@router.get("/utterances")
def list_utterances(
    site: TheSite,
    show: Literal["doubtful", "recent", "sample"] = "doubtful",
    before: Annotated[int | None, Query(ge=0, lt=2**62)] = None,
) -> dict[str, object]:
    with reading(site.home.speaker_folder) as journal:
        _label_latest(site, journal)
        if show == "recent":
            rows = recent(journal, PAGE + 1, before)
        else:
            rows = (doubtful if show == "doubtful" else random_sample)(journal, PAGE + 1)
    return {
        "utterances": [_describe(row) for row in rows[:PAGE]],
        "more": len(rows) > PAGE,
        "words": sorted(enrollable_words(site.home.menu)),
    }


@router.get("/utterances/{turn}/audio")
def play(site: TheSite, turn: str) -> Response:
    with reading(site.home.speaker_folder) as journal:
        name = audio_file(journal, turn)
    if not (name and (path := site.daemon.journal.folder / name).is_file()):
        raise RefusalError(404, "That recording is no longer in the journal.")
    return FileResponse(path, media_type="audio/flac")


@router.put("/utterances/{turn}/label")
def correct(site: TheSite, turn: str, word: Meant = None) -> None:
    site.daemon.journal.correct(turn, word)


@router.delete("/utterances/{turn}")
def delete(site: TheSite, turn: str) -> None:
    site.daemon.journal.delete(turn)


def _label_latest(site: TheSite, journal: sqlite3.Connection) -> None:
    """Labels come at night, and until then all would count as doubtful. A backlog must wait."""
    query = "SELECT count(*) FROM (SELECT 1 FROM turns WHERE label_source IS NULL LIMIT ?)"
    if 0 < journal.execute(query, [QUICK_TO_LABEL]).fetchone()[0] < QUICK_TO_LABEL:
        with suppress(HomesvcError):  # A full card can still be listened to.
            site.daemon.learner.label()


def _describe(row: sqlite3.Row) -> dict[str, object]:
    names = ("id", "number", "at", "word", "heard_in", "label", "label_source")
    guesses = {"guesses": json.loads(row["nbest"])[:3], "doubtful": row["weight"] < DOUBTFUL}
    return {name: row[name] for name in names} | guesses
