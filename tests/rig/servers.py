"""lircd, Mosquitto and PulseAudio, each private to one test."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from paho.mqtt.client import CallbackAPIVersion, Client

from homesvc.audio.samples import RATE

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
KEYS = ["KEY_POWER", "KEY_MUTE", "KEY_VOLUMEUP", "KEY_VOLUMEDOWN", *(f"KEY_{n}" for n in range(10))]
ADDRESS = 0x20DF


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return result


def accepts(family, address):
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


class Server:
    environment = None

    def __init__(self, folder):
        self.folder = folder
        self.process = None
        folder.mkdir()

    def start(self):
        program, *arguments = self.command()
        path = shutil.which(program, path=SEARCH_PATH)
        assert path, f"{program} is missing; tools/test installs it"
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                [path, *arguments], stdout=output, stderr=output, env=self.environment
            )
        wait_for(lambda: self.process.poll() is not None or self.is_up())
        assert self.process.poll() is None, (self.folder / "output").read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOWAIT)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Lircd(Server):
    """Knows one NEC remote, "tv", and writes the pulses that a diode would send to a file."""

    def __init__(self, folder, home=None):
        """With a home, it knows that home's remotes in place of its own."""
        super().__init__(folder)
        self.socket = folder / "socket"
        self.settings = f'[infrared]\nsocket = "{self.socket}"\n'
        codes = "\n".join(f"{key} {n << 8 | n ^ 0xFF:#06x}" for n, key in enumerate(KEYS))
        (folder / "options.conf").write_text("[lircd]\n")
        (folder / "pulses").touch()
        (folder / "lircd.conf").write_text(
            "begin remote\nname tv\nbits 16\nflags SPACE_ENC|CONST_LENGTH\neps 30\naeps 100\n"
            "header 9000 4500\none 560 1690\nzero 560 560\nptrail 560\ngap 108000\n"
            f"pre_data_bits 16\npre_data {ADDRESS:#x}\n"
            f"begin codes\n{codes}\nend codes\nend remote\n"
        )
        if home:
            (folder / "lircd.conf").write_text(f'include "{home}/devices/*.lircd.conf"\n')

    def command(self):
        files = {"device": "pulses", "output": "socket", "pidfile": "pid", "logfile": "log"}
        options = [f"--{option}={self.folder / name}" for option, name in files.items()]
        start = ["lircd", "-O", self.folder / "options.conf", "--nodaemon", "--driver=file"]
        return [*start, *options, self.folder / "lircd.conf"]

    def is_up(self):
        return accepts(socket.AF_UNIX, str(self.socket))

    def keys(self):
        """Decode the pulses as a television would: after a 9 ms burst, a long space is a one."""
        lines = [line.split() for line in (self.folder / "pulses").read_text().splitlines()]
        keys = []
        for place, (kind, length, *_) in enumerate(lines):
            spaces = lines[place + 3 : place + 67 : 2]
            if kind == "pulse" and int(length) > 8000 and len(spaces) == 32:
                code = int("".join("01"[int(space[1]) > 1100] for space in spaces), 2)
                assert (code >> 16, (code >> 8 ^ code) & 0xFF) == (ADDRESS, 0xFF)
                keys.append(KEYS[code >> 8 & 0xFF])
        return keys


class Mosquitto(Server):
    def __init__(self, folder, options="allow_anonymous true"):
        super().__init__(folder)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.settings = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{options}\n"
        )

    def command(self):
        return ["mosquitto", "-v", "-c", self.folder / "mosquitto.conf"]

    def is_up(self):
        return accepts(socket.AF_INET, ("127.0.0.1", self.port))


class Bystander:
    """Another client of the broker, which sees every message and can play a device."""

    def __init__(self, broker):
        self.messages = []
        self.announcements = []
        """What the box says about itself, which `messages` leaves out."""
        self.replies = {}
        """For a topic and a payload, the topic and payload with which a device answers."""
        subscribed = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_message = self._receive
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe("#")
        self.client.loop_start()
        wait_for(lambda: subscribed)

    def _receive(self, client, _user, message):
        seen = (message.topic, message.payload.decode(errors="replace"))
        about_the_box = re.match(r"homesvc/[^/]+/|homeassistant/", message.topic)
        (self.announcements if about_the_box else self.messages).append(seen)
        if seen in self.replies:
            client.publish(*self.replies[seen])

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()


class Pulse(Server):
    """A room: the microphone hears whatever is played, the box's own loudspeaker included."""

    def __init__(self, folder):
        super().__init__(folder)
        self.socket = folder / "socket"
        (folder / "asoundrc").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }")
        self.variables = {
            "PULSE_SERVER": f"unix:{self.socket}",
            "PULSE_COOKIE": str(folder / "cookie"),
            "ALSA_CONFIG_PATH": f"/usr/share/alsa/alsa.conf:{folder / 'asoundrc'}",
        }
        private = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        self.environment = {"PATH": SEARCH_PATH} | private | self.variables

    def command(self):
        return [
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            "--load=module-null-sink sink_name=room rate=48000 norewinds=1",
            f"--load=module-native-protocol-unix socket={self.socket} auth-anonymous=1",
        ]

    def is_up(self):
        return accepts(socket.AF_UNIX, str(self.socket))

    def play(self, samples):
        """Returns when it has been played."""
        command = ["pacat", "--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"]
        subprocess.run(
            [*command, "--latency-msec=100"],
            input=samples.tobytes(),
            env=self.environment,
            check=True,
            timeout=60,
        )

    def record(self, seconds):
        command = ["parec", "--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"]
        options = {"stdout": subprocess.PIPE, "env": self.environment}
        with subprocess.Popen([*command, "--latency-msec=100"], **options) as recorder:
            sound = recorder.stdout.read(4 * int(seconds * RATE))
            recorder.kill()
        return np.frombuffer(sound, np.float32)

    @contextmanager
    def hissing(self):
        """No real room is digitally silent."""
        command = ["pacat", "--raw", "--volume=8000", "--latency-msec=100", "/dev/urandom"]
        with subprocess.Popen(command, env=self.environment) as noise:
            try:
                yield
            finally:
                noise.kill()
