"""The microphone as a stream of samples, which comes back by itself after a fault."""

import queue
import threading
from contextlib import suppress

import numpy as np

from homesvc.audio import portaudio
from homesvc.audio.samples import Samples
from homesvc.home.children import Child
from homesvc.home.health import Health

OPEN_SECONDS = 10
STALL_SECONDS = 3
RETRY_SECONDS = 1
BACKLOG_BLOCKS = 60
"""Three seconds. Older sound is dropped, so that no word is obeyed long after it was said."""


class Microphone:
    def __init__(self, name: str | None, health: Health) -> None:
        self.gaps = 0
        """How many times sound was lost because the box could not keep up."""
        self._name = name or ""
        self._health = health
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
            if not self._closed.is_set():
                self._health.report("microphone", problem)
            self._closed.wait(RETRY_SECONDS)

    def _relay(self, child: Child) -> str:
        """Pass sound on until it stops, and say why it did."""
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
                self._health.report("microphone", None)
                self._keep(np.frombuffer(message[1:], np.float32))
        return "The microphone gives no sound. Check its plug."

    def _keep(self, block: Samples) -> None:
        if self._blocks.full():
            self.gaps += 1
            with suppress(queue.Empty):
                self._blocks.get_nowait()
        self._blocks.put_nowait(block)
