"""All that the person hears and sees, as whole sentences, so that each is translated as one.

catalogues/<book>.<language>.toml holds them. What a language lacks comes in English.
"""

import tomllib
from functools import cache
from pathlib import Path

from homesvc.home.words import fold

_FOLDER = Path(__file__).with_name("catalogues")


@cache
def languages() -> tuple[str, ...]:
    return tuple(sorted(path.suffixes[0][1:] for path in _FOLDER.glob("voice.*.toml")))


def spoken_language(language: str) -> str:
    """ "hi-IN" is "hi". A language with no catalogue is English."""
    code = fold(language).replace("_", "-").partition("-")[0]
    return code if code in languages() else "en"


@cache
def catalogue(language: str, book: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    for code in ("en", spoken_language(language)):
        if (path := _FOLDER / f"{book}.{code}.toml").exists():
            entries |= tomllib.loads(path.read_text("utf-8"))
    return entries


def label(language: str, word: str) -> str:
    """The word as the person sees and hears it. One that the box does not know stays as typed."""
    return catalogue(language, "words").get(word, word)


def in_english(word: str) -> str:
    """The word that a label stands for, so that a command "चालू" is known to switch on."""
    return word if word.isascii() else _originals().get(word, word)


def sentence(language: str, name: str, words: tuple[str, ...] = (), book: str = "voice") -> str:
    spoken = " ".join(label(language, word) for word in words)
    return catalogue(language, book)[name].format(words=spoken)


@cache
def _originals() -> dict[str, str]:
    books = (catalogue(language, "words") for language in languages())
    return {fold(label): word for book in books for word, label in book.items()}
