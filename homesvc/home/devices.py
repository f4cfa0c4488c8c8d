"""devices/<word>.toml: one device and its commands, as the caretaker wrote them."""

import json
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainValidator, field_validator, model_validator

from homesvc.home.reading import Section
from homesvc.home.words import Phrase, as_goal

MAX_STEPS = 100
MAX_PAYLOAD_BYTES = 65_536


def _lircd_name(name: str) -> str:
    # lircd's protocol is lines of space-separated words, so a space would start another argument.
    if not 0 < len(name.encode()) <= 100 or " " in name or not name.isprintable():
        raise ValueError(f'"{name[:60]}" must be a name from lircd, with no spaces.')
    return name


def _topic(topic: str) -> str:
    if not 0 < len(topic) <= 1000 or set(topic) & set("+#") or not topic.isprintable():
        raise ValueError(f'"{topic[:60]}" must be one MQTT topic, with no + or #.')
    return topic


def _message(payload: Any) -> str:
    """Text goes out as it is, and anything else as JSON."""
    try:
        text = payload if isinstance(payload, str) else json.dumps(payload, allow_nan=False)
    except TypeError, ValueError:
        raise ValueError("JSON cannot hold this value. Put it in quotes.") from None
    if len(text.encode()) > MAX_PAYLOAD_BYTES:
        raise ValueError("it is over 64 kB, too large for a command.")
    return text


LircdName = Annotated[str, AfterValidator(_lircd_name)]
Topic = Annotated[str, AfterValidator(_topic)]
Message = Annotated[str, PlainValidator(_message)]


class Signal(Section):
    """What a command and a step have in common: a key, a message or a call for help."""

    key: LircdName | None = Field(None, description="A key of the device's remote.")
    remote: LircdName | None = Field(None, description="The key's remote, if not the device's.")
    topic: Topic | None = Field(None, description="The MQTT topic to publish to.")
    payload: Message | None = Field(None, description="Text, or a table that is sent as JSON.")
    expect: str | None = Field(
        None, min_length=1, max_length=100, description="What [state] reports once it has obeyed."
    )
    call: str | None = Field(
        None, max_length=500, description="Sound the alarm, and send this text to the phones."
    )

    def _require_one_of(self, *names: str) -> Self:
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) != 1:
            found = f", but it has {' and '.join(given)}" if given else ""
            raise ValueError(f"it needs exactly one of: {', '.join(names)}{found}.")
        if (self.topic is None) != (self.payload is None):
            raise ValueError('"topic" and "payload" go together. Give both or neither.')
        if self.expect and not self.topic:
            raise ValueError('"expect" needs "topic", as only an MQTT message is answered.')
        if self.remote and not self.key:
            raise ValueError('"remote" needs "key".')
        return self


class Step(Signal):
    do: Phrase | None = Field(None, description='Another command, such as "tv channel two".')
    pause: float | None = Field(None, gt=0, le=30, description="Seconds to wait.")

    @model_validator(mode="after")
    def _one_job(self) -> Self:
        return self._require_one_of("key", "topic", "call", "do", "pause")


class Command(Signal):
    steps: tuple[Step, ...] | None = Field(
        None, min_length=1, max_length=MAX_STEPS, description="Several things to do, in order."
    )
    repeatable: bool = Field(False, description="Its last word alone sends it again.")
    cost: float | None = Field(
        None, ge=1, le=1000, description="How bad it is to send this by mistake, in words."
    )
    confirm: bool = Field(False, description="Never send it without a yes.")
    undo: Phrase | None = Field(None, description="This device's command that takes it back.")

    @model_validator(mode="after")
    def _one_job(self) -> Self:
        return self._require_one_of("key", "topic", "call", "steps")


class Question(Section):
    topic: Topic = Field(description="The MQTT topic to publish to.")
    payload: Message = Field("", description="Text, or a table that is sent as JSON.")


class State(Section):
    topic: Topic = Field(description="Where the device, or its smart plug, reports.")
    field: str | None = Field(
        None, description='The entry to read from a JSON report, such as "ENERGY.Power".'
    )
    on_above: float | None = Field(
        None, description="The device is on above this reading. Unset, the report says ON or OFF."
    )
    availability: Topic | None = Field(None, description="Where it says online or offline.")
    ask: Question | None = Field(None, description="A message that makes it report.")
    within: float = Field(3, ge=1, le=60, description="Seconds in which it must answer a command.")


class Submenu(Section):
    digits: int = Field(ge=1, le=8, description="Gather up to this many digits, and send them.")


class Device(Section):
    name: str | None = Field(None, max_length=100, description="What the screen calls it.")
    remote: LircdName | None = Field(
        None, description="Its remote's name in lircd. Unset, the file's name."
    )
    state: State | None = Field(None, description="Where it reports whether it is on.")
    commands: dict[str, Command] = Field({}, description="Each key is the words to say.")
    command: Command | None = Field(None, description="What the file's word alone does.")
    menus: dict[str, Submenu] = Field({}, description="Each key is the words that open a menu.")

    @field_validator("commands", "menus")
    @classmethod
    def _distinct_phrases(cls, entries: dict[str, Section]) -> dict[str, Section]:
        folded: dict[str, Section] = {}
        for typed, entry in entries.items():
            phrase = " ".join(as_goal(typed))
            if phrase in folded:
                raise ValueError(f'"{phrase}" is there twice. Remove or rename one.')
            folded[phrase] = entry
        return folded

    @model_validator(mode="after")
    def _has_commands(self) -> Self:
        if bool(self.commands) == bool(self.command):
            raise ValueError(
                "it needs either a [commands] section with at least one command, "
                "or one [command] for the file's word alone."
            )
        for command in [self.command] if self.command else self.commands.values():
            if not self.state and any(part.expect for part in (command, *(command.steps or ()))):
                raise ValueError('"expect" needs a [state] section, to say where it reports.')
        return self
