"""Where a hub keeps its data, in a form that can be handed to a worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field
from sqlalchemy import Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from homesvc.home.errors import HomesvcError
from homesvc.home.events import Record
from homesvc.home.files import make_private_folder
from homesvc.hub.database import connect
from homesvc.hub.storage import Storage


class Site(Record):
    folder: Path
    """Holds the encoder, and the database and the sound unless they are elsewhere."""
    database: str | None = Field(None, repr=False)
    storage: str | None = Field(None, repr=False)
    encoder: str = "openai/whisper-tiny"
    quota_bytes: int = 5_000_000_000
    """For each person."""
    settle_seconds: float = 60
    """A build waits until a box has sent nothing for so long."""


@dataclass(frozen=True)
class Hub:
    site: Site
    engine: Engine
    storage: Storage


class RefusalError(HomesvcError):
    """A request that the hub does not carry out, with its HTTP status."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@contextmanager
def open_hub(site: Site) -> Iterator[Hub]:
    make_private_folder(site.folder)
    try:
        storage = Storage(site.storage or str(site.folder / "sound"))
    except (ValueError, ImportError) as error:
        raise HomesvcError(f"The hub's storage cannot be opened: {error}.") from None
    if not site.database and not (site.folder / "hub.sqlite").exists():
        (site.folder / "hub.sqlite").touch(mode=0o600)
    try:
        engine = connect(site.database or f"sqlite:///{site.folder / 'hub.sqlite'}")
    except ArgumentError, ValueError:
        raise HomesvcError(
            "The hub's database must look like postgresql://user@host/name"
        ) from None
    except DBAPIError as error:
        raise HomesvcError(f"The hub's database cannot be opened: {error.orig}") from None
    try:
        yield Hub(site, engine, storage)
    finally:
        engine.dispose()
