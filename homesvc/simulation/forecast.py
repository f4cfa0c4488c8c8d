"""What a person can expect of each command, and which words hold them back."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from homesvc.dialogue.conversation import Conversation
from homesvc.home.events import HeldOut, Record
from homesvc.home.menu import Menu
from homesvc.home.words import STEERING, Goal
from homesvc.simulation.channels import SampledChannel, verdict
from homesvc.simulation.dialogues import simulate
from homesvc.simulation.users import TreeUser

_GOOD_SHARE = 0.9
_SURE, _TASKS_IF_SURE = 0.95, 4
"""A command whose every take had this share of its list goes much the same way each time."""


class CommandForecast(Record):
    goal: Goal
    success: float
    words: float
    """After the wake word."""


class WordAdvice(Record):
    word: str
    advice: Literal["enrol", "record again", "replace"]
    right: int = 0
    tested: int = 0
    rival: str | None = None
    """The word that it was most often taken for."""


def testable_goals(menu: Menu, held_out: Sequence[HeldOut]) -> list[Goal]:
    tested = {take.word for take in held_out}
    return [goal for goal in menu.commands if tested.issuperset(goal)]


def forecast_command(
    conversation: Conversation, held_out: Sequence[HeldOut], goal: Goal, tasks: int
) -> CommandForecast:
    """On the hopeful side: the manager knows these takes, and they come from one sitting."""
    if all(_unrivalled(take) for take in held_out if take.word in goal):
        tasks = _TASKS_IF_SURE
    channel = SampledChannel((take.word, verdict(take.nbest)) for take in held_out)
    results = simulate(conversation, TreeUser, channel, [goal], tasks, seed=0)
    return CommandForecast(goal=goal, success=results.success.mean(), words=results.words.mean())


def _unrivalled(take: HeldOut) -> bool:
    own = sum(guess.p for guess in take.nbest if guess.word == take.word)
    return own > max(0.5, _SURE * sum(guess.p for guess in take.nbest))


def advise(
    menu: Menu, enrolled: Collection[str], held_out: Sequence[HeldOut]
) -> Iterator[WordAdvice]:
    """A word that keeps being taken for one that is live beside it needs another sound."""
    for word in menu.words:
        tops = Counter(take.nbest[0].word for take in held_out if take.word == word and take.nbest)
        tested, right = tops.total(), tops.pop(word, 0)
        if word not in enrolled:
            yield WordAdvice(word=word, advice="enrol")
        elif not tested:
            yield WordAdvice(word=word, advice="record again")
        elif right < _GOOD_SHARE * tested:
            ((rival, times),) = tops.most_common(1)
            clash = times >= max(2, tested / 3) and _live_together(menu, {word, rival})
            advice: Literal["replace", "record again"] = "replace" if clash else "record again"
            yield WordAdvice(word=word, advice=advice, right=right, tested=tested, rival=rival)


def _live_together(menu: Menu, pair: set[str]) -> bool:
    return any(pair <= {*words, *STEERING, menu.wake_word} for words in menu.children.values())
