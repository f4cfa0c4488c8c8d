"""What a listening daemon does unasked: it labels, prunes, forgets, and learns at night."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable

from homesvc.daemon.keeper import Keeper
from homesvc.daemon.requests import Adapt, Share
from homesvc.home.errors import HomesvcError, describe_os_error
from homesvc.home.events import Caution
from homesvc.home.files import write_whole
from homesvc.journal.database import reading
from homesvc.learning.advice import HOUR, silence
from homesvc.learning.history import Change, read_history
from homesvc.learning.material import recent_sayings, take_names
from homesvc.learning.models import Models
from homesvc.learning.sharing import call_roll
from homesvc.learning.versions import Versions

log = logging.getLogger(__name__)

FIRST_SECONDS, ROUND_SECONDS = 5, 30
RETRY_SECONDS = {"hub": 300, "learning": HOUR}
PATIENCE = 36 * HOUR
"""A fault is worth a caretaker's time once it has lasted so long."""
SOONEST, LATEST = 6 * HOUR, 36 * HOUR
"""Between two adaptations. A box that is off at night learns when it next can."""
AFTER_ROLLBACK = 7 * 24 * HOUR


class Schedule:
    def __init__(self, keeper: Keeper, idle: Callable[[], bool]) -> None:
        self._keeper, self._idle = keeper, idle
        self._failing: dict[str, tuple[float, float]] = {}
        """For each chore that fails, when it first did and when it last did."""
        self._pruned = -float("inf")
        self._swept: object = None
        self._told: object = None

    def run(self, stopping: threading.Event) -> None:
        pause = FIRST_SECONDS
        while not stopping.wait(pause):
            self.go_round()
            pause = ROUND_SECONDS

    def go_round(self) -> None:
        self._try("hub", self._tell_hub)
        self._try("journal's upkeep", self._tidy)
        self._try("learning", self._learn)

    def _try(self, part: str, chore: Callable[[], None]) -> None:
        now = time.monotonic()
        first, last = self._failing.get(part, (now, -float("inf")))
        if now - last < RETRY_SECONDS.get(part, 0):
            return
        try:
            chore()
        except Exception as error:  # Whatever went wrong tonight, tomorrow night must come.
            cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
            if part not in self._failing:
                expected = isinstance(error, HomesvcError | OSError)
                log.warning("%s The box will try again.", cause, exc_info=not expected)
            self._failing[part] = (first, now)
            if now - first > PATIENCE:
                self._keeper.health.report(part, f"{cause} Commands still work.")
        else:
            self._failing.pop(part, None)
            self._keeper.health.report(part, None)

    def _holdings(self) -> object:
        """Changes when a recording is deleted."""
        folder = self._keeper.home.speaker_folder
        with reading(folder) as journal:
            (deleted,) = journal.execute("SELECT count(*) FROM deletions").fetchone()
        return folder, deleted, take_names(folder)

    def _tell_hub(self) -> None:
        """A withdrawal or a deletion does not wait for the night."""
        home = self._keeper.home
        if home.config.hub:
            state = (home.config.hub, call_roll(home.speaker_folder.parent), self._holdings())
            if state != self._told or "hub" in self._failing:
                list(self._keeper.answer(Share(send=False)))
                self._told = state

    def _tidy(self) -> None:
        keeper, learner = self._keeper, self._keeper.learner
        if self._idle():
            learner.label()
        if time.monotonic() - self._pruned > HOUR:
            learner.prune()
            self._pruned = time.monotonic()
        if (state := self._holdings()) != self._swept and learner.building.acquire(blocking=False):
            try:
                Models(keeper.home).sweep()
                self._swept = state
            finally:
                learner.building.release()
        with reading(keeper.home.speaker_folder) as journal:
            worry = next(silence(journal, time.time()), None)
        keeper.health.report("voice control", worry.text if worry else None)

    def _learn(self) -> None:
        folder, settings = self._keeper.home.speaker_folder, self._keeper.home.config.learning
        marker = Versions(folder).folder / "last-night"
        if not ((folder / "model.npz").exists() and self._idle()):
            return
        since = abs(
            time.time() - (marker if marker.exists() else folder / "model.npz").stat().st_mtime
        )
        if since < (SOONEST if time.localtime().tm_hour == settings.hour else LATEST):
            return
        self._keeper.learner.label()
        labels = [(saying.id, saying.word) for saying in recent_sayings(folder)]
        digest = hashlib.sha256(repr(labels).encode()).digest()
        news = not marker.exists() or marker.read_bytes() != digest
        paused = any(
            change.kind == "rolled back" and abs(time.time() - change.at) < AFTER_ROLLBACK
            for change in read_history(folder)
        )
        learn = settings.nightly and news and not paused
        for reply in self._keeper.answer(Adapt(learn=learn)):
            if isinstance(reply, Change | Caution):
                log.info("%s", reply.summary if isinstance(reply, Change) else reply.text)
        write_whole(marker, digest if learn or not news else b"")
