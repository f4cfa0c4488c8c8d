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


def describe_os_error(error: OSError) -> str:
    """A full card or a wrong permission, as a message."""
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}."


def did_you_mean(wrong: str, choices: Iterable[str], or_list: bool = True) -> str:
    """A sentence that offers the nearest choice, or lists them when none is near."""
    choices = list(choices)
    if near := get_close_matches(wrong, choices, n=1):
        return f'Did you mean "{near[0]}"?'
    if not or_list:
        return ""
    if not choices:
        return "There are none to choose from."
    more = ", ..." if len(choices) > 20 else "."
    return f"The choices are: {', '.join(choices[:20])}{more}"
