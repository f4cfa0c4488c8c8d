"""What a dialogue manager is given, what it must do, and how one is found by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, cast

from homesvc.dialogue.evidence import Array, Vocabulary
from homesvc.home.errors import SettingsError, did_you_mean
from homesvc.home.events import HeldOut
from homesvc.home.menu import Menu
from homesvc.home.words import Goal

ENTRY_POINTS = "homesvc.managers"
_BUILT_IN = {
    "goal": "homesvc.dialogue.goal:GoalManager",
    "threshold": "homesvc.dialogue.threshold:ThresholdManager",
    "tree": "homesvc.dialogue.tree:TreeManager",
}


@dataclass(frozen=True)
class Situation:
    """All that a manager may plan from."""

    menu: Menu
    vocabulary: Vocabulary
    enrolled: frozenset[str]
    held_out: Sequence[HeldOut]
    habits: Mapping[Goal, float]
    """How often each command has been wanted, as counts."""


class Screen(NamedTuple):
    """What the person is shown, and so what they are answering."""

    menu: Goal = ()
    confirm: Goal | None = None


class Choice(NamedTuple):
    """To show the menu at `path`, ask about it, send it, or take the sound for someone else's."""

    kind: Literal["show", "confirm", "act", "ignore"]
    path: Goal = ()


class Manager(Protocol):
    def begin(self, menu: Goal, called: bool) -> None:
        """Start afresh in `menu`. Unless `called`, the person may have nothing more to say."""

    def hear(self, evidence: Array, screen: Screen, lateness: float) -> Choice:
        """Weigh one utterance, of shape (words + 1,), that was said in front of `screen`.

        `lateness` is how much of the person's time-out had passed since they last spoke, 0 to 1.
        """

    @property
    def belief(self) -> dict[Goal, float]:
        """The chance that each goal, or a goal in each menu, is the one wanted."""


Planner = Callable[[Situation], Manager]


def find_manager(name: str, speaker_folder: Path | None = None) -> Planner:
    """A built-in manager, or one that a package offers as an entry point.

    The entry point is called with these arguments, as it may keep files in the speaker's folder.
    """
    if name in _BUILT_IN:
        return cast(Planner, EntryPoint(name, _BUILT_IN[name], ENTRY_POINTS).load())
    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        hint = did_you_mean(name, [*_BUILT_IN, *sorted(offered.names)])
        raise SettingsError(f'There is no dialogue manager "{name}". {hint}')
    return cast(Planner, offered[name].load()(name, speaker_folder))


def follow(menu: Menu, path: Goal, word: str) -> Choice:
    """Where one of the menu's words leads. Any other word leads back."""
    if word not in menu.children[path]:
        return Choice("show", path[:-1])
    target = (*path, word)
    return Choice("act" if target in menu.commands else "show", target)
