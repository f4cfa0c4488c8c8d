import os

# As in the `homesvc` command. Beside the other workers, more threads would only spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from rig import voice
from rig.box import homesvc
from rig.servers import Bystander, Lircd, Mosquitto, Pulse
from rig.shared import made_once

from homesvc.home.folder import init_home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def home(tmp_path):
    """The folder of a new example home."""
    init_home(tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def first_enrolled_home(tmp_path_factory):
    def enrol(folder):
        init_home(folder / "home")
        voice.write(voice.write_takes(folder / "takes") / "_background/talk.wav", voice.talk())
        result = homesvc("--home", folder / "home", "enrol", "--from", folder / "takes")
        assert result.returncode == 0, result.stderr

    return made_once(tmp_path_factory, "enrolled", enrol) / "home"


@pytest.fixture
def enrolled_home(first_enrolled_home, tmp_path):
    """The folder of an example home that knows `voice.WORDS`."""
    return shutil.copytree(first_enrolled_home, tmp_path / "enrolled")


@pytest.fixture
def short_folder():
    """pytest's own folders have names too long for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def lircd(short_folder):
    with Lircd(short_folder / "lircd") as server:
        yield server


@pytest.fixture
def broker(short_folder):
    with Mosquitto(short_folder / "mosquitto") as server:
        yield server


@pytest.fixture
def bystander(broker):
    with Bystander(broker) as client:
        yield client


@pytest.fixture
def pulse(short_folder):
    with Pulse(short_folder / "pulse") as server:
        yield server
