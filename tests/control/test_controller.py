import shutil
import subprocess
import threading
from contextlib import ExitStack, closing

import pytest
from rig.box import append
from rig.servers import SEARCH_PATH, Bystander, Mosquitto, wait_for

from homesvc.control.controller import Controller
from homesvc.home.folder import load_home
from homesvc.home.health import Health

LAMP_OFF = ("zigbee2mqtt/lamp/set", '{"state": "OFF"}')
PLUG = '[state]\ntopic = "plug"\nfield = "ENERGY.Power"\non_above = 15'


@pytest.fixture
def connect(home):
    """Gives a function that sends a phrase, in a home with these sections in its config."""
    with ExitStack() as stack:

        def connect(*sections):
            append(home / "config.toml", "".join(sections))
            controller = stack.enter_context(closing(Controller(load_home(home), Health())))
            return lambda phrase: controller.send(tuple(phrase.split()), 0)

        yield connect


def add_scene(home, steps):
    (home / "devices/scene.toml").write_text(f"[command]\nsteps = [{steps}]")


def test_commands_are_marked_as_simulated_without_equipment(connect):
    send = connect()
    assert [send("tv on").outcome, send("light on").outcome] == ["simulated"] * 2


def test_a_sequence_goes_out_in_order_across_devices(home, connect, lircd, broker, bystander):
    steps = '{do="tv channel two"}, {pause=0.1}, {do="tv channel one"}, {do="light off"}'
    add_scene(home, steps)
    assert connect(lircd.settings, broker.settings)("scene").outcome == "sent"
    assert lircd.keys() == ["KEY_2", "KEY_1"]
    assert wait_for(lambda: bystander.messages) == [LAMP_OFF]


def test_a_lost_digit_ends_that_devices_steps_but_not_the_others(
    home, connect, lircd, broker, bystander
):
    add_scene(home, '{do="tv guide ok"}, {do="tv channel one"}, {do="light off"}')
    action = connect(lircd.settings, broker.settings)("scene")
    assert action.outcome == "failed"
    assert "KEY_OK" in action.reason
    assert lircd.keys() == []
    assert wait_for(lambda: bystander.messages) == [LAMP_OFF]


def test_another_command_goes_out_during_a_sequences_pause(home, connect, lircd):
    add_scene(home, '{do="tv channel one"}, {pause=30}, {do="tv channel two"}')
    send = connect(lircd.settings)
    threading.Thread(target=send, args=["scene"]).start()
    wait_for(lircd.keys)
    assert send("tv mute").outcome == "sent"
    assert lircd.keys() == ["KEY_1", "KEY_MUTE"]


def test_keys_fail_while_lircd_is_down_and_work_once_it_is_back(connect, lircd):
    send = connect(lircd.settings)
    lircd.stop()
    action = send("tv mute")
    assert action.outcome == "failed"
    assert str(lircd.socket) in action.reason
    lircd.start()
    assert send("tv volume up").outcome == "sent"
    assert lircd.keys() == ["KEY_VOLUMEUP"]


def test_a_key_is_not_sent_late_by_a_frozen_lircd(connect, lircd):
    send = connect(lircd.settings)
    lircd.freeze()
    assert send("tv on").outcome == "failed"
    lircd.thaw()
    assert send("tv mute").outcome == "sent"
    assert lircd.keys() == ["KEY_MUTE"]


def test_command_is_not_delivered_late_after_broker_restart(connect, broker):
    send = connect(broker.settings)
    assert send("light up").outcome == "sent"
    broker.stop()
    assert send("light on").outcome == "failed"
    broker.start()
    wait_for(lambda: send("light off").outcome == "sent")
    assert (broker.folder / "output").read_text().count("Received PUBLISH") == 1


def test_command_is_not_delivered_late_by_a_frozen_broker(connect, broker, bystander):
    send = connect(broker.settings)
    assert send("light off").outcome == "sent"
    wait_for(lambda: bystander.messages)
    broker.freeze()
    assert send("light on").outcome == "failed"
    broker.thaw()
    wait_for(lambda: send("light off").outcome == "sent")
    wait_for(lambda: len(bystander.messages) > 1)
    assert bystander.messages == [LAMP_OFF, LAMP_OFF]


def test_a_command_is_not_retained(connect, broker):
    assert connect(broker.settings)("light on").outcome == "sent"
    with Bystander(broker) as latecomer:
        latecomer.publish("last", "word")
        assert wait_for(lambda: latecomer.messages) == [("last", "word")]


def test_a_power_key_is_sent_whenever_asked_if_no_state_is_reported(connect, lircd):
    send = connect(lircd.settings)
    send("tv on")
    send("tv on")
    assert lircd.keys() == ["KEY_POWER"] * 2


def test_a_power_key_is_sent_only_if_the_reported_state_differs(
    home, connect, lircd, broker, bystander
):
    append(home / "devices/tv.toml", PLUG)
    bystander.publish("plug", '{"ENERGY": {"Power": 80}}', retain=True)
    send = connect(lircd.settings, broker.settings)
    assert (send("tv on").outcome, lircd.keys()) == ("confirmed", [])
    bystander.publish("plug", b"\xff{not json")
    bystander.publish("plug", '{"ENERGY": {"Power": 0.4}}')
    assert (send("tv off").outcome, lircd.keys()) == ("confirmed", [])
    assert (send("tv on").outcome, lircd.keys()) == ("sent", ["KEY_POWER"])
    send("tv on")
    assert lircd.keys() == ["KEY_POWER"], "the plug has had no time to notice"


def test_a_sequence_leaves_a_power_key_alone_while_the_state_is_unknown(
    home, connect, lircd, broker
):
    append(home / "devices/tv.toml", PLUG)
    add_scene(home, '{do="tv off"}')
    send = connect(lircd.settings, broker.settings)
    assert (send("scene").outcome, lircd.keys()) == ("failed", [])
    assert (send("tv off").outcome, lircd.keys()) == ("sent", ["KEY_POWER"])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ('password = "open sesame"\ntls = true\nca_file = "ca.pem"', None),
        ('password = "open barley"\ntls = true\nca_file = "ca.pem"', '"password"'),
        ('password = "open sesame"\ntls = true', "cannot be trusted"),
        ('password = "open sesame"\ntls = true\nca_file = "lost.pem"', "lost.pem"),
        ('password = "open sesame"', '"tls"'),
    ],
)
def test_a_secured_broker_is_reached_or_the_wrong_setting_is_named(
    home, connect, short_folder, settings, complaint
):
    certificate, key, users = home / "ca.pem", short_folder / "key", short_folder / "users"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    add_user = shutil.which("mosquitto_passwd", path=SEARCH_PATH)
    subprocess.run([add_user, "-c", "-b", users, "box", "open sesame"], check=True)
    options = f"certfile {certificate}\nkeyfile {key}\npassword_file {users}"
    with Mosquitto(short_folder / "secured", options) as broker:
        action = connect(broker.settings, f'username = "box"\n{settings}')("light on")
    assert action.outcome == ("failed" if complaint else "sent")
    assert complaint is None or (complaint in action.reason and "open " not in action.reason)
