"""config.toml: who lives here, and how the box reaches the equipment."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from homesvc.home.addresses import check_hub_url
from homesvc.home.devices import Topic
from homesvc.home.reading import Section
from homesvc.home.words import Word, fold


class Mqtt(Section):
    host: str = Field("localhost", min_length=1, description="The broker's name or address.")
    port: int | None = Field(None, ge=1, le=65535, description="1883, or 8883 with TLS.")
    username: str | None = Field(None, description="The user name that the broker asks for.")
    password: SecretStr | None = Field(None, description="That user's password.")
    tls: bool = Field(False, description="Encrypt the connection and verify the broker.")
    ca_file: Path | None = Field(
        None, description="The certificate that signed the broker's, if the system lacks it."
    )
    announce: bool = Field(True, description="Tell Home Assistant of the box and its commands.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.password and not self.username:
            raise ValueError('a "password" needs a "username".')
        if self.ca_file and not self.tls:
            raise ValueError('"ca_file" needs "tls = true".')
        return self


class Infrared(Section):
    socket: Path = Field(Path("/var/run/lirc/lircd"), description="Where lircd listens.")


class Audio(Section):
    microphone: str | None = Field(
        None, description="Part of the microphone's name. Unset, the system's default."
    )
    loudspeaker: str | None = Field(
        None, description="Part of the loudspeaker's name. Unset, the system's default."
    )
    muted_after: float = Field(
        30, ge=0, le=86_400, description="Seconds of total silence that are a fault. 0 is never."
    )


class Alerts(Section):
    phones: Annotated[
        tuple[SecretStr, ...], BeforeValidator(lambda url: [url] if isinstance(url, str) else url)
    ] = Field(
        (), max_length=20, description="Apprise addresses that get calls for help and faults."
    )
    fault_minutes: float = Field(
        5, gt=0, le=1440, description="How long a fault must last before the phones are told."
    )


class Web(Section):
    host: str = Field(
        "127.0.0.1", min_length=1, description='"0.0.0.0" opens the pages to the home network.'
    )
    port: int = Field(8730, ge=1, le=65535, description="The port of the pages.")
    names: tuple[str, ...] = Field(
        (), description="Names for the box in an address, besides its own host name."
    )
    certificate: Path | None = Field(None, description="A PEM certificate, which turns TLS on.")
    key: Path | None = Field(None, description="That certificate's private key.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.certificate is None) != (self.key is None):
            raise ValueError('"certificate" and "key" go together. Give both or neither.')
        return self


class Tablet(Section):
    theme: Annotated[
        Literal["auto", "light", "dark", "contrast"], BeforeValidator(lambda name: fold(str(name)))
    ] = Field("auto", description="The colours. Left automatic, they follow the tablet's own.")
    reduce_motion: bool = Field(False, description="Nothing slides or pulses.")


class Switch(Section):
    key: str = Field(
        "Space", pattern=r"^\w{1,20}$", description='The key that it types, such as "Enter" or "1".'
    )
    topic: Topic | None = Field(None, description="Where an MQTT button reports a press.")
    payload: str | None = Field(
        None, description='The message, or its "action", that is a press. Unset, any action is.'
    )
    step_seconds: float = Field(2, ge=0.2, le=30, description="How long each choice stays lit.")
    hold_seconds: float = Field(0, ge=0, le=5, description="A shorter press does not count.")
    ignore_seconds: float = Field(
        0.5, ge=0, le=10, description="After a press or a touch, others do not count for so long."
    )
    rounds: int = Field(3, ge=1, le=20, description="Scanning stops after so many rounds.")
    speak: bool = Field(True, description="The box says each choice aloud.")


class Learning(Section):
    nightly: bool = Field(True, description="Learn from each day's use.")
    hour: int = Field(3, ge=0, le=23, description="The hour in which it does so.")
    journal_megabytes: float = Field(
        1000, ge=0, le=1e6, description="The oldest sound in the journal makes way past this."
    )
    journal_days: float = Field(
        365, ge=1, le=36500, description="Older dialogues leave the journal."
    )


class Hub(Section):
    url: Annotated[str, AfterValidator(check_hub_url)] = Field(description="The hub's address.")
    token: SecretStr = Field(description="This box's token, from the hub's keeper.")
    ca_file: Path | None = Field(
        None, description="The certificate that signed the hub's, if the system lacks it."
    )


class Config(Section):
    format: Literal[1] = Field(1, description="The version of the home's settings files.")
    speaker: Word = Field(description="The person's folder in speakers/.")
    language: Word = Field("en", description="The language of the prompts.")
    manager: Word = Field("goal", description="The dialogue manager.")
    encoder: str = Field(
        "openai/whisper-tiny",
        min_length=1,
        description="A Whisper model on huggingface.co, or a folder with its model.safetensors.",
    )
    rest_minutes: float = Field(
        30, ge=1, le=720, description='How long "voice rest" stops the listening.'
    )
    audio: Audio = Field(default_factory=Audio)
    alerts: Alerts = Field(default_factory=Alerts)
    web: Web = Field(default_factory=Web)
    tablet: Tablet = Field(default_factory=Tablet)
    switch: Switch = Field(default_factory=Switch)
    learning: Learning = Field(default_factory=Learning)
    hub: Hub | None = None
    mqtt: Mqtt | None = None
    infrared: Infrared | None = None
