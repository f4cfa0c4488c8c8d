"""A guided recording session. Each take is kept at once, so it can be left and resumed."""

from collections.abc import Generator, Mapping
from contextlib import closing, suppress

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from homesvc.audio.capture import capture_word, meter
from homesvc.audio.levels import find_fault
from homesvc.audio.samples import RATE, Samples
from homesvc.daemon.lock import Ask
from homesvc.daemon.requests import Keep, Listen, Resume, Sound
from homesvc.home.built_in import enrollable_words
from homesvc.home.errors import HomesvcError, ModelError, did_you_mean
from homesvc.home.folder import Home
from homesvc.home.menu import Menu
from homesvc.home.plans import power
from homesvc.home.words import STEERING, fold
from homesvc.speech.recogniser import Recogniser, open_recogniser
from homesvc.speech.takes import LONGEST_TAKE_SECONDS, Takes

BACKGROUND_SECONDS = 120
METER_WIDTH = 35
WORDS_A_SESSION = 10


def next_words(menu: Menu, counts: Mapping[str, int], takes: int) -> list[str]:
    """As many words as a person can record at one sitting. Switching on and off comes first."""
    switching = (word for goal in menu.commands if power(goal) is not None for word in goal)
    words = dict.fromkeys((menu.wake_word, *STEERING, *switching, *menu.words))
    return [word for word in words if counts.get(word, 0) < takes][:WORDS_A_SESSION]


class Session:
    def __init__(self, home: Home, ask: Ask, pause: float) -> None:
        self._home = home
        self._ask = ask
        self._pause = pause
        self._takes = Takes(home.speaker_folder)
        self._console = Console(markup=False, highlight=False, soft_wrap=True)
        self._kept = 0
        self._recogniser: Recogniser | None = None
        with suppress(ModelError):
            self._recogniser = open_recogniser(home)

    def run(self, words: list[str], takes: int, background: int | None) -> bool:
        """True if the model has something new to learn."""
        counts = self._takes.counts()
        wanted = self._choose(words) or next_words(self._home.menu, counts, takes)
        if only_background := bool(background) and not words:
            wanted = []
        if background is None:
            background = 0 if self._takes.background_paths() else BACKGROUND_SECONDS
        # One take of every word first, so that a short session already gives a working box.
        plan = [(w, n + 1) for n in range(takes) for w in wanted if counts.get(w, 0) <= n]
        if plan:
            self._console.print(
                f"Takes to record: {len(plan)}, of {', '.join(dict(plan))}.\n"
                "Keep the room quiet, and say each word once.\n"
                "Press Ctrl-C to rest. The same command carries on from there."
            )
        elif not only_background:
            self._console.print(f"Each word has {takes} takes. For more, add: --takes {takes + 1}")
        try:
            skipped: set[str] = set()
            for done, (word, number) in enumerate(plan):
                place = f"take {number} of {takes}; {len(plan) - done} to go"
                if word not in skipped and not self._record_word(word, place):
                    skipped.add(word)
            if background:
                self._record_background(background)
        except KeyboardInterrupt, EOFError:
            self._console.print(f"\nStopped. Takes kept: {self._kept}.")
        finally:
            list(self._ask(Resume()))
        counts = self._takes.counts()
        known = self._recogniser.model.words if self._recogniser else ()
        return bool(counts) and (self._kept > 0 or set(known) != set(counts))

    def _choose(self, typed: list[str]) -> list[str]:
        known = enrollable_words(self._home.menu)
        words = list(dict.fromkeys(fold(" ".join(typed)).replace(",", " ").split()))
        for word in words:
            if word not in known:
                raise HomesvcError(f'"{word}" is in no menu. {did_you_mean(word, known)}')
        return words

    def _record_word(self, word: str, place: str) -> bool:
        """False if the word was skipped."""
        while True:
            take, fault = self._capture(Text.assemble("Say: ", (word, "bold"), f"  ({place})"))
            if fault := fault or find_fault(take) or self._find_oddity(word, take):
                self._console.print(fault)
                choice = self._choose_letter("Enter: try again. k: keep it. s: skip the word.")
                if choice == "s":
                    return False
                if choice != "k":
                    continue
            self._keep(word, take)
            return True

    def _capture(self, title: Text) -> tuple[Samples, str | None]:
        with closing(self._listen(title)) as blocks:
            return capture_word(blocks, self._pause, LONGEST_TAKE_SECONDS)

    def _find_oddity(self, word: str, take: Samples) -> str | None:
        if self._recogniser is None or word not in self._recogniser.model.words:
            return None
        guess = self._recogniser.recognise(take).word
        return None if guess in (word, None) else f'The take is odd: it sounds like "{guess}".'

    def _record_background(self, seconds: int) -> None:
        self._console.print(
            "Now the room's own sound, so that the box can tell the person from it.\n"
            "Put the television on, at its usual volume. The person must not speak."
        )
        if self._choose_letter("Enter: start. s: skip.") == "s":
            return
        kept: list[Samples] = []
        length = 0
        with closing(self._listen(Text(f"Recording the room for {seconds} s."))) as blocks:
            while length < seconds * RATE:
                kept.append(next(blocks))
                length += len(kept[-1])
        self._keep(None, np.concatenate(kept))

    def _listen(self, title: Text) -> Generator[Samples]:
        """Shows the title once sound flows, so that the start of the word is not lost."""
        line = Live(console=self._console, transient=True, auto_refresh=False)
        with closing(self._ask(Listen())) as answer, line:
            for number, reply in enumerate(answer):
                if number == 0:
                    self._console.print(title)
                if isinstance(reply, Sound) and reply.samples:
                    block = np.frombuffer(reply.samples, np.float32)
                    bar = ("#" * round(meter(block) * METER_WIDTH)).ljust(METER_WIDTH)
                    line.update(Text(f"level [{bar}]"), refresh=True)
                    yield block

    def _choose_letter(self, question: str) -> str:
        return fold(input(f"{question} "))[:1]

    def _keep(self, word: str | None, samples: Samples) -> None:
        list(self._ask(Keep(word=word, samples=samples.tobytes())))
        self._kept += 1
