"""Records takes through the box's own microphone. A take is kept only when the page says so."""

import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from homesvc.audio.capture import capture_word
from homesvc.audio.levels import find_fault
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.requests import Keep, Listen, Resume, Sound
from homesvc.daemon.service import Daemon
from homesvc.home.errors import HomesvcError
from homesvc.speech.takes import LONGEST_TAKE_SECONDS
from homesvc.web.jobs import Jobs
from homesvc.web.rivals import rivals

TOO_NEAR = 0.5
"""The probability at which the present model takes a new take for another word."""


@dataclass(frozen=True)
class Draft:
    word: str
    samples: Samples
    warning: str | None


class Studio:
    def __init__(self, daemon: Daemon, jobs: Jobs) -> None:
        self.draft: Draft | None = None
        self._daemon = daemon
        self._jobs = jobs
        self._stopped = threading.Event()

    def record(self, word: str, pause: float) -> Draft:
        with closing(self._listen(word)) as blocks:
            take, fault = capture_word(blocks, pause, LONGEST_TAKE_SECONDS)
        self.draft = Draft(word, take, fault or find_fault(take) or self._find_rival(word, take))
        return self.draft

    def keep(self, word: str, form: int, replace: bool) -> None:
        if (draft := self.draft) is None or draft.word != word:
            raise HomesvcError("That take is no longer here. Record it again.")
        self._keep(Keep(word=word, samples=draft.samples.tobytes(), form=form, replace=replace))
        self.draft = None

    def record_room(self, seconds: float) -> None:
        kept: list[Samples] = []
        length = 0
        with closing(self._listen("")) as blocks:
            while length < seconds * RATE:
                kept.append(next(blocks))
                length += len(kept[-1])
        self._keep(Keep(word=None, samples=np.concatenate(kept).tobytes()))
        self.rest()

    def rest(self) -> None:
        """Drop the take that is under way, and give the person their commands back."""
        self._stopped.set()
        self.draft = None
        list(self._daemon.answer(Resume()))

    def _keep(self, request: Keep) -> None:
        list(self._daemon.answer(request))
        self._jobs.takes_changed()

    def _listen(self, cue: str) -> Generator[Samples]:
        """The cue shows once sound flows, so that the start of the word is not lost."""
        if self._jobs.latest.running:
            raise HomesvcError("The box is still learning. Record again when it has finished.")
        self._stopped.clear()
        try:
            with closing(self._daemon.answer(Listen())) as answer:
                for reply in answer:
                    if self._stopped.is_set():
                        raise HomesvcError("The recording was stopped.")
                    self._daemon.panel.cue = cue
                    if isinstance(reply, Sound) and reply.samples:
                        yield np.frombuffer(reply.samples, np.float32)
        finally:
            self._daemon.panel.cue = None

    def _find_rival(self, word: str, take: Samples) -> str | None:
        if (recogniser := self._daemon.recogniser) is None:
            return None
        for guess in recogniser.recognise(take).nbest[:1]:
            if guess.p >= TOO_NEAR and guess.word in rivals(self._daemon.home.menu, word):
                return (
                    f'This sounds like "{guess.word}", which can be said at the same moment. '
                    f'Try another sound for "{word}". Any that the person can repeat will do.'
                )
        return None
