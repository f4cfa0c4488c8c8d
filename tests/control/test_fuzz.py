"""Damaged input is refused with a message or is read, and never raises anything else."""

import io
import json
import random
import re
import zipfile
from contextlib import closing, suppress

from rig.box import append
from rig.endurance import size
from rig.remotes import LIRCD_CONF, flipper, mode2
from rig.servers import Lircd

from homesvc.control.discovery import read_offers
from homesvc.control.infrared import Infrared
from homesvc.control.remotes.importing import import_remote, read_remote
from homesvc.control.remotes.protocols import PROTOCOLS, encode
from homesvc.control.remotes.receiver import Receiver
from homesvc.control.states import States
from homesvc.daemon.backup import back_up, restore
from homesvc.home.devices import Device
from homesvc.home.errors import HomesvcError
from homesvc.home.folder import load_home
from homesvc.home.health import Health
from homesvc.home.reading import parse_settings

NEC = encode("NEC", 4, 8).numbers
REMOTES = [
    flipper(**{f"{n}": (name, 1, 2) for n, name in enumerate(PROTOCOLS)}),
    f"Filetype: IR\nname: Ok\ntype: raw\nfrequency: 38000\ndata: {' '.join(map(str, NEC))}",
    LIRCD_CONF,
    "begin remote\nflags RAW_CODES\ngap 9\nbegin raw_codes\nname A\n9 9 9\nend raw_codes",
    "Power: 0000 006D 0002 0000 0157 00AC 0015 0689\nMute\n5000 0073 0000 0001 0000 000C\n"
    "Up 900A 006D 0000 0001 04FB 09F6",
]
ODD = [
    *("0", "-1", "0x", "1e999", "NaN", "ffff", "FFFFFFFF", "0000", "900A", "6000", "null", "true"),
    *(":", "\n", "\r", "#", '"', "'", "\\", "{}", "[]", "~", "+", "."),
    *("9" * 5000, "[" * 3000, "\0", "\ufeff", "\\ud800", "\u0663", "\u00b2", "पंखा", "\u2028", " "),
    *("end codes", "begin remote", "name", "data:", "include", "house", "yes", "end remote"),
]


def mutants(seeds, count):
    chance = random.Random(7)
    for _ in range(count):
        parts = re.split(rb"(\W)", chance.choice(seeds))
        for _ in range(chance.randint(1, 5)):
            place = chance.randrange(len(parts))
            odd, other = chance.choice(ODD).encode(), chance.choice(parts)
            change = [[], [odd], [other], [parts[place], odd], [chance.randbytes(2)]]
            parts[place : place + chance.choice([1, 1, 1, 9])] = chance.choice(change) or [b""]
        yield b"".join(parts)


def test_remotes_files():
    read = 0
    for content in mutants([seed.encode() for seed in REMOTES], size(2000, 300_000)):
        with suppress(HomesvcError):
            read += bool(read_remote(content, "remote"))
    assert read > 500


def test_whatever_is_imported_leaves_the_home_and_lircd_working(home, short_folder):
    with Lircd(short_folder / "lircd", home) as lircd:
        append(home / "config.toml", lircd.settings)
        import_remote(load_home(home), LIRCD_CONF.encode(), "zz.conf")
        settings = load_home(home)
        for content in mutants([seed.encode() for seed in REMOTES], size(40, 3000)):
            with suppress(HomesvcError):
                import_remote(settings, content, "remote", "box")
                assert Infrared(lircd.socket, Health()).keys("box"), content
            assert "zz" in load_home(home).menu.devices
            for path in home.glob("devices/box.*"):
                path.unlink()
        assert Infrared(lircd.socket, Health()).keys("zz")


def test_a_receivers_stream(tmp_path):
    learned = 0
    for content in mutants([mode2(NEC), mode2([889] * 25)], size(300, 30_000)):
        (tmp_path / "lirc0").write_bytes(content)
        with closing(Receiver(tmp_path / "lirc0")) as receiver:
            learned += bool(receiver.learn(10))
    assert learned > 100


def test_announcements_and_reports():
    power = {
        "name": "state",
        "property": "state",
        "value_on": "ON",
        "value_off": "OFF",
        "access": 7,
    }
    zigbee = [
        {"friendly_name": "a", "definition": {"exposes": [{"type": "light", "features": [power]}]}}
    ]
    lamp = {
        "~": "a",
        "cmd_t": "~/set",
        "stat_t": "~/s",
        "avty": [{"t": "~/a"}],
        "name": "A",
        "p": "light",
    }
    seeds = [zigbee, lamp, {"cmps": {"a": lamp}, "dev": {"name": "B"}}, {"ENERGY": {"Power": 3.5}}]
    text = '[commands]\non.key = "A"\n[state]\ntopic = "s"\navailability = "a"\n'
    plug = parse_settings(Device, f'{text}field = "ENERGY.Power"\non_above = 1', "tv")
    states, offers = States({"tv": plug, "lamp": parse_settings(Device, text, "lamp")}), 0
    topics = ["z/bridge/devices", "homeassistant/light/a/config", "homeassistant/device/a/config"]
    for content in mutants([json.dumps(seed).encode() for seed in seeds], size(2000, 200_000)):
        for offer in read_offers(dict.fromkeys(topics, content)):
            offers += bool(parse_settings(Device, offer.text.encode().decode(), "offer"))
        states.report("s", content)
        states.report("a", content)
    assert offers > 20


def test_backups(home, tmp_path):
    back_up(load_home(home), tmp_path / "good.zip", journal=True)
    good, chance, refused = (tmp_path / "good.zip").read_bytes(), random.Random(7), 0
    directory = zipfile.ZipFile(io.BytesIO(good)).start_dir
    for _ in range(size(60, 5000)):
        content = bytearray(good)
        for _ in range(chance.randint(1, 3)):
            content[chance.randrange(chance.choice([0, directory]), len(good))] = chance.randrange(
                256
            )
        (tmp_path / "bad.zip").write_bytes(content)
        try:
            restore(tmp_path / "bad.zip", home, replace=False)
        except HomesvcError:
            refused += 1
        assert len(load_home(home).plans) == 63
    assert refused > 20
