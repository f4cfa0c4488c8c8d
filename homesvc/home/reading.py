"""TOML files into checked settings, with errors that a caretaker can act on."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from homesvc.home.errors import SettingsError, did_you_mean
from homesvc.home.words import fold

MAX_FILE_BYTES = 1_000_000
SHOWN_CHARACTERS = 200

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "string": 'text in quotes, "like this"',
    "path": 'the name of a file or folder in quotes, "like this"',
    "model": "a table of settings, { like = 1 }",
    "dict": "a table of settings, { like = 1 }",
    "tuple": "a list in [square brackets]",
}
_ENTRIES = {"commands": "command", "menus": "menu"}


class Section(BaseModel):
    """A table of settings. Names match in any letter case, and an unknown one is refused."""

    model_config = ConfigDict(
        frozen=True, str_strip_whitespace=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        folded: dict[str, Any] = {}
        for typed, value in table.items():
            name = fold(typed).replace("-", "_").replace(" ", "_")
            if name not in cls.model_fields:
                hint = _advise(name, value, cls, info.context or cls)
                raise ValueError(f'there is no setting "{typed}". {hint}')
            if name in folded:
                raise ValueError(f'"{name}" is set twice. Remove one.')
            kind = cls.model_fields[name].annotation
            if isinstance(value, bool) and kind in (int, float, int | None, float | None):
                raise ValueError(f'"{name}" must be a number, not true or false.')
            folded[name] = value
        return folded


def _advise(name: str, value: Any, here: type[Section], file: type[Section]) -> str:
    """A name that is unknown here may be misspelt, or right but under the wrong heading."""
    headings = [
        f"[{heading}]"
        for heading, field in file.model_fields.items()
        if heading not in _ENTRIES
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, Section) and name in kind.model_fields
    ]
    if "commands" in file.model_fields:
        is_command = isinstance(value, dict) and {"key", "topic", "steps", "call"} & set(value)
        misspelt = did_you_mean(name, here.model_fields, or_list=False)
        headings = ["[commands]"] if is_command and not misspelt else []
    if headings:
        return f"It belongs under a line {' or '.join(headings)}, with no # before that line."
    if name in file.model_fields and not isinstance(value, dict):
        return "It belongs at the top of the file, above every [heading]."
    return did_you_mean(name, here.model_fields)


def read_settings[SectionT: Section](
    kind: type[SectionT], root: Path, path: Path, drafts: Mapping[Path, str]
) -> SectionT:
    """Read one file of the home at `root`, or the draft that stands in for it."""
    name = path.relative_to(root).as_posix()
    if path in drafts:
        return parse_settings(kind, drafts[path], name)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SettingsError(f"{name}: the file is over 1 MB, too large for settings.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(f"{name}: this is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"{name}: the file cannot be read: {error.strerror}.") from None
    return parse_settings(kind, text, name)


def parse_settings[SectionT: Section](kind: type[SectionT], text: str, name: str) -> SectionT:
    """Check the text of the file called `name`."""
    try:
        return kind.model_validate(tomllib.loads(text), context=kind)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{name}: {_describe_syntax(str(error), text)}") from None
    except RecursionError:
        raise SettingsError(f"{name}: its brackets are nested too deeply.") from None
    except ValidationError as error:
        raise SettingsError(f"{name}: {_describe_value(error.errors()[0])}") from None


def _describe_syntax(complaint: str, text: str) -> str:
    lines = text.split("\n")
    place = re.search(r"at line (\d+)", complaint)
    number = int(place[1]) if place else len(text.rstrip().split("\n"))
    line = lines[number - 1].strip()
    if re.search("Cannot overwrite|Cannot declare|Cannot mutate|Duplicate", complaint):
        advice = "This name is already used above. Remove or rename one."
    elif re.search("[\u201c\u201d\u2018\u2019]", line):
        advice = 'Use straight quotes (") in place of the curly ones.'
    elif re.search(r"[^\S \t]", line):
        advice = "It has a no-break space, as copied from a web page. Type its spaces again."
    elif "Expected '='" in complaint:
        advice = 'Write name = value, with quotes around a name of several words: "volume up".'
    elif "Invalid value" in complaint:
        advice = "Text needs quotes around it, and true and false are in small letters."
    else:
        advice = f"{complaint.split(' (at ')[0]}. Check its quotes, commas and brackets."
    secret = "password" in fold(line) or "://" in line
    shown = re.sub("[=:].*", "= ...", line) if secret else line[:SHOWN_CHARACTERS]
    return f"line {number} ({shown}) cannot be read. {advice}"


def _describe_value(error: ErrorDetails) -> str:
    place = _describe_place(error["loc"])
    if error["type"] == "value_error":
        return f"{place}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] == "missing":
        return f"{place} is missing. Add it."
    family, _, fault = error["type"].partition("_")
    if family in _EXPECTED and fault in ("type", "parsing", "from_float"):
        return f"{place} must be {_EXPECTED[family]}."
    return f"{place} {re.sub('^(Input|String|Tuple|Value) should', 'must', error['msg'])}."


def _describe_place(location: tuple[int | str, ...]) -> str:
    """("commands", "volume up", "steps", 0) reads as: command "volume up", step 1."""
    parts: list[str] = []
    rest = list(location)
    while rest:
        name = str(rest.pop(0))
        if rest and isinstance(rest[0], int):
            parts.append(f"{name.removesuffix('s')} {int(rest.pop(0)) + 1}")
        elif rest and name in _ENTRIES:
            parts.append(f'{_ENTRIES[name]} "{rest.pop(0)}"')
        else:
            parts.append(f'"{name}"')
    return ", ".join(parts)
