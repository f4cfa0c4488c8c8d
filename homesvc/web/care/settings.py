"""config.toml and the profile as forms, made from the same models that check the files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import tomlkit
from fastapi import APIRouter

from homesvc.home.config import Config
from homesvc.home.folder import Home
from homesvc.home.reading import Section
from homesvc.home.sentences import languages
from homesvc.web.access import RefusalError
from homesvc.web.editing import remove_section, set_values, spelling
from homesvc.web.site import Asked, TheSite

FOR_INSTALLERS = ("format", "speaker", "manager", "encoder")
KINDS = ("boolean", "integer", "number", "string", "array")

router = APIRouter()


class Form(Asked):
    used: bool = True
    """False removes an optional section."""
    values: dict[str, bool | int | float | str | list[str] | None] = {}  # noqa: RUF012
    """Only those that changed."""


@router.get("/settings")
def list_settings(site: TheSite) -> dict[str, object]:
    return {
        name: {"optional": optional, "used": bool(now), "fields": list(_fields(kind, now))}
        for name, (kind, now, optional) in _sections(site.home).items()
    }


@router.patch("/settings/{name}")
def change(site: TheSite, name: str, form: Form) -> None:
    if not (section := _sections(site.home).get(name)):
        raise RefusalError(404, f'There are no settings called "{name}".')
    offered = {field["name"] for field in _fields(*section[:2])}
    if unknown := sorted(set(form.values) - offered):
        raise RefusalError(400, f'"{unknown[0]}" cannot be changed from this page.')
    with site.editor.document(_file(site.home, name)) as document:
        if name in ("general", "profile"):
            set_values(document, form.values)
        elif form.used:
            set_values(document.setdefault(spelling(document, name), tomlkit.table()), form.values)
        else:
            remove_section(document, name)


def _file(home: Home, name: str) -> Path:
    return home.speaker_folder / "profile.toml" if name == "profile" else home.root / "config.toml"


def _sections(home: Home) -> dict[str, tuple[type[Section], Section | None, bool]]:
    """Each one's model, its values, and whether it can be left out."""
    sections: dict[str, tuple[type[Section], Section | None, bool]] = {
        "profile": (type(home.profile), home.profile, False),
        "general": (Config, home.config, False),
    }
    for name, field in Config.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                sections[name] = (kind, getattr(home.config, name), field.default is None)
    return sections


def _fields(kind: type[Section], now: Section | None) -> Iterator[dict[str, Any]]:
    values = now.model_dump(mode="json") if now else {}
    for name, schema in kind.model_json_schema()["properties"].items():
        schema = schema | schema.get("anyOf", [{}])[0]
        if schema.get("type") in KINDS and not (kind is Config and name in FOR_INSTALLERS):
            secret = "password" in (schema.get("format"), schema.get("items", {}).get("format"))
            if kind is Config and name == "language":
                schema["enum"] = sorted({*languages(), values[name]})
            value = values.get(name, schema.get("default"))
            yield schema | {
                "name": name,
                "secret": secret,
                "value": bool(value) if secret else value,
            }
