"""The loudspeaker. Playing never waits, and a clip that cannot be played now is dropped."""

import queue
import threading
import time
from contextlib import suppress

import numpy as np

from homesvc.audio import portaudio
from homesvc.audio.samples import RATE, Samples
from homesvc.home.children import Child
from homesvc.home.errors import EquipmentError
from homesvc.home.health import Health

OPEN_SECONDS = 10
STALL_SECONDS = 3
RETRY_SECONDS = 2


class Loudspeaker:
    def __init__(self, name: str | None, health: Health) -> None:
        self._name = name or ""
        self._health = health
        self._clips: queue.SimpleQueue[Samples] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="loudspeaker", daemon=True)
        self._thread.start()

    def play(self, clip: Samples) -> bool:
        """Play the clip after those that are playing. False if the loudspeaker is out of order."""
        if clips := self._clips:
            clips.put(clip)
        return clips is not None

    def play_when_open(self, samples: bytes) -> None:
        while not self.play(np.frombuffer(samples, np.float32)):
            if problem := self._health.problems.get("loudspeaker"):
                raise EquipmentError(problem)
            if self._closed.wait(0.05):
                return

    def hush(self) -> None:
        self.play(np.zeros(0, np.float32))

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _keep_open(self) -> None:
        while not self._closed.is_set():
            with Child(portaudio.__name__, "loudspeaker", self._name, quiet=True) as child:
                clips: queue.SimpleQueue[Samples] = queue.SimpleQueue()
                due = _Deadline()
                sender = threading.Thread(target=_send, args=[clips, child, due], daemon=True)
                sender.start()
                problem = self._watch(child, clips, due)
                self._clips = None
                child.kill()
                clips.put(np.zeros(0, np.float32))
                sender.join()
            if not self._closed.is_set():
                self._health.report("loudspeaker", problem)
            self._closed.wait(RETRY_SECONDS)

    def _watch(self, child: Child, clips: queue.SimpleQueue[Samples], due: _Deadline) -> str:
        """Wait for a fault, and name it. The child says READY whenever it has played everything."""
        with suppress(EOFError, OSError):
            while not self._closed.is_set() and not due.has_passed():
                if child.connection.poll(0.2):
                    message = child.connection.recv_bytes()
                    if message.startswith(portaudio.FAULT):
                        return message[1:].decode()
                    due.time = None
                    self._clips = clips
                    self._health.report("loudspeaker", None)
        return "The loudspeaker does not play. Check its plug."


class _Deadline:
    """When the child should have opened the device, or finished playing."""

    def __init__(self) -> None:
        self.time: float | None = time.monotonic() + OPEN_SECONDS

    def allow(self, seconds: float) -> None:
        self.time = max(self.time or 0, time.monotonic() + STALL_SECONDS) + seconds

    def has_passed(self) -> bool:
        return time.monotonic() > (self.time or float("inf"))


def _send(clips: queue.SimpleQueue[Samples], child: Child, due: _Deadline) -> None:
    """Runs apart from the watcher, as writing to a hung child blocks until it is killed."""
    with suppress(OSError):
        while True:
            clip = clips.get()
            if len(clip):
                due.allow(len(clip) / RATE)
            else:
                due.time = None
            child.connection.send_bytes(clip.astype(np.float32).tobytes())
