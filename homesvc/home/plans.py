"""Each goal as a flat list of keys, messages and pauses, with its sequences spelt out."""

from dataclasses import dataclass

from homesvc.home.devices import MAX_STEPS, Device, Signal, Step
from homesvc.home.errors import HomesvcError, SettingsError
from homesvc.home.menu import Menu, locate
from homesvc.home.sentences import in_english
from homesvc.home.words import Goal

MAX_NESTING = 8
MAX_PAUSE_SECONDS = 60


@dataclass(frozen=True)
class Press:
    goal: Goal
    """The command that this key belongs to. Its first word is the device."""
    remote: str
    key: str
    toggles: bool
    """The same key switches the device on and off."""


@dataclass(frozen=True)
class Publish:
    goal: Goal
    topic: str
    payload: str
    expect: str | None
    """What the device will report if it obeys. None if it does not say."""


@dataclass(frozen=True)
class Call:
    goal: Goal
    text: str


@dataclass(frozen=True)
class Pause:
    seconds: float


Plan = tuple[Press | Publish | Call | Pause, ...]


def power(goal: Goal) -> bool | None:
    """True for a device's "on", False for its "off", in any language of the box."""
    return {"on": True, "off": False}.get(in_english(goal[1])) if len(goal) == 2 else None


def make_plans(menu: Menu) -> dict[Goal, Plan]:
    plans: dict[Goal, Plan] = {}

    def plan(goal: Goal, within: tuple[Goal, ...]) -> Plan:
        if goal in within:
            raise SettingsError(f"{locate(goal)}: its steps lead back to itself. Remove that step.")
        if len(within) > MAX_NESTING:
            raise SettingsError(f"{locate(within[0])}: sequences nest over {MAX_NESTING} deep.")
        if goal not in plans:
            command = menu.commands[goal]
            if command.steps is None:
                plans[goal] = (_signal(menu, goal, command),)
            else:
                parts = [part for step in command.steps for part in expand(goal, step, within)]
                plans[goal] = tuple(parts)
                _check_sequence(menu, goal, plans[goal])
        return plans[goal]

    def expand(goal: Goal, step: Step, within: tuple[Goal, ...]) -> Plan:
        if step.pause is not None:
            return (Pause(step.pause),)
        if step.do is None:
            return (_signal(menu, goal, step),)
        other = tuple(step.do.split())
        try:
            menu.require(other)
        except HomesvcError as error:
            raise SettingsError(f"{locate(goal)}: {error}") from None
        return plan(other, (*within, goal))

    return {goal: plan(goal, ()) for goal in menu.commands}


def _signal(menu: Menu, goal: Goal, signal: Signal) -> Press | Publish | Call:
    device = menu.devices[goal[0]]
    if signal.call is not None:
        return Call(goal, signal.call)
    if signal.key is None:
        assert signal.topic is not None
        assert signal.payload is not None
        # A plug's reading lags, and a step need not be the one that does the switching.
        tells = device.state and device.state.on_above is None and not isinstance(signal, Step)
        usual = {True: "on", False: "off", None: None}[power(goal)] if tells else None
        return Publish(goal, signal.topic, signal.payload, signal.expect or usual)
    remote = signal.remote or device.remote or goal[0]
    return Press(goal, remote, signal.key, _toggles(device, signal.key))


def _toggles(device: Device, key: str) -> bool:
    """True if "on" and "off" share the key, or it is KEY_POWER with no separate partner."""
    keys = {in_english(phrase): command.key for phrase, command in device.commands.items()}
    on, off = ((keys.get(word) or "").upper() for word in ("on", "off"))
    if on and off and key.upper() in (on, off):
        return on == off
    return key.upper() == "KEY_POWER"


def _check_sequence(menu: Menu, goal: Goal, plan: Plan) -> None:
    if len(plan) > MAX_STEPS:
        raise SettingsError(f"{locate(goal)}: it comes to over {MAX_STEPS} steps. Shorten it.")
    if sum(part.seconds for part in plan if isinstance(part, Pause)) > MAX_PAUSE_SECONDS:
        raise SettingsError(f"{locate(goal)}: its pauses add up to over {MAX_PAUSE_SECONDS} s.")
    for part in plan:
        if isinstance(part, Press) and part.toggles:
            word = part.goal[0]
            if not (menu.devices[word].state and power(part.goal) is not None):
                raise SettingsError(
                    f"{locate(goal)}: {part.key} switches {word} both on and off, so in a "
                    f'sequence it may do the opposite. Give devices/{word}.toml separate "on" '
                    f'and "off" keys, or a [state] section and the step {{ do = "{word} off" }}.'
                )
