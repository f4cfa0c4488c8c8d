"""Who gets in: caretakers who have signed in, and tablets that have been paired."""

import hashlib
import math
import secrets
import threading
import time
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from homesvc.home.errors import HomesvcError
from homesvc.home.events import Record
from homesvc.home.files import write_whole
from homesvc.web.password import Password, read_password

SESSION_SECONDS = 12 * 3600
CODE_SECONDS = 600
MOST_TABLETS = 20
TRIES_EACH, TRIES_IN_ALL, TRIES_SECONDS = 5, 30, 300


class RefusalError(HomesvcError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Tries:
    """Wrong guesses of the last minutes. A guess counts as wrong until it has proved right."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wrong: list[tuple[float, str]] = []

    def spend(self, address: str) -> None:
        now = time.monotonic()
        with self._lock:
            self._wrong = [guess for guess in self._wrong if guess[0] > now - TRIES_SECONDS]
            own = [guess for guess in self._wrong if guess[1] == address]
            for guesses, limit in ((own, TRIES_EACH), (self._wrong, TRIES_IN_ALL)):
                if len(guesses) >= limit:
                    minutes = math.ceil((guesses[0][0] + TRIES_SECONDS - now) / 60)
                    raise RefusalError(429, f"Too many wrong tries. Try again in {minutes} min.")
            self._wrong.append((now, address))

    def forgive(self, address: str) -> None:
        with self._lock:
            self._wrong = [guess for guess in self._wrong if guess[1] != address]


class Sessions:
    """Kept in memory. A restart or a new password signs everyone out."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._tries = Tries()
        self._hashing = threading.Lock()
        self._open: dict[str, tuple[float, Password]] = {}

    def begin(self, typed: str, address: str) -> str:
        if (password := read_password(self._root)) is None:
            raise RefusalError(401, "No password is set yet. On the box, run: homesvc password")
        self._tries.spend(address)
        with self._hashing:  # Each hash takes 32 MB.
            if not password.matches(typed):
                raise RefusalError(401, "That is not the password.")
            self._tries.forgive(address)
            token, now = secrets.token_urlsafe(32), time.monotonic()
            self._open = {key: entry for key, entry in self._open.copy().items() if entry[0] > now}
            self._open[_digest(token)] = (now + SESSION_SECONDS, password)
        return token

    def holds(self, token: str) -> bool:
        until, password = self._open.get(_digest(token), (0, None))
        return time.monotonic() < until and password == read_password(self._root)

    def end(self, token: str) -> None:
        self._open.pop(_digest(token), None)


class Paired(Record):
    id: str
    """The SHA-256 of the tablet's token."""
    name: str
    at: float


class _File(Record):
    format: Literal[1] = 1
    tablets: tuple[Paired, ...]


class Tablets:
    def __init__(self, root: Path) -> None:
        self._path = root / "access" / "tablets.json"
        self._lock = threading.Lock()
        self._tries = Tries()
        self._invitation: tuple[str, str, float] | None = None
        try:
            self.paired = _File.model_validate_json(self._path.read_bytes()).tablets
        except OSError, ValidationError:
            self.paired = ()

    def invite(self, name: str) -> str:
        """A code that pairs one tablet. It replaces the last code."""
        if len(self.paired) >= MOST_TABLETS:
            raise HomesvcError(f"{MOST_TABLETS} tablets are paired already. Revoke one first.")
        code = f"{secrets.randbelow(10**6):06}"
        self._invitation = (code, name, time.monotonic() + CODE_SECONDS)
        return code

    def pair(self, typed: str, address: str) -> str:
        """The tablet's token."""
        self._tries.spend(address)
        digits = "".join(str(int(sign)) for sign in typed if sign.isdecimal())
        with self._lock:
            code, name, until = self._invitation or ("", "", 0)
            if time.monotonic() > until or not secrets.compare_digest(digits, code):
                raise RefusalError(401, "That code is wrong, or too old.")
            token = secrets.token_urlsafe(32)
            self._save((*self.paired, Paired(id=_digest(token), name=name, at=time.time())))
            self._invitation = None
        self._tries.forgive(address)
        return token

    def holds(self, token: str) -> bool:
        return _digest(token) in {tablet.id for tablet in self.paired}

    def revoke(self, tablet_id: str) -> None:
        with self._lock:
            self._save(tuple(tablet for tablet in self.paired if tablet.id != tablet_id))

    def _save(self, tablets: tuple[Paired, ...]) -> None:
        write_whole(self._path, _File(tablets=tablets).model_dump_json().encode())
        self.paired = tablets


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
