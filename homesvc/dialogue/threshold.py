"""The rule that homeService was deployed with (Casanueva 2017, section 3.4.1)."""

from homesvc.dialogue.evidence import NONE, Array
from homesvc.dialogue.manager import Choice, Screen, Situation, follow
from homesvc.home.words import BACK, Goal


class ThresholdManager:
    """Takes the top word if this menu has it and it is sure enough, and otherwise asks again."""

    def __init__(self, situation: Situation, threshold: float = 0.6) -> None:
        self._menu = situation.menu
        self._words = situation.vocabulary.words
        self._threshold = threshold
        self.belief: dict[Goal, float] = {}

    def begin(self, menu: Goal, called: bool) -> None:
        self.belief = {}

    def hear(self, evidence: Array, screen: Screen, lateness: float) -> Choice:
        top = int(evidence[:NONE].argmax())
        word, p = self._words[top], float(evidence[top])
        offered = word in self._menu.children[screen.menu]
        self.belief = {(*screen.menu, word): p} if offered else {}
        if p > self._threshold and (offered or word == BACK):
            return follow(self._menu, screen.menu, word)
        return Choice("ignore") if evidence[NONE] > 0.5 else Choice("show", screen.menu)
