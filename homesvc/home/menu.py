"""The menu tree, whose leaves are the commands of the device files."""

import re
from collections import defaultdict
from collections.abc import Mapping

from homesvc.home.devices import Command, Device
from homesvc.home.errors import HomesvcError, SettingsError, did_you_mean
from homesvc.home.words import STEERING, Goal

MAX_GOALS = 5000
USUAL_COST = 3.0
"""The cost of a wrong command, in words, where its file sets none."""

_DIGIT = re.compile(
    r"(key_|btn_)?(numeric_|kp)?\d|zero|one|two|three|four|five|six|seven|eight|nine", re.IGNORECASE
)


class Menu:
    """Every goal and every menu on the way to one. The top menu's path is ()."""

    def __init__(self, devices: Mapping[str, Device], wake_word: str) -> None:
        self.devices = dict(devices)
        self.wake_word = wake_word
        self.commands: dict[Goal, Command] = {}
        for word, device in devices.items():
            if device.command:
                self.commands[word,] = device.command
            for phrase, command in device.commands.items():
                self.commands[word, *phrase.split()] = command
        if len(self.commands) > MAX_GOALS:
            raise SettingsError(f"devices/: there are over {MAX_GOALS} commands. Remove some.")

        branches: dict[Goal, dict[str, None]] = {(): {}}
        self.words_below: dict[Goal, set[str]] = {(): set()}
        """The words of each menu and of all the menus inside it."""
        for goal in self.commands:
            self._check(goal)
            for depth, word in enumerate(goal):
                branches.setdefault(goal[:depth], {})[word] = None
                self.words_below.setdefault(goal[:depth], set()).update(goal[depth:])
        self.children: dict[Goal, tuple[str, ...]] = {
            path: tuple(words) for path, words in branches.items()
        }
        """The words of each menu, in the order of the files."""
        spoken = (word for goal in self.commands for word in goal)
        self.words: tuple[str, ...] = tuple(dict.fromkeys((wake_word, *STEERING, *spoken)))
        """The whole vocabulary, enrolled or not."""

        self.costs = {goal: c.cost or USUAL_COST for goal, c in self.commands.items()}
        """What sending each command by mistake costs, in words."""
        self.guarded = {goal for goal, command in self.commands.items() if command.confirm}
        """The commands that are never sent without a yes."""
        self._pass_risks_to_sequences()
        self.undoes = {
            goal: self._undo(goal, c.undo) for goal, c in self.commands.items() if c.undo
        }
        """The command that takes each one back."""
        self.digits = {
            goal: submenu.digits
            for word, device in devices.items()
            for phrase, submenu in device.menus.items()
            for goal in self._digits((word, *phrase.split()))
        }
        """The digits that are gathered, each with the most that its menu sends together."""

    def _pass_risks_to_sequences(self) -> None:
        """A sequence is guarded if any step is, and costs at least what its dearest step does."""
        used_by = defaultdict(list)
        for goal, command in self.commands.items():
            for step in command.steps or ():
                if step.do:
                    used_by[tuple(step.do.split())].append(goal)
        changed = [goal for goal in used_by if goal in self.commands]
        while changed:
            part = changed.pop()
            for whole in used_by[part]:
                unguarded = part in self.guarded and whole not in self.guarded
                if unguarded or self.costs[whole] < self.costs[part]:
                    self.costs[whole] = max(self.costs[whole], self.costs[part])
                    self.guarded.update([whole] if unguarded else [])
                    changed.append(whole)

    def _undo(self, goal: Goal, phrase: str) -> Goal:
        words = tuple(phrase.split())
        for other in ((goal[0], *words), words):
            if other in self.commands:
                return other
        hint = did_you_mean(phrase, self.devices[goal[0]].commands)
        raise SettingsError(f'{locate(goal)}: "undo": there is no command "{phrase}". {hint}')

    def _digits(self, path: Goal) -> list[Goal]:
        place = f'devices/{path[0]}.toml: menu "{" ".join(path[1:])}"'
        if path not in self.children:
            menus = (" ".join(p[1:]) for p in self.children if p[1:] and p[0] == path[0])
            hint = did_you_mean(" ".join(path[1:]), menus)
            raise SettingsError(f"{place}: no commands start with these words. {hint}")
        digits = [
            goal
            for word in self.children[path]
            if (command := self.commands.get(goal := (*path, word)))
            and (_DIGIT.fullmatch(word) or _DIGIT.fullmatch(command.key or ""))
        ]
        if not digits:
            raise SettingsError(f"{place}: it has no digits to gather, such as a key KEY_1.")
        return digits

    def _check(self, goal: Goal) -> None:
        for depth, word in enumerate(goal):
            if word == self.wake_word or word in STEERING:
                job = "is the wake word" if word == self.wake_word else "steers the dialogue"
                raise SettingsError(f'{locate(goal)}: "{word}" {job}. Choose another word.')
            if goal[:depth] in self.commands:
                raise SettingsError(
                    f'{locate(goal)}: "{" ".join(goal[1:depth])}" is a command already, so it '
                    "cannot also start a longer one. Rename one of them."
                )

    def require(self, goal: Goal) -> Command:
        """The goal's command, or an error that says what could have been meant."""
        if goal in self.commands:
            return self.commands[goal]
        phrase = " ".join(goal)
        if goal in self.children:
            options = ", ".join(self.children[goal])
            raise HomesvcError(f'"{phrase}" needs another word, one of: {options}.')
        hint = did_you_mean(phrase, map(" ".join, self.commands))
        raise HomesvcError(f'There is no command "{phrase}". {hint}')


def locate(goal: Goal) -> str:
    """Where a caretaker finds the goal's command."""
    file = f"devices/{goal[0]}.toml"
    return f'{file}: command "{" ".join(goal[1:])}"' if goal[1:] else file
