"""The daemon: one loop from inputs to the exchange, which goes on with whatever works."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Literal

from homesvc.audio.capture import meter
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.ear import Ear
from homesvc.daemon.exchange import Setting
from homesvc.daemon.inputs import BadLine, Gap, Input, Line
from homesvc.daemon.keeper import Keeper
from homesvc.daemon.last_good import remember_settings
from homesvc.daemon.loan import Loan
from homesvc.daemon.lock import HomeLock
from homesvc.daemon.panel import Panel
from homesvc.daemon.prompts import Prompter
from homesvc.daemon.reloading import Reloader, changes
from homesvc.daemon.requests import Adapt, Do, Erase, Listen, Request, Resume, Rollback, Train
from homesvc.daemon.server import serve
from homesvc.daemon.watchdog import Watchdog
from homesvc.daemon.wire import Answer
from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.manager import find_manager
from homesvc.home.built_in import enrollable_words, with_built_in
from homesvc.home.errors import HomesvcError, ModelError, describe_os_error
from homesvc.home.events import Event
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.journal.journal import Journal
from homesvc.learning.history import Change
from homesvc.speech.recogniser import Recogniser, open_recogniser
from homesvc.speech.takes import Takes, word_of

log = logging.getLogger(__name__)

Source = Literal["microphone", "recording", "heard"]

SECONDS_BETWEEN_LINES = 2
RETRAIN_SECONDS = 60


class Daemon(Keeper):
    def __init__(
        self, home: Home, source: Source, manager: str | None, emit: Callable[[Event], None]
    ) -> None:
        find_manager(manager or home.config.manager, home.speaker_folder)
        super().__init__(home, Health())
        self.bad_lines = 0
        self._source = source
        self._manager = manager
        self._stopping = threading.Event()
        self._planning = threading.Lock()
        self._loan = Loan()
        self.recogniser: Recogniser | None = None
        self._successor: tuple[Recogniser, Conversation] | None = None
        """A model that use has taught, which waits for a moment when nobody is talking."""
        self._prompter = self._open_prompter() if source == "microphone" else None
        self._watchdog = Watchdog()
        self.alerts.watch(lambda: self.controller, can_sound=source == "microphone")
        self.panel = Panel(self, self._setting(), emit)
        self._ear = Ear(self.panel)
        self.reloader = Reloader(home.root, self.health, self._move_in)

    def run(self, inputs: Iterable[Input]) -> None:
        """Until the inputs end, or `stop` is called."""
        self._connect()
        self._load_at_start()
        self.reloader.start()
        if self._source == "microphone":
            from homesvc.daemon.schedule import Schedule

            remember_settings(self.home)
            rounds = Schedule(self, self._idle).run
            threading.Thread(target=rounds, args=[self._stopping], daemon=True).start()
        self._watchdog.ready()
        try:
            for item in inputs:
                if self._stopping.is_set():
                    return
                with self.panel.floor:
                    self._succeed()
                    self._consume(item)
                    self.panel.enrolling = self._loan.out
                    self.panel.tick(self.t)
                    self._tell_of_help()
                flowing = not isinstance(item, Gap) or self._source != "microphone"
                self._watchdog.tick(flowing, lost="microphone" in self.health.problems)
            with self.panel.floor:
                self._ear.flush(self.t)
        finally:
            self._watchdog.stopping()
            self.stop()
            self.reloader.close()
            self.panel.close(self.t)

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
                self.reloader.reload()
                yield from self._train(request)
            case Adapt() | Rollback():
                self.reloader.reload()
                try:
                    yield from super().answer(request)
                finally:  # The model may have changed before a later step failed.
                    self._line_up()
            case Erase():
                yield from super().answer(request)
                with self._planning:
                    self._adopt(self.home, None)
            case Do():
                self.reloader.reload()
                action = self._do(request.goal)
                with self.panel.floor:
                    self.panel.emit(action)
                yield action
            case _:
                yield from super().answer(request)

    def _train(self, request: Train) -> Answer:
        """A Change means that new words work already, and the person may be trying them."""
        take_over = self._load
        with closing(super().answer(request)) as answer:
            for reply in answer:
                if isinstance(reply, Change):
                    self._load()
                    take_over = self._line_up
                yield reply
        take_over()

    def _consume(self, item: Input) -> None:
        match item:
            case Gap():
                self._skip(item.seconds)
                self.panel.level *= not item.seconds
            case Line():
                self.t = self.t + SECONDS_BETWEEN_LINES if item.t is None else max(self.t, item.t)
                turn = self.panel.hear(item, None, self.t)
                self.panel.exchange.close_answer(turn.belief if turn else {}, self.t)
            case BadLine():
                self.bad_lines += 1
                log.error("%s", item.problem)
                self.panel.exchange.close_answer({}, self.t)
            case _:
                self._listen(item)

    def _listen(self, block: Samples) -> None:
        if self.panel.watchers:
            self.panel.level = meter(block)
        if self._loan.takes(block) or not self._ear.open:
            self._skip(len(block) / RATE)
            return
        self.t += len(block) / RATE
        self._ear.hear(block, self.t)

    def _tell_of_help(self) -> None:
        while not self.alerts.notices.empty():
            name = self.alerts.notices.get()
            self.panel.tell(name)
            if self._prompter:
                self._prompter.say(name, (), self.t)
        if self._prompter:
            self._prompter.alarm(self.alerts.calling, self.t)

    def _skip(self, seconds: float) -> None:
        self.t += seconds
        self._ear.skip(seconds)

    def _load_at_start(self) -> None:
        recorded = Takes(self.home.speaker_folder).counts()
        try:
            self._load()
        except ModelError as error:
            if self._source == "recording":
                if not recorded:
                    raise
                log.info("Rebuilding the model from the takes.")
                list(self.answer(Train()))
            else:
                self._adopt(self.home, None)
            if self._source == "microphone" and not recorded:
                self.health.report("model", str(error))
        self._catch_up_with_takes()

    def _catch_up_with_takes(self) -> None:
        """The model may be damaged, or an enrolment may have been cut short before its training."""
        recorded = set(Takes(self.home.speaker_folder).counts())
        known = set(map(word_of, self.recogniser.model.words if self.recogniser else ()))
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
        with self._planning:
            self._adopt(self.home, open_recogniser(self.home))

    def _idle(self) -> bool:
        conversation = self.panel.exchange.conversation
        busy = self.panel.enrolling or self.panel.voice.practice
        return not (busy or (conversation and conversation.awake))

    def _line_up(self) -> None:
        with self._planning, suppress(ModelError):
            recogniser = open_recogniser(self.home)
            successor = recogniser, self._plan(self.home, recogniser)
            with self.panel.floor:
                self._successor = successor

    def _succeed(self) -> None:
        if self._successor and self._idle():
            self._swap(*self._successor)
            self._ear.hear_again(self.t)

    def _swap(self, recogniser: Recogniser | None, conversation: Conversation) -> None:
        self._successor, model = None, recogniser and recogniser.model
        self.recogniser, openers = recogniser, conversation.menu.children[()]
        if self._source != "heard":
            self._ear.tune(recogniser, conversation.wake_word, openers, self.t)
        self.panel.switch_to(
            conversation, model.version if model else None, model.held_out if model else ()
        )

    def _plan(self, home: Home, recogniser: Recogniser | None) -> Conversation:
        model = recogniser.model if recogniser else None
        # With neither a model nor another recogniser, only buttons and the switch work.
        others = enrollable_words(home.menu) if self._source == "heard" else ()
        words = model.words if model else others
        planner = find_manager(self._manager or home.config.manager, home.speaker_folder)
        held_out, habits = model.held_out if model else (), self.journal.habits()
        menu = with_built_in(home.menu)
        return Conversation(menu, home.profile, words, held_out, planner, habits)

    def _adopt(self, home: Home, recogniser: Recogniser | None) -> None:
        """Plan the dialogue in this thread, and hold up the loop only for the swap."""
        conversation = self._plan(home, recogniser)
        with self.panel.floor:
            self._equip(home)
            self._swap(recogniser, conversation)
        wake = home.menu.wake_word
        if wake in conversation.enrolled:
            self.health.report("model", None)
            log.info('Listening for "%s".', wake)
        elif recogniser:
            problem = f'The wake word "{wake}" is not enrolled. Run: homesvc enrol {wake}'
            self.health.report("model", problem)

    def _move_in(self, home: Home) -> None:
        """Take up changed settings. A change of looks leaves the person's dialogue alone."""
        with self._planning:
            old, waiting = self.home, self._successor
            recogniser = waiting[0] if waiting else self.recogniser
            changed = changes(old, home)
            if changed & {"speaker", "encoder"}:
                try:
                    recogniser = open_recogniser(home)
                except ModelError as error:
                    recogniser = None
                    self.health.report("model", str(error))
            if changed & {"speaker", "encoder", "manager", "devices", "profile"}:
                self._adopt(home, recogniser)
            else:
                with self.panel.floor:
                    self._equip(home)
        log.info("The changed settings are in use.")
        if self._source == "microphone":
            remember_settings(home)
        if changed & {"speaker", "encoder"}:
            self._catch_up_with_takes()

    def _equip(self, home: Home) -> None:
        """Replace the parts whose settings have changed."""
        old, self.home = self.home, home
        changed = changes(old, home)
        if "speaker" in changed:
            self.panel.exchange.finish(self.t)
            self.journal.close()
            self.journal = Journal(home.speaker_folder, self.health)
        if changed & {"devices", "mqtt", "infrared", "switch", "speaker"}:
            self._replace_controller()
        if "audio" in changed and (microphone := vars(self).pop("microphone", None)):
            microphone.close()
        if "audio" in changed and (loudspeaker := vars(self).pop("loudspeaker", None)):
            loudspeaker.close()
        if self._prompter and changed & {"audio", "language", "speaker"}:
            self._prompter = self._open_prompter()
        self.panel.exchange.setting = self._setting()

    def _replace_controller(self) -> None:
        old, self.controller = self.controller, self._new_controller()
        old.close()
        for word in self.home.menu.devices:
            if (on := old.states.appearance(word).on) is not None:
                self.controller.states.note_sent((word, "on" if on else "off"))
        for part in ("MQTT broker", "infrared sender"):
            self.health.problems.pop(part, None)
        self._connect()

    def _connect(self) -> None:
        self.controller.watch()
        if topic := self.home.config.switch.topic:
            self.controller.listen(topic, self.panel.button)

    def _open_prompter(self) -> Prompter:
        prompter = Prompter(self.loudspeaker, self.home, self.health)
        # What was playing as the settings changed must still not be obeyed.
        prompter.recent.extend(old.recent if (old := vars(self).get("_prompter")) else ())
        return prompter

    def _setting(self) -> Setting:
        manager = self._manager or self.home.config.manager
        # A recording or a simulator can wait for a long sequence. A person's next word cannot.
        waits = self._source != "microphone"
        return Setting(self.controller, self.journal, self._prompter, self._source, manager, waits)


@contextmanager
def open_daemon(
    home: Home, source: Source, manager: str | None, emit: Callable[[Event], None]
) -> Iterator[Daemon]:
    """Hold the home, and serve other commands, for as long as the daemon lives."""
    with HomeLock(home.root) as lock:
        if not lock.take():
            raise HomesvcError(f"A daemon is running for {home.root} already. Stop it first.")
        with (
            Daemon(home, source, manager, emit) as daemon,
            serve(lock, daemon.answer, daemon.health),
        ):
            yield daemon
