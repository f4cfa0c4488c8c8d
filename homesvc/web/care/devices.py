"""Adding devices, editing their commands, and trying them out."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from fastapi import APIRouter, Body, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from tomlkit.items import InlineTable

from homesvc.control.adding import add_device, command_lines, ready_devices, toml_line
from homesvc.control.discovery import Offer, discover
from homesvc.control.remotes.importing import Imported, import_remote
from homesvc.control.remotes.lircd_conf import read_lircd_conf
from homesvc.daemon.requests import Do
from homesvc.home.errors import HomesvcError
from homesvc.home.folder import Home, load_home
from homesvc.home.words import Goal, Phrase, Word, as_goal, fold
from homesvc.web.access import RefusalError
from homesvc.web.editing import Entries, put, read_text, rename, set_values, spelling
from homesvc.web.rivals import rivals
from homesvc.web.site import Asked, TheSite

SPELT_ALIKE = 0.75

router = APIRouter()

Values = dict[str, bool | float | str | None]


class NewDevice(Asked):
    word: Word
    text: str | None = None
    """A whole file, as discovery offers it or as it comes ready."""
    name: str = ""
    commands: dict[Phrase, Values] = Field({})


class Edit(Asked):
    old: Phrase | None = None
    phrase: Phrase | None = None
    """None removes the old command."""
    values: Values = Field({})
    """Only those that changed."""


class Text(Asked):
    old: str
    new: str


@router.get("/devices")
def list_devices(site: TheSite) -> list[dict[str, object]]:
    menu = site.home.menu
    return [
        {
            "word": word,
            "name": device.name or word,
            "keys": _keys(site.home, word),
            "commands": [
                {"goal": goal, "guarded": goal in menu.guarded, **command.model_dump()}
                for goal, command in menu.commands.items()
                if goal[0] == word
            ],
        }
        for word, device in menu.devices.items()
    ]


@router.post("/do")
def do(site: TheSite, goal: Annotated[Goal, Body(embed=True)]) -> object:
    (action,) = site.daemon.answer(Do(goal=goal))
    return action


@router.post("/devices")
def add(site: TheSite, new: NewDevice) -> list[str]:
    """Like each edit, it answers with what the caretaker should know of the new words."""
    before = site.home
    commands = {p: {k: v for k, v in c.items() if v} for p, c in new.commands.items()}
    lines = [toml_line("name", new.name or new.word), "", *command_lines(commands)]
    with site.editor.changing():
        _check_free(before, new.word)
        add_device(before, new.word, new.text or "\n".join(lines), replace=True)
    return _advise(before, site.home)


@router.get("/offers")
def list_offers(site: TheSite) -> list[Offer]:
    used = {command.topic for command in site.home.menu.commands.values()}
    return [offer for offer in discover(site.home) if offer.topic not in used]


@router.get("/ready")
def list_ready() -> dict[str, str]:
    return ready_devices()


@router.post("/remotes")
async def add_remote(
    site: TheSite, request: Request, word: Word, file: str, replace: bool = False
) -> Imported:
    def save(content: bytes) -> Imported:
        with site.editor.changing():
            if not replace:
                _check_free(site.home, word)
            return import_remote(site.home, content, file, word, replace=True)

    return await run_in_threadpool(save, await request.body())


@router.patch("/devices/{word}/commands")
def edit_command(site: TheSite, word: str, edit: Edit) -> list[str]:
    before = site.home
    with site.editor.document(_require_file(before, word)) as document:
        if (commands := document.get(spelling(document, "commands"))) is None:
            raise HomesvcError(f'"{word}" is one command by itself. Edit its file instead.')
        keys = {" ".join(as_goal(key)): key for key in commands}
        if edit.old and edit.old not in keys:
            raise HomesvcError(f'"{edit.old}" is no longer in the file. Load the page again.')
        if edit.phrase != edit.old and edit.phrase in keys:
            raise HomesvcError(f'"{word} {edit.phrase}" is a command already.')
        if edit.phrase:
            _write(commands, keys.get(edit.old or "", edit.phrase), edit.values)
        if edit.old and edit.old != edit.phrase:
            for key in keys.values():
                undo = commands[key].get(spelling(commands[key], "undo"))
                if undo and " ".join(as_goal(undo)) == edit.old:
                    _write(commands, key, {"undo": edit.phrase})
            if edit.phrase:
                rename(commands, keys[edit.old], edit.phrase)
            else:
                del commands[keys[edit.old]]
    return _advise(before, site.home)


@router.get("/devices/{word}/text")
def read_file(site: TheSite, word: str) -> str:
    return read_text(_require_file(site.home, word))


@router.put("/devices/{word}/text")
def write_file(site: TheSite, word: str, text: Text) -> list[str]:
    before = site.home
    with site.editor.changing():
        if read_text(path := _require_file(before, word)) != text.old:
            raise HomesvcError("Someone changed the file meanwhile. Close it and open it again.")
        site.editor.save(path, text.new)
    return _advise(before, site.home)


@router.delete("/devices/{word}")
def remove(site: TheSite, word: str) -> str:
    """The name under which its file is kept."""
    with site.editor.changing():
        path = _require_file(site.home, word)
        load_home(site.home.root, {path: ""})
        names = (path.with_name(f"{path.name}.{number}.old") for number in count(1))
        return path.rename(next(name for name in names if not name.exists())).name


def _find_file(home: Home, word: str) -> Path | None:
    files = (home.root / "devices").glob("*")
    return next((path for path in files if fold(path.name) == f"{word}.toml"), None)


def _require_file(home: Home, word: str) -> Path:
    if path := _find_file(home, word):
        return path
    raise RefusalError(404, f'There is no device "{word}".')


def _keys(home: Home, word: str) -> list[str]:
    """Those of an imported remote."""
    path = home.root / f"devices/{word}.lircd.conf"
    return [key.label for key in read_lircd_conf(read_text(path))] if path.exists() else []


def _check_free(home: Home, word: str) -> None:
    if _find_file(home, word):
        raise HomesvcError(f'"{word}" is a device already. Remove it, or choose another word.')


def _write(commands: Entries, key: str, values: Mapping[str, Any]) -> None:
    values = {name: None if value is False else value for name, value in values.items()}
    old = commands.get(key)
    if old is not None and (not isinstance(old, InlineTable) or spelling(old, "steps") in old):
        set_values(old, values)
    elif values or old is None:
        # Written afresh, as tomlkit would crowd new entries against the braces.
        settings = tomllib.loads(f"x = {old.as_string()}")["x"] if old else {}
        set_values(settings, values)
        put(commands, key, tomlkit.parse(f"{toml_line('x', settings)}\n")["x"])


def _advise(before: Home, after: Home) -> list[str]:
    """Until a new word has been recorded, its spelling is all there is to go by."""
    advice: list[str] = []
    for word in after.menu.words:
        beside = rivals(after.menu, word)
        if word in before.menu.words:
            beside -= rivals(before.menu, word)
        for other in get_close_matches(word, beside, 1, SPELT_ALIKE):
            if not any(f'"{other}" and "{word}"' in line for line in advice):
                advice.append(
                    f'"{word}" and "{other}" can be said at the same moment, and may sound alike. '
                    "Choose another word, or record a different sound for one of them."
                )
    return advice
