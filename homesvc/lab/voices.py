"""A channel, together with what a manager may know about it beforehand."""

import subprocess
from collections.abc import Collection
from dataclasses import dataclass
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


def recorded_voice(name: str, lists: Lists, kind: ChannelName = "sampled") -> Voice:
    channel: Channel = SampledChannel(lists.test)
    if kind == "generative":
        channel = GenerativeChannel([HeldOut(word=w, nbest=heard.nbest) for w, heard in lists.test])
    return Voice(name, lists.words, channel, lists.held_out, lists.spare, lists.word_error)


def imagined_voice(menu: Menu, language: str, word_error: float, seed: int) -> Voice:
    """From the words' pronunciations alone, with three takes enrolled and two to spare."""
    apart = distances([_pronounce(word, language) for word in menu.words])
    channel, rng = ArticulatoryChannel(menu.words, apart, word_error), np.random.default_rng(seed)
    held_out, spare = (
        tuple(
            HeldOut(word=word, nbest=channel.hear(word, rng).nbest) for word in menu.words * takes
        )
        for takes in (3, 2)
    )
    return Voice("articulatory", menu.words, channel, held_out, spare, word_error)


def _pronounce(word: str, language: str) -> str:
    command = ["espeak-ng", "-q", "--ipa", "--stdin", "-b1", f"-v{language}"]
    try:
        return subprocess.check_output(command, input=word, encoding="utf-8", timeout=5)
    except (OSError, subprocess.SubprocessError):
        raise HomesvcError(
            f'Pronunciations need espeak-ng and its language "{language}". '
            "Run: sudo apt install espeak-ng"
        ) from None
