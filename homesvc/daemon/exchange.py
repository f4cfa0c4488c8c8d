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
from homesvc.daemon.recent import NearMisses
from homesvc.dialogue.conversation import Conversation
from homesvc.dialogue.turn import Turn
from homesvc.home.built_in import VOICE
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
    source: str
    manager: str
    waits: bool
    """Whether the next input waits for a command's outcome, however long that takes."""


class Exchange:
    """Used by one thread at a time. Commands go out from threads of their own."""

    def __init__(
        self,
        setting: Setting,
        emit: Callable[[Event], None],
        obey_built_in: Callable[[Goal, float], Action],
        decided: Callable[[Turn], None],
    ) -> None:
        """`decided` is told of each turn before anything slow is done about it."""
        self.conversation: Conversation | None = None
        self.setting = setting
        self.model: str | None = None
        self._emit, self._obey_built_in, self._decided = emit, obey_built_in, decided
        self._dialogue: str | None = None
        self._last_turn: str | None = None
        self._menu: Goal = ()
        self._confirm: Goal | None = None
        self._near_misses = NearMisses()
        self._senders: list[threading.Thread] = []
        self._outcomes: queue.SimpleQueue[Action] = queue.SimpleQueue()

    @property
    def live(self) -> frozenset[str]:
        return self.conversation.live if self.conversation else frozenset()

    def switch_to(self, conversation: Conversation | None, model: str | None) -> None:
        self._end_dialogue("interrupted")
        self.conversation, self.model = conversation, model
        self._menu, self._confirm = (), None

    def hear(self, recognition: Recognition, samples: Samples | None, t: float) -> Turn:
        """Answer an utterance. One that was not addressed to the box is not stored."""
        assert self.conversation
        self.tick(t)
        heard_in = self._menu if self.conversation.awake else None
        turn = self.conversation.hear(recognition, t)
        if turn.addressed:
            heard = Heard(t=t, word=recognition.word, nbest=recognition.nbest)
            self._emit(heard)
            self._answer(heard, samples, heard_in, turn)
        else:
            self._near_misses.note(recognition, samples, t, self.conversation.wake_word)
        return turn

    def press(self, word: str, t: float) -> Turn:
        """Answer a button or the switch. In the journal, a press has no N-best list."""
        assert self.conversation
        self.tick(t)
        heard_in = self._menu if self.conversation.awake else None
        turn = self.conversation.press(word, t)
        self._answer(Heard(t=t, word=word, nbest=()), None, heard_in, turn)
        return turn

    def dismiss(self) -> None:
        """Go to sleep at once, and without a sound."""
        assert self.conversation
        self.conversation.sleep()
        self.switch_to(self.conversation, self.model)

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
        self._emit(waiting)

    def tick(self, t: float) -> None:
        if self.conversation and (turn := self.conversation.tick(t)):
            self._carry_out(turn, t, ending="timeout")
            if not turn.awake:
                self._emit(Asleep(t=t))
        self._report_outcomes(t)

    def finish(self, t: float) -> None:
        for sender in self._senders:
            sender.join()
        self._report_outcomes(t)
        self._end_dialogue("interrupted")

    def _answer(
        self, heard: Heard, samples: Samples | None, heard_in: Goal | None, turn: Turn
    ) -> None:
        if turn.decision == "wake":
            self._end_dialogue("restarted")
        journal = self.setting.journal
        if self._dialogue is None:
            self._dialogue = journal.begin_dialogue(self.setting.source, self.setting.manager)
        for miss, sound in self._near_misses.take(heard.t):
            missed = Entry(miss, sound, self.model, None, "near miss", (), None, {})
            journal.add_turn(self._dialogue, missed)
        decided = (turn.decision, turn.menu, turn.confirm, turn.belief)
        entry = Entry(heard, samples, self.model, heard_in, *decided)
        self._last_turn = journal.add_turn(self._dialogue, entry)
        self._carry_out(turn, heard.t, ending=turn.decision)

    def _carry_out(self, turn: Turn, t: float, ending: str) -> None:
        self._menu, self._confirm = turn.menu, turn.confirm
        self._decided(turn)
        if turn.send:
            job = (turn.send, t, self._dialogue, self._last_turn)
            sender = threading.Thread(target=self._send, args=job, name="command")
            sender.start()
            self._senders = [*filter(threading.Thread.is_alive, self._senders), sender]
        if self.setting.prompter:
            self.setting.prompter.answer(turn, t)
        if turn.send:
            sender.join(None if self.setting.waits else QUICK_SECONDS)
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
                send = self._obey_built_in if goal[0] == VOICE else self.setting.controller.send
                action = send(goal, t)
            self.setting.journal.add_action(action, dialogue, turn)
            self._outcomes.put(action)

    def _report_outcomes(self, t: float) -> None:
        with suppress(queue.Empty):
            while True:
                action = self._outcomes.get_nowait()
                self._emit(action)
                # A built-in command that worked has said so in its own words.
                told = action.goal[0] == VOICE and action.outcome != "failed"
                if self.setting.prompter and not told:
                    self.setting.prompter.announce(action, t)

    def _end_dialogue(self, ending: str) -> None:
        if self._dialogue:
            self.setting.journal.end_dialogue(self._dialogue, ending)
        self._dialogue = None
