import subprocess
import sys

import pytest
from rig.box import append, homesvc, objects, snapshot
from rig.remotes import flipper


def test_a_new_home_passes_its_check_and_is_not_changed_by_it(tmp_path):
    assert homesvc("init", tmp_path / "a home").returncode == 0
    before = snapshot(tmp_path)
    result = homesvc("--home", tmp_path / "a home", "check")
    assert result.returncode == 0
    assert "36 words and 63 commands" in result.stdout
    assert snapshot(tmp_path) == before


def test_check_warns_of_a_misspelt_key_and_of_a_language_that_it_lacks(home, tmp_path):
    (file := tmp_path / "fan.ir").write_text(flipper(Power=("NEC", 4, 8), Mute=("NEC", 4, 9)))
    homesvc("--home", home, "remote", "import", file)
    assert "Warning" not in homesvc("--home", home, "check").stdout
    append(home / "devices/fan.toml", 'hush = { key = "KEY_MUTTE" }')
    (home / "config.toml").write_text('speaker = "example"\nlanguage = "hindi"')
    shown = homesvc("--home", home, "check").stdout
    assert 'fan.toml: its remote has no key "KEY_MUTTE". Did you mean "KEY_MUTE"?' in shown
    assert '"hindi" is none of: en, hi' in shown


def test_a_model_number_does_not_become_a_word_to_say(home, tmp_path):
    (file := tmp_path / "Samsung_BN59.ir").write_text(flipper(Power=("NEC", 4, 8)))
    before = snapshot(home)
    assert "--as tv" in homesvc("--home", home, "remote", "import", file).stderr
    assert snapshot(home) == before


def test_a_terminal_that_lacks_a_letter_still_gets_the_answer(home):
    (home / "devices/fan.toml").write_text('name = "Zoë"\n[commands]\non = { key = "KEY_OK" }')
    result = homesvc("--home", home, "check", variables={"PYTHONIOENCODING": "ascii"})
    assert "fan (Zo\\xeb)" in result.stdout


def test_do_sends_a_key_with_no_daemon_and_no_enrolment(home, lircd):
    append(home / "config.toml", lircd.settings)
    result = homesvc("--home", home, "do", "TV", "Volume up", "--json")
    assert [(a["goal"], a["outcome"]) for a in objects(result.stdout)] == [
        (["tv", "volume", "up"], "sent")
    ]
    assert lircd.keys() == ["KEY_VOLUMEUP"]


def test_do_fails_with_one_message_when_the_broker_is_away(home, broker):
    append(home / "config.toml", broker.settings)
    broker.stop()
    result = homesvc("--home", home, "do", "light", "on")
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert f"127.0.0.1:{broker.port}" in message


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("do tv volum up", 'Did you mean "tv volume up"?'),
        ("do tv volume", "up, down"),
        ("recognise x.wav", "enrol"),
        ("run --audio x.wav", "x.wav"),
        ("run --heard - --manager tre", 'Did you mean "tree"?'),
        ("run --heard - --audio x.wav", "not both"),
        ("enrol hose", 'Did you mean "house"?'),
        ("enrol --from nowhere", "nowhere"),
        ("enrol --train", "No word"),
    ],
)
def test_a_mistake_gets_one_message(home, arguments, complaint):
    result = homesvc("--home", home, *arguments.split())
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert complaint in message


@pytest.mark.parametrize("arguments", ["--help", "check", "do tv on"])
def test_quick_commands_load_no_numerical_library(home, arguments):
    program = ["-X", "importtime", "-c", "from homesvc.cli import main; main()"]
    command = [sys.executable, *program, "--home", home, *arguments.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert " numpy" not in imports


def test_the_demo_does_all_its_tasks_despite_a_mumble():
    result = homesvc("demo")
    assert result.returncode == 0
    assert "mumbles" in result.stdout
    assert "5 of 5 tasks were done" in result.stdout
