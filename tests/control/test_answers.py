"""Devices that answer over MQTT, brokers that refuse or freeze, and Home Assistant."""

import json
import socket
import threading
from contextlib import ExitStack, closing, suppress

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from rig.box import Running, append, heard
from rig.servers import Bystander, Mosquitto, wait_for

from homesvc.control.adding import add_device, ready_devices
from homesvc.control.broker import Broker
from homesvc.control.controller import Controller
from homesvc.control.discovery import discover
from homesvc.control.infrared import Infrared
from homesvc.home.folder import load_home
from homesvc.home.health import Health


@pytest.fixture
def connect(home):
    with ExitStack() as stack:

        def connect(settings, ready=None):
            append(home / "config.toml", settings)
            if ready:
                add_device(load_home(home), "it", ready_devices()[ready])
            controller = stack.enter_context(closing(Controller(load_home(home), Health())))
            return lambda phrase: controller.send(tuple(phrase.split()), 0)

        yield connect


@pytest.fixture
def old_broker():
    """Puts a front on a broker that refuses MQTT 5 as a 3.1.1 server must."""

    def pipe(source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def serve(door, port):
        with suppress(OSError):
            while client := door.accept()[0]:
                if b"MQTT\x05" in (hello := client.recv(4096)):
                    with client:
                        client.sendall(b"\x20\x02\x00\x01")
                    continue
                (server := socket.create_connection(("127.0.0.1", port))).sendall(hello)
                for pair in [(client, server), (server, client)]:
                    threading.Thread(target=pipe, args=pair, daemon=True).start()

    def front(broker):
        threading.Thread(target=serve, args=[door, broker.port], daemon=True).start()
        return f'[mqtt]\nhost = "127.0.0.1"\nport = {door.getsockname()[1]}\n'

    with socket.create_server(("127.0.0.1", 0)) as door:
        yield front


@pytest.mark.parametrize(
    ("ready", "word", "command", "answer"),
    [
        (
            "zigbee2mqtt-lamp",
            "on",
            ("zigbee2mqtt/lamp/set", '{"state": "ON"}'),
            ("zigbee2mqtt/lamp", '{"state":"ON","brightness":215}'),
        ),
        ("tasmota-switch", "off", ("cmnd/lamp/POWER", "OFF"), ("stat/lamp/POWER", "OFF")),
        (
            "shelly-gen1-switch",
            "on",
            ("shellies/lamp/relay/0/command", "on"),
            ("shellies/lamp/relay/0", "on"),
        ),
        # It was on already, so it reports only when it is asked.
        (
            "shelly-switch",
            "on",
            ("lamp/command/switch:0", "status_update"),
            ("lamp/status/switch:0", '{"id":0,"output":true}'),
        ),
        ("fan", "speed two", ("cmnd/fan/FanSpeed", "2"), ("stat/fan/RESULT", '{"FanSpeed":2}')),
        (
            "door",
            "open",
            ("zigbee2mqtt/door/set", '{"state": "UNLOCK"}'),
            ("zigbee2mqtt/door", '{"state":"UNLOCK"}'),
        ),
    ],
)
def test_a_device_that_answers_is_confirmed(
    connect, broker, bystander, ready, word, command, answer
):
    bystander.replies[command] = answer
    assert connect(broker.settings, ready)(f"it {word}").outcome == "confirmed"


def test_all_ready_files_fit_in_one_home_and_the_door_waits_for_a_yes(home):
    for name, text in ready_devices().items():
        add_device(load_home(home), name, text)
    assert load_home(home).menu.guarded == {("door", "open"), ("door", "lock")}


@pytest.mark.parametrize("offline", [None, "offline", '{"state":"offline"}'])
def test_the_person_is_told_of_a_lamp_that_does_not_answer(
    home, connect, broker, bystander, offline
):
    add_device(load_home(home), "it", ready_devices()["zigbee2mqtt-lamp"] + "within = 1")
    bystander.publish("zigbee2mqtt/lamp", '{"state":"ON"}', retain=True)  # From before it died.
    if offline:
        bystander.publish("zigbee2mqtt/lamp/availability", offline, retain=True)
    send = connect(broker.settings)
    action = send("it on")
    assert (action.outcome, action.notice, action.about) == ("failed", "unanswered", ("it",))
    assert ("is offline" if offline else "did not answer") in action.reason
    assert send("it up").outcome == ("failed" if offline else "sent")
    assert [topic for topic, _ in bystander.messages].count("zigbee2mqtt/lamp/set") == 2


def test_state_arrives_again_after_a_broker_restart_and_a_bad_message(connect, broker):
    send = connect(broker.settings, "tasmota-switch")
    for _ in range(2):
        with Bystander(broker) as lamp:
            lamp.replies["cmnd/lamp/POWER", "ON"] = ("stat/lamp/POWER", "ON")
            lamp.publish("stat/lamp/POWER", b"\xff{", retain=True)
            assert send("it on").outcome == "confirmed"
        broker.stop()
        broker.start()


def test_a_failing_listener_does_not_end_the_connection_nor_hear_retained_messages(
    home, broker, bystander
):
    append(home / "config.toml", broker.settings)
    bystander.publish("button", "retained", retain=True)
    presses = []
    with closing(Controller(load_home(home), Health())) as controller:
        controller.listen("button", lambda payload: presses.append(payload) or 1 / 0)
        assert controller.send(("light", "on"), 0).outcome == "sent"
        bystander.publish("button", "one")
        bystander.publish("button", "two")
        wait_for(lambda: b"two" in presses)
    assert presses == [b"one", b"two"]


@pytest.mark.parametrize("old", [False, True], ids=["MQTT 5", "MQTT 3.1.1"])
def test_a_message_that_an_access_list_drops_has_failed(
    home, connect, short_folder, old_broker, old
):
    (short_folder / "acl").write_text("topic readwrite cmnd/#\ntopic read zigbee2mqtt/#\n")
    (home / "devices/plug.toml").write_text('[command]\ntopic = "cmnd/plug"\npayload = "ON"')
    options = f"allow_anonymous true\nacl_file {short_folder / 'acl'}"
    with Mosquitto(short_folder / "guarded", options) as broker:
        send = connect(old_broker(broker) if old else broker.settings)
        assert send("plug").outcome == "sent"
        action = send("light on")
    assert action.outcome == "failed"
    assert "access list" in action.reason


def test_a_broker_that_freezes_just_after_answering_delivers_nothing_late(
    connect, broker, bystander, monkeypatch
):
    send, catch_up = connect(broker.settings), Broker.catch_up
    with monkeypatch.context() as patch:
        patch.setattr(Broker, "catch_up", lambda self: (catch_up(self), broker.freeze())[0])
        assert send("light on").outcome == "failed"
    broker.thaw()
    wait_for(lambda: send("light off").outcome == "sent")
    assert wait_for(lambda: bystander.messages) == [("zigbee2mqtt/lamp/set", '{"state": "OFF"}')]


def test_a_lircd_that_freezes_just_after_answering_sends_nothing_late(lircd):
    class FreezeOnAnswer(Health):
        def report(self, part, problem):
            if problem is None:
                lircd.freeze()

    with pytest.raises(Exception, match="does not answer"):
        Infrared(lircd.socket, FreezeOnAnswer()).press("tv", "KEY_POWER")
    lircd.thaw()
    Infrared(lircd.socket, Health()).press("tv", "KEY_MUTE")
    assert lircd.keys() == ["KEY_MUTE"]


def test_the_broker_does_not_keep_a_command_for_a_lamp_that_is_away(connect, broker):
    got = []

    def visit(until):
        lamp = Client(CallbackAPIVersion.VERSION2, "lamp", clean_session=False)
        lamp.on_message = lambda _c, _u, message: got.append(message.payload)
        lamp.connect("127.0.0.1", broker.port)
        lamp.subscribe("zigbee2mqtt/lamp/set", qos=1)
        lamp.publish("zigbee2mqtt/lamp/set", until, qos=1)
        wait_for(lambda: lamp.loop() or until in got)
        lamp.disconnect()

    visit(b"first")
    assert connect(broker.settings)("light on").outcome == "sent"
    threading.Event().wait(4.1)
    visit(b"second")
    assert set(got) == {b"first", b"second"}


def test_lamps_and_switches_are_discovered_and_work(home, connect, broker, bystander):
    power = {
        "name": "state",
        "property": "state",
        "value_on": "ON",
        "value_off": "OFF",
        "access": 7,
    }
    features = [power, {"name": "brightness", "property": "brightness"}]
    devices = [
        {"friendly_name": "Coordinator", "definition": None},
        {
            "friendly_name": "hall/lamp",
            "definition": {"exposes": [{"type": "light", "features": features}]},
        },
    ]
    kettle = {
        "~": "kitchen/kettle",
        "cmd_t": "~/set",
        "stat_t": "~/state",
        "name": 'Ann\'s "kettle"',
    }
    announced = {
        "zigbee2mqtt/bridge/devices": devices,
        "homeassistant/light/0x01/light/config": {"command_topic": "zigbee2mqtt/hall/lamp/set"},
        "homeassistant/switch/kettle/config": kettle,
        "homeassistant/switch/broken/config": [],
    }
    for topic, content in announced.items():
        bystander.publish(topic, json.dumps(content), retain=True)
    append(home / "config.toml", broker.settings)
    offers = discover(load_home(home))
    assert [offer.name for offer in offers] == ['Ann\'s "kettle"', "hall/lamp"]
    for word, offer in zip(["kettle", "hall"], offers, strict=True):
        add_device(load_home(home), word, offer.text)
    bystander.replies["kitchen/kettle/set", "ON"] = ("kitchen/kettle/state", "ON")
    send = connect("")
    assert [send("kettle on").outcome, send("hall up").outcome] == ["confirmed", "sent"]


def test_home_assistant_learns_of_the_box_its_commands_and_its_death(home, broker, bystander):
    def seen(ending):
        return [text for topic, text in bystander.announcements if topic.endswith(ending)]

    append(home / "config.toml", broker.settings)
    with Running("--home", home, "run", "--heard", "-") as daemon:
        entity = json.loads(wait_for(lambda: seen("/command/config"))[0])
        assert "tv volume up" in entity["event_types"]
        daemon.type(heard("house tv volume up"))
        event = json.loads(wait_for(lambda: seen(entity["state_topic"]))[0])
        assert event == {"event_type": "tv volume up", "outcome": "simulated"}
        assert json.loads(wait_for(lambda: seen("/health"))[-1])["fault"] == "OFF"
        bystander.publish("homeassistant/status", "online")
        wait_for(lambda: len(seen("/command/config")) == 2)
        (home / "devices/tv.toml").write_text("broken")
        wait_for(lambda: "tv.toml" in seen("/health")[-1])
        assert seen(entity["availability_topic"])[-1] == "online"
        daemon.process.kill()
        wait_for(lambda: seen(entity["availability_topic"])[-1] == "offline")
    with Bystander(broker) as latecomer:
        latecomer.publish("last", "word")
        wait_for(lambda: latecomer.messages)
        assert entity["state_topic"] not in dict(latecomer.announcements)
