"""Who agreed that a person's voice may leave the box, and when. Nothing is agreed by default."""

import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from pydantic import ValidationError

from homesvc.home.errors import HomesvcError
from homesvc.home.events import Record
from homesvc.home.files import write_whole

Purpose = Literal["hub", "research"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
LONGEST_NAME = 200


class Consent(Record):
    format: Literal[1] = 1
    purpose: Purpose
    by: str
    given: datetime
    pseudonym: str
    """Random, and new each time that consent is given after a withdrawal."""
    withdrawn: datetime | None = None
    withdrawn_by: str | None = None


class Consents:
    """consent/<purpose>.json stands while consent does. Those that ended are kept beside it."""

    def __init__(self, speaker_folder: Path) -> None:
        self._folder = speaker_folder / "consent"

    def current(self, purpose: Purpose) -> Consent | None:
        return _read(self._folder / f"{purpose}.json")

    def history(self) -> list[Consent]:
        """Every consent that was ever given, oldest first."""
        records = filter(None, map(_read, self._folder.glob("*.json")))
        return sorted(records, key=lambda consent: consent.given)

    def give(self, purpose: Purpose, by: str) -> Consent:
        """Consent that stands already is kept as it is."""
        by = " ".join(by.split())
        if not 0 < len(by) <= LONGEST_NAME:
            raise HomesvcError(f"Name who gives the consent, in 1 to {LONGEST_NAME} letters.")
        if consent := self.current(purpose):
            return consent
        pseudonym = f"p{secrets.token_hex(6)}"
        consent = Consent(purpose=purpose, by=by, given=datetime.now(UTC), pseudonym=pseudonym)
        write_whole(self._folder / f"{purpose}.json", consent.model_dump_json().encode())
        return consent

    def withdraw(self, purpose: Purpose, by: str | None = None) -> bool:
        """False if there was nothing to withdraw."""
        if not (consent := self.current(purpose)):
            return False
        # A renaming needs no room, so a full card cannot keep consent standing.
        ended = self._folder / f"{purpose}-{consent.pseudonym}.json"
        (self._folder / f"{purpose}.json").rename(ended)
        consent = consent.model_copy(update={"withdrawn": datetime.now(UTC), "withdrawn_by": by})
        write_whole(ended, consent.model_dump_json().encode())
        return True

    def withdraw_all(self, by: str | None = None) -> None:
        try:
            self.withdraw("hub", by)
        finally:
            self.withdraw("research", by)


def _read(path: Path) -> Consent | None:
    """A record that cannot be understood is no consent."""
    try:
        return Consent.model_validate_json(path.read_bytes())
    except FileNotFoundError, ValidationError:
        return None
