"""Writes the reference of every setting: python tools/settings_reference.py > docs/settings.md"""

import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from homesvc.home.config import Config
from homesvc.home.devices import Command, Device, Question, State, Step, Submenu
from homesvc.home.profile import Profile
from homesvc.home.reading import MAX_FILE_BYTES, Section

OPENING = f"""\
# Settings

<!-- Written by tools/settings_reference.py from the models in homesvc/home/. -->

Files are UTF-8 TOML of up to {MAX_FILE_BYTES // 10**6} MB.
A setting's name matches in any letter case, and an unknown one is refused.
Leave out `[hub]`, `[mqtt]` or `[infrared]` to do without that part."""
DEVICE_PARTS: dict[str, type[Section]] = {
    "A command": Command,
    "A step": Step,
    "`[state]`": State,
    "`ask`": Question,
    "An entry of `[menus]`": Submenu,
}
BOUNDS = {"ge": "from {}", "gt": "over {}", "le": "up to {}"}


def section_of(annotation: Any) -> type[Section] | None:
    kinds = (annotation, *get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, Section)), None)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, (), {}):
        return ""
    return f"`{json.dumps(field.default, default=str)}`"


def allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{json.dumps(choice)}`" for choice in get_args(field.annotation))
    return " ".join(
        wording.format(f"{getattr(rule, name):,.10g}")
        for name, wording in BOUNDS.items()
        for rule in field.metadata
        if hasattr(rule, name)
    )


def table(heading: str, section: type[Section]) -> str:
    rows = [
        f"| `{name}` | {default(field)} | {allowed(field)} | {field.description} |"
        for name, field in section.model_fields.items()
        if section is not Config or not section_of(field.annotation)
    ]
    return "\n".join(
        [heading, "", "| setting | default | allowed | meaning |", "|---" * 4 + "|", *rows]
    )


def parts() -> Iterator[str]:
    yield OPENING
    yield table("## `config.toml`", Config)
    for name, field in Config.model_fields.items():
        if section := section_of(field.annotation):
            yield table(f"### `[{name}]`", section)
    yield table("## `speakers/<name>/profile.toml`", Profile)
    yield table("## `devices/<word>.toml`", Device)
    for title, section in DEVICE_PARTS.items():
        yield table(f"### {title}", section)


if __name__ == "__main__":
    print(*parts(), sep="\n\n")
