"""Words and paths of words, in one form however they were typed."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator

Goal = tuple[str, ...]
"""Words that lead from the top of the menu to a command, or to a menu on the way."""

YES, NO, BACK = "yes", "no", "back"
UNDO, CANCEL, HELP = "undo", "cancel", "help"
STEERING = (YES, NO, BACK)
OPTIONAL = (UNDO, CANCEL, HELP)

MAX_WORD_LENGTH = 40
MAX_DEPTH = 12


def fold(text: str) -> str:
    """The text with letter case, Unicode form and outer spaces taken out of the comparison."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


def as_word(text: str) -> str:
    """The folded word. Words name folders, so they hold nothing that a path would act on."""
    word = fold(text)
    if not word or len(word) > MAX_WORD_LENGTH:
        raise ValueError(f'"{text[:60]}" must be a word of 1 to {MAX_WORD_LENGTH} letters.')
    joiners = "-_'+\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"
    if not word[0].isalnum() or any(
        unicodedata.category(letter)[0] not in "LMN" and letter not in joiners for letter in word
    ):
        raise ValueError(
            f'"{text}" must be one word of letters and digits. Join its parts with a hyphen.'
        )
    return word


def as_goal(text: str) -> Goal:
    """The words of a phrase such as "TV volume up"."""
    goal = tuple(as_word(part) for part in text.split())
    if not 0 < len(goal) <= MAX_DEPTH:
        raise ValueError(f'"{text[:60]}" must have 1 to {MAX_DEPTH} words.')
    return goal


Word = Annotated[str, AfterValidator(as_word)]
Phrase = Annotated[str, AfterValidator(lambda text: " ".join(as_goal(text)))]
