"""Brief here, and at full length under tools/endure, which prints the figures."""

import os
import random
import shutil
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from rig import use, voice
from rig.box import COMMAND, Running, append, homesvc, query_journal
from rig.endurance import LONG, size
from rig.servers import wait_for

from homesvc.audio.files import read_recording
from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence
from homesvc.daemon.lock import HomeLock, reach
from homesvc.daemon.requests import Do, Keep
from homesvc.home.errors import HomesvcError
from homesvc.home.folder import load_home
from homesvc.speech.recogniser import open_recogniser
from homesvc.speech.takes import Takes

FAULTS = {"restart": ("stop", "start"), "freeze": ("freeze", "thaw")}

EDITING = """
import itertools, sys
from pathlib import Path
from homesvc.control.remotes.importing import import_remote
from homesvc.home.folder import load_home
for n in itertools.count():
    remote = f"Filetype: IR\\nname: {n % 10}\\nprotocol: NEC\\naddress: 04\\ncommand: 08"
    import_remote(load_home(Path(sys.argv[1])), remote.encode(), "box", replace=True)
    print(flush=True)
"""


def report(part, fault, delays):
    print(f"\n{part}, {fault}: {len(delays)} times, slowest return {max(delays):.2f} s")
    assert not LONG or max(delays) < 5


@pytest.mark.parametrize("fault", size(["restart"], FAULTS))
@pytest.mark.parametrize("part", ["lircd", "broker"])
def test_recovery_of_sending_with_nothing_late_or_twice(home, request, part, fault):
    server = request.getfixturevalue(part)
    append(home / "config.toml", server.settings)
    goal = ("tv", "mute") if part == "lircd" else ("light", "on")
    delays, earlier, chance = [], 0, random.Random(1)

    def arrived():
        if part == "lircd":
            return len(server.keys())
        lines = (server.folder / "output").read_text().splitlines()
        return sum("Received PUBLISH" in line and "lamp/set" in line for line in lines)

    with Running("--home", home, "run", "--heard", "-") as daemon:
        daemon.wait_for_text("Listening")
        with reach(load_home(home)) as ask:
            for number in range(1, size(2, 20) + 1):
                getattr(server, FAULTS[fault][0])()
                assert next(ask(Do(goal=goal))).outcome == "failed"
                time.sleep(chance.random() * size(0, 2))
                earlier += arrived() * (part == "broker" and fault == "restart")
                getattr(server, FAULTS[fault][1])()
                back = time.monotonic()
                wait_for(lambda: next(ask(Do(goal=goal))).outcome == "sent")
                delays.append(time.monotonic() - back)
                assert earlier + arrived() == number
    report(part, fault, delays)


@pytest.mark.skipif(not LONG, reason="tests/daemon/test_listening.py loses the microphone once")
@pytest.mark.parametrize("fault", FAULTS)
def test_recovery_of_listening(enrolled_home, pulse, fault):
    delays, chance = [], random.Random(1)
    with Running("--home", enrolled_home, "run", "--json", variables=pulse.variables) as daemon:
        for number in range(21):
            if number:
                before = len(daemon.log)
                getattr(pulse, FAULTS[fault][0])()
                wait_for(lambda n=before: "microphone" in "".join(daemon.log[n:]))
                time.sleep(3 * chance.random())
                getattr(pulse, FAULTS[fault][1])()
                back = time.monotonic()
                daemon.wait_for_text("The microphone works now", number)
                delays.append(time.monotonic() - back)
            else:
                wait_for(lambda: pulse.play(voice.say("house")) or daemon.events("heard"), 60)
            pulse.play(voice.say("house light on", pause=0.8))
            assert len(wait_for(lambda n=number: daemon.events("action")[n:])) == 1
    report("microphone", fault, delays)


def test_kills_lose_nothing_that_was_acknowledged(enrolled_home, tmp_path):
    home, chance = enrolled_home, random.Random(1)
    takes = Takes(home / "speakers/example")
    if LONG:  # So that kills land all through a training.
        use.keep_takes_of(home, "house", "light", "on", "off")
    evening = voice.write(tmp_path / "a.flac", voice.say("house light on house light off " * 3))
    command = [COMMAND, "--home", home]
    jobs = {
        "training": [*command, "enrol", "--train"],
        "listening": [*command, "run", "--audio", evening],
        "adapting": [*command, "adapt"],
    }
    lengths = dict.fromkeys(jobs, 1.5)
    for job in size((), jobs):
        start = time.monotonic()
        subprocess.run(jobs[job], check=True, capture_output=True)
        lengths[job] = time.monotonic() - start
    jobs |= {
        "keeping": [*command, "run", "--heard", "-"],
        "editing": [sys.executable, "-c", EDITING, home],
    }
    enrolled = {path: path.read_bytes() for path in takes.folder.rglob("*.flac")}
    sound, kept, killed = voice.take("mute"), 0, dict.fromkeys(jobs, 0)

    def keep(acknowledged):
        with suppress(HomesvcError), reach(load_home(home)) as ask:
            while True:
                take = sound * np.float32(1 - len(acknowledged) / 1e4)
                list(ask(Keep(word="mute", samples=take.tobytes())))
                acknowledged.append(take)

    while sum(killed.values()) < size(len(jobs), 200):
        job, acknowledged = min(jobs, key=killed.get), []
        if job == "adapting" and LONG:  # It needs something new to learn from.
            homesvc("--home", home, "run", "--audio", evening)
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE) | {"stderr": subprocess.STDOUT}
        with psutil.Popen(jobs[job], **pipes) as victim:
            client = threading.Thread(target=keep, args=[acknowledged])
            if job in ("keeping", "editing"):
                victim.stdout.readline()
            if job == "keeping":
                client.start()
                wait_for(acknowledged.__len__)
            time.sleep(chance.random() * lengths.get(job, 0.2))
            if victim.poll() is None:
                killed[job] += 1
                for process in [victim, *victim.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
        if job == "keeping":
            client.join()
        with HomeLock(home) as lock:
            assert lock.take()
        assert "house" in open_recogniser(load_home(home)).model.words
        assert all(path.read_bytes() == content for path, content in enrolled.items())
        stored = [read_recording(path, 15) for path in takes.paths().get("mute", [])]
        assert len(stored) - len(acknowledged) in (0, 1)
        assert all(np.allclose(a, b, atol=1e-6) for a, b in zip(stored, acknowledged, strict=False))
        kept += len(acknowledged)
        shutil.rmtree(takes.folder / "mute", ignore_errors=True)
        for path in home.glob("devices/*.old"):
            path.unlink()
    assert "light off" in homesvc("--home", home, "run", "--audio", evening).stdout
    assert query_journal(home, "PRAGMA integrity_check") == [("ok",)]
    assert not list(home.rglob("damaged-*"))
    print(f"\nKills: {killed}. Takes acknowledged and found: {kept}.")


def test_a_day_of_sound_leaves_memory_threads_and_files_flat(
    enrolled_home, lircd, broker, bystander, tmp_path
):
    append(enrolled_home / "config.toml", lircd.settings + broker.settings)
    busy = np.concatenate([voice.say("house light on house tv volume up"), voice.talk()])
    scene = np.concatenate([busy, voice.hiss(silence(size(30, 180)))])[: size(30, 180) * RATE]
    pcm, scenes, samples = (scene * 32767).astype(">i2").tobytes(), size(1, 20), []
    os.mkfifo(pipe := tmp_path / "day.au")
    with (
        Running("--home", enrolled_home, "run", "--audio", pipe, "--json") as daemon,
        pipe.open("wb", buffering=0) as stream,
    ):
        stream.write(struct.pack(">4s5I", b".snd", 24, 0xFFFFFFFF, 3, RATE, 1))
        process = psutil.Process(daemon.process.pid)
        for _hour in range(size(4, 24)):
            for _ in range(scenes):
                stream.write(pcm)
            # The lowest of a few looks, as a command has a thread and a socket for a moment.
            looks = [
                time.sleep(0.02) or (process.num_threads(), process.num_fds()) for _ in "12345"
            ]
            samples.append((process.memory_info().rss / 1e6, *np.min(looks, axis=0)))
        seconds = sum(process.cpu_times()[:2])
        stream.close()
        assert daemon.process.wait(120) == 0
    memory, threads, files = np.array(samples).T
    commands = 2 * scenes * len(samples)
    print(f"\nBy the hour. MB: {memory.round(1)}\nThreads: {threads}\nFiles: {files}")
    print(
        f"Sent: {len(lircd.keys()) + len(bystander.messages)} of {commands}. CPU: {seconds:.0f} s"
    )
    assert len(lircd.keys()) + len(bystander.messages) == commands
    assert memory.max() - memory[0] < 10
    assert (threads[-1], files[-1]) == (threads[0], files[0])
