"""Times the commands, the pages and the hub, at the usual size and at a multiple of it.

The usual size is 36 words, 63 goals, 100,000 journalled utterances and 20 boxes. All speech is
synthetic, and the larger home's extra words are made up.
"""

import random
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
import typer
from lived_in import COMMAND, cost_of
from page_speed import fill_history, time_pages

from homesvc.audio.samples import RATE, Samples
from homesvc.audio.synthesis import silence, speak
from homesvc.home.folder import init_home, load_home

WORDS, GOALS, UTTERANCES, BOXES = 36, 63, 100_000, 20
NEWS = "The harbour reopened this morning, and the first boats are expected back before dark. " * 4
MINUTES = 5


def grow(root: Path, scale: int) -> None:
    """Add devices of 21 commands, three for each multiple."""
    syllables = list(map("".join, product("bdfgklmnpstvz", ["a", "ee", "oo", "i"])))
    made_up = random.Random(0).sample(
        list(map("".join, product(syllables, repeat=2))), WORDS * scale
    )
    for device in range(3 * (scale - 1)):
        name, *words = made_up[12 * device : 12 * device + 12]
        phrases = [f"{menu} {word}" for menu in words[:3] for word in words[3:]]
        lines = [f'"{phrase}" = {{ key = "KEY_OK" }}' for phrase in phrases[: GOALS // 3]]
        (root / f"devices/{name}.toml").write_text("\n".join(["[commands]", *lines]))


def take(word: str, number: int) -> Samples:
    said = 0.4 * speak(word, "en", 118 + 8 * number, 38 + 3 * number)
    return np.concatenate([silence(0.5), said, silence(0.5)])


def write(path: Path, sound: Samples) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound + np.random.default_rng(0).normal(0, 0.001, len(sound)), RATE)
    return path


def seconds_until(text: str, *arguments: object) -> float:
    start, pipe = time.monotonic(), subprocess.PIPE
    command = list(map(str, arguments))
    with subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        next(line for line in process.stdout if text in line)
        seconds = time.monotonic() - start
        process.terminate()
    return seconds


def time_home(folder: Path, scale: int) -> None:
    init_home(root := folder / "home")
    grow(root, scale)
    menu = load_home(root).menu
    print(f"\n{len(menu.words)} words, {len(menu.commands)} goals, {UTTERANCES * scale} utterances")
    for word, number in product(menu.words, range(3)):
        write(folder / f"takes/{word}/{number}.wav", take(word, number))
    news = 0.1 * speak(NEWS, "en-us+f3")
    write(folder / "takes/_background/news.wav", news[::-1])
    write(folder / "new/undo/1.wav", take("undo", 1))
    task = np.concatenate([*(take(word, 4) for word in ("house", "tv", "mute")), silence(40)])
    sound = np.resize(task, MINUTES * 60 * RATE) + np.resize(news, MINUTES * 60 * RATE)
    evening, word_file = (
        write(folder / "evening.wav", sound),
        write(folder / "tv.wav", take("tv", 4)),
    )
    homesvc = [COMMAND, "--home", root]

    def show(name: str, *command: object, runs: int = 3) -> None:
        cost = min(cost_of(*command) for _ in range(runs))
        figures = f"{cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s CPU {cost.megabytes:6.0f} MB"
        print(f"{name:32} {figures}", flush=True)

    show("enrol --from", *homesvc, "enrol", "--from", folder / "takes", runs=1)
    fill_history(root, UTTERANCES * scale)
    show("import numpy, pydantic", sys.executable, "-c", "import numpy, pydantic.main")
    for typed in ("--help", "check", "do tv mute", "consent", "learning"):
        show(typed, *homesvc, *typed.split())
    show("recognise", *homesvc, "recognise", word_file)
    show(f"run --audio, {MINUTES} minutes", *homesvc, "run", "--audio", evening, runs=1)
    listens = seconds_until("Listening for", *homesvc, "run", "--audio", evening)
    print(f"{'run, until it listens':32} {listens:7.2f} s")
    show("forecast", *homesvc, "forecast", runs=1)
    show("backup", *homesvc, "backup", folder / "backup.zip", runs=1)
    show("restore", COMMAND, "--home", folder / "card", "restore", folder / "backup.zip", runs=1)
    time_pages(root)
    works = seconds_until("already", *homesvc, "enrol", "--from", folder / "new")
    print(f"{'a new word, until it works':32} {works:7.2f} s", flush=True)


def main(scales: Annotated[list[int] | None, typer.Argument()] = None) -> None:
    for scale in scales or (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            time_home(Path(folder), scale)
        load = [Path(__file__).with_name("hub_load.py"), "--boxes", BOXES * scale, "--kills", 0]
        subprocess.run([sys.executable, *map(str, load), "--enrolled", "0"], check=True)


if __name__ == "__main__":
    typer.run(main)
