"""The microphone as a stream of samples, which comes back by itself after a fault."""

import queue
import threading
from contextlib import suppress

import numpy as np

from homesvc.audio import portaudio
from homesvc.audio.samples import RATE, Samples
from homesvc.home.children import Child
from homesvc.home.health import Health

OPEN_SECONDS = 10
STALL_SECONDS = 3
RETRY_SECONDS = 1
REOPEN_SECONDS = 300
MUTED = (
    "The microphone gives only silence. Check its mute button and its plug. If it is one that "
    'silences a quiet room by itself, set "muted_after = 0" under [audio] in config.toml.'
)
BACKLOG_BLOCKS = 60
"""Three seconds. Older sound is dropped, so that no word is obeyed long after it was said."""


class Microphone:
    def __init__(self, name: str | None, health: Health, muted_after: float = 0) -> None:
        """Nothing but zeros for `muted_after` seconds is a fault, unless that is 0."""
        self.gaps = 0
        """How many times sound was lost because the box could not keep up."""
        self._name = name or ""
        self._health = health
        self._muted_after = muted_after
        self._zeros = 0.0
        self._reopen_at = muted_after
        self._blocks: queue.Queue[Samples] = queue.Queue(BACKLOG_BLOCKS)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="microphone", daemon=True)
        self._thread.start()

    def read(self, timeout: float) -> Samples | None:
        """All the sound since the last read, or None if none comes in time."""
        try:
            blocks = [self._blocks.get(timeout=timeout)]
        except queue.Empty:
            return None
        with suppress(queue.Empty):
            while True:
                blocks.append(self._blocks.get_nowait())
        return np.concatenate(blocks)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _keep_open(self) -> None:
        while not self._closed.is_set():
            with Child(portaudio.__name__, "microphone", self._name, quiet=True) as child:
                problem = self._relay(child)
            if problem and not self._closed.is_set():
                self._health.report("microphone", problem)
                self._closed.wait(RETRY_SECONDS)

    def _relay(self, child: Child) -> str | None:
        """Pass sound on until it stops, and say why it did. None asks for a new start at once."""
        # Counted in polls, so that closing never waits out a stall.
        polls_left = 10 * OPEN_SECONDS
        with suppress(EOFError, OSError):
            while polls_left and not self._closed.is_set():
                polls_left -= 1
                if not child.connection.poll(0.1):
                    continue
                message = child.connection.recv_bytes()
                if message.startswith(portaudio.FAULT):
                    return message[1:].decode()
                if message == portaudio.LOST:
                    self.gaps += 1
                    continue
                polls_left = 10 * STALL_SECONDS
                self._keep(block := np.frombuffer(message[1:], np.float32))
                if self._is_stuck(block):
                    return None
        return "The microphone gives no sound. Check its plug."

    def _is_stuck(self, block: Samples) -> bool:
        """A hung USB device gives zeros, which opening it again may cure. So does a mute button."""
        if block.any() or not self._muted_after:
            self._zeros, self._reopen_at = 0.0, self._muted_after
        else:
            self._zeros += len(block) / RATE
        muted = 0 < self._muted_after <= self._zeros
        self._health.report("microphone", MUTED if muted else None)
        if not muted or self._zeros < self._reopen_at:
            return False
        # Each new start is a moment of deafness, so they grow rarer.
        self._reopen_at = self._zeros + min(self._zeros, REOPEN_SECONDS)
        return True

    def _keep(self, block: Samples) -> None:
        if self._blocks.full():
            self.gaps += 1
            with suppress(queue.Empty):
                self._blocks.get_nowait()
        self._blocks.put_nowait(block)
