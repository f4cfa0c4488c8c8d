"""speakers/<name>/profile.toml: how this person likes to talk to the box."""

from pydantic import Field, field_validator

from homesvc.home.reading import Section
from homesvc.home.words import OPTIONAL, STEERING, Word


class Profile(Section):
    wake_word: Word = Field("house", description="The word that wakes the box.")
    sleep_after: float = Field(
        20, ge=2, le=3600, description="Seconds without a word before the box goes to sleep."
    )

    @field_validator("wake_word")
    @classmethod
    def _not_steering(cls, word: str) -> str:
        if word in STEERING + OPTIONAL:
            raise ValueError(f'"{word}" already steers the dialogue. Choose another word.')
        return word
