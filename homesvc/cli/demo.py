"""`homesvc demo`: a synthetic person spends a short evening with the real daemon."""

import tempfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.text import Text

from homesvc.audio.samples import RATE, Samples
from homesvc.audio.synthesis import silence, speak
from homesvc.cli.enrol import follow
from homesvc.cli.lines import describe_event
from homesvc.daemon.inputs import Gap, Input
from homesvc.daemon.lock import reach
from homesvc.daemon.requests import Keep, Train
from homesvc.daemon.service import Daemon, open_daemon
from homesvc.home.errors import HomesvcError
from homesvc.home.events import Action, Event, Waiting
from homesvc.home.folder import Home, init_home, load_home
from homesvc.home.sentences import sentence
from homesvc.home.words import BACK, NO, STEERING, YES, Goal
from homesvc.web.server import serve_pages

EVENING = [
    ("light", "on"),
    ("tv", "on"),
    ("tv", "volume", "up"),
    ("tv", "channel", "five"),
    ("light", "off"),
]
MUMBLED = "volume"
ALSO_ENROLLED = ("down", "mute")
TAKES = 3
MOST_WORDS_A_TASK = 12
BROWSER_SECONDS = 120
RADIO = (
    "Rain will clear from the west by morning, leaving a bright and breezy afternoon. "
    "Later we visit a baker who has kept the same oven alight for forty years, "
    "and ask why the swallows came early. But first, a look at the roads and the railways."
)


class Room:
    """The person's voice, a little different each time, over a quiet radio."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self.radio = 0.03 * speak(RADIO, "en-us+f3")
        self._played = 0

    def take(self, word: str) -> Samples:
        speed, pitch = self._random.integers(115, 145), self._random.integers(35, 50)
        voice = 0.5 * speak(word, "en", int(speed), int(pitch))
        return self._with_hiss(np.concatenate([silence(0.3), voice, silence(0.3)]))

    def mumble(self, word: str) -> Samples:
        """Muffled, as if said into a pillow, and trailing off."""
        take = np.convolve(self.take(word), np.hanning(24) / 12, "same")
        return self._with_hiss((take * np.linspace(1.2, 0, len(take))).astype(np.float32))

    def hear(self, voice: Samples) -> Samples:
        places = np.arange(self._played, self._played + len(voice))
        self._played += len(voice)
        return self._with_hiss(voice + self.radio.take(places, mode="wrap"))

    def _with_hiss(self, sound: Samples) -> Samples:
        return sound + 0.001 * self._random.standard_normal(len(sound), np.float32)


class Evening:
    """Says the next word that each task needs, as someone who watches the screen would."""

    def __init__(self, home: Home, room: Room, console: Console, port: int | None) -> None:
        """With a `port`, it plays in real time for a browser."""
        self._port = port
        self.done = 0
        self._home = home
        self._room = room
        self._console = console
        self._screen = Waiting(t=0, awake=False, menu=(), confirm=None)
        self._sent: list[Goal] = []

    def play(self) -> None:
        with open_daemon(self._home, "recording", None, self._show) as daemon:
            if self._port is None:
                daemon.run(self._sounds(daemon))
            else:
                with serve_pages(daemon, self._port):
                    daemon.run(self._watched_sounds(daemon))

    def _watched_sounds(self, daemon: Daemon) -> Iterator[Input]:
        self._console.print(f"\nOpen http://localhost:{self._port}/ to begin.", style="bold")
        deadline = time.monotonic() + BROWSER_SECONDS
        while not daemon.panel.watchers:
            if "website" in daemon.health.problems:
                raise HomesvcError(f"Port {self._port} cannot be used. Choose another with --port.")
            if time.monotonic() > deadline:
                raise HomesvcError("No browser opened the page, so the demo has ended.")
            time.sleep(0.1)
            yield Gap(0)
        due = time.monotonic()
        for sound in chain(self._sounds(daemon), [self._room.hear(silence(3))]):
            for block in np.array_split(sound, len(sound) // (RATE // 10)):
                due += len(block) / RATE
                time.sleep(max(0, due - time.monotonic()))
                yield block

    def _sounds(self, daemon: Daemon) -> Iterator[Samples]:
        may_mumble = True
        for goal in EVENING:
            self._console.print(f"\nThe person wants: {' '.join(goal)}", style="bold")
            self._sent.clear()
            self._screen = Waiting(t=0, awake=False, menu=(), confirm=None)
            yield self._room.hear(silence(2))
            for _ in range(MOST_WORDS_A_TASK):
                word = self._next_word(goal)
                mumbles = may_mumble and word == MUMBLED
                may_mumble &= not mumbles
                self._console.print(f'  {"mumbles" if mumbles else "says"} "{word}"', style="cyan")
                voice = self._room.mumble(word) if mumbles else self._room.take(word)
                yield self._room.hear(np.concatenate([voice, silence(1.5)]))
                if self._console.is_terminal and self._port is None:
                    time.sleep(len(voice) / RATE)
                if self._sent:
                    break
            self.done += self._sent == [goal]
            self._show_devices(daemon)

    def _next_word(self, goal: Goal) -> str:
        screen = self._screen
        if not screen.awake:
            return self._home.menu.wake_word
        if screen.confirm:
            return YES if goal[: len(screen.confirm)] == screen.confirm else NO
        return goal[len(screen.menu)] if goal[: len(screen.menu)] == screen.menu else BACK

    def _show(self, event: Event) -> None:
        say = self._console.print
        if isinstance(event, Action):
            self._sent.append(event.goal)
            say(f"      {' '.join(event.goal)}: {event.outcome}", style="bold green")
        elif not isinstance(event, Waiting):
            say(f"      {describe_event(event)}")
        else:
            self._screen = event
            for hunch in (hunch for hunch in event.belief if hunch.p >= 0.02):
                bar = ("#" * round(20 * hunch.p)).ljust(20, ".")
                say(f"      belief {bar} {hunch.p:4.0%} {' '.join(hunch.goal)}", style="dim")
            if event.confirm:
                say(f"      asks: {sentence('en', 'confirm', event.confirm)}", style="yellow")
            elif not self._sent:
                words = [w for w in self._home.menu.children[event.menu] if w in event.words]
                say(f"      {describe_event(event)}: {', '.join(words)}")

    def _show_devices(self, daemon: Daemon) -> None:
        line = Text("  Simulated devices:")
        for word in dict.fromkeys(goal[0] for goal in EVENING):
            device = daemon.controller.states.appearance(word)
            detail = f", {' '.join(device.last_command)}" if len(device.last_command) > 1 else ""
            label = (
                f" {self._home.menu.devices[word].name}: {'on' if device.on else 'off'}{detail} "
            )
            line.append(" ").append(f"[{label}]", "black on yellow" if device.on else "dim")
        self._console.print(line)


def run_demo(port: int | None) -> None:
    console = Console(markup=False, highlight=False, soft_wrap=True)
    room = Room()
    with tempfile.TemporaryDirectory(prefix="homesvc-demo-") as folder:
        init_home(Path(folder))
        home = load_home(Path(folder))
        spoken = (word for goal in EVENING for word in goal)
        words = list(dict.fromkeys((home.menu.wake_word, *STEERING, *spoken, *ALSO_ENROLLED)))
        console.print(f"Enrolling a synthetic voice, {TAKES} takes of each: {', '.join(words)}.")
        with reach(home) as ask:
            for word in words * TAKES:
                list(ask(Keep(word=word, samples=room.take(word).tobytes())))
            list(ask(Keep(word=None, samples=room.hear(silence(20)).tobytes())))
            follow(ask(Train()))
        evening = Evening(home, room, console, port)
        evening.play()
    console.print(f"\n{evening.done} of {len(EVENING)} tasks were done, with a radio talking.")
    console.print("To set up a real home, run: homesvc init FOLDER")
