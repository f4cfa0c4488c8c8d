"""A new device's files, written only if the home still loads with them."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from homesvc.control.infrared import Infrared
from homesvc.home.errors import HomesvcError
from homesvc.home.files import write_whole
from homesvc.home.folder import Home, load_home
from homesvc.home.health import Health
from homesvc.home.words import as_word, fold


class DeviceExistsError(HomesvcError):
    """The word is taken, and replacing its files was not asked for."""


def device_word(text: str) -> str:
    try:
        return as_word(text)
    except ValueError as error:
        raise HomesvcError(f"The device needs a word that the person will say. {error}") from None


def check_free(home: Home, word: str, replace: bool) -> None:
    if (files := [*device_files(home, word).values()]) and not replace:
        raise DeviceExistsError(
            f"devices/{files[0].name} is there already, and was left as it is. "
            "Choose another word with --as, or give it these keys with --add, or use --replace."
        )


def add_device(
    home: Home, word: str, text: str, replace: bool = False, lircd_conf: str | None = None
) -> None:
    """Files that are replaced stay beside the new ones, with names that end in .old."""
    check_free(home, word, replace)
    folder = home.root / "devices"
    paths = device_files(home, word)
    file = paths.get(".toml", folder / f"{word}.toml")
    load_home(home.root, {file: text})

    for path in paths.values():
        names = (path.with_name(f"{path.name}.{number}.old") for number in count(1))
        write_whole(next(name for name in names if not name.exists()), path.read_bytes())
    if lircd_conf:
        write_whole(paths.get(".conf", folder / f"{word}.lircd.conf"), lircd_conf.encode())
    write_whole(file, f"{text.strip()}\n".encode())
    if lircd_conf and (infrared := home.config.infrared):
        Infrared(home.root / infrared.socket, Health(quiet=True)).reread_remotes()


def ready_devices() -> dict[str, str]:
    """The text of each ready device file, by its name. Its first line says what it is for."""
    files = sorted(Path(__file__).with_name("ready").glob("*.toml"))
    return {path.stem: path.read_text("utf-8") for path in files}


def toml_line(name: str, value: Any) -> str:
    return f"{tomlkit.key(name).as_string()} = {_inline(value)}"


def command_lines(commands: Mapping[str, Mapping[str, Any]]) -> list[str]:
    return ["[commands]", *(toml_line(phrase, command) for phrase, command in commands.items())]


def state_lines(state: Mapping[str, Any]) -> list[str]:
    return ["[state]", *(toml_line(*entry) for entry in state.items())]


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(toml_line(*entry) for entry in value.items())} }}"
    return str(tomlkit.item(value).as_string())


def device_files(home: Home, word: str) -> dict[str, Path]:
    """Those of its ".toml" and ".conf" files that are there, in whatever letter case."""
    names = (f"{word}.toml", f"{word}.lircd.conf")
    found = [path for path in (home.root / "devices").glob("*") if fold(path.name) in names]
    return {path.suffix.lower(): path for path in sorted(found, reverse=True)}
