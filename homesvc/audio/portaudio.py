"""The child processes that touch the sound card, as a frozen audio server hangs PortAudio.

Each message to the parent is one letter, SOUND, LOST, READY or FAULT, and then its content.
"""

import os
import queue
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import soxr

from homesvc.audio.samples import RATE, Samples
from homesvc.home.children import connect_to_parent
from homesvc.home.errors import EquipmentError

SOUND, LOST, READY, FAULT = b"S", b"L", b"R", b"F"
BLOCK_SECONDS = 0.05
BACKLOG_BLOCKS = 100


def _find(sounddevice: Any, part: str, name: str) -> dict[str, Any]:
    """The first device whose name holds `name`. Numbers change when a device is replugged."""
    kind = "input" if part == "microphone" else "output"
    devices = [d for d in sounddevice.query_devices() if d[f"max_{kind}_channels"]]
    if not devices:
        raise EquipmentError(f"There is no {part}. Plug one in.")
    wanted = name.casefold() or "default"
    for device in devices:
        if wanted in device["name"].casefold() and (name or device["name"] == wanted):
            return dict(device)
    if not name:
        return dict(devices[0])
    choices = ", ".join(f'"{device["name"]}"' for device in devices)
    raise EquipmentError(
        f'There is no {part} called "{name}". Plug it in, or set "{part}" under [audio] in '
        f"config.toml to part of one of these names: {choices}."
    )


def _capture(sounddevice: Any, device: dict[str, Any], parent: Connection) -> None:
    rate = int(device["default_samplerate"])
    blocks: queue.Queue[bytes] = queue.Queue(BACKLOG_BLOCKS)
    lost = threading.Event()

    def keep(block: Any, _frames: int, _time: Any, status: Any) -> None:
        if status.input_overflow or blocks.full():
            lost.set()
        with suppress(queue.Full):
            blocks.put_nowait(bytes(block))

    resampler = soxr.ResampleStream(rate, RATE, 1)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    with sounddevice.RawInputStream(
        rate, int(rate * BLOCK_SECONDS), device["index"], 1, "float32", callback=keep
    ):
        while True:
            samples = resampler.resample_chunk(np.frombuffer(blocks.get(), np.float32))
            parent.send_bytes(SOUND + samples.tobytes())
            if lost.is_set():
                lost.clear()
                parent.send_bytes(LOST)


def _play(sounddevice: Any, device: dict[str, Any], parent: Connection) -> None:
    """Play the parent's clips in order. An empty one drops all that came before it."""
    rate = int(device["default_samplerate"])
    step = int(rate * BLOCK_SECONDS)
    waiting: Samples = np.zeros(0, np.float32)
    stream = sounddevice.OutputStream(rate, step, device["index"], 1, "float32")
    parent.send_bytes(READY)
    while True:
        if not len(waiting) and stream.active and not parent.poll():
            stream.stop()
        while not len(waiting) or parent.poll():
            clip = np.frombuffer(parent.recv_bytes(), np.float32)
            waiting = np.append(waiting, soxr.resample(clip, RATE, rate)) if len(clip) else clip
        if not stream.active:
            stream.start()
        stream.write(waiting[:step])
        waiting = waiting[step:]
        if not len(waiting):
            parent.send_bytes(READY)


def _end_with(parent: Connection) -> None:
    """Free the device when the parent dies, even if PortAudio hangs."""
    parent.poll(None)
    os._exit(0)


def _main(part: str, name: str) -> None:
    parent = connect_to_parent()
    try:
        import sounddevice
    except OSError:
        parent.send_bytes(FAULT + b"PortAudio is missing. Run: sudo apt install libportaudio2")
        return
    try:
        work = _capture if part == "microphone" else _play
        work(sounddevice, _find(sounddevice, part, name), parent)
    except EquipmentError as error:
        parent.send_bytes(FAULT + str(error).encode())
    except sounddevice.PortAudioError as error:
        problem = f"The {part} cannot be opened ({error.args[0]}). Is another program using it?"
        parent.send_bytes(FAULT + problem.encode())


if __name__ == "__main__":
    _main(*sys.argv[1:])
