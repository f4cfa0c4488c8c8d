import os
import time

from rig.box import Running, append, homesvc, objects

from homesvc.control.adding import add_device, ready_devices
from homesvc.daemon import doctor
from homesvc.home.folder import load_home


def examine(home, pulse, *options):
    result = homesvc("--home", home, "doctor", "--json", *options, variables=pulse.variables)
    findings = {}
    for finding in objects(result.stdout):
        findings.setdefault(finding["part"], []).append(f"{finding['verdict']}: {finding['text']}")
    return result.returncode, {part: " ".join(lines) for part, lines in findings.items()}


def test_a_working_box_passes_while_its_daemon_runs(enrolled_home, pulse, broker, phone):
    append(enrolled_home / "config.toml", broker.settings + phone.settings)
    with (
        pulse.hissing(),
        Running("--home", enrolled_home, "run", variables=pulse.variables) as daemon,
    ):
        daemon.wait_for_text("Listening")
        status, found = examine(enrolled_home, pulse, "--message")
    for part in ("microphone", "loudspeaker", "broker", "phones", "disk", "journal", "model"):
        assert found[part].startswith("ok"), found
    assert "% of one core" in found["processor"]
    assert (status, len(phone.messages)) == (0, 1)


def test_each_fault_comes_with_its_remedy(home, pulse, lircd, broker):
    add_device(load_home(home), "lamp", ready_devices()["tasmota-switch"] + "within = 1")
    sections = '[audio]\nloudspeaker = "Gramophone"\n[alerts]\nphones = "07700 900000"'
    append(home / "config.toml", lircd.settings + broker.settings + sections)
    os.utime(home / "config.toml", (time.time() + 1e6,) * 2)
    (home / "speakers/example/journal").mkdir()
    (home / "speakers/example/journal/journal.sqlite").write_bytes(b"rubbish" * 1000)
    status, found = examine(home, pulse)
    remedies = {
        "microphone": "Unmute",
        "loudspeaker": '"Gramophone"',
        "infrared": "lacks KEY_CHANNELDOWN",
        "broker": "lamp does not answer",
        "phones": "ntfys://",
        "journal": "damaged",
        "clock": "set-ntp",
        "model": "homesvc enrol",
    }
    assert {part: text for part, text in remedies.items() if text in found[part]} == remedies
    assert 'no remote "hifi"' in found["infrared"]
    assert (status, lircd.keys()) == (1, [])


def test_a_bit_banged_diode_is_pointed_to_the_pwm_overlay(tmp_path, monkeypatch):
    (tmp_path / "config.txt").write_text("#dtoverlay=pwm-ir-tx\ndtoverlay=gpio-ir-tx,gpio_pin=18\n")
    monkeypatch.setattr(doctor, "BOOT_SETTINGS", [tmp_path / "config.txt"])
    ((verdict, text),) = doctor._overlay()
    assert verdict == "warning"
    assert "replace it with: dtoverlay=pwm-ir-tx" in text
