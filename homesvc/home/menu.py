"""The menu tree, whose leaves are the commands of the device files."""

from collections.abc import Mapping

from homesvc.home.devices import Command, Device
from homesvc.home.errors import HomesvcError, SettingsError, did_you_mean
from homesvc.home.words import STEERING, Goal

MAX_GOALS = 5000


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
        for goal in self.commands:
            self._check(goal)
            for depth, word in enumerate(goal):
                branches.setdefault(goal[:depth], {})[word] = None
        self.children: dict[Goal, tuple[str, ...]] = {
            path: tuple(words) for path, words in branches.items()
        }
        """The words of each menu, in the order of the files."""
        spoken = (word for goal in self.commands for word in goal)
        self.words: tuple[str, ...] = tuple(dict.fromkeys((wake_word, *STEERING, *spoken)))
        """The whole vocabulary, enrolled or not."""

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
