"""What a command may ask of whoever holds the home, and what may come back."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from homesvc.home.events import Action, Caution, Progress, Record
from homesvc.home.words import Goal, Word
from homesvc.learning.history import Change


class Do(Record):
    """Send a command. Answered by one Action."""

    ask: Literal["do"] = "do"
    goal: Goal


class Import(Record):
    """Add the takes in a folder. Answered by Progress and Cautions."""

    ask: Literal["import"] = "import"
    folder: Path


class Keep(Record):
    """Add one take, or with no word some background."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    ask: Literal["keep"] = "keep"
    word: Word | None
    samples: bytes
    form: int = Field(1, ge=1, le=9)
    replace: bool = False
    """Retire the form's other takes."""


class Train(Record):
    """Rebuild the model from the takes, and use it. Answered by Progress and Cautions."""

    ask: Literal["train"] = "train"


class Adapt(Record):
    """Learn from the journal. Answered by Progress, Cautions and Changes."""

    ask: Literal["adapt"] = "adapt"
    learn: bool = True
    """If not, only share with the hub, and take out of the model what was deleted."""


class Rollback(Record):
    """Return to that version, or to the previous one. Answered by one Change."""

    ask: Literal["rollback"] = "rollback"
    version: str | None = None


class Tidy(Record):
    """Label the journal, and keep it within its limits."""

    ask: Literal["tidy"] = "tidy"


class Share(Record):
    """Tell the hub of consent and deletions. Answered by Progress and Cautions."""

    ask: Literal["share"] = "share"
    send: bool = True
    """Also send the recordings that it lacks."""


class Erase(Record):
    """End all consent, and delete the person's takes, journal and models."""

    ask: Literal["erase"] = "erase"


class Listen(Record):
    """Borrow the microphone, and suspend commands. Answered by Sound until the asker leaves."""

    ask: Literal["listen"] = "listen"


class Resume(Record):
    """Obey commands again at once, as the microphone will not be borrowed again."""

    ask: Literal["resume"] = "resume"


class Play(Record):
    """Play a clip on the loudspeaker, and do not wait for its end."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    ask: Literal["play"] = "play"
    samples: bytes


class Acknowledge(Record):
    """End a call for help."""

    ask: Literal["acknowledge"] = "acknowledge"


class Faults(Record):
    """Answered by a Caution for each part that is out of order."""

    ask: Literal["faults"] = "faults"


class Sound(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    event: Literal["sound"] = "sound"
    samples: bytes


class End(Record):
    """Closes an answer that crosses from one process to another."""

    event: Literal["end"] = "end"
    error: str | None = None


Learning = Adapt | Rollback | Tidy | Share | Erase
Upkeep = Play | Acknowledge | Faults
Request = Annotated[
    Do | Import | Keep | Train | Listen | Resume | Learning | Upkeep, Field(discriminator="ask")
]
Reply = Action | Progress | Caution | Sound | Change
