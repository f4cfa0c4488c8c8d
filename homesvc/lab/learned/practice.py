"""Simulated dialogues to train on. Nothing here can reach a device."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from homesvc.dialogue.conversation import Conversation
from homesvc.home.errors import RecordingError
from homesvc.home.events import Guess, HeldOut, Recognition
from homesvc.home.menu import Menu
from homesvc.home.profile import Profile
from homesvc.home.words import Goal
from homesvc.lab.learned.manager import LearnedManager, Policy, Step, Tracking
from homesvc.lab.voices import Voice
from homesvc.simulation.channels import Channel, SampledChannel, verdict
from homesvc.simulation.dialogues import run_tasks
from homesvc.simulation.users import USERS

SITTING = 20
"""Dialogues with one user and one draw of the channel."""
_POOL, _AT_A_SITTING = 40, 5
_OWN_SHARE = 0.3

Channels = Callable[[np.random.Generator], Channel]


class Dialogue(NamedTuple):
    steps: list[Step]
    goal: Goal
    success: bool
    words: int


class Rehearsal:
    """Many channels from a few takes, so that no learner can get by on knowing them by heart.

    A word is heard as in its own takes, or as in another word's with the vocabulary shuffled to
    fit. Each channel has only a few lists for a word, as a mishearing tends to come again.
    """

    def __init__(self, takes: Sequence[HeldOut], words: Sequence[str], seed: int) -> None:
        takes = [take for take in takes if take.word in words]
        if not takes:
            raise RecordingError("There are no takes to train on. Record two more of each word.")
        rng = np.random.default_rng(seed)
        self._pools: dict[str, list[Recognition]] = {}
        for word in words:
            own = [take for take in takes if take.word == word]
            self._pools[word] = [
                verdict(own[rng.integers(len(own))].nbest)
                if own and rng.random() < _OWN_SHARE
                else _borrow(takes[rng.integers(len(takes))], word, words, rng)
                for _ in range(_POOL)
            ]

    def __call__(self, rng: np.random.Generator) -> Channel:
        return SampledChannel(
            (word, pool[place])
            for word, pool in self._pools.items()
            for place in rng.integers(_POOL, size=_AT_A_SITTING)
        )


def _borrow(
    take: HeldOut, word: str, words: Sequence[str], rng: np.random.Generator
) -> Recognition:
    others = [words[place] for place in rng.permutation(len(words)) if words[place] != word]
    names = dict(zip((w for w in words if w != take.word), others, strict=True))
    names[take.word] = word
    return verdict([Guess(word=names[g.word], p=g.p) for g in take.nbest if g.word in names])


class Practice:
    """One voice in one home, with kinds of user who take turns."""

    def __init__(
        self,
        menu: Menu,
        words: Collection[str],
        channels: Channels,
        held_out: Sequence[HeldOut],
        users: Sequence[str],
        seed: int,
    ) -> None:
        self._menu, self._channels, self._held_out = menu, channels, held_out
        self._words, self._users = frozenset(words), cycle(users)
        self._rng = np.random.default_rng(seed)

    @classmethod
    def live(cls, menu: Menu, voice: Voice, users: Sequence[str], seed: int) -> Practice:
        """On the channel that the voice is tested on."""
        return cls(menu, voice.words, lambda _: voice.channel, voice.held_out, users, seed)

    def dialogues(self, tracking: Tracking, policy: Policy, count: int) -> list[Dialogue]:
        menu, steps, done = self._menu, list[Step](), list[Dialogue]()
        profile = Profile(wake_word=menu.wake_word)
        goals = [goal for goal in menu.commands if self._words.issuperset(goal)]
        planner = partial(LearnedManager, tracking=tracking, policy=policy, steps=steps)
        for start in range(0, count, SITTING):
            conversation = Conversation(menu, profile, self._words, self._held_out, planner)
            kind, channel = USERS[next(self._users)], self._channels(self._rng)
            tasks = run_tasks(conversation, kind, channel, goals, int(self._rng.integers(2**62)))
            for task in islice(tasks, min(SITTING, count - start)):
                if steps:
                    done.append(Dialogue(steps.copy(), task.goal, task.success, len(task.seconds)))
                steps.clear()
        return done
