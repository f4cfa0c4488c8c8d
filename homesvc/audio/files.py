"""Recordings in any common format, rate and channel count, to and from Samples."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from homesvc.audio.samples import RATE, Samples
from homesvc.home.errors import RecordingError

LOWEST_RATE, HIGHEST_RATE = 4_000, 384_000


def stream_recording(path: Path) -> Iterator[Samples]:
    """The recording in blocks of about a second, so that its length costs no memory."""
    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as file:
            if not LOWEST_RATE <= file.samplerate <= HIGHEST_RATE:
                raise RecordingError(f"{path}: {file.samplerate} Hz is no rate for speech.")
            resampler = soxr.ResampleStream(file.samplerate, RATE, 1)
            empty = True
            while len(block := file.read(file.samplerate, dtype="float32", always_2d=True)):
                if not np.isfinite(block).all():
                    raise RecordingError(f"{path}: the recording is damaged. Record it again.")
                empty = False
                yield resampler.resample_chunk(block.mean(axis=1))
            if empty:
                raise RecordingError(f"{path}: the recording is empty. Record it again.")
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
    except OSError as error:
        raise RecordingError(f"{path}: the file cannot be read: {error.strerror}.") from None
    except soundfile.LibsndfileError:
        fault = "damaged, or not sound" if path.stat().st_size else "empty"
        raise RecordingError(
            f"{path}: the file is {fault}. Record it again, as WAV, FLAC, Ogg or MP3."
        ) from None


def read_recording(path: Path, longest_seconds: float) -> Samples:
    blocks, length = [], 0
    for block in stream_recording(path):
        blocks.append(block)
        length += len(block)
        if length > longest_seconds * RATE:
            raise RecordingError(f"{path}: it lasts over {longest_seconds:g} s. Cut it shorter.")
    return np.concatenate(blocks)


def encode_flac(samples: Samples) -> bytes:
    """24 bits, so that a quiet microphone loses nothing."""
    buffer = io.BytesIO()
    soundfile.write(buffer, np.clip(samples, -1, 1), RATE, "PCM_24", format="FLAC")
    return buffer.getvalue()
