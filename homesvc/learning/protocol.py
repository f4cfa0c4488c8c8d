"""What a box or a researcher says to a hub, and what it answers. The paths start with /v1."""

import hashlib
from datetime import datetime
from typing import Annotated, Self

from pydantic import ConfigDict, Field

from homesvc.home.events import Record
from homesvc.home.words import Word
from homesvc.journal.items import Id, Item

LARGEST_REQUEST = 6_000_000
BATCH_BYTES = 1_000_000
MOST_PARCELS = 100
MOST_IDS = 25_000
LONGEST_SECONDS = 30

Pseudonym = Annotated[str, Field(pattern="^p[0-9a-f]{12}$")]


class Message(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Agreement(Message):
    """The name of whoever gave the consent stays on the box."""

    pseudonym: Pseudonym
    given: datetime


class Person(Message):
    hub: Agreement
    research: Agreement | None


class Roll(Message):
    """Everyone on the box who consents now. The hub erases anyone else that it has from the box."""

    people: list[Person] = Field(max_length=20)


class Enrolment(Message):
    """All of a person's takes. The hub deletes any other."""

    language: Word
    wake_word: Word
    takes: list[Id] = Field(max_length=MOST_IDS)
    retired: dict[Word, float] = Field(max_length=2000)
    """For each word whose sound was replaced, when."""


class Wanted(Message):
    copy_id: Id
    """Changes if the hub has lost the person, and everything must be sent again."""
    takes: list[Id]


class Deletions(Message):
    turns: list[Id] = Field(max_length=MOST_IDS)


class Parcel(Message):
    item: Item
    flac: bytes
    """Empty if the item has no sound."""
    sha256: str = Field(max_length=64)

    @classmethod
    def of(cls, item: Item, flac: bytes) -> Self:
        item = item if flac else item.model_copy(update={"frames": 0})
        return cls(item=item, flac=flac, sha256=hashlib.sha256(flac).hexdigest())

    @property
    def intact(self) -> bool:
        return hashlib.sha256(self.flac).hexdigest() == self.sha256


class Batch(Message):
    parcels: list[Parcel] = Field(max_length=MOST_PARCELS)


class Receipt(Message):
    """The rest of the batch is safely stored."""

    refused: dict[Id, str]


class Offer(Message):
    arrays: bytes
    takes: list[Id]
    turns: dict[Id, Word | None]


class Offered(Message):
    offer: Offer | None


class Mark(Message):
    copy_id: Id
    revision: int
    """The number of the latest change to that copy."""


class Study(Message):
    name: Word
    speakers: dict[Pseudonym, Mark]
    """Those who consent to research now."""


class Changes(Message):
    parcels: list[Parcel]
    deleted: list[Id]
    revision: int
    """Ask again from here."""
