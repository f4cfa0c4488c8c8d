"""Plays every example in the simulated room, and keeps what each part of the model learns from."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.alignment import Example
from homesvc.speech.arrays import Flags, Floats, Ints
from homesvc.speech.augment import Room, chatter, make_rooms
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics
from homesvc.speech.gate import GLANCE, PAST, glances
from homesvc.speech.matching import Window
from homesvc.speech.network import Network, fit_network
from homesvc.speech.spectrum import FRAME, FRAME_RATE, spectrum

FOLDS = 3
COPIES = 1300
"""Shared among the examples, so that more takes cost little more time."""
MOST_COPIES = 39
WAKE_SHARES = 3
"""The wake word gets this many shares of the copies, as nothing works without it."""
TRIALS = 500
NOISES, CHATTERS = 80, 10
"""For each fold."""
MOST_FRAMES = 25_000
_WINDOW = 75


@dataclass(frozen=True)
class Trial:
    """A window on which to try models that were built without its fold."""

    window: Window
    form: int
    example: int | None
    """Which example it is, unless it is a copy."""


@dataclass
class Lesson:
    """Rows for a classifier, and whether each is the person's."""

    rows: list[Floats] = field(default_factory=list)
    answers: list[Flags] = field(default_factory=list)

    def add(self, rows: Floats, answers: Flags | bool) -> None:
        self.rows.append(rows.astype(np.float16))
        self.answers.append(np.broadcast_to(answers, len(rows)))

    def __add__(self, other: Lesson) -> Lesson:
        return Lesson(self.rows + other.rows, self.answers + other.answers)

    def stacked(self) -> tuple[Floats, Flags]:
        return np.vstack(self.rows), np.concatenate(self.answers)


@dataclass
class Fold:
    """A share of the takes, heard over a share of the background."""

    statistics: Statistics
    frames: Lesson = field(default_factory=Lesson)
    trials: list[Trial] = field(default_factory=list)
    chatters: list[Window] = field(default_factory=list)
    noises: list[Window] = field(default_factory=list)
    """Background that got past the gate."""


def rehearse(
    encoder: Encoder,
    forms: Sequence[str],
    examples: Sequence[Example],
    background: Sequence[Samples],
    wake_word: str,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[list[Fold], Network]:
    """The folds, and the gate."""
    words = [example.word for example in examples if not example.in_room]
    rooms = make_rooms(background, words, FOLDS, rng)
    folds = [Fold(Statistics.empty(len(forms), encoder.width)) for _ in rooms]
    glanced = Lesson()

    share = int(np.clip(COPIES / len(words), 4, MOST_COPIES))
    tried = int(np.clip(TRIALS / len(examples), 0, 12))
    stride = len(examples) * share * _WINDOW // MOST_FRAMES + 1
    totals, numbers = Counter(example.form for example in examples), Counter[str]()
    for index, example in enumerate(examples):
        progress(index / len(examples))
        form = forms.index(example.form)
        copies = min(share * (WAKE_SHARES if example.form == wake_word else 1), MOST_COPIES)
        copies = 3 if example.in_room else copies
        # A form's only example cannot be held out, so its copies are dealt to every fold.
        places = range(FOLDS) if totals[example.form] == 1 else [numbers[example.form] % FOLDS]
        numbers[example.form] += 1
        for place in places:
            heard = list(hearings(rooms[place], example, copies // len(places)))
            for power, states in heard:
                _add_glances(glanced, power, states >= 0)
            fold = folds[place]
            windows, features, states = encoded(encoder, heard)
            fold.statistics.add(form, features, states, len(heard), example.weight / len(places))
            fold.frames.add(features[::stride], states[::stride] >= 0)
            for copy, window in enumerate(windows[: tried // len(places) + 1]):
                fold.trials.append(Trial(_halved(window), form, None if copy else index))

    for room in rooms * (2 * NOISES):
        _add_glances(glanced, room.background(PAST + 200), np.zeros(PAST + 200, bool))
    gate = fit_network(*glanced.stacked(), units=64, steps=1500, rng=rng)
    for fold, room in zip(folds, rooms, strict=True):
        fold.noises = [_halved(encoder.encode(_lure(room, gate))) for _ in range(NOISES)]
        for noise in fold.noises:
            fold.frames.add(noise.features[::2], False)
        for _ in range(CHATTERS):
            talk = chatter(words, rng.uniform(0.5, _WINDOW / FRAME_RATE), rng)
            power, _ = room.copy(talk, np.ones(len(talk) // FRAME, bool))
            fold.chatters.append(_halved(encoder.encode(power[2 * PAST :])))
    return folds, gate


def encoded(
    encoder: Encoder, heard: Sequence[tuple[Floats, Ints]]
) -> tuple[list[Window], Floats, Ints]:
    """The windows of some hearings, and all their features and states, end to end."""
    windows = [encoder.encode(power[2 * PAST :]) for power, _ in heard]
    features = np.vstack([window.features for window in windows])
    return windows, features, np.concatenate([states[PAST:] for _, states in heard])


def hearings(room: Room, example: Example, copies: int) -> Iterator[tuple[Floats, Ints]]:
    """The spectra of the example and of its copies, and the states of their frames.

    Each begins with PAST frames that are for the gate alone.
    """
    voiced = example.states >= 0
    first, last = np.flatnonzero(voiced)[[0, -1]]
    near = slice(max(first - FRAME_RATE // 2, 0), last + FRAME_RATE // 2)
    power = spectrum(example.samples[near.start * FRAME : near.stop * FRAME])
    past = np.broadcast_to(np.quantile(power, 0.2, axis=0), (2 * PAST, power.shape[1]))
    yield np.vstack([past, power], dtype=np.float32), np.append([-1] * PAST, example.states[near])
    for _ in range(copies):
        power, origins = room.copy(example.samples, voiced, example.in_room)
        yield power, np.where(origins < 0, -1, example.states[origins])


def _halved(window: Window) -> Window:
    return Window(window.features.astype(np.float16), window.energy)


def _lure(room: Room, gate: Network) -> Floats:
    """Out of some seconds of background, the window that the gate takes most for the person."""
    power = room.background(PAST + 250)
    ends = np.arange(PAST + GLANCE, PAST + 250 - GLANCE, 6)
    end = ends[gate.logits(glances(power, ends)).argmax()] + GLANCE
    return power[2 * (end - _WINDOW) : 2 * end]


def _add_glances(lesson: Lesson, power: Floats, voiced: Flags) -> None:
    """Glances that catch only the edge of a word are neither yes nor no, and are left out."""
    ends = np.arange(min(PAST + GLANCE, len(voiced)), len(voiced) + 1, 4)
    before = np.append(0, voiced.cumsum())
    inside = before[ends] - before[ends - GLANCE]
    clear = (inside == 0) | (inside >= min(0.6 * GLANCE, inside.max()))
    lesson.add(glances(power, ends[clear]), inside[clear] > 0)
