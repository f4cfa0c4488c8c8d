"""Whoever holds the home's lock, and so its microphone, its devices and its writes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from homesvc.control.controller import Controller
from homesvc.daemon.learner import Learner
from homesvc.daemon.requests import (
    Acknowledge,
    Adapt,
    Do,
    Erase,
    Faults,
    Import,
    Keep,
    Listen,
    Play,
    Request,
    Rollback,
    Share,
    Sound,
    Tidy,
    Train,
)
from homesvc.daemon.wire import Answer
from homesvc.home.errors import EquipmentError, HomesvcError
from homesvc.home.events import Action, Caution
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.words import Goal
from homesvc.journal.journal import Journal

if TYPE_CHECKING:
    from homesvc.audio.loudspeaker import Loudspeaker
    from homesvc.audio.microphone import Microphone
    from homesvc.audio.samples import Samples
    from homesvc.daemon.alerts import Alerts

MICROPHONE_SECONDS = 12


class Keeper(ExitStack):
    """Answers requests, in a command's own process or, as part of the daemon, from any thread.

    It imports numpy only when sound is asked for, so that `do` starts quickly.
    """

    def __init__(self, home: Home, health: Health) -> None:
        super().__init__()
        self.home = home
        self.health = health
        self.t = 0.0
        """Seconds of audio consumed."""
        self.journal = Journal(home.speaker_folder, health)
        self.callback(lambda: self.journal.close())
        self.controller = self._new_controller()
        self.callback(lambda: self.controller.close())
        self._changing_takes = threading.Lock()
        self.learner = Learner(self)
        self.callback(self.learner.stop)

    @cached_property
    def microphone(self) -> Microphone:
        from homesvc.audio.microphone import Microphone

        audio = self.home.config.audio
        microphone = Microphone(audio.microphone, self.health, audio.muted_after)
        self.callback(microphone.close)
        return microphone

    @cached_property
    def loudspeaker(self) -> Loudspeaker:
        from homesvc.audio.loudspeaker import Loudspeaker

        loudspeaker = Loudspeaker(self.home.config.audio.loudspeaker, self.health)
        self.callback(loudspeaker.close)
        return loudspeaker

    @cached_property
    def alerts(self) -> Alerts:
        from homesvc.daemon.alerts import Alerts

        alerts = Alerts(lambda: self.home, self.health)
        self.callback(alerts.close)
        return alerts

    def answer(self, request: Request) -> Answer:
        match request:
            case Do():
                yield self._do(request.goal)
            case Import():
                from homesvc.speech.importing import import_takes

                with self._changing_takes:
                    yield from import_takes(self.home, request.folder)
            case Keep():
                self._keep(request)
            case Train():
                with self._changing_takes:
                    yield from self.learner.answer(request)
            case Erase():
                self.learner.stop()
                with self._changing_takes:
                    yield from self.learner.answer(request)
            case Adapt() | Rollback() | Tidy() | Share():
                yield from self.learner.answer(request)
            case Listen():
                self.microphone.read(timeout=0)  # What came before the request is not wanted.
                yield from self._relay_sound(self.microphone.read)
            case Play():
                self.loudspeaker.play_when_open(request.samples)
            case Acknowledge():
                self.alerts.acknowledge()
            case Faults():
                yield from (Caution(text=text) for text in list(self.health.problems.values()))

    def discard(self, take: Path) -> None:
        with self._changing_takes:
            take.unlink(missing_ok=True)

    def _new_controller(self) -> Controller:
        return Controller(self.home, self.health, lambda text: self.alerts.call(text))

    def _do(self, goal: Goal) -> Action:
        action = self.controller.send(goal, self.t)
        self.journal.add_action(action, dialogue=None, turn=None)
        return action

    def _keep(self, take: Keep) -> None:
        import numpy as np

        from homesvc.speech.takes import Takes

        takes, samples = Takes(self.home.speaker_folder), np.frombuffer(take.samples, np.float32)
        with self._changing_takes:
            if take.word:
                path = takes.add(take.word, samples, take.form)
                if take.replace:
                    takes.retire(take.word, take.form, but=path)
            else:
                takes.add_background(samples)

    def _relay_sound(self, read: Callable[[float], Samples | None]) -> Iterator[Sound]:
        last = time.monotonic()
        while time.monotonic() - last < MICROPHONE_SECONDS:
            if (block := read(0.5)) is not None:
                yield Sound(samples=block.tobytes())
                last = time.monotonic()
            elif problem := self.health.problems.get("microphone"):
                raise EquipmentError(problem)
        raise HomesvcError("The microphone gives no sound. Check its plug.")
