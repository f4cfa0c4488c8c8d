"""Plays every example in the simulated room, and keeps what each part of the model learns from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.alignment import Example
from homesvc.speech.arrays import Flags, Floats, Ints
from homesvc.speech.augment import Room
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics
from homesvc.speech.gate import GLANCE, glances
from homesvc.speech.matching import clarity
from homesvc.speech.spectrum import FRAME, FRAME_RATE, spectrum

FOLDS = 3
COPIES = 1400
"""Shared among the examples, so that more takes cost little more time."""
TRIALS = 500
NOISES, CHATTERS = 160, 30
MOST_FRAMES = 25_000
_WINDOW = 75


@dataclass(frozen=True)
class Window:
    features: Floats
    """(frames, features), in half precision."""
    clarity: float


@dataclass(frozen=True)
class Trial:
    """A window on which to try models that were built without its fold."""

    window: Window
    word: int
    fold: int
    original: bool


@dataclass
class Lesson:
    """Rows for a classifier, and whether each is the person's."""

    rows: list[Floats] = field(default_factory=list)
    answers: list[Flags] = field(default_factory=list)

    def add(self, rows: Floats, answers: Flags | bool) -> None:
        self.rows.append(rows.astype(np.float16))
        self.answers.append(np.broadcast_to(answers, len(rows)))

    def stacked(self) -> tuple[Floats, Flags]:
        self.rows, self.answers = [np.vstack(self.rows)], [np.concatenate(self.answers)]
        return self.rows[0], self.answers[0]


@dataclass
class Rehearsal:
    folds: list[Statistics]
    trials: list[Trial] = field(default_factory=list)
    noises: list[Window] = field(default_factory=list)
    chatters: list[Window] = field(default_factory=list)
    frames: Lesson = field(default_factory=Lesson)
    glances: Lesson = field(default_factory=Lesson)


def rehearse(
    encoder: Encoder,
    forms: Sequence[str],
    examples: Sequence[Example],
    background: Sequence[Samples],
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> Rehearsal:
    def window(power: Floats) -> Window:
        return Window(encoder.features(power).astype(np.float16), clarity(power))

    words = [_trimmed(example) for example in examples if not example.in_room]
    room = Room(background, rng)
    room.add_strangers(words)
    noises = [window(room.background(_WINDOW)) for _ in range(NOISES)]
    width = noises[0].features.shape[1]
    kept = Rehearsal([Statistics.empty(len(forms), width) for _ in range(FOLDS)])
    kept.noises = noises[NOISES // 2 :]
    for noise in noises[: NOISES // 2]:
        kept.frames.add(noise.features, False)
    for _ in range(5 * NOISES):
        _add_glances(kept.glances, room.background(_WINDOW), np.zeros(_WINDOW, bool))
    for _ in range(CHATTERS):
        talk = room.chatter(words, rng.uniform(0.5, _WINDOW / FRAME_RATE))
        kept.chatters.append(window(room.copy(talk, np.ones(len(talk) // FRAME, bool))[0]))

    copies = int(np.clip(COPIES / len(words), 4, 40))
    trials = int(np.clip(TRIALS / len(examples), 0, 12))
    stride = len(examples) * copies * _WINDOW // MOST_FRAMES + 1
    numbers: Counter[str] = Counter()
    for done, example in enumerate(examples):
        progress(done / len(examples))
        word, fold = forms.index(example.form), numbers[example.form] % FOLDS
        numbers[example.form] += 1
        powers, states = _hearings(room, example, 3 if example.in_room else copies)
        features = [encoder.features(power) for power in powers]
        frames, labels = np.vstack(features), np.concatenate(states)
        kept.folds[fold].add(word, frames, labels, len(powers), example.weight)
        kept.frames.add(frames[::stride], labels[::stride] >= 0)
        for number, power in enumerate(powers):
            _add_glances(kept.glances, power, states[number] >= 0)
            if number <= trials:
                heard = Window(features[number].astype(np.float16), clarity(power))
                kept.trials.append(Trial(heard, word, fold, original=number == 0))
    return kept


def _trimmed(example: Example) -> Samples:
    first, last = np.flatnonzero(example.states >= 0)[[0, -1]]
    return example.samples[first * FRAME : (last + 1) * FRAME]


def _hearings(room: Room, example: Example, copies: int) -> tuple[list[Floats], list[Ints]]:
    """The spectra of the example and of its copies, and the states of their frames."""
    voiced = example.states >= 0
    first, last = np.flatnonzero(voiced)[[0, -1]]
    near = slice(max(first - FRAME_RATE // 2, 0), last + FRAME_RATE // 2)
    powers = [spectrum(example.samples[near.start * FRAME : near.stop * FRAME])]
    states = [example.states[near]]
    for _ in range(copies):
        power, origins = room.copy(example.samples, voiced, example.in_room)
        powers.append(power)
        states.append(np.where(origins < 0, -1, example.states[origins]))
    return powers, states


def _add_glances(lesson: Lesson, power: Floats, voiced: Flags) -> None:
    """Glances that catch only the edge of a word are neither yes nor no, and are left out."""
    ends = np.arange(min(GLANCE, len(voiced)), len(voiced) + 1, 3)
    before = np.append(0, voiced.cumsum())
    inside = before[ends] - before[(ends - GLANCE).clip(0)]
    clear = (inside == 0) | (inside >= min(0.6 * GLANCE, inside.max()))
    lesson.add(glances(power, ends[clear]), inside[clear] > 0)
