"""The installed daemon, with sound going in and pulses and messages coming out."""

import shutil

import numpy as np
import pytest
from rig import use, voice
from rig.box import TRAINING_SECONDS, Running, append, homesvc, objects, query_journal
from rig.servers import wait_for

from homesvc.home.folder import load_home
from homesvc.speech.model import model_path


def start(home, pulse):
    return Running("--home", home, "run", "--json", variables=pulse.variables)


def wake(daemon, pulse):
    """Say the wake word until it is heard, as the microphone opens in its own time."""
    before = len(daemon.events("heard"))
    wait_for(lambda: pulse.play(voice.say("house")) or len(daemon.events("heard")) > before, 60)


def goals(daemon):
    return [" ".join(action["goal"]) for action in daemon.events("action")]


def test_spoken_words_switch_a_real_lamp_and_television(
    enrolled_home, pulse, lircd, broker, bystander
):
    append(enrolled_home / "config.toml", lircd.settings + broker.settings)
    with start(enrolled_home, pulse) as daemon:
        wake(daemon, pulse)
        pulse.play(voice.say("light on house tv volume up"))
        wait_for(lambda: len(goals(daemon)) == 2)
    assert daemon.process.returncode == 0
    assert bystander.messages == [("zigbee2mqtt/lamp/set", '{"state": "ON"}')]
    assert lircd.keys() == ["KEY_VOLUMEUP"]
    assert [action["outcome"] for action in daemon.events("action")] == ["sent", "sent"]


def test_a_long_sequence_does_not_stall_listening(enrolled_home, pulse):
    (enrolled_home / "devices/light.toml").write_text(
        '[commands]\noff = { steps = [{ pause = 30 }, { pause = 30 }, { do = "light on" }] }\n'
        'on = { topic = "lamp", payload = "ON" }'
    )
    with start(enrolled_home, pulse) as daemon:
        wake(daemon, pulse)
        pulse.play(voice.say("light off house light on"))
        assert wait_for(lambda: goals(daemon)) == ["light on"]
    assert goals(daemon) == ["light on", "light off"]


def test_its_own_spoken_prompt_is_not_taken_for_the_person(enrolled_home, pulse, lircd):
    """The person's voice here is the prompt's own, and the microphone hears it at full level."""
    append(enrolled_home / "config.toml", lircd.settings)
    lircd.stop()
    with start(enrolled_home, pulse) as daemon:
        wake(daemon, pulse)
        pulse.play(voice.say("tv volume up"))
        wait_for(lambda: goals(daemon))
        pulse.play(voice.say("", pause=5))  # "Sorry, tv volume up did not work."
    assert goals(daemon) == ["tv volume up"]
    assert [e["word"] for e in daemon.events("heard") if e["word"] != "house"] == [
        *("tv", "volume", "up")
    ]


@pytest.mark.parametrize(("fault", "cure"), [("stop", "start"), ("freeze", "thaw")])
def test_a_lost_microphone_is_named_and_found_again(enrolled_home, pulse, fault, cure):
    with start(enrolled_home, pulse) as daemon:
        wake(daemon, pulse)
        getattr(pulse, fault)()
        daemon.wait_for_text("The microphone gives no sound")
        assert homesvc("--home", enrolled_home, "do", "light", "on").returncode == 0
        getattr(pulse, cure)()
        daemon.wait_for_text("The microphone works now")
        wake(daemon, pulse)


def test_a_daemon_with_no_enrolment_lends_its_microphone_and_then_listens(
    home, first_enrolled_home, pulse, tmp_path
):
    shutil.copytree(first_enrolled_home / "encoder", home / "encoder")
    with start(home, pulse) as daemon:
        daemon.wait_for_text("enrol")
        takes = voice.write_takes(tmp_path / "takes", ["house", "tv"], 2)
        assert homesvc("--home", home, "enrol", "--from", takes).returncode == 0
        daemon.wait_for_text("Listening")
        with Running("--home", home, "enrol", "house", "--background", 0) as session:
            session.wait_for_text("Say: house")
            pulse.play(voice.take("house", 2))
            assert session.process.wait(TRAINING_SECONDS) == 0
        assert "Takes: 5" in "".join(session.lines)
        assert daemon.events("heard") == []
        wake(daemon, pulse)


def test_a_recording_is_obeyed_and_only_what_was_addressed_is_stored(enrolled_home, tmp_path):
    evening = [voice.talk(), voice.say("tv off"), voice.say("house light on")]
    file = voice.write(tmp_path / "evening.flac", np.concatenate(evening))
    events = objects(homesvc("--home", enrolled_home, "run", "--audio", file, "--json").stdout)
    assert [event["goal"] for event in events if event["event"] == "action"] == [["light", "on"]]
    assert [event["event"] for event in events].count("waiting") == 3
    turns = query_journal(enrolled_home, "SELECT word FROM turns WHERE model NOT NULL")
    assert turns == [("house",), ("light",), ("on",)]
    assert len(list(enrolled_home.glob("speakers/example/journal/**/*.flac"))) == 3


def test_a_damaged_model_is_rebuilt_from_the_takes(enrolled_home, tmp_path):
    use.keep_takes_of(enrolled_home, "house", "tv", "on")
    model_path(load_home(enrolled_home)).write_bytes(b"")
    file = voice.write(tmp_path / "evening.flac", voice.say("house tv on"))
    assert "tv on: simulated" in homesvc("--home", enrolled_home, "run", "--audio", file).stdout
