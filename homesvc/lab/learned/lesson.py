"""All that a manager is trained from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from homesvc.dialogue.evidence import Array, Vocabulary
from homesvc.dialogue.manager import Situation
from homesvc.home.menu import Menu
from homesvc.lab.learned.journalled import Logged
from homesvc.lab.learned.practice import Practice, Rehearsal
from homesvc.lab.learned.traits import describe
from homesvc.lab.voices import Voice

Transfer = Literal["dtc", "prior", "hybrid"]
Selection = Literal["all", "close"]

TREE_USERS = ("cooperative", "intermediate")
SLOT_USERS = ("cooperative", "slot-expert", "intermediate", "cooperative", "slot-novice")

_rehearsal = lru_cache(maxsize=8)(Rehearsal)


@dataclass(frozen=True)
class Lesson:
    menu: Menu
    voice: Voice
    others: Sequence[Voice] = ()
    language: str = "en"
    seed: int = 0
    effort: float = 1.0
    """Multiplies the number of dialogues and of training steps."""
    transfer: Transfer = "dtc"
    selection: Selection = "all"
    traits: tuple[str, ...] = ()
    logged: Sequence[Logged] = ()
    live_user: str | None = None
    """Practise with this user on the voice's own channel, which is fair only if that is endless."""

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.effort))

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def situation(self, voice: Voice) -> Situation:
        words = self.menu.words
        return Situation(self.menu, Vocabulary(words), frozenset(words), voice.held_out, {})

    def practice(self, voice: Voice, users: Sequence[str], stage: int) -> Practice:
        """Each `stage` of training has dialogues of its own."""
        # A voice's name is a folder's, which must not change the figures.
        mark = round(1e9 * sum(take.nbest[0].p for take in voice.known if take.nbest))
        seed = int(np.random.default_rng([self.seed, stage, mark]).integers(2**62))
        if self.live_user:
            return Practice.live(self.menu, voice, [self.live_user], seed)
        channels = _rehearsal(voice.known, self.menu.words, self.seed)
        return Practice(self.menu, self.menu.words, channels, voice.held_out, users, seed)

    def described(self) -> list[tuple[Voice, Array]]:
        """Each voice with its traits, the speaker's own first."""
        voices = [self.voice, *self.others]
        return list(zip(voices, describe(voices, self.menu.words, self.traits), strict=True))
