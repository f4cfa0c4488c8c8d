"""What a conversation answers to one utterance, press or time-out."""

from dataclasses import dataclass
from typing import Literal

from homesvc.home.words import Goal

Decision = Literal[
    "wake", "move", "back", "ask", "confirm", "act", "gather", "cancel", "ignore", "sleep"
]


@dataclass(frozen=True)
class Turn:
    addressed: bool
    """False for what was heard while asleep and ignored, which must not be stored."""
    decision: Decision
    send: tuple[Goal, ...]
    """The commands to send now, in order."""
    awake: bool
    menu: Goal
    confirm: Goal | None
    """The goal or menu that the person is to answer yes or no about."""
    belief: dict[Goal, float]
    """What the decision rested on. What it leaves of 1 is on none of these goals or menus."""
    gathered: tuple[Goal, ...] = ()
    """Digits that wait to be sent together."""
