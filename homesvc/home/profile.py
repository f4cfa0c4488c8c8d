"""speakers/<name>/profile.toml: how this person likes to talk to the box."""

from pydantic import Field, field_validator

from homesvc.home.errors import HomesvcError, SettingsError
from homesvc.home.menu import Menu
from homesvc.home.reading import Section
from homesvc.home.words import OPTIONAL, STEERING, Goal, Phrase, Word


class Profile(Section):
    wake_word: Word = Field("house", description="The word that wakes the box.")
    sleep_after: float = Field(
        20, ge=2, le=3600, description="Seconds without a word before the box goes to sleep."
    )
    repeat_within: float = Field(
        12, ge=0, le=3600, description="Seconds in which a command's last word alone repeats it."
    )
    digits_within: float = Field(
        12, ge=1, le=3600, description="Seconds to wait for another digit before sending them."
    )
    undo_within: float = Field(
        120, ge=0, le=3600, description='Seconds in which "undo" takes a command back.'
    )
    help: Phrase | None = Field(None, description='The command that the word "help" sends.')

    @field_validator("wake_word")
    @classmethod
    def _not_steering(cls, word: str) -> str:
        if word in STEERING + OPTIONAL:
            raise ValueError(f'"{word}" already steers the dialogue. Choose another word.')
        return word

    def help_goal(self, menu: Menu) -> Goal | None:
        """The command that "help" sends, which must be one of the menu's."""
        if self.help is None:
            return None
        goal = tuple(self.help.split())
        try:
            menu.require(goal)
        except HomesvcError as error:
            raise SettingsError(f'profile.toml: "help": {error}') from None
        return goal
