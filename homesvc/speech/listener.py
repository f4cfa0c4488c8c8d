"""Spots words in continuous sound, and decides when each has ended."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.home.events import Recognition
from homesvc.speech.encoder import Encoder
from homesvc.speech.gate import glances
from homesvc.speech.model import Model
from homesvc.speech.scoring import Look, look, verdict
from homesvc.speech.spectrum import BANDS, FRAME, FRAME_RATE, OVERLAP, running_spectrum

# Lengths are in frames.
STEP = 6
OPEN_FOR = 18
SETTLED = 6
PATIENCE = 35
MARGIN = 15
GATE_OPENS = 0.0
SURE, WORTH_REPORTING = 0.9, 0.2
_GLANCE_ENDS = np.array([STEP * 3 - 4, STEP * 3 - 2, STEP * 3])


@dataclass(frozen=True)
class Utterance:
    t: float
    """When it was decided. All times are seconds of the stream."""
    start: float
    end: float
    samples: Samples
    """The word, with a little of the sound before and after it."""
    recognition: Recognition


class Listener:
    """Works in fixed steps of the stream, so the size of the blocks makes no difference."""

    def __init__(self, encoder: Encoder, model: Model) -> None:
        self._encoder, self._model = encoder, model
        self.live = frozenset(model.words)
        """The words that are listened for."""
        self._waiting = np.zeros(0, np.float32)
        self._samples = np.zeros(model.window * FRAME, np.float32)
        self._power = np.zeros((2 * model.window, BANDS), np.float32)
        self._now = 0
        self._open_until = 0
        self._answered_until = 0

    @property
    def t(self) -> float:
        return self._now / FRAME_RATE

    def feed(self, samples: Samples) -> Iterator[Utterance]:
        self._waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        while len(self._waiting) >= STEP * FRAME:
            self._advance()
            if self._now <= self._open_until and (utterance := self._consider()):
                yield utterance

    def flush(self) -> Iterator[Utterance]:
        """The stream has ended, so a word that is still in doubt will get no better."""
        self._waiting = np.pad(self._waiting, (0, STEP * FRAME - len(self._waiting)))
        self._advance()
        if self._now <= self._open_until and (utterance := self._consider(last=True)):
            yield utterance

    def _advance(self) -> None:
        block, self._waiting = self._waiting[: STEP * FRAME], self._waiting[STEP * FRAME :]
        self._samples = np.concatenate([self._samples[len(block) :], block])
        rows = running_spectrum(self._samples[-len(block) - OVERLAP :])
        self._power = np.concatenate([self._power[len(rows) :], rows])
        self._now += STEP
        recent = glances(self._power[-6 * STEP :], _GLANCE_ENDS)
        if block.any() and self._model.gate.logits(recent).mean() > GATE_OPENS:
            self._open_until = max(self._open_until, self._now + OPEN_FOR)

    def _consider(self, last: bool = False) -> Utterance | None:
        frames = min(self._model.window, self._now)
        first = max(self._now - frames, self._answered_until)
        seen = look(
            self._encoder, self._model, self._power[-2 * frames :], frames - self._now + first
        )
        live = [word in self.live for word in self._model.words]
        if seen.probabilities[live].sum() < WORTH_REPORTING:
            return None
        if not (last or self._has_ended(seen)):
            self._open_until = max(self._open_until, self._now + STEP)
            return None
        start, end = first + seen.start, first + seen.end
        self._answered_until = self._open_until = end
        kept = min(self._now - start + MARGIN, frames) * FRAME
        return Utterance(
            self.t,
            start / FRAME_RATE,
            end / FRAME_RATE,
            self._samples[-kept:],
            verdict(self._model, seen.probabilities),
        )

    def _has_ended(self, seen: Look) -> bool:
        since = len(seen.voice) - seen.end
        paths = seen.match.paths
        settled = since >= SETTLED and paths.unfinished.max() < paths.scores[seen.best]
        return since >= PATIENCE or bool(settled and seen.probabilities.max() >= SURE)
