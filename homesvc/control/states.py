"""Whether each device is on: what it reports, or else what the box last asked of it."""

import json
import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from homesvc.home.devices import Device, State
from homesvc.home.plans import power
from homesvc.home.words import Goal, fold

log = logging.getLogger(__name__)

SETTLE_SECONDS = 10
"""A smart plug takes a while to notice that its device was switched."""
MAX_REPORT_BYTES = 1_000_000

_SYNONYMS = {"true": "on", "1": "on", "online": "on", "false": "off", "0": "off", "offline": "off"}
_UNREADABLE = (ValueError, LookupError, TypeError, RecursionError, OverflowError)


@dataclass(frozen=True)
class Appearance:
    on: bool | None
    reported: bool
    """False if `on` is only assumed from the commands sent."""
    last_command: Goal
    offline: bool = False
    """The device, or its bridge, says that it cannot be reached."""


class States:
    def __init__(self, devices: Mapping[str, Device]) -> None:
        self.settings = {word: device.state for word, device in devices.items() if device.state}
        self.topics: dict[str, list[str]] = {}
        for word, state in self.settings.items():
            for topic in filter(None, {state.topic, state.availability}):
                self.topics.setdefault(topic, []).append(word)
        self._reported: dict[str, str] = {}
        self._fresh_reports: Counter[str] = Counter()
        self._offline: set[str] = set()
        self._assumed: dict[str, bool] = {}
        self._switched_at: dict[str, float] = {}
        self._last_command: dict[str, Goal] = {}
        self._known: set[str] = set()
        self._changed = threading.Condition()

    def report(self, topic: str, payload: bytes, retained: bool = False) -> None:
        with self._changed:
            for word in self.topics.get(topic, ()):
                try:
                    if topic == self.settings[word].topic:
                        self._take_state(word, _read(self.settings[word], payload), retained)
                    else:
                        self._take_availability(word, _read(State(topic=topic), payload))
                except _UNREADABLE:
                    # Once a device has been understood, the rest are its other news.
                    if word not in self._known:
                        log.warning(
                            "devices/%s.toml: [state] cannot read the reports on %r.", word, topic
                        )
                self._known.add(word)
            self._changed.notify_all()

    def forget_reports(self) -> None:
        """Without the broker, a device may change unseen."""
        self._reported.clear()
        self._offline.clear()

    def mark(self, word: str) -> int:
        """The present moment, for `awaits`."""
        return self._fresh_reports[word]

    def awaits(self, word: str, wanted: str | None, since: int, seconds: float) -> bool:
        """Whether the device reports after the mark: that value, or with None any."""

        def answered() -> bool:
            return self.mark(word) > since and (wanted is None or self.shows(word, wanted))

        with self._changed:
            return self._changed.wait_for(answered, seconds)

    def shows(self, word: str, wanted: str) -> bool:
        return self._reported.get(word) == _plain(wanted)

    def note_sent(self, goal: Goal, settles: bool = False) -> None:
        """`settles` if reports from before the command may still be on their way."""
        self._last_command[goal[0]] = goal[1:]
        if (on := power(goal)) is not None:
            self._assumed[goal[0]] = on
            if settles:
                self._switched_at[goal[0]] = time.monotonic()

    def appearance(self, word: str) -> Appearance:
        value = "" if self.is_settling(word) else self._reported.get(word, "")
        reported = {"on": True, "off": False}.get(value)
        on = self._assumed.get(word) if reported is None else reported
        last = self._last_command.get(word, ())
        return Appearance(on, reported is not None, last, word in self._offline)

    def is_settling(self, word: str) -> bool:
        """True if the device reports, but has not had time to since it was switched."""
        since = time.monotonic() - self._switched_at.get(word, -math.inf)
        return word in self._reported and since < SETTLE_SECONDS

    def _take_state(self, word: str, value: str, retained: bool) -> None:
        if not retained:
            self._fresh_reports[word] += 1
            self._offline.discard(word)
        if word not in self._offline:
            self._reported[word] = value
        # A plug may still report the old draw while a television starts up.
        if value == {True: "on", False: "off", None: value}[self._assumed.get(word)]:
            self._switched_at.pop(word, None)

    def _take_availability(self, word: str, value: str) -> None:
        if value == "off":
            self._offline.add(word)
            self._reported.pop(word, None)
        else:
            self._offline.discard(word)


def _plain(value: object) -> str:
    text = fold(str(value)[:200]).strip('"')
    return _SYNONYMS.get(text, text)


def _read(state: State, payload: bytes) -> str:
    if not 0 < len(payload) <= MAX_REPORT_BYTES:
        raise ValueError
    value: Any = payload.decode()
    if state.field or value.lstrip().startswith("{"):
        value = json.loads(value)
        for name in (state.field or "state").split("."):
            value = value[name]
    if value is None or isinstance(value, dict | list):
        raise TypeError
    if state.on_above is None:
        return _plain(value)
    if not math.isfinite(reading := float(value)):
        raise ValueError(reading)
    return "on" if reading > state.on_above else "off"
