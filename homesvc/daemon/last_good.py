"""A copy of the settings that last worked, so that a bad edit and a power cut leave a box alive."""

import json
from contextlib import suppress
from pathlib import Path

from homesvc.home.errors import HomesvcError, SettingsError
from homesvc.home.files import write_whole
from homesvc.home.folder import Home, load_home
from homesvc.home.words import fold

FILE = ".last-good.json"


def remember_settings(home: Home) -> None:
    with suppress(OSError, UnicodeError, HomesvcError):
        paths = [home.root / "config.toml", *home.speaker_folder.glob("profile.toml")]
        paths += [path for path in _device_files(home.root) if fold(path.suffix) == ".toml"]
        texts = {str(path.relative_to(home.root)): path.read_text("utf-8-sig") for path in paths}
        content, file = json.dumps({"format": 1, "files": texts}).encode(), home.root / FILE
        if not file.exists() or file.read_bytes() != content:
            _load(home.root, texts)  # The files may have changed again since they were checked.
            write_whole(file, content)


def load_or_fall_back(root: Path) -> tuple[Home, str | None]:
    """The home, and what is wrong with its files if it had to come from the copy."""
    try:
        return load_home(root), None
    except SettingsError as error:
        with suppress(OSError, ValueError, LookupError, TypeError, HomesvcError):
            home = _load(root.absolute(), json.loads((root / FILE).read_bytes())["files"])
            return home, f"{error} The last good settings are in use."
        raise


def _load(root: Path, texts: dict[str, str]) -> Home:
    newer = dict.fromkeys([*_device_files(root), *root.glob("speakers/*/profile.toml")], "")
    return load_home(root, newer | {root / name: text for name, text in texts.items()})


def _device_files(root: Path) -> list[Path]:
    return sorted(root.glob("devices/[!.]*"))
