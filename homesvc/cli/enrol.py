"""`homesvc enrol`: importing takes and training, with their progress on show."""

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from homesvc.daemon.lock import Ask, reach
from homesvc.daemon.requests import Import, Train
from homesvc.daemon.wire import Answer
from homesvc.home.errors import HomesvcError
from homesvc.home.events import Caution, Progress
from homesvc.home.folder import Home
from homesvc.learning.history import Change
from homesvc.speech.takes import Takes

if TYPE_CHECKING:
    from homesvc.speech.recogniser import Recogniser

MOST_WORDS_NAMED = 40


def enrol_from(home: Home, ask: Ask, folder: Path) -> None:
    takes = Takes(home.speaker_folder)
    before = sum(takes.counts().values())
    follow(ask(Import(folder=folder.absolute())))
    print(f"New takes: {sum(takes.counts().values()) - before}.")
    train(home, ask)


def train(home: Home, ask: Ask) -> None:
    takes = Takes(home.speaker_folder)
    counts = takes.counts()
    if not counts:
        raise HomesvcError("No word has been recorded yet. Run: homesvc enrol")
    follow(ask(Train()), tell_changes=True)
    print(f"The model is ready. Words: {len(counts)}. Takes: {sum(counts.values())}.")
    if missing := [word for word in home.menu.words if word not in counts]:
        more = ", ..." if len(missing) > MOST_WORDS_NAMED else "."
        print(f"Not yet enrolled: {', '.join(missing[:MOST_WORDS_NAMED])}{more}")
    if home.menu.wake_word not in counts:
        print(f'The box cannot be woken until "{home.menu.wake_word}" is enrolled.')
    if not takes.background_paths():
        print("It will hear better over the television after: homesvc enrol --background 120")


def open_or_train(home: Home) -> Recogniser:
    from homesvc.speech.model import StaleModelError
    from homesvc.speech.recogniser import open_recogniser

    try:
        return open_recogniser(home)
    except StaleModelError:
        with reach(home) as ask:
            follow(ask(Train()))
        return open_recogniser(home)


def follow(answer: Answer, tell_changes: bool = False) -> list[Change]:
    """Show progress and cautions on standard error: a bar on a terminal, or else each stage."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    name = progress.TextColumn("{task.description}", markup=False)
    columns = (name, progress.BarColumn(), progress.TimeElapsedColumn())
    bar = progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    )
    stage, changes = "", []
    with closing(answer), bar:
        task = bar.add_task("Starting", total=1)
        for reply in answer:
            if isinstance(reply, Caution):
                print(f"Warning: {reply.text}", file=sys.stderr)
            elif isinstance(reply, Progress):
                bar.update(task, description=reply.stage, completed=reply.share)
                if reply.stage != stage and bar.disable:
                    print(f"{reply.stage}...", file=sys.stderr)
                stage = reply.stage
            elif isinstance(reply, Change):
                changes.append(reply)
                if tell_changes:
                    print(reply.summary, file=sys.stderr)
    return changes
