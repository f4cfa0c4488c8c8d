"""Labels from how each dialogue ended. The finished command tells what its words were meant as."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from homesvc.home.words import BACK, CANCEL, NO, UNDO, YES, Goal
from homesvc.journal.labelling import Label, Source, set_labels

BATCH, OVERLAP = 2000, 100
"""In turns. A label may change with what follows, so the last ones are looked at again."""
UNDO_SECONDS, REGRET_SECONDS = 300, 20
GIVING_UP_SECONDS = 300
"""A wake with another dialogue this near is the person trying, and no false one."""
MISHEARD = 0.02
"""The share of its probability that a word keeps, however the recogniser ranked it."""
OTHER_WORD, OTHER_SOUND = 0.02, 0.3
"""Beside the expected word, the odds of a slip of the tongue, and of a sound that is no word."""
SURE = 0.99


@dataclass(frozen=True)
class Said:
    id: str
    dialogue: str
    at: float
    t: float
    word: str | None
    nbest: Mapping[str, float]
    heard_in: Goal
    decision: str
    confirm: Goal | None
    sent: Sequence[Goal]

    def seconds_until(self, later: Said) -> float:
        """A recording replays faster than the clock runs, and a restart resets the stream."""
        return max(later.at - self.at, later.t - self.t)


@dataclass
class Task:
    """The turns up to a command, or up to where the person left off."""

    turns: list[Said] = field(default_factory=list)

    @property
    def goals(self) -> Sequence[Goal]:
        return self.turns[-1].sent


def label_journal(database: sqlite3.Connection, wake_word: str, undoes: Mapping[Goal, Goal]) -> int:
    """Label all that has no label yet. Returns how many labels changed."""
    query = "SELECT min(number) FROM turns WHERE label_source IS NULL"
    (first,) = database.execute(query).fetchone()
    changed = 0
    while first is not None:
        turns = _read(database, first - 2 * OVERLAP, first + BATCH + OVERLAP)
        labels = infer_labels([turn for _, turn in turns], wake_word, undoes)
        # Those at the edges are context only, as their dialogues may be cut.
        inside = {turn.id for number, turn in turns if -OVERLAP <= number - first < BATCH}
        changed += set_labels(database, {key: labels[key] for key in inside & labels.keys()})
        (first,) = database.execute(f"{query} AND number >= ?", [first + BATCH]).fetchone()
    return changed


def _read(database: sqlite3.Connection, first: int, last: int) -> list[tuple[int, Said]]:
    query = """
        SELECT number, id, dialogue, at, t, word, nbest, heard_in, decision, confirm,
            (SELECT json_group_array(goal) FROM actions WHERE turn = turns.id)
        FROM turns WHERE number BETWEEN ? AND ? AND decision != 'practice' ORDER BY number
    """
    turns = []
    for row in database.execute(query, (first, last)):
        number, key, dialogue, at, t, word, nbest, heard_in, decision, confirm, sent = row
        guesses = {guess["word"]: guess["p"] for guess in json.loads(nbest)}
        menu, asked = tuple((heard_in or "").split()), tuple(confirm.split()) if confirm else None
        goals = [tuple(goal.split()) for goal in json.loads(sent)]
        turns.append(
            (number, Said(key, dialogue, at, t, word, guesses, menu, decision, asked, goals))
        )
    return turns


def infer_labels(
    turns: Sequence[Said], wake_word: str, undoes: Mapping[Goal, Goal]
) -> dict[str, Label]:
    tasks = list(_split(turns))
    someone_is_heard = any(task.goals for task in tasks)
    labels: dict[str, Label] = {}
    for place, task in enumerate(tasks):
        before, after = tasks[max(place - 1, 0) : place], tasks[place + 1 : place + 3]
        if task.goals:
            trust = _trust(task, after, undoes)
            labels |= _label_finished(task, wake_word, trust)
        elif someone_is_heard and _is_false_wake(task, before, after):
            labels[task.turns[0].id] = Label(None, "false wake", 0.5)
            labels |= {turn.id: Label(None, "unfinished", 0) for turn in task.turns[1:]}
        else:
            labels |= _label_unfinished(task, wake_word)
    return labels


def _split(turns: Sequence[Said]) -> Iterator[Task]:
    for _, dialogue in groupby(turns, lambda turn: turn.dialogue):
        task = Task()
        for turn in dialogue:
            task.turns.append(turn)
            if turn.sent or turn.decision == "cancel":
                yield task
                task = Task()
        if task.turns:
            yield task


def _trust(task: Task, after: Sequence[Task], undoes: Mapping[Goal, Goal]) -> float:
    """How far the command was the one that the person wanted."""
    last, goal = task.turns[-1], task.goals[-1]
    if last.word == UNDO:
        return 1
    # While the box lingers after a command, the television can add up to another.
    unasked = all(turn.decision != "wake" and turn.nbest for turn in task.turns)
    if unasked and any(turn.word is None and turn.decision != "ignore" for turn in task.turns):
        return 0.2
    for later in after:
        waited = last.seconds_until(later.turns[0])
        if later.goals and later.turns[-1].word == UNDO and waited < UNDO_SECONDS:
            return 0.1
        if waited < REGRET_SECONDS:
            protests = later.turns[0].word in (NO, CANCEL)
            if protests or undoes.get(goal) in later.goals:
                return 0.2
            # Another command from the same menu, straight after a shaky one, may be its mending.
            mends = any(other != goal and other[:-1] == goal[:-1] for other in later.goals)
            if mends and last.nbest and last.nbest.get(goal[-1], 0) < 0.9 and last.word != YES:
                return 0.2
        if later.goals:
            break
    return 1


def _label_finished(task: Task, wake_word: str, trust: float) -> Iterator[tuple[str, Label]]:
    asked, gathered = None, 0
    for turn in task.turns:
        if turn.decision == "wake":
            label = Label(wake_word, "task", 1)
        elif turn.decision == "near miss":
            label = Label(wake_word, "near miss", 0.6)
        elif not turn.nbest:  # A button or the switch.
            label = Label(turn.word, "task", trust)
        else:
            goal = task.goals[min(gathered, len(task.goals) - 1)]
            word, chance = _most_likely(turn, _expected(turn, asked, goal))
            source: Source = "undone" if trust < 1 else "task" if word == turn.word else "retry"
            label = Label(word, source, round(chance * trust, 2))
        if turn.decision == "gather":
            gathered = max(gathered + (-1 if turn.word in (BACK, NO) else 1), 0)
        asked = turn.confirm
        yield turn.id, label


def _expected(turn: Said, asked: Goal | None, goal: Goal) -> Counter[str]:
    """What someone who wants `goal` says at this point, in hundredths."""
    menu = turn.heard_in
    agreed = next(
        (i for i, pair in enumerate(zip(menu, goal, strict=False)) if len(set(pair)) > 1),
        min(len(menu), len(goal) - 1),
    )
    odds = Counter(dict.fromkeys(goal, 3))
    odds.update(dict.fromkeys(goal[agreed + 1 :], 7))
    if asked:
        odds.update({YES if asked == goal[: len(asked)] else NO: 65, goal[agreed]: 25})
    elif agreed < len(menu):
        odds.update({BACK: 45, NO: 10, goal[agreed]: 30})
    else:
        odds[goal[agreed]] += 85
    # These send a command without naming it, so only the word itself can vouch for them.
    if turn.sent and turn.word and turn.word not in odds and turn.nbest.get(turn.word, 0) >= 0.9:
        odds[turn.word] = 85
    return odds


def _most_likely(turn: Said, expected: Counter[str]) -> tuple[str, float]:
    """Bayes' rule, over the expected words, any other word, and no word."""
    total = min(sum(turn.nbest.values()), 1)
    shares = {word: turn.nbest.get(word, 0) / (total or 1) for word in expected}
    scores = {word: odds / 100 * (shares[word] + MISHEARD) for word, odds in expected.items()}
    rest = OTHER_WORD * max(1 - sum(shares.values()), 0) + OTHER_SOUND * (1 - total)
    best = max(scores, key=scores.__getitem__)
    return best, scores[best] / (sum(scores.values()) + rest)


def _is_false_wake(task: Task, before: Sequence[Task], after: Sequence[Task]) -> bool:
    """An unsure wake, with no word after it, and no sign of the person before or since."""
    first, last = task.turns[0], task.turns[-1]
    return (
        first.decision == "wake"
        and first.nbest.get(first.word or "", 0) < SURE
        and all(turn.word is None for turn in task.turns[1:])
        and all(t.turns[-1].seconds_until(first) > GIVING_UP_SECONDS for t in before)
        and bool(after)
        and last.seconds_until(after[0].turns[0]) > GIVING_UP_SECONDS
    )


def _label_unfinished(task: Task, wake_word: str) -> Iterator[tuple[str, Label]]:
    """Only the recogniser vouches for these, unless the dialogue at least got under way."""
    moves = sum(turn.decision in ("move", "confirm") and bool(turn.word) for turn in task.turns)
    for turn in task.turns:
        word, weight = turn.word, 0.0
        if turn.decision in ("wake", "near miss"):
            word, weight = wake_word, 0.45 if moves else 0.1
        elif word and turn.decision in ("move", "confirm", "cancel"):
            weight = 0.4 * turn.nbest.get(word, 0)
        else:
            word = None
        yield turn.id, Label(word, "unfinished", round(weight, 2))
