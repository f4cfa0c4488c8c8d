"""lircd.conf files. Only known settings pass through, so no file can make lircd include another."""

import re
from collections.abc import Mapping
from contextlib import suppress

from homesvc.control.remotes.keys import SONY_FRAMES, Code, Key, Timing, is_sony_header

_PAIRS = "header three two one zero foot repeat pre post"
_SINGLES = (
    "bits plead ptrail pre_data_bits pre_data post_data_bits post_data repeat_gap toggle_bit "
    "toggle_bit_mask toggle_mask rc6_mask repeat_bit repeat_mask ignore_mask min_repeat "
    "min_code_repeat frequency duty_cycle baud gap"
)
_COUNTS = dict.fromkeys(_PAIRS.split(), 2) | dict.fromkeys(_SINGLES.split(), 1)
_FLAG = (
    "RAW_CODES|RC5|SHIFT_ENC|RC6|RCMM|SPACE_ENC|SPACE_FIRST|XMP|"
    "REVERSE|NO_HEAD_REP|NO_FOOT_REP|CONST_LENGTH|REPEAT_HEADER"
)
MAX_REPEATS = 20


def read_lircd_conf(text: str) -> list[Key]:
    keys: list[Key] = []
    settings: dict[str, list[str]] = {}
    entries: list[tuple[str, list[str]]] = []
    section = ""
    for line in text.splitlines():
        parts = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].split()
        match [part.casefold() for part in parts]:
            case ["begin", "remote"]:
                settings, entries, section = {}, [], "remote"
            case ["begin", "codes" | "raw_codes" as section]:
                pass
            case ["end", "codes" | "raw_codes"]:
                keys += _keys(settings, entries, raw=section == "raw_codes")
                entries, section = [], "remote"
            case [name, _, *_] if section == "remote":
                settings[name] = parts[1:]
            case [_, *_] if section == "codes":
                entries.append((parts[0], parts[1:]))
            case ["name", _, *_] if section == "raw_codes":
                entries.append((parts[1], []))
            case [_, *_] if section == "raw_codes" and entries:
                entries[-1][1].extend(parts)
    return keys + [Key(label, None, "the file is cut short") for label, _ in entries]


def write_lircd_conf(remotes: Mapping[str, Mapping[str, Code]]) -> str:
    """The keys of each remote share one timing."""
    lines = ["# Written by homesvc. The device's .toml file says which words press these keys."]
    for remote, codes in remotes.items():
        first = next(iter(codes.values()))
        section = "raw_codes" if first.raw else "codes"
        lines += ["", "begin remote", f"  name {remote}", "  eps 30", "  aeps 100"]
        lines += [*(f"  {name} {values}" for name, values in first.timing), f"  begin {section}"]
        for key, code in codes.items():
            if code.raw:
                rows = (code.numbers[n : n + 12] for n in range(0, len(code.numbers), 12))
                lines += [f"    name {key}", *(f"      {' '.join(map(str, row))}" for row in rows)]
            else:
                lines.append(f"    {key} {' '.join(f'{number:#x}' for number in code.numbers)}")
        lines += [f"  end {section}", "end remote"]
    return "\n".join([*lines, ""])


def _keys(
    settings: dict[str, list[str]], entries: list[tuple[str, list[str]]], raw: bool
) -> list[Key]:
    try:
        timing = _timing(settings, raw)
    except ValueError as error:
        return [Key(label, None, str(error)) for label, _ in entries]
    keys = []
    for label, values in entries:
        try:
            numbers = tuple(_number(value, 24 if raw else 64) for value in values)
            if raw:
                numbers = numbers[: len(numbers) - 1 | 1]
            else:
                # lircd drops excess bits too, but 0.10 crashes on them in a key with two codes.
                numbers = tuple(number % (1 << int(dict(timing)["bits"])) for number in numbers)
            if not numbers or (not all(numbers) if raw else len(numbers) > 50):
                raise ValueError("its code is not a signal")
            keys.append(Key(label, Code(timing, numbers, raw)))
        except ValueError as error:
            keys.append(Key(label, None, str(error)))
    return keys


def _timing(settings: dict[str, list[str]], raw: bool) -> Timing:
    numbers = {
        name: [_number(v, 64 if name.endswith(("data", "mask")) else 24) for v in values[:count]]
        for name, count in _COUNTS.items()
        if (values := settings.get(name))
    }
    if short := [name for name, values in numbers.items() if len(values) < _COUNTS[name]]:
        raise ValueError(f'its remote\'s "{short[0]}" needs two numbers')
    flags = "".join(settings.get("flags", ["RAW_CODES" if raw else "SPACE_ENC"])).upper()
    if not re.fullmatch(rf"({_FLAG})(\|({_FLAG}))*", flags):
        raise ValueError(f"its remote's flags, {flags[:40]}, cannot be sent by a diode")
    if not raw and not (any(numbers.get("one", ())) and any(numbers.get("zero", ()))):
        raise ValueError("its remote has no timings, as it was written for one special receiver")
    width = sum(numbers.get(name, [0])[0] for name in ("bits", "pre_data_bits", "post_data_bits"))
    if not raw and not (0 < numbers.get("bits", [0])[0] <= 64 and width <= 192):
        raise ValueError("its remote has an impossible number of bits")
    repeats = min(numbers.get("min_repeat", [0])[0], MAX_REPEATS)
    if is_sony_header(*numbers.get("header", (0, 0))) and width in (12, 15, 20):
        repeats = max(repeats, SONY_FRAMES - 1)
    numbers["min_repeat"] = [repeats]
    numbers.setdefault("gap", [100_000])
    written = ((name, " ".join(map(str, values))) for name, values in numbers.items())
    return (("flags", flags), *written)


def _number(text: str, bits: int) -> int:
    """As C reads it, where a leading 0 means octal."""
    with suppress(ValueError):
        number = int(text, 8 if re.fullmatch("0[0-7]+", text) else 0)
        if 0 <= number < 1 << bits:
            return number
    raise ValueError(f'"{text[:20]}" is not a number that lircd reads')
