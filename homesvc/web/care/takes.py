"""Recording, hearing and deleting the takes that the box learns from."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response
from fastapi.responses import FileResponse
from pydantic import Field

from homesvc.audio.files import encode_flac
from homesvc.daemon.requests import Train
from homesvc.home.built_in import enrollable_words
from homesvc.home.errors import HomesvcError, did_you_mean
from homesvc.home.words import Word
from homesvc.speech.takes import BACKGROUND, Takes, form_key, word_of
from homesvc.web.access import RefusalError
from homesvc.web.site import Asked, Site, TheSite

router = APIRouter()


class Recording(Asked):
    word: Word
    pause: float = Field(1.5, ge=0.3, le=5)


class Keeping(Asked):
    word: Word
    form: int = Field(1, ge=1, le=9)
    replace: bool = False


@router.post("/draft")
def record(site: TheSite, asked: Recording) -> dict[str, str | None]:
    known = enrollable_words(site.home.menu)
    if asked.word not in known:
        raise HomesvcError(f'"{asked.word}" is in no menu. {did_you_mean(asked.word, known)}')
    return {"warning": site.studio.record(asked.word, asked.pause).warning}


@router.get("/draft")
def play_draft(site: TheSite) -> Response:
    if (draft := site.studio.draft) is None:
        raise RefusalError(404, "That take is no longer here.")
    return Response(encode_flac(draft.samples), media_type="audio/flac")


@router.delete("/draft")
def rest(site: TheSite) -> None:
    site.studio.rest()


@router.post("/takes")
def keep(site: TheSite, asked: Keeping) -> str:
    """The take's name."""
    site.studio.keep(asked.word, asked.form, asked.replace)
    return _name(_takes(site)[form_key(asked.word, asked.form)][-1])


@router.post("/room")
def record_room(site: TheSite, seconds: Annotated[float, Body(embed=True, ge=1, le=600)]) -> None:
    site.studio.record_room(seconds)


@router.get("/takes/{word}")
def list_takes(site: TheSite, word: str) -> list[str]:
    forms = (paths for key, paths in _takes(site).items() if word_of(key) == word)
    return [_name(path) for paths in forms for path in paths]


@router.get("/takes/{key}/{name}")
def play(site: TheSite, key: str, name: str) -> Response:
    return FileResponse(_find(site, key, name), media_type="audio/flac")


@router.delete("/takes/{key}/{name}")
def discard(site: TheSite, key: str, name: str) -> None:
    site.daemon.discard(_find(site, key, name))
    site.jobs.takes_changed()


@router.post("/training")
def teach(site: TheSite) -> None:
    site.studio.rest()
    site.jobs.start(Train())


def _takes(site: Site) -> dict[str, list[Path]]:
    takes = Takes(site.home.speaker_folder)
    return takes.paths() | {BACKGROUND: takes.background_paths()}


def _name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


def _find(site: Site, key: str, name: str) -> Path:
    for path in _takes(site).get(key, ()):
        if path.name == name:
            return path
    raise RefusalError(404, "That take is no longer here.")
