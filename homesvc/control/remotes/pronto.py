"""Pronto codes in text: a key's name, and its code on the same line or on those that follow."""

import re

from homesvc.control.remotes.keys import Code, Key, raw_code
from homesvc.control.remotes.protocols import encode

CLOCK_MICROSECONDS = 0.241246
_WORD = re.compile(r"[0-9a-fA-F]{4}")
_NUMBERED = {0x5000: "RC5", 0x6000: "RC6"}


def read_pronto(text: str) -> list[Key]:
    entries: list[tuple[str, list[int]]] = []
    for line in text.splitlines():
        if line.lstrip().startswith("#"):
            continue
        parts = re.sub(r'[,;:="]', " ", line).split()
        words: list[int] = []
        while parts and _WORD.fullmatch(parts[-1]):
            words.append(int(parts.pop(), 16))
        if parts or (words and (not entries or _is_whole(entries[-1][1]))):
            entries.append((" ".join(parts) or f"key {len(entries) + 1}", []))
        if words:
            entries[-1][1].extend(reversed(words))
    return [_key(label, words) for label, words in entries if len(words) >= 4]


def _is_whole(words: list[int]) -> bool:
    return len(words) >= 4 and len(words) == 4 + 2 * (words[2] + words[3])


def _key(label: str, words: list[int]) -> Key:
    try:
        return Key(label, _code(words))
    except ValueError as error:
        return Key(label, None, str(error))


def _code(words: list[int]) -> Code:
    if not _is_whole(words) or len(words) < 6:
        raise ValueError("its length is not what its third and fourth numbers say")
    kind, divisor, _, _, *body = words
    if kind in _NUMBERED:
        return encode(_NUMBERED[kind], body[0], body[1])
    if kind == 0x900A:
        address, command = (word >> 8 | (word & 255) << 8 for word in body[:2])
        return encode("NECext", address, command)
    if kind or not divisor:
        raise ValueError(f"Pronto codes that start {kind:04X} {divisor:04X} cannot be sent")
    # A short press sends the opening part, and the repeating part once.
    period = divisor * CLOCK_MICROSECONDS
    return raw_code([round(cycles * period) for cycles in body], 1e6 / period)
