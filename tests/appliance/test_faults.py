"""Each part fails alone, in the installed daemon."""

import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from rig import box, voice
from rig.box import Running, append, heard, homesvc, query_journal
from rig.endurance import LONG
from rig.servers import wait_for

UNITS = sorted(Path(__file__).parents[2].glob("systemd/*.service"))


def obeys(daemon):
    before = len(daemon.events("action"))
    daemon.type(heard("house tv mute"))
    return wait_for(lambda: daemon.events("action")[before:])[0]["outcome"]


def test_the_television_works_with_the_broker_gone_and_a_second_daemon_is_refused(
    home, lircd, broker
):
    append(home / "config.toml", f'{lircd.settings}{broker.settings}username="a"\npassword="xyzzy"')
    broker.stop()
    journald = {"JOURNAL_STREAM": "8:1"}
    with Running("--home", home, "run", "--heard", "-", "--json", variables=journald) as daemon:
        assert obeys(daemon) == "sent"
        assert "running for" in homesvc("--home", home, "run", "--heard", "-").stderr
        daemon.wait_for_text("<4>The MQTT broker")
    assert lircd.keys() == ["KEY_MUTE"]
    assert "xyzzy" not in "".join(daemon.log)


@pytest.mark.parametrize(
    ("spoil", "told"),
    [('cat /dev/zero >"$card/filler"', "journal"), ('mount -o remount,ro "$card"', "card")],
    ids=["full", "read-only"],
)
def test_everything_works_on_a_failed_card_and_the_caretaker_is_told(
    home, lircd, phone, tmp_path, monkeypatch, spoil, told
):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("a private file system cannot be mounted here")
    append(home / "config.toml", f"{lircd.settings}{phone.settings}fault_minutes = 0.01")
    (tmp_path / "card").mkdir()
    (launcher := tmp_path / "launch").write_text(
        f"""#!/bin/sh
        [ -n "$card" ] || card={tmp_path}/card exec unshare -rm "$0" "$@"
        mount -t tmpfs -o size=1m none "$card" && cp -r {home} "$card" && {{ {spoil}; }}
        exec {box.COMMAND} "$@"
        """
    )
    launcher.chmod(0o755)
    monkeypatch.setattr(box, "COMMAND", launcher)
    with Running("--home", tmp_path / "card/home", "run", "--heard", "-", "--json") as daemon:
        assert obeys(daemon) == "sent"
        wait_for(lambda: any(told in message["message"] for message in phone.messages))
        assert obeys(daemon) == "sent"
    assert daemon.process.returncode == 0


def test_a_damaged_journal_is_set_aside_and_the_caretaker_is_told(home, phone):
    append(home / "config.toml", f"{phone.settings}fault_minutes = 0.01")
    homesvc("--home", home, "do", "tv", "on")
    file = home / "speakers/example/journal/journal.sqlite"
    file.write_bytes(damaged := file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xff"))
    with Running("--home", home, "run", "--heard", "-", "--json") as daemon:
        assert obeys(daemon) == "simulated"
        assert "damaged" in wait_for(lambda: phone.messages)[0]["message"]
    assert [path.read_bytes() for path in file.parent.glob("damaged-*/*.sqlite")] == [damaged]
    assert query_journal(home, "SELECT goal FROM actions") == [("tv mute",)]


def test_the_clock_may_jump_in_the_middle_of_a_command(home, lircd, broker, bystander, tmp_path):
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    (clock := tmp_path / "clock").write_text("+0")
    faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    faked |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    append(home / "config.toml", lircd.settings + broker.settings)
    words = ["house", "tv", "mute", "house", "light", "on"]
    with Running("--home", home, "run", "--heard", "-", "--json", variables=faked) as daemon:
        for number, word in enumerate(words, 1):
            (tmp_path / "next").write_text(["+3y", "-3y"][number % 2])
            (tmp_path / "next").replace(clock)
            daemon.type(heard(word))
            wait_for(lambda number=number: len(daemon.events("waiting")) == number)
    assert (lircd.keys(), len(bystander.messages)) == (["KEY_MUTE"], 1)
    said, times = zip(
        *query_journal(home, "SELECT word, at FROM turns ORDER BY number"), strict=True
    )
    assert list(said) == words
    assert max(times) - min(times) > 1e8


def test_the_watchdog_is_fed_only_while_sound_flows(home, pulse, short_folder):
    def notices():
        with suppress(BlockingIOError):
            while True:
                received.append(systemd.recv(100, socket.MSG_DONTWAIT).decode())
        return received

    def since(notice):
        wait_for(lambda: notice in notices())
        del received[: received.index(notice) + 1]

    received = []
    append(home / "config.toml", "[audio]\nmuted_after = 1.5")
    variables = {"NOTIFY_SOCKET": str(short_folder / "notify"), "WATCHDOG_USEC": "400000"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(variables["NOTIFY_SOCKET"])
        with Running("--home", home, "run", variables=pulse.variables | variables) as daemon:
            since("READY=1")
            since("WATCHDOG=1")
            since("WATCHDOG_USEC=1800000000")  # An idle sink gives nothing but zeros.
            daemon.wait_for_text("only silence")
            assert homesvc("--home", home, "do", "light", "on").returncode == 0
            assert notices() == []
            with pulse.hissing():
                since("WATCHDOG_USEC=400000")
                since("WATCHDOG=1")
        since("STOPPING=1")


def test_a_broken_edit_and_a_power_cut_leave_the_last_good_settings_running(home, pulse):
    with Running("--home", home, "run", variables=pulse.variables):
        wait_for((home / ".last-good.json").exists)
    (home / "devices/tv.toml").write_text("")
    (home / "devices/new.toml").write_text("rubbish")
    (home / "speakers/example/profile.toml").write_text("rubbish")
    with Running("--home", home, "run", variables=pulse.variables) as daemon:
        daemon.wait_for_text("The last good settings are in use")
        daemon.wait_for_text("enrol")


@pytest.mark.skipif(not LONG, reason="it takes two minutes")
def test_a_day_of_television_alone_writes_nothing(enrolled_home, pulse):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in enrolled_home.rglob("*")}

    with Running("--home", enrolled_home, "run", variables=pulse.variables):
        wait_for((enrolled_home / ".last-good.json").exists)
        time.sleep(15)  # It tidies the journal once, as it starts.
        before = stamps()
        for _ in range(10):
            pulse.play(voice.talk())
        assert stamps() == before


def test_the_box_leaves_no_trace_for_a_librarys_telemetry(enrolled_home, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    take, user = voice.write(tmp_path / "a.wav", voice.take("tv")), tmp_path / "user"
    user.mkdir()
    variables = {"HOME": str(user), "XDG_CACHE_HOME": str(user)}
    assert homesvc("--home", enrolled_home, "recognise", take, variables=variables).returncode == 0
    assert list(user.iterdir()) == []


@pytest.mark.parametrize("unit", UNITS, ids=lambda path: path.name)
def test_each_unit_is_valid_and_hardened(unit, tmp_path):
    copy = tmp_path / unit.name
    copy.write_text(unit.read_text().replace("/opt/homesvc/current/bin/homesvc", str(box.COMMAND)))
    verify = ["verify", "--recursive-errors=no"], ["security", "--offline=true", "--threshold=25"]
    for arguments in verify:
        result = subprocess.run(["systemd-analyze", *arguments, copy], capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
