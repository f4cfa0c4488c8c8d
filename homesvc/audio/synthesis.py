"""Sounds that the box makes itself: speech from espeak-ng, and tones."""

import io
import subprocess
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr

from homesvc.audio.samples import RATE, Samples
from homesvc.home.errors import EquipmentError

NOTE_SECONDS = 0.08


def speak(text: str, voice: str, speed: int = 160, pitch: int = 50) -> Samples:
    """`speed` is in words a minute, and `pitch` from 0 to 99."""
    command = ["espeak-ng", "--stdout", "--stdin", "-b1", f"-v{voice}", f"-s{speed}", f"-p{pitch}"]
    try:
        wave = subprocess.run(
            command, input=text.encode(), capture_output=True, check=True, timeout=5
        ).stdout
        samples, rate = soundfile.read(io.BytesIO(wave), dtype="float32")
    except OSError, subprocess.SubprocessError, soundfile.LibsndfileError:
        raise EquipmentError(
            "The box cannot speak, as espeak-ng does not run. Run: sudo apt install espeak-ng"
        ) from None
    return np.asarray(soxr.resample(np.trim_zeros(samples), rate, RATE), np.float32)


def chime(notes: Sequence[float]) -> Samples:
    """Short notes, given in hertz, that fade in and out without a click."""
    t = np.arange(int(NOTE_SECONDS * RATE)) / RATE
    waves = 0.2 * np.hanning(len(t)) * np.sin(2 * np.pi * np.outer(notes, t))
    return np.asarray(waves.ravel(), np.float32)


def siren() -> Samples:
    """Two tones, loud and rich in overtones, so that they carry and old ears hear them."""
    t = np.arange(RATE // 4) / RATE
    phases = 2 * np.pi * np.outer((520, 780) * 3, t)
    waves = (np.sin(phases) + np.sin(3 * phases) / 3) * np.minimum(1, 100 * np.minimum(t, t[::-1]))
    return np.asarray(0.9 * waves.ravel(), np.float32)


def silence(seconds: float) -> Samples:
    return np.zeros(int(seconds * RATE), np.float32)
