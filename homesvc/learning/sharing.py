"""The box's side of the hub: what is sent, what is taken back, and the model that returns."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from homesvc.journal.consent import Consent, Consents
from homesvc.journal.database import reading
from homesvc.journal.items import Item, walk_items
from homesvc.journal.journal import Journal
from homesvc.learning.link import Link
from homesvc.learning.protocol import (
    BATCH_BYTES,
    MOST_IDS,
    MOST_PARCELS,
    Agreement,
    Batch,
    Deletions,
    Enrolment,
    Message,
    Offer,
    Offered,
    Parcel,
    Person,
    Receipt,
    Roll,
    Wanted,
)
from homesvc.learning.take_items import background_parcels, take_items
from homesvc.speech.takes import Takes

_READY = """
    NOT shared AND label_source NOT NULL
    AND (ended_at NOT NULL OR dialogues.number < (SELECT max(number) FROM dialogues))
"""


def call_roll(speakers: Path) -> Roll:
    """A speaker whose folder has been deleted is missing from it, as is one who has withdrawn."""

    def agreement(consent: Consent) -> Agreement:
        return Agreement(pseudonym=consent.pseudonym, given=consent.given)

    people = []
    for consents in map(
        Consents, sorted(folder for folder in speakers.iterdir() if folder.is_dir())
    ):
        if hub := consents.current("hub"):
            research = consents.current("research")
            people.append(Person(hub=agreement(hub), research=research and agreement(research)))
    return Roll(people=people)


class Sharing:
    """For one person who has consented. The hub must have had the roll."""

    def __init__(self, link: Link, journal: Journal, consent: Consent) -> None:
        self._link, self._journal, self._consent = link, journal, consent
        self._folder = journal.folder.parent
        self._path = f"people/{consent.pseudonym}"
        self._takes: dict[str, Callable[[], Parcel]] = {}
        self._wanted: list[str] = []
        self.refused: dict[str, str] = {}

    def take_back(self, language: str, wake_word: str) -> None:
        """Have the hub delete what the person has deleted. This comes before all else."""
        query = f"SELECT id FROM deletions WHERE NOT shared LIMIT {MOST_IDS}"
        while rows := self._journal.change(lambda database: database.execute(query).fetchall()):
            deletions = Deletions(turns=[turn for (turn,) in rows])
            self._link.call("POST", f"{self._path}/deletions", Message, deletions)
            mark = "UPDATE deletions SET shared = 1 WHERE id = ?"
            self._journal.change(lambda database: database.executemany(mark, rows))  # noqa: B023

        salt, takes = self._consent.pseudonym, Takes(self._folder)
        self._takes = {
            item.id: partial(_pack, item, path) for item, path in take_items(self._folder, salt)
        } | background_parcels(self._folder, salt)
        retired = {word: at for word in takes.counts() if (at := takes.retired_at(word))}
        enrolment = Enrolment(
            language=language, wake_word=wake_word, takes=[*self._takes], retired=retired
        )
        wanted = self._link.call("PUT", f"{self._path}/enrolment", Wanted, enrolment)
        self._wanted = [take for take in wanted.takes if take in self._takes]
        self._journal.change(partial(_follow_copy, copy_id=wanted.copy_id))

    def fetch(self) -> Offer | None:
        """The hub's model, if it was built from the takes as they now are."""
        offer = self._link.call("GET", f"{self._path}/model", Offered).offer
        return offer if offer and set(offer.takes) == self._takes.keys() else None

    def send(self) -> Iterator[float]:
        """Send what the hub lacks, and yield the share that is done after each batch."""
        with reading(self._folder) as database:
            (waiting,) = database.execute("SELECT count(*) FROM turns WHERE NOT shared").fetchone()
        sent = 0
        for parcels in _batches(self._parcels()):
            # A month's catching up takes a while, and the person may say "stop" meanwhile.
            if Consents(self._folder).current("hub") != self._consent:
                return
            batch = Batch(parcels=parcels)
            refused = self._link.call("POST", f"{self._path}/items", Receipt, batch).refused
            stored = [parcel.item for parcel in parcels if parcel.item.id not in refused]
            self._journal.change(partial(_mark_shared, items=stored))
            self.refused |= refused
            sent += len(parcels)
            yield sent / max(waiting + len(self._wanted), sent)

    def _parcels(self) -> Iterator[Parcel]:
        yield from (self._takes[take]() for take in self._wanted)
        yield from (_pack(item, path) for item, path in walk_items(self._folder, _READY))


def _pack(item: Item, path: Path | None) -> Parcel:
    try:
        return Parcel.of(item, path.read_bytes() if path else b"")
    except FileNotFoundError:
        return Parcel.of(item, b"")


def _batches(parcels: Iterable[Parcel]) -> Iterator[list[Parcel]]:
    batch, size = [], 0
    for parcel in parcels:
        batch.append(parcel)
        size += len(parcel.flac) + len(parcel.item.nbest or "") + len(parcel.item.belief or "")
        if size >= BATCH_BYTES or len(batch) == MOST_PARCELS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _follow_copy(database: sqlite3.Connection, copy_id: str) -> None:
    if database.execute("SELECT copy FROM hub").fetchall() != [(copy_id,)]:
        database.execute("UPDATE turns SET shared = 0 WHERE shared")
        database.execute("DELETE FROM hub")
        database.execute("INSERT INTO hub VALUES (?)", [copy_id])


def _mark_shared(database: sqlite3.Connection, items: Iterable[Item]) -> None:
    """A label that changed while it was on its way is sent again."""
    database.executemany(
        "UPDATE turns SET shared = 1 WHERE id = ? AND (label, label_source, weight) IS (?, ?, ?)",
        [(item.id, item.label, item.label_source, item.weight) for item in items],
    )
