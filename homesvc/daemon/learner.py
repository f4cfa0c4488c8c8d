"""The keeper's part in learning: labels, the quota, the hub, and the child that trains.

`do` makes a keeper too, so whatever is slow to import is imported when it is needed.
"""

import shutil
import threading
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from homesvc.daemon.requests import Adapt, Erase, Reply, Request, Share, Tidy
from homesvc.daemon.wire import Answer, receive_answer
from homesvc.home.children import Child
from homesvc.home.errors import HomesvcError
from homesvc.home.events import Caution, Progress
from homesvc.journal import erasing
from homesvc.journal.consent import Consents

if TYPE_CHECKING:
    from homesvc.daemon.keeper import Keeper


class Learner:
    def __init__(self, keeper: Keeper) -> None:
        self.building = threading.Lock()
        """Held by whoever changes the model or its versions."""
        self._keeper = keeper
        self._sharing = threading.Lock()
        self._children: set[Child] = set()

    def answer(self, request: Request) -> Answer:
        match request:
            case Tidy():
                self.label()
                self.prune()
            case Share():
                yield from self._share(request.send)
            case Adapt():
                yield from self._adapt(request)
            case Erase():
                self._erase()
            case _:
                yield from self._train(request)

    def label(self) -> None:
        from homesvc.learning.labels import label_journal

        menu = self._keeper.home.menu
        work = partial(label_journal, wake_word=menu.wake_word, undoes=menu.undoes)
        self._keeper.journal.change(work)

    def prune(self) -> None:
        journal, limits = self._keeper.journal, self._keeper.home.config.learning
        most, days = round(limits.journal_megabytes * 1e6), limits.journal_days
        journal.erase(lambda database: erasing.prune(database, journal.folder, most, days))

    def stop(self) -> None:
        for child in list(self._children):
            child.kill()

    def _adapt(self, request: Adapt) -> Answer:
        yield from self.answer(Tidy())
        offer = b""
        if self._keeper.home.config.hub:
            try:
                offer = yield from self._share(send=True, fetch=request.learn)
            except HomesvcError as error:
                yield Caution(text=f"{error} The box learns by itself meanwhile.")
        yield from self._train(request, offer)

    def _train(self, request: Request, offer: bytes = b"") -> Answer:
        with self.building, Child("homesvc.daemon.training", str(self._keeper.home.root)) as child:
            self._children.add(child)
            try:
                with suppress(OSError):  # A child that has died is found out below.
                    child.connection.send_bytes(request.model_dump_json().encode())
                    child.connection.send_bytes(offer)
                again = {"train": "enrol --train"}.get(request.ask, request.ask)
                cut_off = f"Training was cut short. The takes are kept. Run: homesvc {again}"
                yield from receive_answer(child.connection, cut_off)
            finally:
                self._children.discard(child)

    def _share(self, send: bool, fetch: bool = False) -> Generator[Reply, None, bytes]:
        """Returns the hub's model as JSON, if it was asked for and there is one."""
        from homesvc.learning.link import Link
        from homesvc.learning.protocol import Message
        from homesvc.learning.sharing import Sharing, call_roll

        home, journal = self._keeper.home, self._keeper.journal
        if (hub := home.config.hub) is None:
            raise HomesvcError("config.toml has no [hub] section.")
        ca_file = hub.ca_file and home.root / hub.ca_file
        with self._sharing, Link(hub.url, hub.token.get_secret_value(), ca_file) as link:
            link.call("PUT", "people", Message, call_roll(home.speaker_folder.parent))
            if (consent := Consents(home.speaker_folder).current("hub")) is None:
                if send:
                    yield Caution(text="There is no consent for the hub, so nothing was sent.")
                return b""
            sharing = Sharing(link, journal, consent)
            sharing.take_back(home.config.language, home.profile.wake_word)
            offer = sharing.fetch() if fetch else None
            if send:
                self.label()
                for share in sharing.send():
                    yield Progress(stage="Sending to the hub", share=share)
            if sharing.refused:
                count, reason = len(sharing.refused), next(iter(sharing.refused.values()))
                yield Caution(text=f"The hub refused {count} recordings. Of the first: {reason}.")
        return offer.model_dump_json().encode() if offer else b""

    def _erase(self) -> None:
        from homesvc.learning.versions import Versions
        from homesvc.speech.takes import Takes

        folder, journal = self._keeper.home.speaker_folder, self._keeper.journal
        with suppress(OSError):  # On a full card consent ends, though its date cannot be written.
            Consents(folder).withdraw_all()
        self.stop()
        with self.building:
            Versions(folder).erase()
            with suppress(FileNotFoundError):
                shutil.rmtree(Takes(folder).folder)
            journal.erase(lambda database: erasing.delete_everything(database, journal.folder))
        Consents(folder).withdraw_all()
