"""The rules that hold whichever manager weighs the words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from homesvc.dialogue.evidence import NONE, Array, Vocabulary
from homesvc.dialogue.manager import Choice, Planner, Screen, Situation, find_manager, follow
from homesvc.dialogue.turn import Decision, Turn
from homesvc.home.events import HeldOut, Recognition
from homesvc.home.menu import Menu
from homesvc.home.profile import Profile
from homesvc.home.words import BACK, CANCEL, HELP, NO, OPTIONAL, STEERING, UNDO, YES, Goal

SURE = 0.9
"""A word that sends a command all by itself needs this probability, or else a yes."""
NOT_A_WORD = 0.99
BEGINS = 0.7
"""After a command, the next needs no wake word if its first word has this probability."""
YES_ODDS = 8
"""A yes must be this many times as likely as a no and "none of my words" together."""


class Conversation:
    """One person's dialogue with the box. Times are seconds on any clock that runs forward."""

    def __init__(
        self,
        menu: Menu,
        profile: Profile,
        enrolled: Collection[str],
        held_out: Sequence[HeldOut] = (),
        manager: str | Planner = "goal",
        habits: Mapping[Goal, float] = MappingProxyType({}),
    ) -> None:
        self.menu = menu
        self._profile = profile
        self.wake_word = menu.wake_word
        # With no command of its own, "help" is the box's alarm, which is in no menu.
        self._help = profile.help_goal(menu) or (None if (HELP,) in menu.children else (HELP,))
        self.enrolled = frozenset(enrolled)
        optional = [word for word in OPTIONAL if word in self.enrolled]
        self._vocabulary = Vocabulary([*menu.words, *optional])
        planner = find_manager(manager) if isinstance(manager, str) else manager
        self._manager = planner(Situation(menu, self._vocabulary, self.enrolled, held_out, habits))

        self.awake = False
        self._screen = Screen()
        self._called = False
        """Whether a task is under way, as opposed to the box lingering after a command."""
        self._insisting = False
        """Whether the open question is one of these rules', which the manager did not choose."""
        self._gathered: tuple[Goal, ...] = ()
        self._last_sent: Goal | None = None
        self._now = self._spoken_at = self._sent_at = 0.0
        self._may_repeat = False

    @property
    def live(self) -> frozenset[str]:
        """The words to listen for now."""
        words = {self.wake_word, *([HELP] if self._help else [])}
        if self.awake:
            words.update(self.menu.children[self._screen.menu])
            if self._called:
                words.update(self.menu.words_below[self._screen.menu], STEERING, [CANCEL])
            words.update(self._shortcuts())
        return self.enrolled & words

    @property
    def screen(self) -> Screen:
        return self._screen

    @property
    def gathered(self) -> tuple[Goal, ...]:
        return self._gathered

    @property
    def repeat(self) -> str | None:
        """The word that alone would send the last command again."""
        return next((word for word in self._shortcuts() if word != UNDO), None)

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that a press can choose now, enrolled or not, with answers first."""
        menu, asked = self._screen
        shortcuts = self._shortcuts() if self.awake else {}
        offered = [
            (YES, asked or self._gathered),
            (NO, asked),
            *((word, word != UNDO) for word in shortcuts),
            *((word, True) for word in self.menu.children[menu]),
            (BACK, menu),
            (UNDO, UNDO in shortcuts),
            (CANCEL, self._called or self._may_repeat),
            (HELP, self._help),
        ]
        return tuple(dict.fromkeys(word for word, useful in offered if useful))

    def hear(self, recognition: Recognition, t: float) -> Turn:
        """Answer one utterance."""
        overdue = self.tick(t)
        evidence = self._vocabulary.evidence(recognition.nbest)
        word = recognition.word if recognition.word in self.enrolled else None
        return _after(overdue, self._apply_rules(word, evidence) or self._consult(evidence))

    def press(self, word: str, t: float) -> Turn:
        """Answer a button or a switch: a word that is certain, and need not be enrolled."""
        overdue = self.tick(t)
        if not self.awake:
            self._begin((), called=True)
        turn = self._apply_rules(word, None) or self._obey(word)
        # A press is never unclear, so there is nothing to ask again.
        return _after(overdue, replace(turn, decision="move") if turn.decision == "ask" else turn)

    def linger(self, t: float) -> None:
        """The person is still choosing, so no time-out runs."""
        self._spoken_at += max(0.0, t - self._now)
        self._sent_at += max(0.0, t - self._now)
        self._now = t

    def sleep(self) -> Turn:
        self._begin((), called=False)
        self.awake = False
        return self._turn("sleep")

    def tick(self, t: float) -> Turn | None:
        """Let time pass. A turn comes back if that sent gathered digits or ended the dialogue."""
        self._now = t
        quiet = t - self._spoken_at
        if self._gathered:
            return self._send(self._gathered) if quiet >= self._profile.digits_within else None
        if not self.awake or quiet < self._profile.sleep_after:
            return None
        return self.sleep()

    def _apply_rules(self, word: str | None, evidence: Array | None) -> Turn | None:
        """The answer to a word that no manager has a say in. A press has no evidence."""
        sure = evidence is None or self._chance(word, evidence) >= SURE
        if word == self.wake_word:
            self._begin((), called=True)
            return self._turn("wake")
        if word == HELP and self._help:
            return self._shortcut(self._help, sure)
        if not self.awake:
            return replace(self._turn("ignore"), addressed=False)
        if word is None or word in self.menu.children[self._screen.menu]:
            return None
        if word == CANCEL:
            self._begin((), called=False)
            return self._turn("cancel")
        if goal := self._shortcuts().get(word):
            return self._shortcut(goal, sure)
        if self._screen.confirm:
            if word == NO and self._screen.confirm == (HELP,) == self._help:
                self._begin((), called=False)
                return self._turn("cancel")
            if word != YES or not self._insisting:
                return None
            if evidence is None or self._agrees(evidence):
                return self._act(self._screen.confirm, agreed=True)
            return self._insist(self._screen.confirm)
        if self._gathered and word == YES:
            return self._send(self._gathered)
        if self._gathered and word in (BACK, NO):
            return self._gather(self._screen.menu, self._gathered[:-1])
        return None

    def _shortcuts(self) -> dict[str, Goal]:
        """The words that now stand for a whole command."""
        shortcuts: dict[str, Goal] = {}
        if goal := self._last_sent:
            since = self._now - self._sent_at
            if self._may_repeat and since <= self._profile.repeat_within:
                shortcuts[goal[-1]] = goal
            if goal in self.menu.undoes and since <= self._profile.undo_within:
                shortcuts[UNDO] = self.menu.undoes[goal]
        return shortcuts

    def _shortcut(self, goal: Goal, sure: bool) -> Turn:
        # Saying the word a second time settles a doubt as well as a yes does.
        if sure or self._screen.confirm == goal:
            return self._act(goal, agreed=False)
        return self._insist(goal)

    def _consult(self, evidence: Array) -> Turn:
        if evidence[NONE] > NOT_A_WORD:
            # Such sounds are picked out for being like a live word, so they add up to a false one.
            return self._turn("ignore")
        openers = self.menu.children[()]
        if not self._called and sum(self._chance(word, evidence) for word in openers) < BEGINS:
            return self._turn("ignore")
        lateness = (self._now - self._spoken_at) / self._profile.sleep_after
        menu, asked = self._screen
        known = asked in self.menu.commands or asked in self.menu.children
        choice = self._manager.hear(evidence, Screen(menu, asked if known else None), lateness)
        belief = self._manager.belief
        agreed = self._screen.confirm == choice.path and self._agrees(evidence)
        return replace(self._carry_out(choice, agreed), belief=belief)

    def _obey(self, word: str) -> Turn:
        menu, asked = self._screen
        if asked and word == YES:
            choice = follow(self.menu, asked[:-1], asked[-1])
        elif word == BACK or word in self.menu.children[menu]:
            choice = follow(self.menu, menu, word)
        else:
            choice = Choice("show", menu)
        if choice.kind == "show":
            self._manager.begin(choice.path, called=True)
        return self._carry_out(choice, agreed=word == YES)

    def _carry_out(self, choice: Choice, agreed: bool) -> Turn:
        before = self._screen.menu
        if choice.kind == "ignore":
            return self._turn("ignore")
        if choice.kind == "act":
            return self._act(choice.path, agreed)
        if choice.kind == "confirm":
            self._show(Screen(choice.path[:-1], choice.path))
            return self._turn("confirm")
        self._show(Screen(choice.path))
        if choice.path == before:
            return self._turn("ask")
        return self._turn("back" if choice.path == before[: len(choice.path)] else "move")

    def _act(self, goal: Goal, agreed: bool) -> Turn:
        if goal in self.menu.guarded and not agreed:
            return self._insist(goal)
        if goal not in self.menu.digits:
            return self._send((goal,))
        digits = (*(digit for digit in self._gathered if digit[:-1] == goal[:-1]), goal)
        if len(digits) >= self.menu.digits[goal]:
            return self._send(digits)
        return self._gather(goal[:-1], digits)

    def _insist(self, goal: Goal) -> Turn:
        may_repeat = self._may_repeat
        if not self.awake:
            self._begin((), called=True)
        self._show(Screen(self._screen.menu, goal))
        self._insisting, self._may_repeat = True, may_repeat
        return self._turn("confirm")

    def _gather(self, menu: Goal, digits: tuple[Goal, ...]) -> Turn:
        self._begin(menu, called=True)
        self._gathered = digits
        return self._turn("gather")

    def _send(self, goals: tuple[Goal, ...]) -> Turn:
        self._begin((), called=False)
        self._last_sent = goals[0] if len(goals) == 1 else None
        self._sent_at = self._now
        command = self.menu.commands.get(goals[-1])
        self._may_repeat = bool(command and command.repeatable)
        return self._turn("act", goals)

    def _begin(self, menu: Goal, called: bool) -> None:
        self._manager.begin(menu, called)
        self._gathered, self._may_repeat, self._called = (), False, called
        self._show(Screen(menu))

    def _show(self, screen: Screen) -> None:
        if screen.menu != self._screen.menu:
            self._gathered = ()
        if screen != Screen():
            self._called = True
        self._may_repeat &= not self._called
        self.awake, self._screen, self._insisting = True, screen, False
        self._spoken_at = self._now

    def _chance(self, word: str | None, evidence: Array) -> float:
        place = self._vocabulary.index.get(word or "")
        return 0.0 if place is None else float(evidence[place])

    def _agrees(self, evidence: Array) -> bool:
        against = self._chance(NO, evidence) + float(evidence[NONE])
        return self._chance(YES, evidence) > max(0.5, YES_ODDS * against)

    def _turn(self, decision: Decision, send: tuple[Goal, ...] = ()) -> Turn:
        return Turn(True, decision, send, self.awake, *self._screen, {}, self._gathered)


def _after(overdue: Turn | None, turn: Turn) -> Turn:
    """Digits that fell due just before an input still go out, and go first."""
    return replace(turn, send=overdue.send + turn.send) if overdue and overdue.send else turn
