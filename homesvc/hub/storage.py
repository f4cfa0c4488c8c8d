"""The sound, in a folder or wherever fsspec reaches: <person>/<item>.flac."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from homesvc.home.files import write_whole


class Storage:
    def __init__(self, address: str) -> None:
        self._files, self._root = fsspec.url_to_fs(address, use_listings_cache=False)

    def check(self) -> None:
        self.put("check", {"check": b""})
        self.erase("check")

    def put(self, person: str, sounds: Mapping[str, bytes]) -> None:
        files = {self._path(person, item): flac for item, flac in sounds.items()}
        if isinstance(self._files, LocalFileSystem):
            # fsspec neither syncs a local file nor keeps it private.
            for path, flac in files.items():
                write_whole(Path(path), flac)
        elif files:
            self._files.pipe(files)

    def get(self, person: str, item: str) -> bytes:
        """Empty if it has just been deleted."""
        try:
            return bytes(self._files.cat_file(self._path(person, item)))
        except FileNotFoundError:
            return b""

    def delete(self, person: str, items: Collection[str]) -> None:
        for item in items:
            with suppress(FileNotFoundError):
                self._files.rm_file(self._path(person, item))

    def erase(self, person: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{person}", recursive=True)

    def _path(self, person: str, item: str) -> str:
        return f"{self._root}/{person}/{item}.flac"
