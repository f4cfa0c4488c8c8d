"""Files of remotes, and what a real lircd makes of them."""

import struct
import subprocess
from contextlib import closing

from homesvc.control.controller import Controller
from homesvc.home.folder import load_home
from homesvc.home.health import Health

LIRCD_CONF = """\
# contributed by nobody
begin remote
  name  Example_TV
  bits           16
  flags SPACE_ENC|CONST_LENGTH
  eps            30
  aeps          100
  header       9000  4500
  one           560  1690
  zero          560   560
  ptrail        560
  repeat       9000  2250
  pre_data_bits   16
  pre_data       0x20DF
  gap          108000
  begin codes
      KEY_POWER                0x10EF   # Was: power
      VOL+                     0x40BF
      Sleep                    0x708F
  end codes
end remote
"""


def flipper(**keys):
    """Each key is a protocol, an address and a command."""
    lines = ["Filetype: IR signals file", "Version: 1"]
    for name, (protocol, *numbers) in keys.items():
        address, command = (number.to_bytes(4, "little").hex(" ").upper() for number in numbers)
        lines += ["#", f"name: {name}", "type: parsed", f"protocol: {protocol}"]
        lines += [f"address: {address}", f"command: {command}"]
    return "\n".join([*lines, ""])


def pulses(lircd):
    """The pulses and spaces that have been sent since the last call."""
    file = lircd.folder / "pulses"
    lines = file.read_text().splitlines()
    lines, lircd.lines_read = lines[getattr(lircd, "lines_read", 0) :], len(lines)
    return [int(line.split()[1]) for line in lines]


def press(home, lircd, phrase):
    with closing(Controller(load_home(home), Health())) as controller:
        action = controller.send(tuple(phrase.split()), 0)
    assert action.outcome == "sent", action.reason
    return pulses(lircd)


def decodes(folder, durations, timing, bits, code):
    """How many frames LIRC's own decoder takes for that code."""
    (folder / "oracle.conf").write_text(
        f"begin remote\nname oracle\nbits {bits}\neps 20\naeps 100\ngap 8000\n{timing}\n"
        f"begin codes\nKEY {code:#x}\nend codes\nend remote\n"
    )
    lines = (f"{('pulse', 'space')[n % 2]} {length}\n" for n, length in enumerate(durations))
    (folder / "signal").write_text(f"space 1000000\n{''.join(lines)}pulse 500\nspace 1000000\n")
    command = ["irsimreceive", "oracle.conf", "signal"]
    variables = {"HOME": str(folder), "PATH": "/usr/bin"}
    run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, timeout=30)
    return run.stdout.count(b"KEY oracle")


def mode2(*bursts):
    """As the kernel reports presses. A receiver stretches pulses, and times out after each."""
    samples = []
    for burst in bursts:
        samples.append(0xFFFFFF)
        for place, length in enumerate(burst[: len(burst) - 1 | 1]):
            samples.append(length - 40 if place % 2 else 1 << 24 | length + 40)
        samples.append(3 << 24 | 125_000)
    return struct.pack(f"{len(samples)}I", *samples)
