"""The lab's experiments, with their progress and results on show."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path

from rich.console import Console
from rich.progress import track
from rich.table import Column, Table

from homesvc.dialogue.manager import find_manager
from homesvc.home.errors import HomesvcError, RecordingError, did_you_mean
from homesvc.home.folder import Home, init_home, load_home
from homesvc.home.words import fold
from homesvc.lab import comparison, corpora
from homesvc.lab.extra import needing_extra
from homesvc.lab.figures import TITLES, Row, plot, pool, write_csv
from homesvc.lab.learned.catalogue import RECIPES, find_recipe
from homesvc.lab.recordings import Listener, Speaker, TooFewTakesError, find_speaker
from homesvc.lab.studies.setting import STUDIES, Setting
from homesvc.lab.voices import ChannelName, Voice, imagined_voice, recorded_voice
from homesvc.lab.workers import run_jobs
from homesvc.simulation.users import USERS


class Lab:
    def __init__(
        self,
        home: Path,
        out: Path,
        tasks: int,
        seed: int,
        workers: int | None,
        dask: str | None,
        effort: float,
    ) -> None:
        self._home = _home_or_example(home)
        self._menu, self._out = self._home.menu, out
        if not self._menu.commands:
            raise HomesvcError("The home has no commands to try. Add a file to devices/.")
        self._setting = Setting(self._menu, self._home.config.language, (), {}, tasks, seed, effort)
        self._workers, self._dask = workers or os.cpu_count() or 1, dask
        cache = out.absolute() / "cache"
        self._listener = Listener(
            self._home.config.encoder, self._menu.wake_word, cache, cache / "encoder"
        )

    def find_speakers(self, folders: Sequence[Path], background: Path | None) -> list[Speaker]:
        """A newcomer with too few takes does not hold up a study of many."""
        speakers = []
        for folder in folders:
            try:
                speakers.append(find_speaker(folder.absolute(), self._menu, background))
            except TooFewTakesError as error:
                if folder == folders[-1] and not speakers:
                    raise
                print(f"Left out: {error}", file=sys.stderr)
        return speakers

    def compare(
        self, speakers: Sequence[Speaker], channel: ChannelName, users: str, managers: str
    ) -> None:
        chosen = _choose(users, managers)
        most = max(speaker.most_enrolled for speaker in speakers)
        self._compare(self._voices(speakers, most, channel), *chosen, "compare.csv")

    def simulate(self, word_error: float, users: str, managers: str) -> None:
        voice = imagined_voice(self._menu, self._setting.language, word_error, self._setting.seed)
        self._compare([voice], *_choose(users, managers), "simulate.csv")

    def study(self, name: str, speakers: Sequence[Speaker], channel: ChannelName) -> None:
        if name not in STUDIES:
            raise HomesvcError(f'There is no study "{name}". {did_you_mean(name, STUDIES)}')
        study, setting = STUDIES[name], self._setting
        with needing_extra():
            import_module("matplotlib")
            run = import_module(f"homesvc.lab.studies.{name.replace('-', '_')}").run
        if study.conditions and speakers:
            raise HomesvcError(f'"{name}" uses no recordings. Leave the folders out.')
        if not study.conditions:
            if len(speakers) < study.fewest_speakers:
                raise HomesvcError(
                    f'"{name}" needs {study.fewest_speakers} or more folders of takes.'
                )
            most = max(speaker.most_enrolled for speaker in speakers)
            amounts = range(1 if study.every_amount else most, most + 1)
            voices = {takes: self._voices(speakers, takes, channel) for takes in amounts}
            setting = replace(setting, speakers=speakers, voices=voices)
        jobs = [partial(run, setting, job) for job in range(study.conditions or len(speakers))]
        rows = pool(chain.from_iterable(self._run("Simulating", jobs)), study.axis)
        write_csv(self._out / f"{name}.csv", rows)
        plot(self._out / f"{name}.png", rows, study.axis, study.columns)
        _show(rows, ("system", study.axis), study.columns)
        print(f"Wrote {name}.csv and {name}.png in {self._out}.")

    def rerun(self, corpus: str, source: Path, users: str, managers: str) -> None:
        with needing_extra():
            import_module("matplotlib")
        folders = import_corpus(corpus, source, self._out / corpus)
        # Both corpora mark their control speakers with a C.
        speakers = self.find_speakers(
            [f for f in folders if re.fullmatch(r"[FM]\d+", f.name)], None
        )
        if not speakers:
            raise RecordingError(f"{source} has no dysarthric speaker.")
        self.compare(speakers, "sampled", users, managers)
        self.study("adaptation", speakers, "sampled")

    def _run[Result](self, stage: str, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        return list(with_progress(stage, run_jobs(jobs, self._workers, self._dask), len(jobs)))

    def _voices(self, speakers: Sequence[Speaker], takes: int, channel: ChannelName) -> list[Voice]:
        jobs = [partial(self._listener.lists, s, min(takes, s.most_enrolled)) for s in speakers]
        heard = zip(speakers, self._run(f"Enrolling take 1 to {takes}", jobs), strict=True)
        return [recorded_voice(str(speaker.folder), lists, channel) for speaker, lists in heard]

    def _compare(
        self, voices: Sequence[Voice], users: list[str], managers: list[str], file: str
    ) -> None:
        setting = replace(self._setting, voices={0: voices})
        lessons = [replace(setting.lesson(number), others=()) for number in range(len(voices))]
        jobs = [
            partial(comparison.try_manager, lesson, users, manager, setting.tasks)
            for lesson in lessons
            for manager in managers
        ]
        rows = comparison.tabulate(list(chain.from_iterable(self._run("Simulating", jobs))))
        write_csv(self._out / file, rows)
        pooled = rows[-len(users) * len(managers) :]
        _show(pooled, ("user", "manager"), ("success", "words", "lost"))
        print(f"\nWord error: {pooled[0]['word_error']:.1f}%.")
        if headlines := list(comparison.headlines(rows, users[0])):
            print(f"goal, with the {users[0]} user:")
            for name, value in (
                *headlines,
                *comparison.planning_times(self._menu, voices[0].held_out),
            ):
                print(f"  {name:34}{'-' if value is None else format(value, '.3f'):>8}")
        print(f"\nEach speaker's figures are in {self._out / file}.")


def import_corpus(corpus: str, source: Path, folder: Path) -> list[Path]:
    """Returns the speakers' folders. Both corpora hold a few broken files, which are left out."""
    takes, copied = corpora.find_takes(corpus, source), []
    for take in with_progress("Importing", takes, len(takes)):
        try:
            corpora.copy_take(take, folder)
            copied.append(take.speaker)
        except RecordingError as error:
            print(f"Left out: {error}", file=sys.stderr)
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
        (find_recipe if name in RECIPES else find_manager)(name)
    return kinds, names


def with_progress[Result](stage: str, items: Iterable[Result], count: int) -> Iterable[Result]:
    console = Console(stderr=True)
    if not console.is_terminal:
        console.print(f"{stage} ...")
    return track(
        items, stage, count, console=console, transient=True, disable=not console.is_terminal
    )


def _show(rows: Collection[Row], names: Sequence[str], figures: Sequence[str]) -> None:
    columns = (Column(TITLES[figure], justify="right") for figure in figures)
    table = Table(*names, *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(
            *(str(row[name]) for name in names),
            *(f"{row[name]:.2f} ±{row[f'{name}_interval']:.2f}" for name in figures),
        )
    Console(markup=False, width=100).print(table)
