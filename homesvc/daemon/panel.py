"""The person's side of the box: words, buttons and the switch go in, and a view comes out."""

import threading
import time
from collections.abc import Callable, Sequence
from itertools import count

from homesvc.audio.samples import Samples
from homesvc.daemon.exchange import Exchange, Setting
from homesvc.daemon.keeper import Keeper
from homesvc.daemon.scanning import Scanner, is_press
from homesvc.daemon.view import Mode, News, Round, Tile, View, view_devices
from homesvc.daemon.voice_commands import VoiceCommands
from homesvc.dialogue.conversation import SURE, Conversation
from homesvc.dialogue.turn import Turn
from homesvc.home.built_in import PRACTICE, REST, VOICE
from homesvc.home.events import Action, Event, Heard, HeldOut, Recognition
from homesvc.home.words import CANCEL, HELP, NO, OPTIONAL, STEERING, YES, Goal

SCAN_TICK_SECONDS = 0.02

Watcher = Callable[[View], None]


class Panel:
    """The daemon's loop holds `floor` while it works. So do the methods meant for other threads."""

    def __init__(self, keeper: Keeper, setting: Setting, emit: Callable[[Event], None]) -> None:
        self.floor = threading.RLock()
        self.voice = VoiceCommands(keeper)
        self.exchange = Exchange(setting, self.emit, self.voice.obey, self._decided)
        self.watchers: set[Watcher] = set()
        """Any thread may add one. Each is given every new view, and must never wait."""
        self.level = 0.0
        """How loud the room is, from 0 to 1. Measured only while someone watches."""
        self.ticked_at = time.monotonic()
        self.enrolling = False
        self.cue: str | None = None
        """The word that an enrolment is waiting for."""
        self._keeper = keeper
        self._emit = emit
        self._scanner = Scanner(keeper.home.config.switch)
        self._scanning: threading.Thread | None = None
        self._closed = False
        self._numbers = count()
        self._again = False
        self._heard: News | None = None
        self._sent: News | None = None
        self._view: View | None = None

    # For the daemon's loop.

    @property
    def live(self) -> frozenset[str]:
        conversation = self.exchange.conversation
        if conversation is None:
            return frozenset()
        if self._practising:
            return conversation.enrolled
        return conversation.live & {HELP} if self.voice.rest_minutes else conversation.live

    def switch_to(
        self, conversation: Conversation, model: str | None, held_out: Sequence[HeldOut]
    ) -> None:
        self.exchange.switch_to(conversation, model)
        self.voice.know(conversation.enrolled, held_out)
        self._scanner.offer((), 0)
        self._again = False
        self.refresh()

    def hear(self, recognition: Recognition, samples: Samples | None, t: float) -> Turn | None:
        """None if the dialogue had no part in it."""
        if self.voice.rest_minutes or self._practising:
            if not self._calls_for_help(recognition):
                if self._practising:
                    self._practise(recognition, samples, t)
                return None
            self.voice.end_rest()
        self.voice.practice = None
        turn = self.exchange.hear(recognition, samples, t)
        if turn.decision != "ignore" and self._scanner.choices:
            self._scan_after(turn)
        self.refresh()
        return turn

    def tick(self, t: float) -> None:
        self.ticked_at = time.monotonic()
        self._scanner.settings = self._keeper.home.config.switch
        if self._scanner.choices and self.exchange.conversation:
            self.exchange.conversation.linger(t)
        if self.voice.practice and t >= self.voice.practice.ends_at:
            self.voice.practice = None
        self.exchange.tick(t)
        self.refresh()

    def emit(self, event: Event) -> None:
        if isinstance(event, Heard):
            self._heard = News(next(self._numbers), (event.word,) if event.word else ())
        elif isinstance(event, Action):
            number, notice = next(self._numbers), event.notice
            self._sent = News(number, event.about if notice else event.goal, event.outcome, notice)
            obeyed = event.goal[0] == VOICE and event.outcome != "failed"
            if obeyed and event.goal[-1] in (PRACTICE, REST):
                self._scanner.offer((), 0)
                self.exchange.dismiss()
            self.refresh()
            if obeyed:
                self._say(f"voice_{event.goal[-1]}", event.t)
        self._emit(event)

    def tell(self, notice: str) -> None:
        """Show a sentence that the box says of its own accord."""
        self._sent = News(next(self._numbers), (), "confirmed", notice)
        self.refresh()

    def refresh(self) -> None:
        if not (self.watchers and self.exchange.conversation):
            self._view = None
        elif (view := self._look(self.exchange.conversation)) != self._view:
            self._view = view
            for watcher in list(self.watchers):
                watcher(view)

    # For any thread.

    def show(self) -> None:
        """Give the present view to all watchers, as one of them is new."""
        with self.floor:
            self._view = None
            self.refresh()

    def press(self, word: str, menu: Goal) -> None:
        """A button of that menu. One that has left the screen meanwhile does nothing."""
        with self.floor:
            conversation = self.exchange.conversation
            if self._closed or conversation is None or conversation.screen.menu != menu:
                return
            offered = word in (conversation.wake_word, *conversation.choices)
            if offered and self._scanner.tap(time.monotonic()):
                self._scanner.offer((), 0)
                self._press(word)

    def switch(self, down: bool | None) -> None:
        """The switch went down or up. None is a button that reports only whole presses."""
        now = time.monotonic()
        with self.floor:
            if self._closed:
                return
            if down:
                self._scanner.down(now)
            elif self._scanner.tap(now) if down is None else self._scanner.up(now):
                self._select()
            if self._scanning is None and not self._scanner.idle:
                self._scanning = threading.Thread(target=self._scan, name="scanning", daemon=True)
                self._scanning.start()

    def button(self, payload: bytes) -> None:
        """An MQTT button's message."""
        if is_press(self._scanner.settings, payload):
            # The broker's thread must stay free, to carry the command that the press may send.
            threading.Thread(target=self.switch, args=[None], name="button", daemon=True).start()

    def close(self, t: float) -> None:
        with self.floor:
            self._closed = True
            self.exchange.finish(t)

    # Presses and scanning.

    def _decided(self, turn: Turn) -> None:
        if turn.decision != "ignore":
            self._again = turn.decision == "ask"
        if turn.send:
            self._sent = News(next(self._numbers), turn.send[-1])
        elif turn.decision == "sleep":
            self._heard = None
        elif turn.decision != "ignore":
            self._sent = None
        self.refresh()

    def _press(self, word: str) -> Turn:
        assert self.exchange.conversation
        self.voice.practice = self._heard = None
        if word == self.exchange.conversation.wake_word:
            self.voice.end_rest()
        turn = self.exchange.press(word, self._keeper.t)
        self.exchange.close_answer({}, self._keeper.t)
        return turn

    def _select(self) -> None:
        if not (conversation := self.exchange.conversation):
            return
        word = self._scanner.lit
        self._scanner.offer((), 0)
        if word in (conversation.wake_word, *conversation.choices):
            self._scan_after(self._press(word))
        elif self.voice.rest_minutes or (conversation.awake and not self.voice.practice):
            self._scan_after(None)
        else:
            self._scan_after(self._press(conversation.wake_word))

    def _scan_after(self, turn: Turn | None) -> None:
        """Offer what can be chosen now. A finished task ends the scan, unless it can repeat."""
        conversation = self.exchange.conversation
        assert conversation
        choices = conversation.choices
        if turn and turn.decision in ("act", "cancel") and not conversation.repeat:
            choices = ()
        elif conversation.screen.confirm:
            choices = (YES, NO)
        elif self.voice.rest_minutes and not conversation.screen.menu:
            choices = (*choices, conversation.wake_word)
        self._scanner.offer(choices, time.monotonic())
        self._show_choice()

    def _scan(self) -> None:
        while True:
            time.sleep(SCAN_TICK_SECONDS)
            with self.floor:
                if self._closed or self._scanner.idle:
                    self._scanning = None
                    return
                if self._scanner.held(time.monotonic()):
                    self._select()
                elif self._scanner.advance(time.monotonic()):
                    self._show_choice()

    def _show_choice(self) -> None:
        self.refresh()
        prompter, word = self.exchange.setting.prompter, self._scanner.lit
        if prompter and word and self._scanner.settings.speak:
            # A question that is still being spoken comes first, and the light waits for it.
            self._scanner.delay(prompter.busy_for(self._keeper.t))
            prompter.name(word, self._keeper.t)

    # Rest and practice.

    @property
    def _practising(self) -> bool:
        return bool(self.voice.practice and self.voice.practice.word)

    def _calls_for_help(self, recognition: Recognition) -> bool:
        conversation = self.exchange.conversation
        if not (conversation and recognition.word == HELP and HELP in conversation.live):
            return False
        # In practice every word is live, so a doubtful "help" is most likely another word.
        return not self._practising or _is_sure(recognition)

    def _practise(self, recognition: Recognition, samples: Samples | None, t: float) -> None:
        practice = self.voice.practice
        assert practice
        if recognition.word == CANCEL != practice.word and _is_sure(recognition):
            self.voice.practice, sentence = None, "practice_over"
        else:
            attempt = practice.hear(recognition, t)
            if attempt.good and samples is not None:
                journal = self._keeper.journal
                journal.add_practice(attempt.word, recognition, samples, self.exchange.model)
            sentence = "practice_good" if attempt.good else "voice_practice"
        self.refresh()
        self._say(sentence if practice.word else "practice_over", t)

    def _say(self, sentence: str, t: float) -> None:
        if prompter := self.exchange.setting.prompter:
            word = self.voice.practice.word if self.voice.practice else None
            prompter.say(sentence, (word,) if word else (), max(t, self._keeper.t))

    # The view.

    def _look(self, conversation: Conversation) -> View:
        home, practice = self._keeper.home, self.voice.practice
        menu, (path, confirm) = conversation.menu, conversation.screen
        live, choices = self.live, {menu.wake_word, *conversation.choices}

        def tile(word: str) -> Tile:
            return Tile(word, word in live, word in choices, (*path, word) in menu.children)

        repeat = conversation.repeat if conversation.awake else None
        mode: Mode = "awake" if conversation.awake else "asleep"
        if self.enrolling or practice or self.voice.rest_minutes:
            mode = "enrolling" if self.enrolling else "practice" if practice else "resting"
        return View(
            mode=mode,
            wake=tile(menu.wake_word),
            menu=path,
            tiles=tuple(map(tile, menu.children[path])),
            steering=tuple(map(tile, STEERING + OPTIONAL)),
            repeat=tile(repeat) if repeat and repeat not in menu.children[path] else None,
            confirm=confirm,
            again=self._again,
            gathered=tuple(digit[-1] for digit in conversation.gathered),
            heard=self._heard,
            sent=self._sent,
            lit=self._scanner.lit,
            practice=Round(practice.word, practice.done, len(practice.words), practice.last)
            if practice
            else None,
            rest_minutes=self.voice.rest_minutes,
            cue=self.cue,
            calling=self._keeper.alerts.calling,
            devices=tuple(view_devices(home, self._keeper.controller.states)),
            faults=tuple(sorted(self._keeper.health.problems.copy())),
            language=home.config.language,
            looks=home.config.tablet,
            switch_key=home.config.switch.key,
        )


def _is_sure(recognition: Recognition) -> bool:
    return any(guess.word == recognition.word and guess.p >= SURE for guess in recognition.nbest)
