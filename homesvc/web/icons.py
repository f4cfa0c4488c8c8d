"""Pictures for words and for the pages, from the Lucide set (ISC licence) as one sprite."""

import re
from functools import cache
from importlib.resources import files
from zipfile import ZipFile

from homesvc.home.sentences import label, languages
from homesvc.home.words import fold

_WORDS = {
    "house": "house home",
    "check": "yes",
    "x": "no",
    "corner-up-left": "back return exit",
    "undo-2": "undo",
    "ban": "cancel",
    "bell-ring": "help nurse call bell alarm",
    "tv": "tv television telly",
    "lightbulb": "light lights",
    "lamp": "lamp",
    "disc-3": "bluray dvd cd disc eject",
    "speaker": "hifi stereo speaker soundbar",
    "power": "on power",
    "power-off": "off",
    "volume-x": "mute",
    "volume-2": "volume louder",
    "volume-1": "quieter softer",
    "list-video": "channel",
    "calendar-days": "guide",
    "arrow-up": "up raise",
    "arrow-down": "down lower",
    "arrow-left": "left",
    "arrow-right": "right",
    "circle-dot": "ok select enter",
    "play": "play",
    "pause": "pause",
    "square": "stop",
    "skip-forward": "next",
    "skip-back": "previous",
    "rewind": "rewind",
    "fast-forward": "forward",
    "menu": "menu",
    "radio": "radio",
    "fan": "fan swing",
    "door-open": "door open",
    "door-closed": "close shut",
    "lock": "lock",
    "lock-open": "unlock",
    "blinds": "blind blinds curtain curtains",
    "heater": "heater heating",
    "snowflake": "cooler aircon",
    "moon": "goodnight night sleep",
    "sunrise": "morning",
    "sun": "brighter",
    "sun-dim": "dimmer",
    "rabbit": "faster speed",
    "turtle": "slower",
    "music": "music",
    "phone": "phone",
    "bed": "bed",
    "cast": "stick stream",
    "cable": "source input hdmi",
    "layout-grid": "apps",
    "info": "info",
    "captions": "subtitles",
    "plug": "plug socket",
    "film": "film movie",
    "newspaper": "news",
    "search": "search",
    "settings": "settings",
    "audio-lines": "voice",
    "target": "practice",
    "ear-off": "rest",
    "trash-2": "forget",
    "shield": "private",
}
_DIGITS = "zero one two three four five six seven eight nine"
_PAGES = """
    chart-line chevron-right circle-check circle-x ear flag flask-conical hand hard-drive
    headphones heart-pulse hourglass log-out message-square-text mic mic-off network pencil plus
    qr-code radio-tower repeat tablet triangle-alert wifi-off
"""


@cache
def sprite() -> str:
    """A picture's id is "icon-" and its name. A word's is "word-" and the word."""
    symbols = []
    with (files("lucide") / "lucide.zip").open("rb") as file, ZipFile(file) as pictures:
        for name in (*_WORDS, *_PAGES.split()):
            shapes = re.sub(r"</?svg[^>]*>", "", pictures.read(f"{name}.svg").decode())
            symbols.append(f'<g id="icon-{name}">{" ".join(shapes.split())}</g>')
            symbols += _aliases(name, _WORDS.get(name, "").split())
    for digit, word in enumerate(_DIGITS.split()):
        symbols.append(f'<text id="icon-{digit}" class="glyph" x="12" y="20">{digit}</text>')
        symbols += _aliases(str(digit), [word, str(digit)])
    return f'<svg xmlns="http://www.w3.org/2000/svg"><defs>{"".join(symbols)}</defs></svg>'


def _aliases(name: str, words: list[str]) -> list[str]:
    """A file may have the word in any of the box's languages."""
    spellings = {fold(label(language, word)) for word in words for language in languages()}
    return [f'<use id="word-{word}" href="#icon-{name}"/>' for word in sorted(spellings)]
