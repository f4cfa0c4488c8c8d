"""`homesvc run`: the daemon, joined to its input, its output and the signals that stop it."""

import signal
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from homesvc.audio.files import stream_recording
from homesvc.cli.lines import describe_event
from homesvc.daemon.inputs import Input, from_lines, from_microphone
from homesvc.daemon.last_good import load_or_fall_back
from homesvc.daemon.service import Source, open_daemon
from homesvc.home.events import Event
from homesvc.home.folder import load_home
from homesvc.web.server import serve_pages


def run_daemon(
    root: Path,
    audio: Path | None,
    heard: str | None,
    manager: str | None,
    port: int | None,
    as_json: bool,
) -> None:
    def show(event: Event) -> None:
        line = event.model_dump_json() if as_json else f"{event.t:8.1f} s  {describe_event(event)}"
        try:
            print(line, flush=True)
        except OSError:
            # A full log or a closed terminal must not take the box from the person.
            if source != "microphone":
                raise

    source: Source = "recording" if audio else "heard" if heard else "microphone"
    home, mistake = load_or_fall_back(root) if source == "microphone" else (load_home(root), None)
    with open_daemon(home, source, manager, show) as daemon:
        daemon.health.report("configuration", mistake)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: daemon.stop())
        inputs: Iterable[Input]
        if audio:
            blocks = stream_recording(audio)
            inputs = chain([next(blocks)], blocks)  # A bad file is refused before anything starts.
        elif heard:
            # Not sys.stdin, whose lock the reading thread would still hold as Python exits.
            file = sys.stdin.fileno() if heard == "-" else heard
            inputs = from_lines(open(file, "rb", closefd=heard != "-"))  # noqa: SIM115
        else:
            inputs = from_microphone(lambda: daemon.microphone)
        with serve_pages(daemon, port) if port or source == "microphone" else nullcontext():
            daemon.run(inputs)
    if daemon.bad_lines:
        sys.exit(1)
