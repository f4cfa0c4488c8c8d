"""Carries out a goal's plan. A command is sent now or reported as failed, never late."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from homesvc.control.infrared import Infrared
from homesvc.control.states import States
from homesvc.home.errors import EquipmentError
from homesvc.home.events import Action, Outcome
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.plans import Call, Pause, Press, Publish, power
from homesvc.home.words import HELP, Goal

if TYPE_CHECKING:
    from homesvc.control.announcing import Announcer
    from homesvc.control.broker import Broker, Handler

RETRY_SECONDS = 2
ASK_AFTER_SECONDS = 0.7
"""Some devices report only a change, so one that stays silent for this long is asked."""


class Result(NamedTuple):
    outcome: Outcome
    reason: str | None = None
    notice: str | None = None
    about: Goal = ()


class Controller:
    """`send` blocks for as long as the plan lasts. Threads may send different goals at once."""

    def __init__(
        self, home: Home, health: Health, call: Callable[[str], Result] | None = None
    ) -> None:
        """`call` raises the alarm, with a text for the phones."""
        self.states = States(home.menu.devices)
        self.announcer: Announcer | None = None
        self._home = home
        self._health = health
        self._call = call or (lambda _: Result("simulated"))
        settings = home.config.infrared
        self._infrared = Infrared(home.root / settings.socket, health) if settings else None
        self._plans = {(HELP,): (Call((HELP,), ""),), **home.plans}
        self._under_way = {goal: threading.Lock() for goal in self._plans}
        self._listeners: list[tuple[str, Handler]] = [
            (topic, self.states.report) for topic in self.states.topics
        ]
        self._connected: Broker | None = None
        self._connecting = threading.Lock()
        self._closed = threading.Event()

    def watch(self) -> None:
        """Stay in touch, as a daemon does, so that a fault is named before the person meets it."""
        if self._infrared:
            threading.Thread(target=self._watch_lircd, name="lircd", daemon=True).start()
        else:
            self._health.report("infrared sender", None)
        if self._broker(announce=True) is None:
            self._health.report("MQTT broker", None)

    def listen(self, topic: str, handler: Callable[[bytes], None]) -> None:
        """Pass on a topic's messages. A retained one is old news, and is dropped."""
        self._listeners.append((topic, lambda _, payload, old: None if old else handler(payload)))
        if self._connected:
            self._connected.listen(*self._listeners[-1])

    def send(self, goal: Goal, t: float) -> Action:
        if goal not in self._plans:
            self._home.menu.require(goal)
        # Two runs of one sequence would interleave their digits.
        turn = self._under_way[goal] if len(self._plans[goal]) > 1 else threading.Lock()
        if not turn.acquire(timeout=RETRY_SECONDS):
            return Action(t=t, goal=goal, outcome="failed", reason="It is still being sent.")
        try:
            action = Action(t=t, goal=goal, **_sum_up(self._follow_plan(goal))._asdict())
        finally:
            turn.release()
        if self.announcer:
            self.announcer.tell_of(action)
        return action

    def interrupt(self) -> None:
        """End the sequences that are under way at their next pause."""
        self._closed.set()

    def close(self) -> None:
        self.interrupt()
        if self.announcer:
            self.announcer.close()
        if self._connected:
            self._connected.close()

    def _broker(self, announce: bool = False) -> Broker | None:
        if (settings := self._home.config.mqtt) is None:
            return None
        # paho and ssl would slow every infrared `do`.
        from homesvc.control.announcing import Announcer
        from homesvc.control.broker import Broker

        with self._connecting:
            if self._connected is None:
                broker = self._connected = Broker(settings, self._home.root, self._health)
                for topic, handler in self._listeners:
                    broker.listen(topic, handler)
                broker.on_loss.append(self.states.forget_reports)
                if announce:
                    broker.on_connect.append(lambda: self._ask(*self.states.settings))
                if announce and settings.announce:
                    self.announcer = Announcer(self._home, broker)
                broker.start()
        return self._connected

    def _ask(self, *words: str) -> None:
        for word in words:
            if self._connected and (ask := self.states.settings[word].ask):
                self._connected.tell(ask.topic, ask.payload)

    def _watch_lircd(self) -> None:
        assert self._infrared
        if any(self._home.root.glob("devices/*.lircd.conf")):
            self._infrared.reread_remotes()
        self._infrared.watch(self._closed)

    def _follow_plan(self, goal: Goal) -> list[Result]:
        results: list[Result] = []
        # After a lost digit the rest would choose a wrong channel, but other devices can go on.
        failed_devices: set[str] = set()
        for part in self._plans[goal]:
            if isinstance(part, Pause):
                if self._closed.wait(part.seconds):
                    return [*results, Result("failed", "The box was stopped before the last step.")]
            elif isinstance(part, Call):
                results.append(self._call(part.text))
            elif part.goal[0] not in failed_devices:
                try:
                    if isinstance(part, Publish):
                        results.append(self._publish(part))
                    else:
                        results.append(self._press(part, alone=part.goal == goal))
                except EquipmentError as error:
                    results.append(Result("failed", str(error)))
                if results[-1].outcome == "failed":
                    failed_devices.add(part.goal[0])
        return results

    def _publish(self, message: Publish) -> Result:
        word, broker = message.goal[0], self._broker()
        if broker is None:
            self.states.note_sent(message.goal)
            return Result("simulated")
        if message.expect:
            broker.catch_up()  # An earlier report must not pass for the answer.
        mark = self.states.mark(word)
        heard = broker.publish(message.topic, message.payload)
        result = Result("sent", None if heard else f'Nothing listens to "{message.topic}".')
        if message.expect:
            result = self._await_answer(word, message.expect, mark)
        elif self.states.appearance(word).offline:
            result = self._unanswered(word)
        if result.outcome != "failed":
            self.states.note_sent(message.goal, settles=not message.expect)
        return result

    def _await_answer(self, word: str, wanted: str, mark: int) -> Result:
        state = self.states.settings[word]
        deadline = time.monotonic() + state.within
        while not self.states.awaits(word, wanted, mark, ASK_AFTER_SECONDS):
            if state.ask is None and self.states.shows(word, wanted):
                return Result("sent", f"{word} had last reported {wanted} already.")
            if time.monotonic() > deadline or self._closed.is_set():
                return self._unanswered(word)
            self._ask(word)
        return Result("confirmed")

    def _unanswered(self, word: str) -> Result:
        fault = "is offline" if self.states.appearance(word).offline else "did not answer"
        advice = f"Check its power, and [state] in devices/{word}.toml."
        return Result("failed", f"{word} {fault}. {advice}", "unanswered", (word,))

    def _press(self, press: Press, alone: bool) -> Result:
        if self._infrared:
            if press.toggles and (needless := self._check_toggle(press, alone)):
                return needless
            self._infrared.press(press.remote, press.key)
        self.states.note_sent(press.goal, settles=True)
        return Result("sent" if self._infrared else "simulated")

    def _check_toggle(self, press: Press, alone: bool) -> Result | None:
        """The result, if the power key must not be pressed."""
        word, wanted = press.goal[0], power(press.goal)
        if wanted is None or word not in self.states.settings:
            return None
        self._refresh(word)
        device = self.states.appearance(word)
        if device.reported:
            already = f"{word} is {press.goal[1]} already."
            return Result("confirmed", already) if device.on == wanted else None
        if self.states.is_settling(word):
            just_now = f"{word} was switched {press.goal[1]} a moment ago."
            return Result("sent", just_now) if device.on == wanted else None
        if alone:
            return None
        raise EquipmentError(
            f"{word} has not reported whether it is on, so its power key was left alone. "
            f"Check [state] in devices/{word}.toml."
        )

    def _refresh(self, word: str) -> None:
        """A plug may report only every few minutes, and someone may have used the remote since."""
        with suppress(EquipmentError):
            if broker := self._broker():
                broker.catch_up()
                if self.states.settings[word].ask:
                    mark = self.states.mark(word)
                    self._ask(word)
                    self.states.awaits(word, None, mark, ASK_AFTER_SECONDS)
                return
        self.states.forget_reports()


def _sum_up(results: list[Result]) -> Result:
    """The least certain of the steps' outcomes, with their reasons."""
    outcomes = {result.outcome for result in results}
    reasons = list(dict.fromkeys(result.reason for result in results if result.reason))
    if "simulated" in outcomes and len(outcomes) > 1:
        reasons.append("Some of its steps were only simulated.")
    order: tuple[Outcome, ...] = ("failed", "sent", "simulated", "confirmed")
    outcome: Outcome = next((outcome for outcome in order if outcome in outcomes), "sent")
    told = next((r for r in results if r.notice and r.outcome == outcome), Result(outcome))
    return told._replace(reason=" ".join(reasons) or None)
