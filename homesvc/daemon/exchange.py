"""From one recognised utterance to all that follows: commands, prompts, events and the journal."""

import heapq
import queue
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from homesvc.audio.samples import Samples
from homesvc.control.controller import Controller
from homesvc.daemon.prompts import Prompter
from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.turn import Turn
from homesvc.home.events import Action, Asleep, Event, Heard, Hunch, Recognition, Waiting
from homesvc.home.words import Goal
from homesvc.journal.journal import Entry, Journal

HUNCHES = 3
QUICK_SECONDS = 0.25
"""A command that takes longer reports its outcome when it has one, and listening goes on."""
BETWEEN_DIGITS_SECONDS = 0.3
"""Without a gap, a television takes the same digit twice for one long press."""


@dataclass(frozen=True)
class Setting:
    """What an exchange works with, and what it tells the journal about itself."""

    controller: Controller
    journal: Journal
    prompter: Prompter | None
    emit: Callable[[Event], None]
    source: str
    manager: str
    waits: bool
    """Whether the next input waits for a command's outcome, however long that takes."""


class Exchange:
    """Used from the daemon's main thread alone. Commands go out from threads of their own."""

    def __init__(self, setting: Setting) -> None:
        self.conversation: Conversation | None = None
        self._setting = setting
        self._model: str | None = None
        self._dialogue: str | None = None
        self._last_turn: str | None = None
        self._menu: Goal = ()
        self._confirm: Goal | None = None
        self._senders: list[threading.Thread] = []
        self._outcomes: queue.SimpleQueue[Action] = queue.SimpleQueue()

    @property
    def live(self) -> frozenset[str]:
        return self.conversation.live if self.conversation else frozenset()

    def switch_to(self, conversation: Conversation | None, model: str | None) -> None:
        self._end_dialogue("interrupted")
        self.conversation, self._model = conversation, model
        self._menu, self._confirm = (), None

    def hear(self, recognition: Recognition, samples: Samples | None, t: float) -> Turn:
        """Answer an utterance. One that was not addressed to the box leaves no trace."""
        assert self.conversation
        self.tick(t)
        heard_in = self._menu if self.conversation.awake else None
        turn = self.conversation.hear(recognition, t)
        if turn.addressed:
            heard = Heard(t=t, word=recognition.word, nbest=recognition.nbest)
            self._setting.emit(heard)
            if turn.decision == "wake":
                self._end_dialogue("restarted")
            journal = self._setting.journal
            if self._dialogue is None:
                self._dialogue = journal.begin_dialogue(self._setting.source, self._setting.manager)
            decided = (turn.decision, turn.menu, turn.confirm, turn.belief)
            entry = Entry(heard, samples, self._model, heard_in, *decided)
            self._last_turn = journal.add_turn(self._dialogue, entry)
            self._carry_out(turn, t, ending=turn.decision)
        return turn

    def close_answer(self, belief: Mapping[Goal, float], t: float) -> None:
        best = heapq.nlargest(HUNCHES, belief.items(), key=lambda item: item[1])
        waiting = Waiting(
            t=t,
            awake=bool(self.conversation and self.conversation.awake),
            menu=self._menu,
            confirm=self._confirm,
            words=tuple(sorted(self.live)),
            belief=tuple(Hunch(goal=goal, p=p) for goal, p in best),
        )
        self._setting.emit(waiting)

    def tick(self, t: float) -> None:
        if self.conversation and (turn := self.conversation.tick(t)):
            self._carry_out(turn, t, ending="timeout")
            if not turn.awake:
                self._setting.emit(Asleep(t=t))
        self._report_outcomes(t)

    def finish(self, t: float) -> None:
        for sender in self._senders:
            sender.join()
        self._report_outcomes(t)
        self._end_dialogue("interrupted")

    def _carry_out(self, turn: Turn, t: float, ending: str) -> None:
        self._menu, self._confirm = turn.menu, turn.confirm
        if turn.send:
            job = (turn.send, t, self._dialogue, self._last_turn)
            sender = threading.Thread(target=self._send, args=job, name="command")
            sender.start()
            self._senders = [*filter(threading.Thread.is_alive, self._senders), sender]
        if self._setting.prompter:
            self._setting.prompter.answer(turn, t)
        if turn.send:
            sender.join(None if self._setting.waits else QUICK_SECONDS)
            self._report_outcomes(t)
        if not turn.awake:
            self._end_dialogue(ending)

    def _send(self, goals: tuple[Goal, ...], t: float, dialogue: str, turn: str) -> None:
        action = None
        for goal in goals:
            if action and action.outcome == "failed":
                action = Action(t=t, goal=goal, outcome="failed", reason=action.reason)
            else:
                if action and action.outcome != "simulated":
                    time.sleep(BETWEEN_DIGITS_SECONDS)
                action = self._setting.controller.send(goal, t)
            self._setting.journal.add_action(action, dialogue, turn)
            self._outcomes.put(action)

    def _report_outcomes(self, t: float) -> None:
        with suppress(queue.Empty):
            while True:
                action = self._outcomes.get_nowait()
                self._setting.emit(action)
                if self._setting.prompter:
                    self._setting.prompter.announce(action, t)

    def _end_dialogue(self, ending: str) -> None:
        if self._dialogue:
            self._setting.journal.end_dialogue(self._dialogue, ending)
        self._dialogue = None
