"""Changes the home's TOML files for the pages, and keeps what people wrote around the settings."""

import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import Comment, InlineTable, Item, Key, Table

from homesvc.home.errors import SettingsError
from homesvc.home.files import write_whole
from homesvc.home.folder import load_home
from homesvc.home.reading import MAX_FILE_BYTES
from homesvc.home.words import fold

Entries = MutableMapping[str, Any]


class Editor:
    """A change is saved only if the whole home loads with it, and is then in use at once."""

    def __init__(self, root: Path, reload: Callable[[], None]) -> None:
        self._root = root
        self._reload = reload
        self._lock = threading.RLock()

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self._lock:
            yield
            self._reload()

    @contextmanager
    def document(self, path: Path) -> Iterator[tomlkit.TOMLDocument]:
        with self._lock:
            load_home(self._root)  # A file that was broken by hand gets its usual message.
            document = tomlkit.parse(read_text(path) if path.exists() else "")
            yield document
            self.save(path, tomlkit.dumps(document))

    def save(self, path: Path, text: str) -> None:
        crlf = path.exists() and b"\r\n" in path.read_bytes()
        text = f"{text.rstrip()}\n".replace("\r\n", "\n")
        content = (text.replace("\n", "\r\n") if crlf else text).encode(errors="replace")
        if len(content) > MAX_FILE_BYTES:
            raise SettingsError(f"{path.name} would be over 1 MB, too large for settings.")
        with self.changing():
            load_home(self._root, {path: text})
            write_whole(path.resolve(), content)


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def spelling(table: Mapping[str, Any], name: str) -> str:
    """The setting's name as the file has it, in whatever letter case."""
    same = (key for key in table if fold(key).replace("-", "_").replace(" ", "_") == name)
    return next(same, name)


def set_values(table: Entries, values: Mapping[str, Any]) -> None:
    """None removes a setting, so that its default holds."""
    for name, value in values.items():
        if value is None:
            table.pop(spelling(table, name), None)
        else:
            put(table, spelling(table, name), value)


def put(table: Entries, key: str, value: Any) -> None:
    """A new entry follows the last one. At the table's end, it would stand below examples that
    are commented out, and fall into their section once someone removed the # signs.
    """
    new = key not in table
    table[key] = value
    body = _body(table)
    for place, (name, _) in enumerate(body):
        if name and name.key == key and new:
            after = max((n + 1 for n in range(place) if body[n][0]), default=0)
            body.insert(after, body.pop(place))


def rename(table: Entries, key: str, new_key: str) -> None:
    """It keeps its place, which is also a word's on the tablet. This must be the last change."""
    body = _body(table)
    for place, (name, item) in enumerate(body):
        if name and name.key == key and isinstance(item, InlineTable):
            body[place] = (tomlkit.key(new_key), item)
            return
    table[new_key] = table.pop(key)


def _body(table: Entries) -> list[tuple[Key | None, Item]]:
    """Entries and comments, in the order in which they are written out."""
    container = table.value if isinstance(table, Table) else table
    return container.body if isinstance(container, Container) else []


def remove_section(document: tomlkit.TOMLDocument, name: str) -> None:
    """TOML counts all the comments up to the next section as this one's, and they must stay."""
    table = document.pop(spelling(document, name), None)
    if isinstance(table, Table):
        for _, item in table.value.body:
            if isinstance(item, Comment):
                document.add(item)
