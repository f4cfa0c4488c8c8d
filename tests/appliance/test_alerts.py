import json
from contextlib import contextmanager

import numpy as np
from rig.box import Running, append, homesvc
from rig.phone import SECRET, Phone
from rig.servers import wait_for

from homesvc.audio.echo import find_clip
from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import siren
from homesvc.control.controller import Controller
from homesvc.daemon import alerts as module
from homesvc.daemon.alerts import Alerts
from homesvc.home.folder import load_home
from homesvc.home.health import Health

CALL = "Example is calling for help."


@contextmanager
def watching(home, health=None):
    settings, health = load_home(home), health or Health()
    alerts, controller = Alerts(lambda: settings, health), Controller(settings, health)
    alerts.watch(lambda: controller, can_sound=True)
    try:
        yield alerts
    finally:
        alerts.close()


def test_help_reaches_a_phone_without_a_daemon(home, phone):
    append(home / "config.toml", phone.settings)
    action = json.loads(homesvc("--home", home, "do", "help", "--json").stdout)
    assert (action["outcome"], action["notice"]) == ("sent", "help_delivered")
    assert phone.titles() == [CALL]


def test_a_call_is_tried_again_across_a_restart_and_the_person_is_told(
    home, phone, monkeypatch, caplog
):
    monkeypatch.setattr(module, "DELIVERY_SECONDS", 0.1)
    append(home / "config.toml", phone.settings)
    phone.up = False
    with watching(home) as alerts:
        assert alerts.call("").notice == "help_retrying"
        wait_for(lambda: "do not reach phone 1" in caplog.text)
    with watching(home) as alerts:
        assert alerts.calling
        wait_for(lambda: phone.refusals >= 2)
        phone.up = True
        assert alerts.notices.get(timeout=60) == "help_delivered"
        assert alerts.acknowledge()
        wait_for(lambda: len(phone.messages) == 2)
    assert phone.titles() == [CALL, "Someone has answered the call from Example."]
    assert SECRET not in caplog.text + (home / module.FILE).read_text()
    with watching(home) as alerts:
        assert not alerts.calling


def test_a_dead_or_mistyped_phone_does_not_hold_up_another(home, phone):
    with Phone() as dead:
        dead.up = False
        addresses = json.dumps([dead.address, f"nonsense://{SECRET}", phone.address])
        append(home / "config.toml", f"[alerts]\nphones = {addresses}")
        with watching(home) as alerts:
            alerts.call("In the garden")
            wait_for(lambda: dead.refusals >= 2)
    assert [message["message"].splitlines()[0] for message in phone.messages] == ["In the garden"]


def test_a_lasting_fault_is_told_once_and_a_passing_one_never(home, phone):
    append(home / "config.toml", f"{phone.settings}fault_minutes = 0.01")
    phone.seconds_to_reply = 0.5  # The first daemon stops while its message is on the way.
    health = Health()
    health.report("microphone", "Plug it in.")
    with watching(home, health):
        health.report("MQTT broker", "Gone for a moment.")
        health.report("MQTT broker", None)
        assert wait_for(lambda: phone.messages)[0]["message"].splitlines()[0] == "Plug it in."
    with watching(home, health):
        health.report("card", "It is full.")
        wait_for(lambda: len(phone.messages) == 2)
        health.problems.clear()
        wait_for(lambda: len(phone.messages) == 3)
    assert "Plug" not in phone.messages[1]["message"]
    assert "works again" in phone.titles()[2]


def test_a_phones_address_is_not_shown_in_a_mistake(home):
    append(home / "config.toml", f'[alerts]\nphones = [\n"tgram://{SECRET}/1\n]')
    complaint = homesvc("--home", home, "check").stderr
    assert "cannot be read" in complaint
    assert SECRET not in complaint


def test_the_alarm_sounds_with_no_network_until_it_is_acknowledged(home, pulse):
    def sirens(seconds):
        sound, clip = pulse.record(seconds), siren()[: RATE // 2]
        part = sound[find_clip(sound, clip, len(sound) - len(clip)) :][: len(clip)]
        return part.any() and abs(np.corrcoef(part, clip)[0, 1]) > 0.7

    with Running("--home", home, "run", variables=pulse.variables) as daemon:
        daemon.wait_for_text("enrol")
        assert "The alarm is sounding" in homesvc("--home", home, "do", "help").stdout
        wait_for(lambda: sirens(1), 60)
        assert homesvc("--home", home, "acknowledge").returncode == 0
        wait_for(lambda: json.loads((home / module.FILE).read_text())["call"] is None)
        daemon.wait_for_text("acknowledged")
