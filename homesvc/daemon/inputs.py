"""What the daemon's loop consumes. Each source yields several times a second, come what may."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from pydantic import Field, ValidationError

from homesvc.audio.microphone import Microphone
from homesvc.audio.samples import Samples
from homesvc.home.events import Guess, Recognition
from homesvc.home.words import fold

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
MAX_LINE_BYTES = 1_000_000
ROUNDING = 1.02


@dataclass(frozen=True)
class Gap:
    """Time that passed with no input."""

    seconds: float


class Line(Recognition):
    """An utterance from another recogniser."""

    t: float | None = Field(None, ge=0)


@dataclass(frozen=True)
class BadLine:
    problem: str


Input = Samples | Gap | Line | BadLine


def from_microphone(current: Callable[[], Microphone]) -> Iterator[Input]:
    """A change of settings may bring another microphone."""
    flowing_at, gaps_told = time.monotonic(), 0
    while True:
        microphone = current()
        if microphone.gaps > 2 * gaps_told:
            gaps_told = microphone.gaps
            log.warning("The box was too busy, and lost some sound. Gaps so far: %d.", gaps_told)
        block = microphone.read(POLL_SECONDS)
        if block is not None:
            yield block
            flowing_at = time.monotonic()
        else:
            # A short wait is only a late block. After a long one, time-outs must still run.
            yield Gap(POLL_SECONDS if time.monotonic() - flowing_at > 2 else 0)


def from_lines(stream: BinaryIO) -> Iterator[Input]:
    lines: queue.Queue[bytes] = queue.Queue(maxsize=16)

    def read() -> None:
        while line := stream.readline(MAX_LINE_BYTES):
            lines.put(line)
            while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                line = stream.readline(MAX_LINE_BYTES)
        lines.put(b"")

    threading.Thread(target=read, name="lines", daemon=True).start()
    number = 0
    while True:
        try:
            line = lines.get(timeout=POLL_SECONDS)
        except queue.Empty:
            yield Gap(0)
            continue
        if not line:
            return
        number += 1
        if text := line.decode("utf-8-sig", errors="replace").strip():
            yield _parse(text, number)


def _parse(text: str, number: int) -> Line | BadLine:
    example = '{"word": "tv", "nbest": [{"word": "tv", "p": 0.9}]}'
    try:
        line = Line.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = f"{'.'.join(map(str, fault['loc']))}: ".removeprefix(": ")
        return BadLine(f"Line {number} was skipped ({place}{fault['msg']}). Write: {example}")
    if sum(guess.p for guess in line.nbest) > ROUNDING:
        return BadLine(f'Line {number} was skipped, as its "p" add up to more than 1.')
    nbest = tuple(Guess(word=fold(guess.word), p=guess.p) for guess in line.nbest)
    return Line(word=fold(line.word) if line.word else None, nbest=nbest, t=line.t)
