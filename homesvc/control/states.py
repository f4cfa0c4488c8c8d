"""Whether each device is on: what it reports, or else what the box last asked of it."""

import json
import logging
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from homesvc.home.devices import Device, State
from homesvc.home.words import Goal, fold

log = logging.getLogger(__name__)

SETTLE_SECONDS = 10
"""A smart plug takes a while to notice that its device was switched."""

POWER: dict[Goal, bool] = {("on",): True, ("off",): False}
_READINGS = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


@dataclass(frozen=True)
class Appearance:
    on: bool | None
    reported: bool
    """False if `on` is only assumed from the commands sent."""
    last_command: Goal


class States:
    def __init__(self, devices: Mapping[str, Device]) -> None:
        self.topics: dict[str, dict[str, State]] = {}
        for word, device in devices.items():
            if device.state:
                self.topics.setdefault(device.state.topic, {})[word] = device.state
        self._reported: dict[str, bool] = {}
        self._assumed: dict[str, bool] = {}
        self._switched_at: dict[str, float] = {}
        self._last_command: dict[str, Goal] = {}
        self._unreadable: set[str] = set()

    def report(self, topic: str, payload: bytes) -> None:
        for word, state in self.topics.get(topic, {}).items():
            try:
                self._reported[word] = _read(state, payload)
                self._switched_at.pop(word, None)
            except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
                if word not in self._unreadable:
                    self._unreadable.add(word)
                    log.warning(
                        "devices/%s.toml: [state] cannot tell on from off in the report %r.",
                        word,
                        payload[:80].decode(errors="replace"),
                    )

    def forget_reports(self) -> None:
        """Without the broker, a device may change unseen."""
        self._reported.clear()

    def note_sent(self, goal: Goal) -> None:
        self._last_command[goal[0]] = goal[1:]
        if goal[1:] in POWER:
            self._assumed[goal[0]] = POWER[goal[1:]]
            self._switched_at[goal[0]] = time.monotonic()

    def appearance(self, word: str) -> Appearance:
        reported = None if self.is_settling(word) else self._reported.get(word)
        on = self._assumed.get(word) if reported is None else reported
        return Appearance(on, reported is not None, self._last_command.get(word, ()))

    def is_settling(self, word: str) -> bool:
        """True if the device reports, but has not had time to since it was switched."""
        since = time.monotonic() - self._switched_at.get(word, -math.inf)
        return word in self._reported and since < SETTLE_SECONDS


def _read(state: State, payload: bytes) -> bool:
    value: Any = payload.decode()
    if state.field or value.lstrip().startswith("{"):
        value = json.loads(value)
        for name in (state.field or "state").split("."):
            value = value[name]
    if state.on_above is None:
        return _READINGS[fold(str(value)).strip('"')]
    if not math.isfinite(reading := float(value)):
        raise ValueError(reading)
    return reading > state.on_above
