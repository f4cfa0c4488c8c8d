"""Training and the like, which go on after the page that started them has closed."""

import threading
from dataclasses import dataclass, field

from homesvc.daemon.requests import Request, Train
from homesvc.daemon.service import Daemon
from homesvc.home.errors import HomesvcError, describe_os_error
from homesvc.home.events import Caution, Progress
from homesvc.learning.history import Change

IDLE_SECONDS = 120
"""Changed takes are learned by themselves after so long, in case nobody presses the button."""


@dataclass
class Job:
    running: bool = False
    stage: str = "Starting"
    share: float = 0
    notes: list[str] = field(default_factory=list)
    error: str | None = None


class Jobs:
    def __init__(self, daemon: Daemon) -> None:
        self.latest = Job()
        self.untaught = False
        """Whether takes were added or deleted since the last training began."""
        self._daemon = daemon
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def start(self, request: Request) -> None:
        with self._lock:
            if self.latest.running:
                raise HomesvcError("The box is still learning. Wait until it has finished.")
            self.untaught &= not isinstance(request, Train)
            self.latest = job = Job(running=True)
        threading.Thread(target=self._work, args=(request, job), name="job", daemon=True).start()

    def takes_changed(self) -> None:
        with self._lock:
            self.untaught = True
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self._teach)
            self._timer.daemon = True
            self._timer.start()

    def _teach(self) -> None:
        with self._lock:
            if self.untaught and (self.latest.running or self._daemon.panel.enrolling):
                self.takes_changed()
            elif self.untaught:
                self.start(Train())

    def _work(self, request: Request, job: Job) -> None:
        try:
            for reply in self._daemon.answer(request):
                if isinstance(reply, Progress):
                    job.stage, job.share = reply.stage, reply.share
                elif isinstance(reply, Caution):
                    job.notes.append(reply.text)
                elif isinstance(reply, Change):
                    job.notes.append(reply.summary)
        except (HomesvcError, OSError) as error:
            job.error = describe_os_error(error) if isinstance(error, OSError) else str(error)
            self.untaught |= isinstance(request, Train)
        finally:
            job.running = False
