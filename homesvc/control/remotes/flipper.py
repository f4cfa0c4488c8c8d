"""Flipper Zero's .ir files: lines of `field: value`, where each `name` starts a key."""

from homesvc.control.remotes.keys import Code, Key, raw_code
from homesvc.control.remotes.protocols import encode


def read_flipper(text: str) -> list[Key]:
    entries: list[dict[str, str]] = []
    for line in text.splitlines():
        field, colon, value = (part.strip() for part in line.partition(":"))
        field = field.casefold()
        if colon and field == "name":
            entries.append({})
        if colon and entries and field == "data":
            entries[-1]["data"] = f"{entries[-1].get('data', '')} {value}"[:100_000]
        elif colon and entries:
            entries[-1].setdefault(field, value)
    return [_key(entry) for entry in entries]


def _key(entry: dict[str, str]) -> Key:
    try:
        return Key(entry["name"], _code(entry))
    except KeyError as error:
        return Key(entry["name"], None, f'it has no "{error.args[0]}" line')
    except ValueError as error:
        return Key(entry["name"], None, str(error))


def _code(entry: dict[str, str]) -> Code:
    if "data" in entry or entry.get("type", "").casefold() == "raw":
        numbers = [entry.get("frequency", "38000"), *entry["data"].split()]
        if not all(number.isdecimal() and len(number) < 12 for number in numbers):
            raise ValueError("its frequency and timings must be whole numbers")
        carrier, *durations = map(int, numbers)
        return raw_code(durations, carrier)
    return encode(entry["protocol"], _number(entry["address"]), _number(entry["command"]))


def _number(text: str) -> int:
    try:
        return int.from_bytes(bytes.fromhex(text), "little") if text else -1
    except ValueError:
        raise ValueError(f'"{text[:20]}" is not bytes in hexadecimal, like 04 00 00 00') from None
