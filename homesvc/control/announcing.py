"""The box as a device of Home Assistant: its health, its alarm, and an event for each command."""

import hashlib
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from homesvc.control.broker import Broker
from homesvc.control.connection import ANSWER_SECONDS
from homesvc.home.errors import EquipmentError
from homesvc.home.events import Action
from homesvc.home.folder import Home
from homesvc.home.words import HELP

DISCOVERY = "homeassistant"


class Announcer:
    """Made before the broker starts, as the last will is part of connecting."""

    def __init__(self, home: Home, broker: Broker) -> None:
        self.acknowledge: Callable[[], object] = lambda: None
        self._home = home
        self._broker = broker
        self._base = f"homesvc/{home.config.speaker.replace('+', '-')}"
        self._status = f"{self._base}/status"
        self._health = ""
        self._closed = False
        self._events = ThreadPoolExecutor(1, "events")
        broker.will = (self._status, "offline")
        broker.on_connect.append(self._announce)
        broker.listen(f"{DISCOVERY}/status", self._on_birth)
        broker.listen(self._status, self._on_status)
        broker.listen(f"{self._base}/acknowledge", self._on_button)

    def show(self, problems: Mapping[str, str], calling: bool) -> None:
        """Publish the box's health, if it has changed."""
        report = {"fault": _switch(bool(problems)), "help": _switch(calling), "problems": problems}
        if (text := json.dumps(report, ensure_ascii=False)) != self._health:
            self._health = text
            self._broker.tell(f"{self._base}/health", text, retain=True)

    def tell_of(self, action: Action) -> None:
        """An automation may hang on the event, so it is never late, as a command is not."""
        event = {"event_type": " ".join(action.goal), "outcome": action.outcome}
        deadline = monotonic() + ANSWER_SECONDS

        def publish() -> None:
            with suppress(EquipmentError):
                if monotonic() < deadline:
                    self._broker.publish(f"{self._base}/command", json.dumps(event))

        with suppress(RuntimeError):  # The daemon is stopping.
            self._events.submit(publish)

    def close(self) -> None:
        self._events.shutdown()
        self._closed = True
        self._broker.tell(self._status, "offline", retain=True)

    def _announce(self) -> None:
        speaker, health = self._home.config.speaker, f"{self._base}/health"
        # An identifier may hold only ASCII, and a name need not.
        box = f"homesvc_{hashlib.sha256(speaker.encode()).hexdigest()[:12]}"
        goals = dict.fromkeys([*map(" ".join, self._home.menu.commands), HELP])
        entities: dict[tuple[str, str], dict[str, object]] = {
            ("event", "Command"): {"state_topic": f"{self._base}/command", "event_types": [*goals]},
            ("binary_sensor", "Fault"): {
                "state_topic": health,
                "value_template": "{{ value_json.fault }}",
                "json_attributes_topic": health,
                "device_class": "problem",
            },
            ("binary_sensor", "Help"): {
                "state_topic": health,
                "value_template": "{{ value_json.help }}",
                "device_class": "safety",
            },
            ("button", "Acknowledge"): {"command_topic": f"{self._base}/acknowledge"},
        }
        for (kind, name), entity in entities.items():
            entity |= {
                "name": name,
                "unique_id": f"{box}_{name.lower()}",
                "availability_topic": self._status,
                "device": {"identifiers": [box], "name": f"homesvc {speaker}", "model": "homesvc"},
                "origin": {"name": "homesvc"},
            }
            topic = f"{DISCOVERY}/{kind}/{box}/{name.lower()}/config"
            self._broker.tell(topic, json.dumps(entity), retain=True)
        self._broker.tell(self._status, "online", retain=True)
        if self._health:
            self._broker.tell(health, self._health, retain=True)

    def _on_birth(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload == b"online" and not retained and not self._closed:
            self._announce()

    def _on_status(self, _topic: str, payload: bytes, retained: bool) -> None:
        """The broker may notice the death of an earlier connection only after this one began."""
        if payload == b"offline" and not retained and not self._closed:
            self._broker.tell(self._status, "online", retain=True)

    def _on_button(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload and not retained:
            self.acknowledge()


def _switch(on: bool) -> str:
    return "ON" if on else "OFF"
