"""Which words must be told apart by their sound alone."""

from homesvc.home.built_in import enrollable_words, with_built_in
from homesvc.home.menu import Menu
from homesvc.home.words import OPTIONAL, STEERING


def rivals(menu: Menu, word: str) -> set[str]:
    """The words on the screen together with `word`. The menus tell the others apart."""
    everywhere = {menu.wake_word, *STEERING, *OPTIONAL}
    if word in everywhere:
        return set(enrollable_words(menu)) - {word}
    shared = (words for words in with_built_in(menu).children.values() if word in words)
    return everywhere.union(*shared) - {word}
