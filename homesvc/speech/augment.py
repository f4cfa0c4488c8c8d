"""Copies of a take as it might be heard on another day: in the room, with the television on."""

from collections.abc import Sequence

import numpy as np
import soxr

from homesvc.audio.samples import RATE, Samples
from homesvc.speech.arrays import Flags, Floats, Ints
from homesvc.speech.gate import PAST
from homesvc.speech.spectrum import BANDS, FRAME, levelled, spectrum

LEAD_FRAMES, TAIL_FRAMES = (5, 40), (5, 20)
SPEED = 0.05
PACE = 0.12
REVERBERANT, NOISY, HISSING, PRECEDED = 0.7, 0.8, 0.7, 0.3
"""Shares of the copies."""
BACKGROUND_BELOW_DB, HISS_BELOW_DB = (3, 20), (15, 45)
ECHO_DB = (-6, 10)
COLOUR_DB, WOBBLE_DB = 2.0, 1.5
MOST_BACKGROUND_SECONDS = 300
_PIECE_SECONDS = 10
_BACKGROUND_SPEEDS = (1, 0.85, 1.15, 0.72, 1.3)
_STRANGER_SPEEDS = (0.6, 0.66, 0.73, 0.8, 1.25, 1.37, 1.5, 1.65, 1.8)


def make_rooms(
    background: Sequence[Samples], words: Sequence[Samples], count: int, rng: np.random.Generator
) -> list[Room]:
    """Rooms that share no stretch of the background, so that each is new to the others' models.

    The background is sped up and slowed to give more voices. As it may be missing, or taken with
    the television off, strangers are made too: the person's chatter, in a shifted voice.
    """
    pieces = [
        piece / np.abs(piece).max()
        for sound in background
        for piece in np.array_split(sound, max(len(sound) // (_PIECE_SECONDS * RATE), count))
        if piece.any()
    ]
    chosen = np.sort(rng.permutation(len(pieces))[: MOST_BACKGROUND_SECONDS // _PIECE_SECONDS])
    rooms = []
    for number, part in enumerate(np.array_split(chosen, count)):
        sounds = [_sped(pieces[index], speed) for index in part for speed in _BACKGROUND_SPEEDS]
        for speed in _STRANGER_SPEEDS[number::count]:
            sounds.append(_echo(_sped(chatter(words, _PIECE_SECONDS, rng), speed), rng))
        rooms.append(Room(sounds, rng))
    return rooms


def chatter(words: Sequence[Samples], seconds: float, rng: np.random.Generator) -> Samples:
    """Running speech in the person's voice that holds none of the words, as all are backwards."""
    parts: list[Samples] = []
    while sum(map(len, parts)) < seconds * RATE:
        word = words[int(rng.integers(len(words)))]
        first, last = rng.uniform([0, 0.6], [0.4, 1]) * len(word)
        part = word[int(first) : int(last) + 1][::-1]
        fade = np.minimum(np.hanning(len(part)) * 50, 1).astype(np.float32)
        parts.append(part * fade / (np.abs(word).max() + np.float32(1e-12)))
    return np.concatenate(parts)


class Room:
    """Lays words over sounds that are not the person's."""

    def __init__(self, sounds: Sequence[Samples], rng: np.random.Generator) -> None:
        self._rng = rng
        white = spectrum(rng.standard_normal(_PIECE_SECONDS * RATE // 2, np.float32))
        slope = np.arange(BANDS, dtype=np.float32) + 3
        self._hisses = [white / slope**tilt for tilt in range(4)]
        self._sounds = [levelled(spectrum(sound)) for sound in sounds]

    def background(self, frames: int) -> Floats:
        """A spectrum in which the person says nothing."""
        sounds = self._hisses if self._rng.random() < 0.05 else self._sounds
        hiss = self._cut(self._hisses, 2 * frames) * self._gain(-HISS_BELOW_DB[1], -10)
        return self._cut(sounds, 2 * frames) + hiss

    def copy(self, take: Samples, voiced: Flags, in_room: bool = False) -> tuple[Floats, Ints]:
        """A spectrum, and for each of its frames the take's frame that it came from, or -1.

        Its first PAST frames come before the window that the encoder would be given.
        """
        rng = self._rng
        first, last = np.flatnonzero(voiced)[[0, -1]]
        first, last = first - rng.integers(*LEAD_FRAMES), last + rng.integers(*TAIL_FRAMES)
        if in_room:
            first, last = max(first, 0), min(last, len(voiced) - 1)
        room = LEAD_FRAMES[1]
        sound = np.pad(take, room * FRAME)[(first + room) * FRAME : (last + 1 + room) * FRAME]
        speed = rng.uniform(1 - SPEED, 1 + SPEED)
        sound = _sped(sound, speed)
        echoes = not in_room and rng.random() < REVERBERANT
        power = levelled(spectrum(_echo(sound, rng) if echoes else sound))

        most = 3 * len(power)
        rows = np.cumsum(np.exp(PACE * (rng.standard_normal() + self._drift(most, 15))))
        rows = rows[: np.searchsorted(rows, len(power) - 1) // 2 * 2]
        below, part = rows.astype(int), (rows % 1).astype(np.float32)[:, None]
        power = power[below] * (1 - part) + power[below + 1] * part
        origins = ((rows[::2] + 0.5) * speed / 2).astype(int) + first
        origins[(origins < 0) | (origins >= len(voiced))] = -1

        across, along = self._knots(BANDS, 12), self._knots(len(power), 12)
        wobble = along @ rng.standard_normal((along.shape[1], across.shape[1])) @ across.T
        decibels = COLOUR_DB * self._drift(BANDS, 16) + WOBBLE_DB * wobble
        power *= 10 ** (decibels.astype(np.float32) / 10)

        energy = power.sum(axis=1)
        level = energy[energy >= energy.max() / 100].mean()
        past = np.zeros((2 * PAST, BANDS), np.float32)
        if rng.random() < PRECEDED:
            earlier = power[-rng.integers(1, 2 * PAST) :]
            past[: len(earlier)] = earlier * self._gain(-6, 6)
        power, origins = np.vstack([past, power]), np.append(np.full(PAST, -1), origins)
        for sounds, share, (least, most) in (
            (self._sounds, NOISY, BACKGROUND_BELOW_DB),
            (self._hisses, HISSING, HISS_BELOW_DB),
        ):
            if rng.random() < (share / 2 if in_room else share):
                power += self._cut(sounds, len(power)) * (level * self._gain(-most, -least))
        return power, origins

    def _gain(self, lowest_db: float, highest_db: float) -> float:
        return 10 ** (self._rng.uniform(lowest_db, highest_db) / 10)

    def _cut(self, sounds: Sequence[Floats], rows: int) -> Floats:
        """A stretch of one sound, coloured at random, whose rows would sum to 1 on average."""
        sound = sounds[int(self._rng.integers(len(sounds)))]
        start = self._rng.integers(max(len(sound) - rows, 1))
        colour = 10 ** (0.3 * self._drift(BANDS, 20)).astype(np.float32)
        level = sound[::8].mean(axis=0) @ colour + np.float32(1e-12)
        cut: Floats = sound.take(np.arange(start, start + rows), 0, mode="wrap") * (colour / level)
        return cut

    def _knots(self, length: int, step: int) -> Floats:
        """(length, knots): interpolates between knots that stand `step` apart."""
        places = np.arange(length)[:, None] / step + self._rng.random()
        weights: Floats = (1 - np.abs(places - np.arange(length // step + 3))).clip(0)
        return weights

    def _drift(self, length: int, step: int) -> Floats:
        """(length,): noise of about unit size that changes over `step` places."""
        knots = self._knots(length, step)
        return knots @ self._rng.standard_normal(knots.shape[1])


def _sped(sound: Samples, speed: float) -> Samples:
    return np.asarray(soxr.resample(sound, speed, 1, "LQ"))


def _echo(sound: Samples, rng: np.random.Generator) -> Samples:
    """The direct sound, sparse early echoes, and a tail of decaying noise (Polack's model)."""
    fall_60_db = rng.uniform(0.2, 0.7) * RATE
    times = np.arange(int(0.7 * fall_60_db), dtype=np.float32)
    response = rng.standard_normal(len(times), np.float32) * 10 ** (-3 * times / fall_60_db)
    early = RATE // 20
    response[:early] *= (rng.random(early) < 0.1) * 10**0.5
    response[: RATE // 400] = 0
    response *= 10 ** (rng.uniform(*ECHO_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = -(-(len(sound) + len(response)) // 4096) * 4096
    heard = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))
    return np.asarray(heard[: len(sound)], np.float32)
