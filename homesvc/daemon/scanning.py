"""Single-switch scanning: the choices light up in turn, and a press takes the one that is lit."""

import json
import math
from collections.abc import Iterator, Sequence

from homesvc.home.config import Switch
from homesvc.home.words import fold

FIRST_STEP = 1.5
"""The first choice stays lit for this many steps, as the person has just pressed."""
LONGEST_MESSAGE = 10_000


class Scanner:
    """Has no clock of its own. Times are seconds on any clock that runs forward."""

    def __init__(self, settings: Switch) -> None:
        self.settings = settings
        self.choices: tuple[str, ...] = ()
        self._step = 0
        self._moves_at = 0.0
        self._down_at: float | None = None
        self._deaf_until = -math.inf

    @property
    def lit(self) -> str | None:
        return self.choices[self._step % len(self.choices)] if self.choices else None

    @property
    def idle(self) -> bool:
        return not self.choices and self._down_at is None

    def offer(self, choices: Sequence[str], now: float) -> None:
        """Start from the first choice. With none, stop."""
        self.choices, self._step = tuple(choices), 0
        self._moves_at = now + FIRST_STEP * self.settings.step_seconds

    def delay(self, seconds: float) -> None:
        self._moves_at += seconds

    def down(self, now: float) -> None:
        if self._down_at is None and now >= self._deaf_until:
            self._down_at = now

    def up(self, now: float) -> bool:
        """True if that completed a press."""
        pressed = self.held(now)
        self._down_at = None
        return pressed

    def held(self, now: float) -> bool:
        """True once for each press, when the switch has been down for long enough."""
        if self._down_at is None or now - self._down_at < self.settings.hold_seconds:
            return False
        self._down_at = None
        return self.tap(now)

    def tap(self, now: float) -> bool:
        """Whether a press that has no length counts, or is only the last one's tremor."""
        if now < self._deaf_until:
            return False
        self._deaf_until = now + self.settings.ignore_seconds
        return True

    def advance(self, now: float) -> bool:
        """True if the light moved on, or went out. It waits while the switch is down."""
        if not self.choices or self._down_at is not None or now < self._moves_at:
            return False
        self._step += 1
        self._moves_at = now + self.settings.step_seconds
        if self._step >= self.settings.rounds * len(self.choices):
            self.choices = ()
        return True


def is_press(settings: Switch, payload: bytes) -> bool:
    """Whether an MQTT button's message is a press. Zigbee2MQTT also reports its battery there."""
    text = payload[:LONGEST_MESSAGE].decode(errors="replace")
    try:
        message = json.loads(text)
    except ValueError, RecursionError:
        message = None
    actions = list(_actions(message)) if isinstance(message, dict) else [fold(text)]
    if settings.payload is not None:
        return fold(settings.payload) in (fold(text), *actions)
    return any(action and "release" not in action for action in actions)


def _actions(message: dict[str, object]) -> Iterator[str]:
    """Zigbee2MQTT sends {"action": "single"}, and Tasmota {"Button1": {"Action": "SINGLE"}}."""
    for part in (message, *message.values()):
        if isinstance(part, dict):
            yield from (fold(str(v)) for name, v in part.items() if v and fold(name) == "action")
