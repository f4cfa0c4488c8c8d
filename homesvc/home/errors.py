"""Faults that a user can mend. Each message names the cause and what to do about it."""

from collections.abc import Iterable
from difflib import get_close_matches


class HomesvcError(Exception):
    """Shown to the user as it is, with no traceback."""


class SettingsError(HomesvcError):
    """A TOML file of the home is missing or wrong."""


class RecordingError(HomesvcError):
    """A recording cannot be used."""


class ModelError(HomesvcError):
    """The speaker's model or its encoder is missing or damaged."""


class EquipmentError(HomesvcError):
    """The microphone, the loudspeaker, lircd or the broker does not answer, or refuses."""


def did_you_mean(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them when none is near."""
    choices = list(choices)
    if near := get_close_matches(wrong, choices, n=1):
        return f'Did you mean "{near[0]}"?'
    if not choices:
        return "There are none to choose from."
    more = ", ..." if len(choices) > 20 else "."
    return f"The choices are: {', '.join(choices[:20])}{more}"
