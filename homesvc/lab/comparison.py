"""Managers side by side, for each kind of user."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from homesvc.dialogue.conversation import Conversation
from homesvc.home.events import HeldOut
from homesvc.home.menu import Menu
from homesvc.home.profile import Profile
from homesvc.lab.figures import Row, summarise
from homesvc.lab.trials import Trial
from homesvc.lab.voices import Voice
from homesvc.simulation.dialogues import Results

EVERYONE = "all"


def compare(
    menu: Menu,
    voices: Iterable[Voice],
    users: Sequence[str],
    managers: Sequence[str],
    tasks: int,
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> list[Row]:
    """A row for each speaker, user and manager, and then rows for all the speakers together.

    `tree` is favoured: it alone learns from the spare takes.
    """
    rows: list[Row] = []
    runs: dict[tuple[str, str], list[Results]] = defaultdict(list)
    errors = []
    for number, voice in enumerate(voices):
        errors.append(voice.word_error)
        for user in users:
            trial = Trial(menu, voice.words, voice.channel, user, tasks, 1000 * seed + number)
            for manager in managers:
                results = trial.run(manager, voice.held_out + voice.spare * (manager == "tree"))
                runs[user, manager].append(results)
                rows.append(_row(voice.name, voice.word_error, user, manager, results))
                advance()
    error = sum(errors) / len(errors)
    return rows + [_row(EVERYONE, error, *key, Results.pooled(run)) for key, run in runs.items()]


def _row(speaker: str, word_error: float, user: str, manager: str, results: Results) -> Row:
    names = {"speaker": speaker, "user": user, "manager": manager}
    return {**names, "word_error": 100 * word_error, **summarise(results)}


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
