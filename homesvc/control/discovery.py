"""The lamps and switches that Zigbee2MQTT and Home Assistant's discovery announce."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from homesvc.control.adding import command_lines, state_lines, toml_line
from homesvc.control.broker import Broker
from homesvc.home.devices import Device
from homesvc.home.errors import HomesvcError, SettingsError
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.reading import parse_settings

QUIET_SECONDS = 0.3
LONGEST_SECONDS = 5
MAX_ANNOUNCEMENTS = 5_000
BRIGHTNESS_STEP = 50
CAN_BE_ASKED = 0b100

_TOPICS = (
    "+/bridge/devices",
    *(f"homeassistant/{kind}/#" for kind in ("light", "switch", "fan", "device")),
)
_ABBREVIATIONS = {
    "cmd_t": "command_topic",
    "stat_t": "state_topic",
    "avty_t": "availability_topic",
    "avty": "availability",
    "pl_on": "payload_on",
    "pl_off": "payload_off",
    "val_tpl": "value_template",
    "stat_val_tpl": "state_value_template",
    "stat_on": "state_on",
    "stat_off": "state_off",
    "ent_cat": "entity_category",
    "dev": "device",
    "cmps": "components",
    "p": "platform",
    "t": "topic",
}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, SettingsError)


@dataclass(frozen=True)
class Offer:
    name: str
    source: str
    """Either "Zigbee2MQTT" or "Home Assistant"."""
    topic: str
    """Where its commands go."""
    text: str
    """A device file for it, for `adding.add_device`."""


def discover(home: Home) -> list[Offer]:
    """Ask the home's broker, on a connection of its own. This switches nothing."""
    if home.config.mqtt is None:
        raise HomesvcError("There is no broker to ask. Set up [mqtt] in config.toml first.")
    announced: dict[str, bytes] = {}

    def keep(topic: str, payload: bytes, _retained: bool) -> None:
        if len(announced) < MAX_ANNOUNCEMENTS:
            announced[topic] = payload

    with closing(Broker(home.config.mqtt, home.root, Health(quiet=True))) as broker:
        for topic in _TOPICS:
            broker.listen(topic, keep)
        broker.start()
        broker.catch_up()
        # MQTT does not mark the last retained message.
        seen, deadline = -1, time.monotonic() + LONGEST_SECONDS
        while seen < (seen := len(announced)) and time.monotonic() < deadline:
            time.sleep(QUIET_SECONDS)
    return read_offers(dict(announced))


def read_offers(announced: dict[str, bytes]) -> list[Offer]:
    """Zigbee2MQTT announces a lamp in both ways, and its own tells more."""
    own: list[Offer] = []
    others: list[Offer] = []
    for topic, payload in announced.items():
        with suppress(*_MALFORMED):
            if topic.endswith("/bridge/devices"):
                for device in json.loads(payload):
                    with suppress(*_MALFORMED):
                        own += _from_zigbee2mqtt(topic.removesuffix("/bridge/devices"), device)
            elif topic.endswith("/config"):
                others += _from_home_assistant(topic.split("/")[1], json.loads(payload))
    known = {offer.topic.removesuffix("/set") for offer in own}
    others = [o for o in others if not known & {o.topic.rsplit("/", n)[0] for n in (1, 2)}]
    return sorted(own + others, key=lambda offer: offer.name.casefold())


def _from_zigbee2mqtt(base: str, device: Any) -> Iterator[Offer]:
    topic = f"{base}/{device['friendly_name']}"
    for exposed in () if device.get("disabled") else device["definition"]["exposes"]:
        if exposed["type"] not in ("light", "switch", "fan"):
            continue
        features = {feature["name"]: feature for feature in exposed["features"]}
        power = features["state"]
        payloads = {way: {power["property"]: power[f"value_{way}"]} for way in ("on", "off")}
        if "brightness" in features:
            step = features["brightness"]["property"].replace("brightness", "brightness_step")
            payloads |= {"up": {step: BRIGHTNESS_STEP}, "down": {step: -BRIGHTNESS_STEP}}
        state = {
            "topic": topic,
            "field": power["property"],
            "availability": f"{topic}/availability",
        }
        if power.get("access", 0) & CAN_BE_ASKED:
            state["ask"] = {"topic": f"{topic}/get", "payload": {power["property"]: ""}}
        name = f"{device['friendly_name']} {exposed.get('endpoint', '')}".strip()
        yield _offer(name, "Zigbee2MQTT", f"{topic}/set", payloads, state)


def _from_home_assistant(kind: str, announcement: Any) -> Iterator[Offer]:
    config = _spell_out(announcement)
    if kind == "device":
        for part in map(_spell_out, config.pop("components").values()):
            if part["platform"] in ("light", "switch", "fan"):
                with suppress(*_MALFORMED):
                    yield from list(_from_home_assistant(part["platform"], config | part))
        return
    schema = config.get("schema", "basic")
    templated = schema == "template" or {"cmd_tpl", "command_template"} & set(config)
    if templated or config.get("entity_category"):
        return

    def full(topic: str) -> str:
        return re.sub("^~|~$", lambda _: str(config["~"]), topic)

    payloads: dict[str, Any] = {
        way: {"state": way.upper()}
        if schema == "json"
        else config.get(f"payload_{way}", way.upper())
        for way in ("on", "off")
    }
    state: dict[str, str] = {}
    template = config.get("state_value_template") or config.get("value_template") or ""
    field = re.fullmatch(r"\{\{\s*value_json\.([\w.]+)\s*\}\}", template)
    on, off = (
        str(config.get(f"state_{way}", config.get(f"payload_{way}", way))).casefold()
        for way in ("on", "off")
    )
    plain = on in ("on", "true", "1") and off in ("off", "false", "0") and (field or not template)
    # A state that cannot be read would make every command seem unanswered.
    if plain and config.get("state_topic") and not set(config["state_topic"]) & set("+#"):
        state = {"topic": full(config["state_topic"])} | ({"field": field[1]} if field else {})
        entries = config.get("availability", [])
        entries = entries if isinstance(entries, list) else [entries]
        listed = [_spell_out(entry)["topic"] for entry in entries]
        if availability := config.get("availability_topic") or (listed and listed[-1]):
            state["availability"] = full(availability)
    names = (config.get("device", {}).get("name"), config.get("name"))
    name = " ".join(dict.fromkeys(filter(None, names))) or kind
    yield _offer(name, "Home Assistant", full(config["command_topic"]), payloads, state)


def _spell_out(config: Any) -> dict[str, Any]:
    return {_ABBREVIATIONS.get(name, name): value for name, value in config.items()}


def _offer(
    name: str, source: str, topic: str, payloads: dict[str, Any], state: dict[str, Any]
) -> Offer:
    name = "".join(filter(str.isprintable, name))[:100]
    opposite = {"on": "off", "off": "on", "up": "down", "down": "up"}
    commands = {
        way: {"topic": topic, "payload": payload, "undo": opposite[way]}
        | ({"repeatable": True} if way in ("up", "down") else {})
        for way, payload in payloads.items()
    }
    lines = [toml_line("name", name), "", *command_lines(commands)]
    if state:
        lines += ["", *state_lines(state)]
    text = "\n".join([*lines, ""])
    text.encode()  # JSON can hold half a character, which no file can.
    parse_settings(Device, text, name)
    return Offer(name, source, topic, text)
