"""The caretaker's password, which is set on the box's command line and kept as a hash."""

import hashlib
import secrets
import unicodedata
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from homesvc.home.errors import HomesvcError
from homesvc.home.events import Record
from homesvc.home.files import write_whole

SHORTEST, LONGEST = 8, 200


class Password(Record):
    format: Literal[1] = 1
    salt: str
    scrypt: str

    def matches(self, typed: str) -> bool:
        return secrets.compare_digest(self.scrypt.encode(), _hash(typed, self.salt).encode())


def set_password(root: Path, typed: str) -> None:
    if not SHORTEST <= len(typed.strip()) <= LONGEST:
        raise HomesvcError(f"The password must have {SHORTEST} to {LONGEST} characters.")
    salt = secrets.token_hex(16)
    password = Password(salt=salt, scrypt=_hash(typed, salt))
    write_whole(_path(root), password.model_dump_json().encode())


def read_password(root: Path) -> Password | None:
    """With none, or a damaged one, nobody can sign in."""
    try:
        return Password.model_validate_json(_path(root).read_bytes())
    except OSError, ValidationError:
        return None


def _path(root: Path) -> Path:
    return root / "access" / "password.json"


def _hash(typed: str, salt: str) -> str:
    # A phone's keyboard adds a space after a word, and may compose accents in another way.
    text = unicodedata.normalize("NFKC", typed).strip().encode(errors="replace")
    return hashlib.scrypt(text, salt=salt.encode(), n=2**15, r=8, p=3, maxmem=2**26).hex()
