"""The lab's experiments, with their progress and results on show."""

import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from homesvc.dialogue.manager import find_manager
from homesvc.home.errors import HomesvcError, RecordingError, did_you_mean
from homesvc.home.folder import Home, init_home, load_home
from homesvc.home.words import fold
from homesvc.lab import adaptation, comparison, corpora
from homesvc.lab.figures import Row, write_csv
from homesvc.lab.recordings import Listener, Speaker, find_speaker
from homesvc.lab.voices import ChannelName, Voice, imagined_voice, recorded_voice
from homesvc.simulation.users import USERS


class Lab:
    def __init__(self, home: Path, out: Path, tasks: int, seed: int) -> None:
        self._home = _home_or_example(home)
        self._menu, self._out, self._tasks, self._seed = self._home.menu, out, tasks, seed
        if not self._menu.commands:
            raise HomesvcError("The home has no commands to try. Add a file to devices/.")
        self._listener = Listener(self._home.config.encoder, self._menu.wake_word, out / "cache")

    def find_speakers(self, folders: Sequence[Path], background: Path | None) -> list[Speaker]:
        return [find_speaker(folder, self._menu, background) for folder in folders]

    def compare(
        self, speakers: Sequence[Speaker], channel: ChannelName, users: str, managers: str
    ) -> None:
        chosen = _choose(users, managers)
        most = max(speaker.most_enrolled for speaker in speakers)
        self._compare(self._voices(speakers, most, channel), *chosen, "compare.csv")

    def simulate(self, word_error: float, users: str, managers: str) -> None:
        voice = imagined_voice(self._menu, self._home.config.language, word_error, self._seed)
        self._compare([voice], *_choose(users, managers), "simulate.csv")

    def adaptation(self, speakers: Sequence[Speaker], channel: ChannelName) -> None:
        _require_plots()
        amounts = range(1, 1 + max(speaker.most_enrolled for speaker in speakers))
        voices = {takes: self._voices(speakers, takes, channel) for takes in amounts}
        with _progress("Simulating", len(amounts) * len(speakers)) as advance:
            rows = adaptation.run_experiment(self._menu, voices, self._tasks, self._seed, advance)
        write_csv(self._out / "adaptation.csv", rows)
        adaptation.plot(self._out / "adaptation.png", rows)
        _show(rows, "takes", "system")
        print(f"Wrote adaptation.csv and adaptation.png in {self._out}.")

    def rerun(self, corpus: str, source: Path, users: str, managers: str) -> None:
        _require_plots()
        speakers = []
        for folder in import_corpus(corpus, source, self._out / corpus):
            # Both corpora mark their control speakers with a C.
            if re.fullmatch(r"[FM]\d+", folder.name):
                try:
                    speakers.append(find_speaker(folder, self._menu))
                except RecordingError as error:
                    print(f"Left out: {error}", file=sys.stderr)
        if not speakers:
            raise RecordingError(f"{source} has no dysarthric speaker with enough takes.")
        self.compare(speakers, "sampled", users, managers)
        self.adaptation(speakers, "sampled")

    def _voices(self, speakers: Sequence[Speaker], takes: int, channel: ChannelName) -> list[Voice]:
        voices = []
        with _progress(f"Enrolling take 1 to {takes}", len(speakers)) as advance:
            for speaker in speakers:
                lists = self._listener.lists(speaker, min(takes, speaker.most_enrolled))
                voices.append(recorded_voice(str(speaker.folder), lists, channel))
                advance()
        return voices

    def _compare(
        self, voices: Sequence[Voice], users: list[str], managers: list[str], file: str
    ) -> None:
        with _progress("Simulating", len(voices) * len(users) * len(managers)) as advance:
            rows = comparison.compare(
                self._menu, voices, users, managers, self._tasks, self._seed, advance
            )
        write_csv(self._out / file, rows)
        _show(rows[-len(users) * len(managers) :], "user", "manager")
        if headlines := list(comparison.headlines(rows, users[0])):
            print(f"\ngoal, with the {users[0]} user:")
            for name, value in (
                *headlines,
                *comparison.planning_times(self._menu, voices[0].held_out),
            ):
                print(f"  {name:34}{'-' if value is None else format(value, '.3f'):>8}")
        print(f"\nEach speaker's figures are in {self._out / file}.")


def import_corpus(corpus: str, source: Path, folder: Path) -> list[Path]:
    """Returns the speakers' folders. Both corpora hold a few broken files, which are left out."""
    takes, copied = corpora.find_takes(corpus, source), []
    with _progress("Importing", len(takes)) as advance:
        for take in takes:
            try:
                corpora.copy_take(take, folder)
                copied.append(take.speaker)
            except RecordingError as error:
                print(f"Left out: {error}", file=sys.stderr)
            advance()
    print(f"Imported into {folder}. Speakers: {len(set(copied))}. Takes: {len(copied)}.")
    return [folder / speaker for speaker in sorted(set(copied))]


def _home_or_example(root: Path) -> Home:
    if root != Path() or (root / "config.toml").exists():
        return load_home(root)
    with tempfile.TemporaryDirectory() as scratch:
        init_home(Path(scratch))
        return load_home(Path(scratch))


def _choose(users: str, managers: str) -> tuple[list[str], list[str]]:
    kinds, names = (
        list(dict.fromkeys(fold(text).replace(",", " ").split())) or [""]
        for text in (users, managers)
    )
    for kind in kinds:
        if kind not in USERS:
            raise HomesvcError(f'There is no kind of user "{kind}". {did_you_mean(kind, USERS)}')
    for name in names:
        find_manager(name)
    return kinds, names


def _require_plots() -> None:
    if find_spec("matplotlib") is None:
        raise HomesvcError("Plots need matplotlib. Install homesvc with its extra: homesvc[lab]")


@contextmanager
def _progress(stage: str, steps: int) -> Iterator[Callable[[], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        console.print(f"{stage} ...")
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(stage, total=steps)
        yield lambda: bar.advance(task)


def _show(rows: Collection[Row], *names: str) -> None:
    figures = {"success": "success %", "words": "words", "lost": "reward lost"}
    columns = (Column(title, justify="right") for title in ("word error %", *figures.values()))
    table = Table(*names, *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(
            *(str(row[name]) for name in names),
            f"{row['word_error']:.1f}",
            *(f"{row[name]:.2f} ±{row[f'{name}_interval']:.2f}" for name in figures),
        )
    Console(markup=False, width=100).print(table)
