"""The models that a person has had, and what each was built from."""

import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from homesvc.home.events import Record
from homesvc.home.files import write_whole
from homesvc.journal.database import reading
from homesvc.learning.material import take_names

KEPT = 14


class Lineage(Record):
    format: Literal[1] = 1
    version: str
    number: int
    """Gives the order, as the clock may jump."""
    replaced: str | None
    takes: frozenset[str]
    turns: dict[str, str | None]
    """The label that each had when it was learned."""
    stopgap: bool = False
    """New words were added to it in haste, and a full training must follow."""


class Versions:
    """versions/<version>.npz, with its lineage beside it. model.npz is a copy of one."""

    def __init__(self, speaker_folder: Path) -> None:
        self._speaker = speaker_folder
        self.folder = speaker_folder / "versions"

    def all(self) -> list[Lineage]:
        """Newest first."""
        found = filter(None, (self.lineage(path.stem) for path in self.folder.glob("*.npz")))
        return sorted(found, key=lambda lineage: -lineage.number)

    def lineage(self, version: str) -> Lineage | None:
        try:
            return Lineage.model_validate_json((self.folder / f"{version}.json").read_bytes())
        except FileNotFoundError, ValidationError:
            return None

    def path(self, version: str) -> Path:
        return self.folder / f"{version}.npz"

    def add(
        self,
        version: str,
        arrays: bytes,
        replaced: str | None,
        takes: frozenset[str],
        turns: Mapping[str, str | None],
        stopgap: bool = False,
    ) -> Lineage:
        number = max((lineage.number for lineage in self.all()), default=0) + 1
        lineage = Lineage(
            version=version,
            number=number,
            replaced=replaced,
            takes=takes,
            turns=dict(turns),
            stopgap=stopgap,
        )
        write_whole(self.folder / f"{version}.json", lineage.model_dump_json().encode())
        write_whole(self.path(version), arrays)
        return lineage

    def use(self, version: str) -> None:
        write_whole(self._speaker / "model.npz", self.path(version).read_bytes())

    def sweep(self, in_use: str | None) -> None:
        """End the oldest versions, and those that hold a deleted recording."""
        lineages = [lineage for lineage in self.all() if not lineage.stopgap]
        kept = {lineage.version for lineage in self.unspoilt(lineages)[:KEPT]} | {in_use}
        for path in self.folder.glob("*.npz"):
            if path.stem not in kept:
                path.unlink(missing_ok=True)
                path.with_suffix(".json").unlink(missing_ok=True)
        # A power cut in the middle of a write leaves one of these.
        for draft in [*self.folder.glob(".draft-*"), *self._speaker.glob(".draft-*")]:
            with suppress(FileNotFoundError):
                if abs(time.time() - draft.stat().st_mtime) > 600:
                    draft.unlink()

    def unspoilt(self, lineages: Collection[Lineage]) -> list[Lineage]:
        """Those that hold no recording which has since been deleted."""
        takes, deleted = take_names(self._speaker), set[str]()
        if any(lineage.turns for lineage in lineages):
            with reading(self._speaker) as journal:
                deleted = {turn for (turn,) in journal.execute("SELECT id FROM deletions")}
        return [one for one in lineages if one.takes <= takes and deleted.isdisjoint(one.turns)]

    def erase(self) -> None:
        for path in [self._speaker / "model.npz", *self._speaker.glob(".draft-*")]:
            path.unlink(missing_ok=True)
        if self.folder.exists():
            shutil.rmtree(self.folder)
