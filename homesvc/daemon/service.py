"""The daemon: one loop from inputs to the exchange, which goes on with whatever works."""

import logging
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal

from homesvc.audio.loudspeaker import Loudspeaker
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.exchange import Exchange, Setting
from homesvc.daemon.inputs import BadLine, Gap, Input, Line
from homesvc.daemon.keeper import Keeper
from homesvc.daemon.loan import Loan
from homesvc.daemon.lock import HomeLock
from homesvc.daemon.own_voice import OwnVoice
from homesvc.daemon.prompts import Prompter
from homesvc.daemon.requests import Do, Listen, Request, Resume, Train
from homesvc.daemon.server import serve
from homesvc.daemon.wire import Answer
from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.manager import find_manager
from homesvc.home.errors import HomesvcError, ModelError, describe_os_error
from homesvc.home.events import Event
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.speech.listener import Listener, Utterance
from homesvc.speech.recogniser import Recogniser, open_recogniser
from homesvc.speech.takes import Takes

log = logging.getLogger(__name__)

Source = Literal["microphone", "recording", "heard"]

SECONDS_BETWEEN_LINES = 2
RETRAIN_SECONDS = 60


class Daemon(Keeper):
    def __init__(
        self, home: Home, source: Source, manager: str | None, emit: Callable[[Event], None]
    ) -> None:
        manager = manager or home.config.manager
        self._planner = find_manager(manager)
        super().__init__(home, Health())
        self.bad_lines = 0
        self._source = source
        self._emit = emit
        self._stopping = threading.Event()
        self._chores: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._loan = Loan()
        self._own_voice = OwnVoice()
        self._recogniser: Recogniser | None = None
        self._listener: Listener | None = None
        self._listener_origin = 0.0
        self._prompter = None
        if source == "microphone":
            loudspeaker = Loudspeaker(home.config.audio.loudspeaker, self.health)
            self.callback(loudspeaker.close)
            self._prompter = Prompter(loudspeaker, home.config.language, self.health)
        # A recording or a simulator can wait for a long sequence. A person's next word cannot.
        waits = source != "microphone"
        self._exchange = Exchange(
            Setting(self.controller, self.journal, self._prompter, emit, source, manager, waits)
        )

    def run(self, inputs: Iterable[Input]) -> None:
        """Until the inputs end, or `stop` is called."""
        self.controller.watch()
        self._load_at_start()
        try:
            for item in inputs:
                if self._stopping.is_set():
                    return
                self._do_chores()
                self._consume(item)
                self._exchange.tick(self.t)
            if self._listener:
                self._answer_all(self._listener.flush())
        finally:
            self.stop()
            self._exchange.finish(self.t)

    def stop(self) -> None:
        self._stopping.set()
        self.controller.interrupt()

    def answer(self, request: Request) -> Answer:
        match request:
            case Listen():
                if self._source != "microphone":
                    raise HomesvcError("The daemon is running without a microphone. Stop it first.")
                with self._loan.borrow() as read:
                    yield from self._relay_sound(read)
            case Resume():
                self._loan.end()
            case Train():
                yield from super().answer(request)
                self._load()
            case Do():
                if request.goal not in self.home.plans:
                    raise HomesvcError("The daemon has older device files. Restart it.")
                action = self._do(request.goal)
                self._chores.put(partial(self._emit, action))
                yield action
            case _:
                yield from super().answer(request)

    def _consume(self, item: Input) -> None:
        match item:
            case Gap():
                self._skip(item.seconds)
            case Line():
                self.t = self.t + SECONDS_BETWEEN_LINES if item.t is None else max(self.t, item.t)
                self._exchange.close_answer(self._exchange.hear(item, None, self.t).belief, self.t)
            case BadLine():
                self.bad_lines += 1
                log.error("%s", item.problem)
                self._exchange.close_answer({}, self.t)
            case _:
                self._listen(item)

    def _listen(self, block: Samples) -> None:
        if self._loan.takes(block) or self._listener is None:
            self._skip(len(block) / RATE)
            return
        if self._prompter:
            self._own_voice.remember(self.t, block)
        self.t += len(block) / RATE
        self._listener.live = self._exchange.live
        self._answer_all(self._listener.feed(block))

    def _skip(self, seconds: float) -> None:
        self.t += seconds
        self._listener_origin += seconds

    def _answer_all(self, utterances: Iterator[Utterance]) -> None:
        assert self._listener
        assert self._recogniser
        origin = self._listener_origin
        for utterance in utterances:
            heard = (utterance.recognition, utterance.samples)
            span = (origin + utterance.start, origin + utterance.end)
            prompts = self._prompter.recent if self._prompter else ()
            if said := self._own_voice.screen(heard, *span, prompts, self._recogniser.recognise):
                # With a microphone, a prompt starts now, however far behind the listener is.
                t = self.t if self._prompter else origin + utterance.t
                turn = self._exchange.hear(*said, t)
                if turn.addressed:
                    self._exchange.close_answer(turn.belief, t)
            self._listener.live = self._exchange.live

    def _do_chores(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._chores.get_nowait()()

    def _load_at_start(self) -> None:
        recorded = set(Takes(self.home.speaker_folder).counts())
        try:
            self._load()
        except ModelError as error:
            if self._source == "heard":
                self._adopt(None)
            elif self._source == "recording":
                if not recorded:
                    raise
                log.info("Rebuilding the model from the takes.")
                list(self.answer(Train()))
            elif not recorded:
                self.health.report("model", str(error))
        self._do_chores()
        # The model may be damaged, or an enrolment may have been cut short before its training.
        known = set(self._recogniser.model.words if self._recogniser else ())
        if self._source == "microphone" and recorded and recorded != known:
            log.info("Rebuilding the model from the takes.")
            threading.Thread(target=self._retrain, name="retrain", daemon=True).start()

    def _retrain(self) -> None:
        while not self._stopping.is_set():
            try:
                list(self.answer(Train()))
                return
            except (HomesvcError, OSError) as error:
                problem = describe_os_error(error) if isinstance(error, OSError) else str(error)
                if not self._stopping.is_set():
                    self.health.report("model", problem)
            self._stopping.wait(RETRAIN_SECONDS)

    def _load(self) -> None:
        self._adopt(open_recogniser(self.home))

    def _adopt(self, recogniser: Recogniser | None) -> None:
        """Plan the dialogue in this thread, and leave only the swap to the loop."""
        menu, model = self.home.menu, recogniser.model if recogniser else None
        words = model.words if model else menu.words
        held_out = model.held_out if model else ()
        conversation = Conversation(
            menu, self.home.profile, words, held_out, self._planner, self.journal.habits()
        )

        def swap() -> None:
            self._recogniser, self._listener_origin = recogniser, self.t
            self._listener = recogniser.listen() if recogniser and self._source != "heard" else None
            self._exchange.switch_to(conversation, model.version if model else None)
            if menu.wake_word in words:
                self.health.report("model", None)
                log.info('Listening for "%s".', menu.wake_word)
            else:
                wake = menu.wake_word
                problem = f'The wake word "{wake}" is not enrolled. Run: homesvc enrol {wake}'
                self.health.report("model", problem)

        self._chores.put(swap)


@contextmanager
def open_daemon(
    home: Home, source: Source, manager: str | None, emit: Callable[[Event], None]
) -> Iterator[Daemon]:
    """Hold the home, and serve other commands, for as long as the daemon lives."""
    with HomeLock(home.root) as lock:
        if not lock.take():
            raise HomesvcError(f"A daemon is running for {home.root} already. Stop it first.")
        with Daemon(home, source, manager, emit) as daemon, serve(lock, daemon.answer):
            yield daemon
