"""Messages to caretakers' phones, through Apprise. Each is tried until it has been delivered."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic import BaseModel, SecretStr

from homesvc.home.health import Health

MAX_LETTERS = 50
FIRST_RETRY_SECONDS = 2
URGENT_RETRY_SECONDS = 20
SLOWEST_RETRY_SECONDS = 300
CLOSING_SECONDS = 5
"""Apprise waits 4 s for a reply."""


class Letter(BaseModel):
    title: str
    body: str
    urgent: bool = False
    waiting: set[str] = set()
    """The phones that do not have it yet, each as a digest, since an address is a secret."""
    delivered: bool = False
    """Some phone has it."""


def open_phone(address: SecretStr) -> Any:
    """None if Apprise cannot use the address."""
    import apprise  # It loads a hundred services, so a home with no phones does without.

    phone = apprise.Apprise()
    return phone if phone.add(address.get_secret_value()) else None


def describe_bad_address(number: int) -> str:
    return (
        f'config.toml: address {number} of "phones" is none that Apprise knows. '
        'It looks like "ntfys://ntfy.sh/a-long-name".'
    )


def deliver(phone: Any, letter: Letter) -> bool:
    kind = "failure" if letter.urgent else "warning"
    return bool(phone.notify(letter.body, letter.title, notify_type=kind, body_format="text"))


class Outbox:
    """Each phone has a thread, so that a dead service delays no other."""

    def __init__(self, health: Health, letters: Iterable[Letter], changed: Callable[[], None]):
        self._health = health
        self._letters = list(letters)
        self._changed = changed
        self._phones: dict[str, threading.Event] = {}
        self._problems: dict[str, str] = {}
        self._under_way = 0
        self._lock = threading.Condition()

    @property
    def letters(self) -> list[Letter]:
        with self._lock:
            return [letter.model_copy(deep=True) for letter in self._letters]

    def address_to(self, addresses: Sequence[SecretStr]) -> None:
        """What no phone has had goes to these, as the caretaker may have corrected an address."""
        wanted = {
            hashlib.sha256(address.get_secret_value().encode()).hexdigest()[:16]: (number, address)
            for number, address in enumerate(addresses, 1)
        }
        with self._lock:
            if wanted.keys() == self._phones.keys():
                return
            for letter in self._letters:
                letter.waiting = letter.waiting & {*wanted} if letter.delivered else {*wanted}
            self._letters = [letter for letter in self._letters if letter.waiting]
            old = self._phones
            self._phones = {key: old.get(key) or threading.Event() for key in wanted}
            for key in old.keys() - wanted.keys():
                old[key].set()
                self._note(key, None)
            for key in wanted.keys() - old.keys():
                job = (key, self._phones[key], *wanted[key])
                threading.Thread(target=self._serve, args=job, name="phone", daemon=True).start()

    def post(self, letter: Letter) -> None:
        with self._lock:
            letter.waiting = {*self._phones}
            if letter.waiting:
                self._letters.append(letter)
                self._letters.sort(key=lambda each: each.urgent)
                del self._letters[:-MAX_LETTERS]
            for wake in self._phones.values():
                wake.set()

    def recall_urgent(self) -> None:
        with self._lock:
            self._letters = [letter for letter in self._letters if not letter.urgent]

    def close(self) -> None:
        """Waits for replies that are due, or the next start would send those letters again."""
        with self._lock:
            phones, self._phones = self._phones, {}
            for wake in phones.values():
                wake.set()
            self._lock.wait_for(lambda: not self._under_way, CLOSING_SECONDS)

    def _serve(self, key: str, wake: threading.Event, number: int, address: SecretStr) -> None:
        if (phone := open_phone(address)) is None:
            self._note(key, describe_bad_address(number))
            return
        pause = FIRST_RETRY_SECONDS
        while True:
            with self._lock:
                if self._phones.get(key) is not wake:
                    return
                wake.clear()
                waiting = [letter for letter in self._letters if key in letter.waiting]
                self._under_way += bool(waiting)
            if not waiting:
                wake.wait()
                continue
            letter = max(waiting, key=lambda each: each.urgent)
            arrived = deliver(phone, letter)
            with self._lock:
                if arrived:
                    letter.waiting.discard(key)
                    letter.delivered = True
                    self._letters = [each for each in self._letters if each.waiting]
                self._under_way -= 1
                self._lock.notify_all()
            if arrived:
                self._note(key, None)
                self._changed()
                pause = FIRST_RETRY_SECONDS
            else:
                advice = 'Check the internet connection, and "phones" in config.toml.'
                self._note(key, f"Messages do not reach phone {number}. {advice}")
                wake.wait(min(pause, URGENT_RETRY_SECONDS) if letter.urgent else pause)
                pause = min(2 * pause, SLOWEST_RETRY_SECONDS)

    def _note(self, key: str, problem: str | None) -> None:
        with self._lock:
            self._problems.pop(key, None)
            if problem:
                self._problems[key] = problem
            self._health.report("link to the phones", min(self._problems.values(), default=None))
