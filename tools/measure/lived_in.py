"""Homes with long journals, made quickly, and the cost of a command."""

import json
import subprocess
import sys
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homesvc.audio.files import encode_flac
from homesvc.audio.samples import RATE, Samples
from homesvc.home.folder import load_home
from homesvc.journal.database import open_database

COMMAND = Path(sys.executable).with_name("homesvc")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of its largest process."""


_MEASURE = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def cost_of(*command: object) -> Cost:
    """Through a small process, as a child's peak memory starts from its parent's."""
    output = subprocess.check_output([sys.executable, "-Sc", _MEASURE, *map(str, command)])
    return Cost(*(round(float(figure), 2) for figure in output.split()))


def noise_clips(words: Sequence[str]) -> dict[str, list[Samples]]:
    """A second of noise for each word, which takes as much room as a second of speech."""
    rng = np.random.default_rng(0)
    return {word: [rng.normal(0, 0.005, RATE).astype(np.float32)] for word in words}


def fill_journal(root: Path, clips: Mapping[str, Sequence[Samples]], count: int, seed: int) -> None:
    """Add `count` unlabelled utterances of finished tasks, with N-best lists of the real size."""
    home, rng = load_home(root), np.random.default_rng(seed)
    goals = [goal for goal in home.menu.commands if set(goal) <= clips.keys()]
    files = {word: [(encode_flac(c), len(c) / RATE) for c in clips[word]] for word in clips}
    folder, rest = home.speaker_folder / "journal", 1e-3 / 7
    lists = {
        word: json.dumps(
            [{"word": word, "p": 0.99}, *({"word": w, "p": rest} for w in clips if w != word)],
            separators=(",", ":"),
        )
        for word in clips
    }
    with closing(open_database(folder)) as database, database:

        def add(table: str, **row: object) -> None:
            marks = ", ".join("?" * len(row))
            statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
            database.execute(statement, [*row.values()])

        while count > 0:
            goal, dialogue = goals[rng.integers(len(goals))], uuid.uuid4().hex
            at, t = time.time(), 600.0 * (10**6 - count)
            add("dialogues", id=dialogue, at=at, source="microphone", manager="goal", ended_at=at)
            for place, word in enumerate([home.menu.wake_word, *goal][:count]):
                turn, (flac, seconds) = (
                    uuid.uuid4().hex,
                    files[word][rng.integers(len(files[word]))],
                )
                audio = f"audio/{turn[:2]}/{turn}.flac"
                (folder / audio).parent.mkdir(parents=True, exist_ok=True)
                (folder / audio).write_bytes(flac)
                add(
                    "turns",
                    **{"id": turn, "dialogue": dialogue, "at": at, "t": t + place},
                    **{"audio": audio, "seconds": seconds, "bytes": len(flac)},
                    **{"word": word, "nbest": lists[word], "menu": "", "belief": "{}"},
                    heard_in=" ".join(goal[: place - 1]) if place else None,
                    decision="act" if place == len(goal) else "move" if place else "wake",
                )
                count -= 1
            sent = {"goal": " ".join(goal), "outcome": "sent"}
            add("actions", id=uuid.uuid4().hex, dialogue=dialogue, turn=turn, at=at, **sent)
