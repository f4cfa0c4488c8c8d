"""Managers side by side, for each kind of user."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from homesvc.dialogue.conversation import Conversation
from homesvc.home.events import HeldOut
from homesvc.home.menu import Menu
from homesvc.home.profile import Profile
from homesvc.lab.figures import Row, summarise
from homesvc.lab.learned.catalogue import RECIPES, trained
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.trials import Trial
from homesvc.simulation.dialogues import Results

EVERYONE = "all"


class Run(NamedTuple):
    speaker: str
    user: str
    manager: str
    word_error: float
    training_seconds: float
    results: Results


def try_manager(lesson: Lesson, users: Sequence[str], manager: str, tasks: int) -> list[Run]:
    """`goal` knows only the enrolled takes. `tree` and the learned managers have the spare too."""
    voice, started = lesson.voice, time.process_time()
    planner = trained(manager, lesson) if manager in RECIPES else manager
    seconds = time.process_time() - started
    known = voice.known if manager == "tree" else voice.held_out
    runs = []
    for user in users:
        trial = Trial(lesson.menu, voice.words, voice.channel, user, tasks, lesson.seed)
        results = trial.run(planner, known)
        runs.append(Run(voice.name, user, manager, voice.word_error, seconds, results))
    return runs


def tabulate(runs: Sequence[Run]) -> list[Row]:
    """A row for each speaker, user and manager, and then rows for all the speakers together."""
    groups: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        groups[run.user][run.manager].append(run)
    pooled = [_row(EVERYONE, some) for managers in groups.values() for some in managers.values()]
    return [_row(run.speaker, [run]) for run in runs] + pooled


def _row(speaker: str, runs: Sequence[Run]) -> Row:
    return {
        "speaker": speaker,
        "user": runs[0].user,
        "manager": runs[0].manager,
        "word_error": 100 * sum(run.word_error for run in runs) / len(runs),
        **summarise(Results.pooled([run.results for run in runs])),
        "training_s": max(run.training_seconds for run in runs),
    }


def headlines(rows: Sequence[Row], user: str) -> Iterator[tuple[str, float | None]]:
    """How `goal` does against the baselines. A ratio to nothing is None."""
    pooled = {r["manager"]: r for r in rows if r["speaker"] == EVERYONE and r["user"] == user}
    if "goal" not in pooled:
        return
    failed = {manager: 100 - float(row["success"]) for manager, row in pooled.items()}
    lost = {manager: float(row["lost"]) for manager, row in pooled.items()}
    for name, figure in (("Failed tasks", failed), ("Reward lost", lost)):
        for baseline in ("tree", "threshold"):
            if baseline in figure:
                ratio = figure["goal"] / figure[baseline] if figure[baseline] > 0 else None
                yield f"{name}, over {baseline}'s", ratio
    yield "A decision, 99th percentile, ms", float(pooled["goal"]["decision_ms"])


def planning_times(menu: Menu, held_out: Sequence[HeldOut]) -> Iterator[tuple[str, float | None]]:
    """CPU seconds until `goal` is ready: for this menu, and for ten copies of its devices."""
    copies = {f"{w}{n or ''}": device for n in range(10) for w, device in menu.devices.items()}
    for size in (menu, Menu(copies, menu.wake_word)):
        started = time.process_time()
        Conversation(size, Profile(wake_word=size.wake_word), size.words, held_out, "goal")
        yield f"Planning {len(size.commands)} goals, s", time.process_time() - started
