"""A channel, together with what a manager may know about it beforehand."""

import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from homesvc.home.errors import HomesvcError
from homesvc.home.events import HeldOut
from homesvc.home.menu import Menu
from homesvc.lab.recordings import Lists
from homesvc.simulation.articulation import distances
from homesvc.simulation.channels import (
    ArticulatoryChannel,
    Channel,
    GenerativeChannel,
    SampledChannel,
)

ChannelName = Literal["sampled", "generative"]


@dataclass(frozen=True)
class Voice:
    name: str
    words: Collection[str]
    channel: Channel
    held_out: tuple[HeldOut, ...]
    spare: tuple[HeldOut, ...]
    word_error: float
    voiceprint: tuple[float, ...] = ()
    test: tuple[HeldOut, ...] = ()
    """The lists behind the channel, if it has any."""

    @property
    def known(self) -> tuple[HeldOut, ...]:
        """All the lists that a learned manager may train on."""
        return self.held_out + self.spare


def recorded_voice(name: str, lists: Lists, kind: ChannelName = "sampled") -> Voice:
    test = tuple(HeldOut(word=word, nbest=heard.nbest) for word, heard in lists.test)
    channel: Channel = (
        GenerativeChannel(test) if kind == "generative" else SampledChannel(lists.test)
    )
    known = lists.held_out, lists.spare
    return Voice(name, lists.words, channel, *known, lists.word_error, lists.voiceprint, test)


def imagined_voice(menu: Menu, language: str, word_error: float, seed: int) -> Voice:
    """From the words' pronunciations alone, with three takes enrolled and two to spare."""
    apart = distances([pronounce(word, language) for word in menu.words])
    channel, rng = ArticulatoryChannel(menu.words, apart, word_error), np.random.default_rng(seed)
    held_out, spare = (
        tuple(
            HeldOut(word=word, nbest=channel.hear(word, rng).nbest) for word in menu.words * takes
        )
        for takes in (3, 2)
    )
    return Voice("articulatory", menu.words, channel, held_out, spare, word_error)


@cache
def pronounce(word: str, language: str) -> str:
    command = ["espeak-ng", "-q", "--ipa", "--stdin", "-b1", f"-v{language}"]
    try:
        return subprocess.check_output(command, input=word, encoding="utf-8", timeout=5)
    except OSError, subprocess.SubprocessError:
        raise HomesvcError(
            f'Pronunciations need espeak-ng and its language "{language}". '
            "Run: sudo apt install espeak-ng"
        ) from None
