"""The daemon's microphone, lent to an enrolment. Commands are suspended meanwhile."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from homesvc.audio.samples import Samples
from homesvc.home.errors import HomesvcError

BETWEEN_TAKES_SECONDS = 30
"""An enrolment that is left open must not leave the person without their box."""
BACKLOG_BLOCKS = 200


class Loan:
    def __init__(self) -> None:
        self._borrower = threading.Lock()
        self._blocks: queue.Queue[Samples] | None = None
        self._until = 0.0

    @contextmanager
    def borrow(self) -> Iterator[Callable[[float], Samples | None]]:
        """Gives a function that reads a block, or None after its time-out."""
        if not self._borrower.acquire(timeout=2):
            raise HomesvcError("Another enrolment is using the microphone. Let it finish first.")
        blocks = self._blocks = queue.Queue[Samples](BACKLOG_BLOCKS)

        def read(timeout: float) -> Samples | None:
            self._until = time.monotonic() + BETWEEN_TAKES_SECONDS
            with suppress(queue.Empty):
                return blocks.get(timeout=timeout)
            return None

        try:
            yield read
        finally:
            self._blocks = None
            self._borrower.release()

    def end(self) -> None:
        # The last borrower may not have noticed yet that its asker left.
        if self._borrower.acquire(timeout=2):
            self._until = 0.0
            self._borrower.release()

    @property
    def out(self) -> bool:
        return time.monotonic() < self._until

    def takes(self, block: Samples) -> bool:
        """Hand the block to the borrower. False if it is the daemon's own to listen to."""
        if blocks := self._blocks:
            with suppress(queue.Full):
                blocks.put_nowait(block)
        return self.out
