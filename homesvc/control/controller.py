"""Carries out a goal's plan. A command is sent now or reported as failed, never late."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from homesvc.control.infrared import Infrared
from homesvc.control.states import POWER, States
from homesvc.home.errors import EquipmentError
from homesvc.home.events import Action, Outcome
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.plans import Pause, Press, Publish
from homesvc.home.words import Goal

if TYPE_CHECKING:
    from homesvc.control.broker import Broker

RETRY_SECONDS = 2

Result = tuple[Outcome, str | None]


class Controller:
    """`send` blocks for as long as the plan lasts. Threads may send different goals at once."""

    def __init__(self, home: Home, health: Health) -> None:
        self.states = States(home.menu.devices)
        self._home = home
        self._health = health
        settings = home.config.infrared
        self._infrared = Infrared(home.root / settings.socket, health) if settings else None
        self._under_way = {goal: threading.Lock() for goal in home.plans}
        self._closed = threading.Event()

    def watch(self) -> None:
        """Connect now, so that a fault is named before the person meets it."""
        if self._infrared:
            threading.Thread(target=self._await_lircd, name="lircd", daemon=True).start()
        _ = self._broker

    def send(self, goal: Goal, t: float) -> Action:
        self._home.menu.require(goal)
        # Two runs of one sequence would interleave their digits.
        if not self._under_way[goal].acquire(timeout=RETRY_SECONDS):
            return Action(t=t, goal=goal, outcome="failed", reason="It is still being sent.")
        try:
            outcome, reason = _sum_up(self._follow_plan(goal))
        finally:
            self._under_way[goal].release()
        return Action(t=t, goal=goal, outcome=outcome, reason=reason)

    def interrupt(self) -> None:
        """End the sequences that are under way at their next pause."""
        self._closed.set()

    def close(self) -> None:
        self.interrupt()
        if broker := vars(self).get("_broker"):
            broker.close()

    @cached_property
    def _broker(self) -> "Broker | None":
        if self._home.config.mqtt is None:
            return None
        from homesvc.control.broker import Broker  # paho and ssl would slow every infrared `do`

        return Broker(self._home.config.mqtt, self._home.root, self.states, self._health)

    def _await_lircd(self) -> None:
        while self._infrared and not self._infrared.answers():
            if self._closed.wait(RETRY_SECONDS):
                return

    def _follow_plan(self, goal: Goal) -> list[Result]:
        results: list[Result] = []
        # After a lost digit the rest would choose a wrong channel, but other devices can go on.
        failed_devices: set[str] = set()
        plan = self._home.plans[goal]
        for part in plan:
            if isinstance(part, Pause):
                if self._closed.wait(part.seconds):
                    return [*results, ("failed", "The box was stopped before the last step.")]
            elif part.goal[0] not in failed_devices:
                try:
                    if isinstance(part, Publish):
                        results.append(self._publish(part))
                    else:
                        results.append(self._press(part, alone=part.goal == goal))
                except EquipmentError as error:
                    failed_devices.add(part.goal[0])
                    results.append(("failed", str(error)))
        return results

    def _publish(self, message: Publish) -> Result:
        if self._broker:
            self._broker.publish(message.topic, message.payload)
        self.states.note_sent(message.goal)
        return ("sent" if self._broker else "simulated"), None

    def _press(self, press: Press, alone: bool) -> Result:
        if self._infrared:
            if press.toggles and (needless := self._check_toggle(press, alone)):
                return needless
            self._infrared.press(press.remote, press.key)
        self.states.note_sent(press.goal)
        return ("sent" if self._infrared else "simulated"), None

    def _check_toggle(self, press: Press, alone: bool) -> Result | None:
        """The result, if the power key must not be pressed."""
        word, wanted = press.goal[0], POWER.get(press.goal[1:])
        if wanted is None or self._home.menu.devices[word].state is None:
            return None
        try:
            if self._broker:
                self._broker.catch_up()
        except EquipmentError:
            self.states.forget_reports()
        device = self.states.appearance(word)
        if device.reported:
            already = f"{word} is {press.goal[1]} already."
            return ("confirmed", already) if device.on == wanted else None
        if self.states.is_settling(word):
            just_now = f"{word} was switched {press.goal[1]} a moment ago."
            return ("sent", just_now) if device.on == wanted else None
        if alone:
            return None
        raise EquipmentError(
            f"{word} has not reported whether it is on, so its power key was left alone. "
            f"Check [state] in devices/{word}.toml."
        )


def _sum_up(results: list[Result]) -> Result:
    """The least certain of the steps' outcomes, with their reasons."""
    outcomes = {outcome for outcome, _ in results}
    reasons = list(dict.fromkeys(reason for _, reason in results if reason))
    if "simulated" in outcomes and len(outcomes) > 1:
        reasons.append("Some of its steps were only simulated.")
    order: tuple[Outcome, ...] = ("failed", "sent", "simulated", "confirmed")
    outcome: Outcome = next((outcome for outcome in order if outcome in outcomes), "sent")
    return outcome, " ".join(reasons) or None
