"""Brings a person: for a call for help, and for a fault that lasts."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from homesvc.control.controller import Controller, Result
from homesvc.control.phones import Letter, Outbox, open_phone
from homesvc.home.files import write_whole
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.sentences import sentence

log = logging.getLogger(__name__)

FILE = ".alerts.json"
ROUND_SECONDS = 0.5
DELIVERY_SECONDS = 6
"""After this long the person is told that the message has not gone through yet."""
REMINDER_SECONDS = 300


class _Saved(BaseModel):
    """What outlasts a restart. It is written only when it changes."""

    format: Literal[1] = 1
    call: Letter | None = None
    told: set[str] = set()
    letters: list[Letter] = []


class Alerts:
    def __init__(self, home: Callable[[], Home], health: Health) -> None:
        self.notices: queue.SimpleQueue[str] = queue.SimpleQueue()
        """The names of sentences that the person is yet to hear."""
        self._home = home
        self._health = health
        self._file = home().root / FILE
        self._can_sound = False
        self._saved = self._read()
        self._call, self._told = self._saved.call, set(self._saved.told)
        self._called_at = time.monotonic()
        self._promised = False
        self._since: dict[str, tuple[bool, float]] = {}
        self._lock = threading.Condition()
        self._outbox = Outbox(health, self._saved.model_copy(deep=True).letters, self._on_delivery)
        self._closed = threading.Event()
        self._rounds: threading.Thread | None = None

    @property
    def calling(self) -> bool:
        return self._call is not None

    def watch(self, controller: Callable[[], Controller], can_sound: bool) -> None:
        """Only a daemon watches, and so only a daemon keeps trying."""
        self._can_sound = can_sound
        self._rounds = threading.Thread(target=self._go_round, args=[controller], daemon=True)
        self._rounds.start()

    def call(self, text: str) -> Result:
        """Raise the alarm, and wait a little to see whether a phone gets the message."""
        phones = self._home().config.alerts.phones
        if phones and not self._rounds:
            # On a slow box, loading Apprise would use up the one try that there is.
            open_phone(phones[0])
        with self._lock:
            self._call = self._letter("phone_help", text, urgent=True)
            self._promised = False
            self._ring()
            if self._rounds:
                log.warning("The person has called for help.")
            if phones:
                self._lock.wait_for(
                    lambda: not self._call or self._call.delivered, DELIVERY_SECONDS
                )
            if self._call is None:
                return Result("confirmed", "Someone has acknowledged it.")
            if self._call.delivered:
                return Result("sent", "A phone's service has the message.", "help_delivered")
            self._promised = bool(phones)
        if phones:
            then = "The box keeps trying." if self._rounds else "Only a running box keeps trying."
            return Result("failed", f"No phone has the message yet. {then}", "help_retrying")
        no_phone = "No phone is set up under [alerts] in config.toml."
        if not self._can_sound:
            return Result("simulated", no_phone)
        if problem := self._health.problems.get("loudspeaker"):
            return Result("failed", f"{problem} {no_phone}")
        return Result("sent", f"The alarm is sounding. {no_phone}", "help_sounding")

    def acknowledge(self) -> bool:
        """Someone has come, or is coming. False if nobody had called."""
        with self._lock:
            call, self._call = self._call, None
            self._outbox.recall_urgent()
            self._lock.notify_all()
        if call:
            log.info("The call for help was acknowledged.")
            self.notices.put("help_acknowledged")
            if call.delivered:
                self._outbox.post(self._letter("phone_acknowledged"))
            if not self._rounds:
                self._save()
        return call is not None

    def close(self) -> None:
        self._closed.set()
        if self._rounds:
            self._rounds.join()
        self._outbox.close()
        if self._rounds:
            self._save()

    def _ring(self) -> None:
        assert self._call
        self._called_at = time.monotonic()
        self._outbox.address_to(self._home().config.alerts.phones)
        self._outbox.recall_urgent()
        self._outbox.post(self._call)

    def _on_delivery(self) -> None:
        with self._lock:
            if self._promised and self._call and self._call.delivered:
                self._promised = False
                self.notices.put("help_delivered")
            self._lock.notify_all()

    def _go_round(self, controller: Callable[[], Controller]) -> None:
        with self._lock:
            if self._call and not self._call.delivered:
                self._promised = True
                self._ring()
        while True:
            self._outbox.address_to(self._home().config.alerts.phones)
            problems = dict(self._health.problems)
            self._tell_of_faults(problems)
            with self._lock:
                if self._call and time.monotonic() - self._called_at > REMINDER_SECONDS:
                    self._ring()
            if announcer := controller().announcer:
                announcer.acknowledge = self.acknowledge
                announcer.show(problems, self.calling)
            self._save()
            if self._closed.wait(ROUND_SECONDS):
                return

    def _tell_of_faults(self, problems: dict[str, str]) -> None:
        """A part must stay broken, or stay mended, for a while, so a loose plug sends no flood."""
        settings, now = self._home().config.alerts, time.monotonic()
        lasting = set()
        for part in {*problems, *self._told, *self._since}:
            broken = part in problems
            if part not in self._since or self._since[part][0] != broken:
                self._since[part] = (broken, now)
            if settings.phones and now - self._since[part][1] >= 60 * settings.fault_minutes:
                lasting.add(part)
        if new := sorted(lasting & problems.keys() - self._told):
            self._outbox.post(self._letter("phone_fault", "\n".join(problems[p] for p in new)))
            self._told.update(new)
        if mended := (lasting & self._told) - problems.keys():
            self._told -= mended
            if not self._told:
                self._outbox.post(self._letter("phone_mended"))

    def _letter(self, name: str, text: str = "", urgent: bool = False) -> Letter:
        return write_letter(self._home(), name, text, urgent)

    def _read(self) -> _Saved:
        try:
            return _Saved.model_validate_json(self._file.read_bytes())
        except OSError, ValueError:
            return _Saved()

    def _save(self) -> None:
        with self._lock:
            real = self._can_sound or self._home().config.alerts.phones
            call = self._call.model_copy(update={"waiting": set()}) if real and self._call else None
            state = _Saved(call=call, told=self._told, letters=self._outbox.letters)
        if state != self._saved:
            self._saved = state
            with suppress(OSError):  # On a full card, the alarm works from memory.
                write_whole(self._file, state.model_dump_json().encode())


def write_letter(home: Home, name: str, text: str = "", urgent: bool = False) -> Letter:
    """It carries its time, as it may arrive much later."""
    # Capitalised, a name is never taken for one of the box's words and translated.
    title = sentence(home.config.language, name, (home.config.speaker.title(),), book="phone")
    body = f"{text or title}\n{time.strftime('%Y-%m-%d %H:%M')}"
    return Letter(title=title, body=body, urgent=urgent)
