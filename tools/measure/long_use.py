"""Weeks of simulated use through the real daemon, journal, labels and `adapt`.

SPEAKER holds room-sample.flac, and ten takes of each word in quiet/, strained/ and severe/.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import typer
from lived_in import COMMAND, cost_of
from person import WORDS, Person, Voice

from homesvc.daemon.inputs import Input
from homesvc.daemon.requests import Adapt
from homesvc.daemon.service import Daemon, open_daemon
from homesvc.home.folder import init_home, load_home
from homesvc.learning.history import Change, read_history
from homesvc.speech.recogniser import open_recogniser
from homesvc.speech.takes import Takes

app = typer.Typer(help=__doc__, pretty_exceptions_enable=False)

SLIDE = ("quiet", "strained", "severe")
USED, UNHEARD = slice(0, 7), slice(7, None)


def enrol(home: Path, voice: Voice, condition: str, count: int) -> Path:
    init_home(home)
    takes = Takes(load_home(home).speaker_folder)
    for word in WORDS:
        for take in voice.takes[condition, word][:count]:
            takes.add(word, take)
    takes.add_background(voice.room_sample)
    cost_of(COMMAND, "--home", home, "enrol", "--train")
    return home


def live(home: Path, person: Person, life: Callable[[Daemon], Iterator[Input]]) -> None:
    with open_daemon(load_home(home), "recording", None, person.notice) as daemon:
        daemon.run(life(daemon))


def adapt(daemon: Daemon, day: int) -> None:
    for reply in daemon.answer(Adapt()):
        if isinstance(reply, Change):
            print(f"Day {day}: {reply.summary}", file=sys.stderr)


def spoil_labels(database: sqlite3.Connection, share: float, wrong: dict[int, str]) -> None:
    """`wrong` remembers the spoilt ones, as labelling looks at the latest turns again."""
    for number, label in database.execute("SELECT number, label FROM turns WHERE label NOT NULL"):
        if number not in wrong and (rng := np.random.default_rng(number)).random() < share:
            wrong[number] = str(rng.choice([word for word in WORDS if word != label]))
    rows = [(word, number) for number, word in wrong.items()]
    database.executemany("UPDATE turns SET label = ? WHERE number = ?", rows)


@app.command()
def evenings(
    speaker: Path,
    count: int = 20,
    tasks: int = 8,
    every: int = 2,
    tests: int = 18,
    wrong: float = 0.1,
) -> None:
    """Word error in percent after each adaptation, with clean labels and with some made wrong."""
    voice, rng = Voice(speaker, ["strained"], tv_below_db=15), np.random.default_rng(0)
    unheard = [(w, voice.say("strained", w, UNHEARD, rng)) for w in WORDS for _ in range(tests)]

    def word_error(home: Path) -> float:
        hear = open_recogniser(load_home(home)).recognise
        misses = sum(hear(sound).nbest[0].word != word for word, sound in unheard)
        return round(100 * misses / len(unheard), 1)

    def life(daemon: Daemon, person: Person, share: float, errors: list[float]) -> Iterator[Input]:
        spoilt: dict[int, str] = {}
        for evening in range(1, count + 1):
            for _ in range(tasks):
                yield from person.do_task(daemon)
            if evening % every == 0:
                daemon.learner.label()
                daemon.journal.change(partial(spoil_labels, share=share, wrong=spoilt))
                adapt(daemon, evening)
                errors.append(word_error(daemon.home.root))

    with tempfile.TemporaryDirectory() as scratch:
        first = enrol(Path(scratch, "first"), voice, "strained", 1)
        start, results = word_error(first), {}
        for name, share in (("clean", 0.0), ("spoilt", wrong)):
            person, results[name] = Person(voice, USED, seed=0), [start]
            person.conditions = {"strained": 1}
            run = partial(life, person=person, share=share, errors=results[name])
            live(Path(shutil.copytree(first, Path(scratch, name))), person, run)
    print(json.dumps(results))


@app.command()
def decline(
    speaker: Path,
    days: int = 90,
    tasks: int = 6,
    every: int = 4,
    last_tasks: int = 70,
    takes: int = 3,
) -> None:
    """Tasks failed in the last week of a voice that slides from quiet to severe.

    That week uses takes that were never heard before, and no model learns from it.
    """
    voice, sliding = Voice(speaker, SLIDE, tv_below_db=25), days - 7

    def slide(daemon: Daemon, person: Person) -> Iterator[Input]:
        for day in range(1, sliding + 1):
            place = (len(SLIDE) - 1) * day / sliding
            person.conditions = {name: max(1 - abs(place - i), 0) for i, name in enumerate(SLIDE)}
            for _ in range(tasks):
                yield from person.do_task(daemon)
            if (sliding - day) % every == 0:
                adapt(daemon, day)

    def failed(home: Path) -> int:
        person, done = Person(voice, UNHEARD, seed=1), []
        person.conditions = {"severe": 1}

        def last_week(daemon: Daemon) -> Iterator[Input]:
            for _ in range(last_tasks):
                done.append((yield from person.do_task(daemon)))

        live(home, person, last_week)
        return done.count(False)

    with tempfile.TemporaryDirectory() as scratch:
        fixed = enrol(Path(scratch, "fixed"), voice, "quiet", takes)
        adapted = Path(shutil.copytree(fixed, Path(scratch, "adapted")))
        person = Person(voice, USED, seed=0)
        live(adapted, person, partial(slide, person=person))
        changes = read_history(load_home(adapted).speaker_folder)
        sizes = {"tasks": last_tasks, "adaptations": sum(c.kind == "adapted" for c in changes)}
        print(json.dumps(sizes | {"unadapted": failed(fixed), "adapted": failed(adapted)}))


if __name__ == "__main__":
    app()
