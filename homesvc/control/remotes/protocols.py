"""Addresses and commands to signals, with the fields laid out as Flipper Zero's firmware does."""

from collections.abc import Callable, Sequence

from homesvc.control.remotes.keys import Code, Timing, first_frame, raw_code

Field = tuple[int, int]
"""A number and its width in bits. The lowest bit goes first."""

# A toggle bit tells a new press from a held key, and lircd flips it only in codes of its own.
RC5_UNIT = 889
RC5: Timing = (
    ("bits", "13"),
    ("flags", "RC5|CONST_LENGTH"),
    ("one", "889 889"),
    ("zero", "889 889"),
    ("plead", "889"),
    ("gap", "113792"),
    ("toggle_bit_mask", "0x800"),
    ("frequency", "36000"),
    ("duty_cycle", "33"),
)
RC6_UNIT = 444
RC6: Timing = (
    ("bits", "21"),
    ("flags", "RC6|CONST_LENGTH"),
    ("header", "2666 889"),
    ("one", "444 444"),
    ("zero", "444 444"),
    ("gap", "106667"),
    ("toggle_bit_mask", "0x10000"),
    ("rc6_mask", "0x10000"),
    ("frequency", "36000"),
    ("duty_cycle", "33"),
)


def _bits(fields: Sequence[Field]) -> list[int]:
    return [number >> place & 1 for number, width in fields for place in range(width)]


def _spaced(header: Sequence[int], pulse: int, spaces: Sequence[int], *fields: Field) -> list[int]:
    """A frame whose bits are told by the lengths of their spaces."""
    return [*header, *(part for bit in _bits(fields) for part in (pulse, spaces[bit])), pulse]


def _nec(*fields: Field) -> Code:
    return raw_code(_spaced((9000, 4500), 560, (560, 1690), *fields), 38_000)


def _samsung(address: int, command: int) -> Code:
    fields = ((byte, 8) for byte in (address, address, command, ~command))
    return raw_code(_spaced((4500, 4500), 550, (550, 1650), *fields), 38_000)


def _pioneer(address: int, command: int) -> Code:
    fields = ((byte, 8) for byte in (address, ~address, command, ~command))
    frame = _spaced((8500, 4225), 500, (500, 1500), *fields)
    return raw_code([*frame, 26_000, *frame], 40_000)


def _rca(address: int, command: int) -> Code:
    fields = ((address, 4), (command, 8), (~address, 4), (~command, 8))
    return raw_code(_spaced((4000, 4000), 500, (1000, 2000), *fields), 38_000)


def _kaseikyo(address: int, command: int) -> Code:
    vendor = address >> 8 & 0xFFFF
    parity = (vendor ^ vendor >> 4 ^ vendor >> 8 ^ vendor >> 12) & 0xF
    body = parity | address & 0xF0 | (address & 0xF) << 8 | command << 12 | address >> 24 << 22
    fields = ((vendor, 16), (body, 24), (body ^ body >> 8 ^ body >> 16, 8))
    return raw_code(_spaced((3456, 1728), 432, (432, 1296), *fields), 38_000)


def _sony(command: int, address: Field) -> Code:
    bits = _bits([(command, 7), address])
    return raw_code([2400, *(part for bit in bits for part in (600, 600 + 600 * bit))], 40_000)


def _rc5(address: int, command: int) -> Code:
    """The second start bit is the command's seventh, inverted."""
    return Code(RC5, ((command < 64) << 12 | address << 6 | command & 63,), raw=False)


def _rc6(address: int, command: int) -> Code:
    """Mode 0. lircd writes a one as a space and then a pulse, which is RC6's zero."""
    return Code(RC6, ((1 << 20 | address << 8 | command) ^ 0x1FFFFF,), raw=False)


PROTOCOLS: dict[str, tuple[int, int, Callable[[int, int], Code]]] = {
    "nec": (8, 8, lambda a, c: _nec((a, 8), (~a, 8), (c, 8), (~c, 8))),
    "necext": (16, 16, lambda a, c: _nec((a, 16), (c, 16))),
    "nec42": (13, 8, lambda a, c: _nec((a, 13), (~a, 13), (c, 8), (~c, 8))),
    "nec42ext": (26, 16, lambda a, c: _nec((a, 26), (c, 16))),
    "samsung32": (8, 8, _samsung),
    "pioneer": (8, 8, _pioneer),
    "rca": (4, 8, _rca),
    "kaseikyo": (26, 10, _kaseikyo),
    "sirc": (5, 7, lambda a, c: _sony(c, (a, 5))),
    "sirc15": (8, 7, lambda a, c: _sony(c, (a, 8))),
    "sirc20": (13, 7, lambda a, c: _sony(c, (a, 13))),
    "rc5": (5, 7, _rc5),
    "rc5x": (5, 7, lambda a, c: _rc5(a, c | 64)),
    "rc6": (8, 8, _rc6),
}
"""For each, the bits of its address and of its command, and its encoder."""


def encode(protocol: str, address: int, command: int) -> Code:
    """Raises ValueError for what cannot be sent."""
    if protocol.casefold() not in PROTOCOLS:
        raise ValueError(f'its protocol, "{protocol[:20]}", is unknown')
    address_bits, command_bits, encoder = PROTOCOLS[protocol.casefold()]
    if address >> address_bits or command >> command_bits:
        raise ValueError(f"its address or command is too large for {protocol}")
    return encoder(address, command)


def with_toggle(burst: Sequence[int]) -> Code | None:
    """The code of a received RC5 or RC6 frame. Replayed as it came, it would never toggle."""
    frame = first_frame(burst)
    halves = "0" + _halves(frame, RC5_UNIT)
    if len(halves) in (27, 28) and (number := _manchester(halves, one="01")) is not None:
        return _rc5(number >> 6 & 31, number & 63 | (~number >> 6 & 64))
    halves = _halves(frame, RC6_UNIT)
    if len(halves) in (51, 52) and halves[:16] == "1111110010010101":
        number = _manchester(halves[20:], one="10")
        return None if number is None else _rc6(number >> 8, number & 255)
    return None


def _halves(frame: Sequence[int], unit: int) -> str:
    return "".join("10"[n % 2] * min(round(length / unit), 9) for n, length in enumerate(frame))


def _manchester(halves: str, one: str) -> int | None:
    pairs = [halves[place : place + 2].ljust(2, "0") for place in range(0, len(halves), 2)]
    if set(pairs) <= {"01", "10"}:
        return int("".join("01"[pair == one] for pair in pairs), 2)
    return None
