"""Spots words in continuous sound, and decides when each has ended."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.cueing import Cue
from homesvc.speech.encoder import Encoder
from homesvc.speech.gate import GLANCE, PAST, glances
from homesvc.speech.model import Model
from homesvc.speech.prominence import Prominence
from homesvc.speech.scoring import Look, look, verdict
from homesvc.speech.spectrum import BANDS, FRAME, FRAME_RATE, OVERLAP, by_frame, running_spectrum
from homesvc.speech.waking import WORTH_HEARING, Utterance, Waking

# Lengths are in frames.
STEP = 6
SETTLED = 6
DOUBT = 12
"""Added to the longest break in the person's takes, as the next may be longer."""
PATIENCE = 40
"""The longest wait for a word that seems to be going on, unless their breaks are longer."""
MARGIN = 15
SURE = 0.9
RIVALRY, GOING_ON, HOPELESS = 5.0, 2.0, -6.0
"""Log odds: of an unfinished word against the best, of the last frames, and of the whole."""
THEIRS = 2.0
_GLANCE_ENDS = PAST + GLANCE + np.array([0, STEP // 2])


class Listener:
    """Works in fixed steps of the stream, so the size of the blocks makes no difference."""

    def __init__(
        self, encoder: Encoder, model: Model, wake_word: str, openers: Collection[str]
    ) -> None:
        self._encoder, self._model = encoder, model
        self.live = frozenset(model.words)
        """The words that are listened for."""
        self._waking = Waking(model.words, wake_word, openers)
        self._longest_break = model.pause + DOUBT
        self._cue = Cue(self._longest_break)
        self._prominence = Prominence(model.window)
        self._waiting = np.zeros(0, np.float32)
        self._samples = np.zeros(model.window * FRAME, np.float32)
        self._power = np.zeros((2 * max(model.window, _GLANCE_ENDS[-1]), BANDS), np.float32)
        self._now = 0
        self._answered_until, self._answered_score = 0, -math.inf

    @property
    def t(self) -> float:
        return self._now / FRAME_RATE

    def feed(self, samples: Samples) -> Iterator[Utterance]:
        self._waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        while len(self._waiting) >= STEP * FRAME:
            self._advance()
            if self._now >= self._cue.due:
                yield from self._consider(last=False)

    def flush(self) -> Iterator[Utterance]:
        """The stream has ended, so a word that is still in doubt will get no better."""
        self._waiting = np.pad(self._waiting, (0, STEP * FRAME - len(self._waiting)))
        self._advance()
        if self._cue.due < math.inf:
            yield from self._consider(last=True)

    def _advance(self) -> None:
        block, self._waiting = self._waiting[: STEP * FRAME], self._waiting[STEP * FRAME :]
        self._samples = np.concatenate([self._samples[len(block) :], block])
        rows = running_spectrum(self._samples[-len(block) - OVERLAP :])
        self._power = np.concatenate([self._power[len(rows) :], rows])
        self._prominence.add(by_frame(rows).sum(axis=1))
        self._now += STEP
        recent = glances(self._power[-2 * _GLANCE_ENDS[-1] :], _GLANCE_ENDS)
        level = float(self._model.gate.logits(recent).mean()) if block.any() else -math.inf
        self._cue.notice(self._now, level, self._waking.asleep(self.live))

    def _consider(self, last: bool) -> Iterator[Utterance]:
        began = max(self._now - self._model.window, self._cue.began)
        first, frames = max(began, self._answered_until), self._now - began
        seen = look(self._encoder, self._model, self._power[-2 * frames :], first - began)
        ago = max(len(seen.voice) - seen.start, 1), len(seen.voice) - seen.end
        theirs = seen.judgement.theirs - self._prominence.doubt(*ago)
        seen = replace(seen, judgement=replace(seen.judgement, theirs=theirs))
        wait = 0 if last else self._wait(seen)
        self._cue.due = self._now + wait if wait > 0 else math.inf
        if wait > 0 or seen.probabilities.sum() < WORTH_HEARING:
            return
        start, end, score = first + seen.start, first + seen.end, seen.match.paths.scores[seen.best]
        if theirs > THEIRS:
            self._prominence.forget(*ago)
        # The rest of a broken word must not pass for the next one.
        remnant = start - self._answered_until < self._longest_break
        self._answered_until = max(end, self._answered_until)
        if remnant and score < self._answered_score:
            return
        self._answered_score = score
        kept = self._samples[-min(self._now - start + MARGIN, frames) * FRAME :]
        times = self.t, start / FRAME_RATE, end / FRAME_RATE
        utterance = Utterance(*times, kept, verdict(self._model, seen))
        yield from self._waking.sift(utterance, seen.judgement, self.live)

    def _wait(self, seen: Look) -> int:
        """Frames until the next look, or 0 or less if the best word is over."""
        since, paths = len(seen.voice) - seen.end, seen.match.paths
        if seen.judgement.theirs < HOPELESS:
            return 0
        if since < SETTLED:
            return SETTLED - since
        if seen.probabilities.sum() < WORTH_HEARING:
            return 0
        rivalled = paths.unfinished.max() > paths.scores[seen.best] - RIVALRY
        if rivalled or seen.voice[-SETTLED:].mean() > GOING_ON:
            return min(max(PATIENCE, self._longest_break) - since, 2 * STEP)
        return 0 if seen.probabilities.max() >= SURE else self._longest_break - since
