"""All that the tablet shows at one moment. It holds no recording and no secret."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from homesvc.control.states import States
from homesvc.daemon.practice import Attempt
from homesvc.home.config import Tablet
from homesvc.home.events import Outcome
from homesvc.home.folder import Home
from homesvc.home.plans import power
from homesvc.home.words import Goal

Mode = Literal["asleep", "awake", "resting", "practice", "enrolling"]
Source = Literal["reported", "assumed", "simulated", "offline"]


@dataclass(frozen=True)
class Tile:
    word: str
    sayable: bool
    pressable: bool
    opens: bool = False
    """It leads to a menu, and not to a command."""


@dataclass(frozen=True)
class DeviceView:
    word: str
    name: str | None
    on: bool | None
    source: Source


@dataclass(frozen=True)
class News:
    """A word that was heard or a command that was sent. `number` tells a repeat from the last."""

    number: int
    words: Goal
    outcome: Outcome | None = None
    """None while the command is on its way."""
    notice: str | None = None
    """The sentence that tells of it, if the outcome alone does not choose one."""


@dataclass(frozen=True)
class Round:
    word: str | None
    done: int
    total: int
    last: Attempt | None


@dataclass(frozen=True)
class View:
    mode: Mode
    wake: Tile
    menu: Goal
    tiles: tuple[Tile, ...]
    steering: tuple[Tile, ...]
    repeat: Tile | None
    """The word that alone sends the last command again."""
    confirm: Goal | None
    again: bool
    """The box has asked for the word once more."""
    gathered: Goal
    heard: News | None
    sent: News | None
    lit: str | None
    practice: Round | None
    rest_minutes: int
    """Until the box listens again, or 0."""
    cue: str | None
    """The word that an enrolment is waiting for."""
    calling: bool
    """The person has called for help, and nobody has answered yet."""
    devices: tuple[DeviceView, ...]
    faults: tuple[str, ...]
    """The parts that are out of order."""
    language: str
    looks: Tablet
    switch_key: str


def view_devices(home: Home, states: States) -> Iterator[DeviceView]:
    """Those that can be on or off."""
    switches = {goal[0]: goal for goal in home.plans if power(goal) is not None}
    for word, device in home.menu.devices.items():
        switch = switches.get(word)
        if switch or device.state:
            state = states.appearance(word)
            simulated = switch and home.is_simulated(switch)
            source: Source = "simulated" if simulated else "assumed"
            source = "offline" if state.offline else "reported" if state.reported else source
            yield DeviceView(word, device.name, state.on, source)
