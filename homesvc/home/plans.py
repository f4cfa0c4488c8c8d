"""Each goal as a flat list of keys, messages and pauses, with its sequences spelt out."""

from dataclasses import dataclass

from homesvc.home.devices import MAX_STEPS, Device, Signal, Step
from homesvc.home.errors import HomesvcError, SettingsError
from homesvc.home.menu import Menu, locate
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


@dataclass(frozen=True)
class Pause:
    seconds: float


Plan = tuple[Press | Publish | Pause, ...]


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


def _signal(menu: Menu, goal: Goal, signal: Signal) -> Press | Publish:
    if signal.key is None:
        assert signal.topic is not None
        assert signal.payload is not None
        return Publish(goal, signal.topic, signal.payload)
    device = menu.devices[goal[0]]
    return Press(goal, device.remote or goal[0], signal.key, _toggles(device, signal.key))


def _toggles(device: Device, key: str) -> bool:
    """True if "on" and "off" share the key, or it is KEY_POWER with no separate partner."""
    on, off = (
        (command.key or "").upper() if (command := device.commands.get(word)) else ""
        for word in ("on", "off")
    )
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
            if not (menu.devices[word].state and part.goal[1:] in (("on",), ("off",))):
                raise SettingsError(
                    f"{locate(goal)}: {part.key} switches {word} both on and off, so in a "
                    f'sequence it may do the opposite. Give devices/{word}.toml separate "on" '
                    f'and "off" keys, or a [state] section and the step {{ do = "{word} off" }}.'
                )
