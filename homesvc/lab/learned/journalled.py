"""The person's real dialogues, from the journal, as experience to replay."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from homesvc.dialogue.manager import Choice, Screen, Situation
from homesvc.home.events import Guess
from homesvc.home.words import UNDO, Goal
from homesvc.journal.database import reading
from homesvc.journal.items import Item, read_items
from homesvc.lab.learned.manager import State, Step
from homesvc.lab.learned.practice import Dialogue

_LATEST_TURNS = 20_000
_KINDS = {"move": "show", "back": "show", "ask": "show", "confirm": "confirm", "act": "act"}


class Exchange(NamedTuple):
    nbest: tuple[Guess, ...]
    screen: Screen
    choice: Choice


class Logged(NamedTuple):
    """One task. It succeeded if its command went out and was not undone."""

    exchanges: list[Exchange]
    success: bool


def read_tasks(speaker_folder: Path) -> list[Logged]:
    clauses = f"WHERE decision != 'ignore' ORDER BY turns.number DESC LIMIT {_LATEST_TURNS}"
    with reading(speaker_folder) as journal:
        turns = [turn for turn, _ in read_items(journal, speaker_folder / "journal", clauses)][::-1]
    undone = {sent.id for sent, undo in pairwise(_commands(turns)) if undo.word == UNDO}
    return [
        task
        for _, dialogue in groupby(turns, lambda turn: turn.dialogue)
        for task in _tasks(dialogue, undone)
    ]


def _commands(turns: Iterable[Item]) -> Iterator[Item]:
    return (turn for turn in turns if turn.decision == "act")


def _tasks(turns: Iterable[Item], undone: set[str]) -> Iterator[Logged]:
    """Tasks that began at the top menu and were all spoken. One that was dropped has failed."""
    screen, exchanges, spoken = Screen(), list[Exchange](), True
    for turn in turns:
        nbest = tuple(Guess(**guess) for guess in json.loads(turn.nbest or "[]"))
        after = Screen(_path(turn.menu), _path(turn.confirm) or None)
        match _KINDS.get(turn.decision or ""), json.loads(turn.actions or "[]"):
            case "show", _:
                exchanges.append(Exchange(nbest, screen, Choice("show", after.menu)))
            case "confirm", _:
                exchanges.append(Exchange(nbest, screen, Choice("confirm", _path(turn.confirm))))
            case "act", [action] if nbest and spoken and exchanges:
                exchanges.append(Exchange(nbest, screen, Choice("act", _path(action["goal"]))))
                yield Logged(exchanges, turn.id not in undone)
        spoken &= bool(nbest) and turn.decision != "gather"
        if turn.decision == "cancel" and exchanges and spoken:
            yield Logged(exchanges, success=False)
        if turn.decision in ("act", "wake", "cancel"):
            exchanges, spoken = [], True
        screen = after
    if exchanges and spoken:
        yield Logged(exchanges, success=False)


def _path(phrase: str | None) -> Goal:
    return tuple((phrase or "").split())


def replay(tasks: Sequence[Logged], situation: Situation, state: State) -> Iterator[Dialogue]:
    """Each task as `state` would have seen it, unless it made a choice that `state` lacks.

    No manager explores in a home, so each choice had a chance of 1.
    """
    menu = situation.menu
    for exchanges, success in tasks:
        state.begin()
        steps = []
        for nbest, screen, choice in exchanges:
            evidence = situation.vocabulary.evidence(nbest)
            view = state.hear(evidence, screen) if screen.menu in menu.children else None
            if view is None or choice not in view.choices:
                break
            steps.append(Step(evidence, screen, view, view.choices.index(choice), 1.0))
        else:
            yield Dialogue(steps, exchanges[-1].choice.path, success, len(steps))
