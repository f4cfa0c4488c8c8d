"""What a real lircd sends is judged by LIRC's decoder or by irgen, against well-known codes."""

import os
import re
from pathlib import Path

import irgen
import irgen.raw
import pytest
from rig.box import append, homesvc, snapshot
from rig.remotes import LIRCD_CONF, decodes, flipper, mode2, press, pulses
from rig.servers import Lircd

from homesvc.control.infrared import Infrared
from homesvc.control.remotes.importing import import_remote, read_remote
from homesvc.control.remotes.lircd_conf import read_lircd_conf
from homesvc.control.remotes.vocabulary import name_keys
from homesvc.home.errors import EquipmentError, HomesvcError
from homesvc.home.folder import load_home
from homesvc.home.health import Health


def spaced(header, pulse, zero, one):
    return (
        f"flags SPACE_ENC\nheader {header}\nzero {pulse} {zero}\none {pulse} {one}\nptrail {pulse}"
    )


NEC = spaced("9000 4500", 560, 560, 1690)
SONY = "flags SPACE_ENC\nheader 2400 600\nzero 600 600\none 1200 600"


@pytest.fixture
def lircd(home, short_folder):
    with Lircd(short_folder / "lircd", home) as server:
        append(home / "config.toml", server.settings)
        yield server


def add(home, text, word="box", **options):
    return import_remote(load_home(home), text.encode(), "remote.txt", word, **options)


def signed(durations):
    """For irgen, which wants the last gap to be a whole number of bits in RC5 and in RC6."""
    return [-n if place % 2 else n for place, n in enumerate(durations[:-1])] + [-889 * 444]


def generated(*arguments):
    return [round(abs(n)) for n in irgen.raw.simplify(irgen.gen_raw_general(*arguments))]


@pytest.mark.parametrize(
    ("key", "timing", "bits", "code", "frames"),
    [
        (("NEC", 0x04, 0x08), NEC, 32, 0x20DF10EF, 1),  # LG's power key
        (("NECext", 0xC7EA, 0xE817), NEC, 32, 0x57E3E817, 1),  # Roku TV's
        (("NEC42", 0x6E, 0x00), NEC, 42, 0b0111011000000_1000100111111_00000000_11111111, 1),
        (("NEC42ext", 0x2000001, 0x8003), NEC, 42, 1 << 41 | 1 << 16 | 0xC001, 1),
        (("Samsung32", 0x07, 0x02), spaced("4500 4500", 560, 560, 1690), 32, 0xE0E040BF, 1),
        (("Pioneer", 0xA5, 0x1C), spaced("8500 4250", 530, 530, 1590), 32, 0xA55A38C7, 2),
        (("Kaseikyo", 0x200280, 0x3D0), spaced("3456 1728", 432, 432, 1296), 48, 0x40040100BCBD, 1),
        (("RCA", 0x0F, 0x54), spaced("4000 4000", 500, 1000, 2000), 24, 0xF2A0D5, 1),
        (("SIRC", 0x01, 0x15), SONY, 12, 0xA90, 3),
        (("SIRC15", 0x30, 0x15), SONY, 15, 0x540C, 3),
        (("SIRC20", 0x1C5A, 0x15), SONY, 20, 0xA8B47, 3),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_each_protocol_goes_out_as_its_equipment_expects(
    home, lircd, tmp_path, key, timing, bits, code, frames
):
    add(home, flipper(Power=key))
    sent = press(home, lircd, "box on")
    assert decodes(tmp_path, sent, timing, bits, code) == frames
    assert decodes(tmp_path, sent, timing, bits, code ^ 2) == 0


@pytest.mark.parametrize(
    ("key", "decoder", "function"),
    [(("RC5", 5, 12), "rc5", 12), (("RC5X", 5, 12), "rc5", 76), (("RC6", 5, 0xA3), "rc6", 0xA3)],
)
def test_philips_protocols_toggle_so_that_a_second_press_counts(
    home, lircd, key, decoder, function
):
    add(home, flipper(Mute=key))
    lead = [-889] if decoder == "rc5" else []
    decode = irgen.dec_raw_protocols[decoder]
    first, second = (decode(iter(lead + signed(press(home, lircd, "box mute")))) for _ in "12")
    assert first[:2] == second[:2] == (5, function)
    assert first[2] != second[2]


def test_a_lircd_conf_and_pronto_codes_give_the_same_key(home, lircd, tmp_path):
    imported = add(home, LIRCD_CONF.replace("\n", "\r"))
    assert (list(imported.placed), imported.unplaced) == (["on", "off", "volume up"], ("Sleep",))
    raw = list(irgen.gen_raw_general("nec1", 4, -1, 8))
    pronto = " ".join(irgen.gen_pronto_from_raw([], raw, base=0x6D))
    add(home, f"Power Toggle\r\n{pronto}\r\nMute: 900A 006D 0000 0001 04FB 09F6", "other")
    for phrase, code in [("box on", 0x10EF), ("other on", 0x10EF), ("other mute", 0x906F)]:
        assert decodes(tmp_path, press(home, lircd, phrase), NEC, 32, 0x20DF0000 | code) == 1


def test_a_single_captured_sony_frame_is_sent_three_times(home, lircd, tmp_path):
    frame = " ".join(["2400", *(f"600 {600 + 600 * int(bit)}" for bit in f"{0xA90:012b}")])
    add(home, f"Filetype: IR signals file\nname: Power\ntype: raw\nfrequency: 40000\ndata: {frame}")
    assert decodes(tmp_path, press(home, lircd, "box on"), SONY, 12, 0xA90) == 3


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        ("Vol_up, VOL+, Volume Up, KEY_VOLUMEUP, vol-up, V+, TV Vol +", "KEY_VOLUMEUP"),
        ("Vol_dn, VOL-, Vol -, volume_down, Vol\N{MINUS SIGN}", "KEY_VOLUMEDOWN"),
        ("Ch_next, CH+, P+, Channel Up, Prog+", "KEY_CHANNELUP"),
        ("5, Num_5, KEY_NUMERIC_5, five, Digit 5, BTN_5", "KEY_5"),
        ("Power, POWER, On/Off, Standby, pwr", "KEY_POWER"),
    ],
)
def test_the_spellings_of_a_key_are_known(spellings, name):
    assert {name_keys([label])[0] for label in spellings.split(", ")} == {name}


def test_nothing_is_overwritten_unasked_and_a_replaced_file_is_kept(home, tmp_path):
    (file := tmp_path / "TV.ir").write_text(
        flipper(Power=("NEC", 4, 8), Zap=("NEC", 4, 9), Odd=("X", 1, 1))
    )
    before, old = snapshot(home), (home / "devices/tv.toml").read_text()
    refused = homesvc("--home", home, "remote", "import", file)
    assert (refused.returncode, snapshot(home)) == (1, before)
    assert "--replace" in refused.stderr
    shown = homesvc("--home", home, "remote", "import", file, "--replace").stdout
    assert "Zap" in shown
    assert '"Odd": its protocol' in shown
    assert (home / "devices/tv.toml.1.old").read_text() == old
    assert load_home(home).menu.devices["tv"].name == "Living-room TV"


def test_added_keys_leave_the_devices_commands_and_comments_alone(home, lircd, tmp_path):
    before = load_home(home).menu.commands
    add(home, flipper(Power=("NEC", 4, 8)), "tv", add=True)
    add(
        home,
        flipper(Mute=("SIRC", 1, 0x15), Vol_up=("SIRC", 1, 18), Home=("SIRC", 1, 96)),
        "tv",
        add=True,
    )
    assert load_home(home).menu.commands.keys() == {*before, ("tv", "home")}
    assert "# One file for each device" in (home / "devices/tv.toml").read_text()
    assert decodes(tmp_path, press(home, lircd, "tv on"), NEC, 32, 0x20DF10EF) == 1
    assert decodes(tmp_path, press(home, lircd, "tv mute"), SONY, 12, 0xA90) == 3


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"<html>Flipper-IRDB</html>", "no keys"),
        (flipper(Power=("NEC", 4, 8)).encode("utf-16"), "UTF-8"),
        (flipper(Power=("NEC", 0x1234, 8)).encode(), "too large for NEC"),
        (b"x" * 2_000_001, "over 2 MB"),
        (LIRCD_CONF.split("  end codes")[0].encode(), "cut short"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_its_cause(content, complaint):
    with pytest.raises(HomesvcError, match=complaint):
        read_remote(content, "remote.ir")


def test_a_code_with_too_many_bits_does_not_crash_lircd(home, short_folder):
    with Lircd(short_folder / "lircd", home) as lircd:
        append(home / "config.toml", lircd.settings)
        content = LIRCD_CONF.replace("0x708F", "0x1708F 0x1708F").encode()
        import_remote(load_home(home), content, "box.conf")
        assert "key_sleep" in Infrared(lircd.socket, Health()).keys("box")


def test_a_remotes_file_cannot_make_lircd_include_another(home):
    add(home, LIRCD_CONF.replace("  gap", '  include "other.conf"\n  gap'))
    assert "include" not in (home / "devices/box.lircd.conf").read_text()


def test_keys_are_learned_from_the_kernels_stream(home, lircd, tmp_path):
    power, sunlight, held = generated("nec1", 4, -1, 8), [300, 900, 200], [9000, 2250, 560]
    philips = list(irgen.raw.ltrim(irgen.raw.simplify(irgen.gen_raw_rc5(5, 13, 1))))
    stream = mode2(sunlight, power, held, power, [round(abs(n)) for n in philips])
    (receiver := tmp_path / "lirc0").write_bytes(stream)
    keys = ["power", "mute", "volume up"]
    shown = homesvc("--home", home, "remote", "learn", "--as", "box", "--device", receiver, *keys)
    assert "that is power again" in shown.stdout
    assert "Press volume up: skipped" in shown.stdout
    assert decodes(tmp_path, press(home, lircd, "box on"), NEC, 32, 0x20DF10EF) == 1
    presses = [
        irgen.dec_raw_rc5(iter([-889, *signed(press(home, lircd, "box mute"))])) for _ in "12"
    ]
    assert sorted(presses) == [(5, 13, 0), (5, 13, 1)]


def test_learning_asks_for_the_keys_that_a_device_lacks_and_takes_any_word(home, lircd, tmp_path):
    (home / "devices/fan.toml").write_text('[commands]\nok = { key = "KEY_ENTER" }')
    command = ["--home", home, "remote", "learn", "--as", "fan", "--add", "--device"]
    for keys, function in [([], 8), (["तेज़"], 9)]:
        (tmp_path / "lirc0").write_bytes(mode2(generated("nec1", 4, -1, function)))
        assert homesvc(*command, tmp_path / "lirc0", *keys).returncode == 0
    assert decodes(tmp_path, press(home, lircd, "fan ok"), NEC, 32, 0x20DF10EF) == 1
    assert decodes(tmp_path, press(home, lircd, "fan तेज़"), NEC, 32, 0x20DF906F) == 1


@pytest.mark.skipif("HOMESVC_REMOTES" not in os.environ, reason="tools/endure remotes FOLDER")
def test_published_remotes_import_and_lircd_sends_their_keys(home, lircd):
    folder = Path(os.environ["HOMESVC_REMOTES"])
    files = sorted({*folder.rglob("*.ir"), *folder.rglob("*lircd*conf*")})
    infrared, refused, keys, skipped, unsent = Infrared(lircd.socket, Health()), [], 0, 0, []
    for file in files:
        try:
            imported = import_remote(load_home(home), file.read_bytes(), file.name, "box", True)
        except HomesvcError as error:
            refused.append(str(error))
            continue
        skipped += len(imported.skipped)
        for block in (home / "devices/box.lircd.conf").read_text().split("begin remote")[1:]:
            for key in read_lircd_conf(f"begin remote{block}"):
                keys += 1
                try:
                    infrared.press(re.search(r"name (\S+)", block)[1], key.label)
                except EquipmentError as error:
                    unsent.append(f"{file.name}: {error}")
                sent = pulses(lircd)
                assert not key.code.raw or tuple(sent[: len(key.code.numbers)]) == key.code.numbers
    print(*refused, *unsent, sep="\n")
    print(f"{len(files) - len(refused)} of {len(files)} files imported. Keys: {keys - len(unsent)}")
    print(f"sent, {len(unsent)} refused by lircd, {skipped} skipped with a reason.")
    assert files
    assert not unsent
