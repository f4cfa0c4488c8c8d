"""When the encoder should look, and how far back, from the gate's opinion of each step."""

import math

# Lengths are in frames, and levels are the gate's log odds.
OPENS_ASLEEP, OPENS_AWAKE = -1.0, -2.0
STIRS = -2.0
FALLS = 3.0
LOOK_EVERY = 24
"""While the gate stays open. A word must still be whole in the window when it is looked at."""
LEAD = 30


class Cue:
    """A look is due when the person's sound seems to have ended, which saves most of them."""

    def __init__(self, longest_break: int) -> None:
        self._longest_break = longest_break
        self.due = math.inf
        """The frame of the next look."""
        self.began = 0
        """The frame at which that look starts: a little before the present sound did."""
        self._stirred_at = 0
        self._level = self._peak = -math.inf

    def notice(self, now: int, level: float, asleep: bool) -> None:
        if level > STIRS:
            if now - self._stirred_at > self._longest_break:
                self.began = max(now - LEAD, 0)
            self._stirred_at = now
        opens = OPENS_ASLEEP if asleep else OPENS_AWAKE
        if min(level, (level + self._level) / 2) > opens:
            self._peak = max(self._peak, level)
            self.due = min(self.due, now + LOOK_EVERY)
        if self._peak > -math.inf and level < max(opens, self._peak - FALLS):
            self._peak, self.due = -math.inf, now
        self._level = level
