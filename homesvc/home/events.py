"""What happens in a home: one vocabulary for the daemon, the journal and `--json`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from homesvc.home.words import Goal

Outcome = Literal["sent", "confirmed", "failed", "simulated"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Guess(Record):
    word: str
    p: float = Field(ge=0, le=1)


class Recognition(Record):
    """What one utterance may have been.

    `nbest` ranks enrolled words, best first, as if all were equally likely beforehand. What its
    `p` leave of 1 is the chance that it was none of them. `word` is None if that is the verdict.
    """

    word: str | None
    nbest: tuple[Guess, ...]


class HeldOut(Record):
    """How a take of `word` was recognised by a model that had not learned from it."""

    word: str
    nbest: tuple[Guess, ...]


class Event(Record):
    event: str
    t: float
    """Seconds of audio consumed when the event was decided."""


class Heard(Recognition, Event):
    event: Literal["heard"] = "heard"


class Action(Event):
    event: Literal["action"] = "action"
    goal: Goal
    outcome: Outcome
    reason: str | None = None
    """Why it failed, or why nothing had to be sent."""
    notice: str | None = None
    """The sentence that the person is told, if the outcome alone does not choose it."""
    about: Goal = ()
    """The words of that sentence."""


class Hunch(Record):
    goal: Goal
    p: float


class Waiting(Event):
    """Exactly one closes the answer to each input."""

    event: Literal["waiting"] = "waiting"
    awake: bool
    menu: Goal
    confirm: Goal | None
    words: tuple[str, ...] = ()
    """The words that the box is listening for."""
    belief: tuple[Hunch, ...] = ()
    """The few likeliest goals, best first."""


class Asleep(Event):
    event: Literal["asleep"] = "asleep"


class Progress(Record):
    event: Literal["progress"] = "progress"
    stage: str
    share: float


class Caution(Record):
    """Something that a caretaker should know, though the work went on."""

    event: Literal["caution"] = "caution"
    text: str
