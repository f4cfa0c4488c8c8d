"""What the box's own commands do: practise, stop listening, forget and end sharing."""

import math
from collections.abc import Sequence

from homesvc.daemon.keeper import Keeper
from homesvc.daemon.practice import Practice
from homesvc.home.built_in import FORGET, PRACTICE, PRIVATE, REST
from homesvc.home.errors import HomesvcError
from homesvc.home.events import Action, HeldOut
from homesvc.home.words import HELP, Goal
from homesvc.journal.consent import Consents
from homesvc.journal.history import latest

FORGET_SECONDS = 600


class VoiceCommands:
    def __init__(self, keeper: Keeper) -> None:
        self.practice: Practice | None = None
        self._keeper = keeper
        self._words: frozenset[str] = frozenset()
        self._held_out: Sequence[HeldOut] = ()
        self._rest_until = 0.0

    def know(self, enrolled: frozenset[str], held_out: Sequence[HeldOut]) -> None:
        # A practised "help" would either call for help, or teach the person that it may not.
        self._words, self._held_out, self.practice = enrolled - {HELP}, held_out, None

    @property
    def rest_minutes(self) -> int:
        """Until the box listens again, or 0."""
        return max(0, math.ceil((self._rest_until - self._keeper.t) / 60))

    def end_rest(self) -> None:
        self._rest_until = 0.0

    def obey(self, goal: Goal, t: float) -> Action:
        """Runs in a command's thread, as deleting waits for the card."""
        command, home = goal[-1], self._keeper.home
        try:
            if command == PRACTICE:
                if not self._words:
                    raise HomesvcError("No word has been enrolled yet.")
                self.end_rest()
                self.practice = Practice(self._words, self._held_out, t)
            elif command == REST:
                self._rest_until = t + 60 * home.config.rest_minutes
            elif command == FORGET:
                journal = self._keeper.journal
                journal.delete(*journal.change(lambda database: latest(database, FORGET_SECONDS)))
            elif command == PRIVATE:
                Consents(home.speaker_folder).withdraw_all(by=home.config.speaker)
        except (HomesvcError, OSError) as error:
            return Action(t=t, goal=goal, outcome="failed", reason=str(error))
        return Action(t=t, goal=goal, outcome="confirmed")
