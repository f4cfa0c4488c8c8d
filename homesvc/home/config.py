"""config.toml: who lives here, and how the box reaches the equipment."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from homesvc.home.reading import Section
from homesvc.home.words import Word


class Mqtt(Section):
    host: str = Field("localhost", min_length=1, description="The broker's name or address.")
    port: int | None = Field(None, ge=1, le=65535, description="1883, or 8883 with TLS.")
    username: str | None = Field(None, description="The user name that the broker asks for.")
    password: SecretStr | None = Field(None, description="That user's password.")
    tls: bool = Field(False, description="Encrypt the connection and verify the broker.")
    ca_file: Path | None = Field(
        None, description="The certificate that signed the broker's, if the system lacks it."
    )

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
    audio: Audio = Field(default_factory=Audio)
    mqtt: Mqtt | None = None
    infrared: Infrared | None = None
