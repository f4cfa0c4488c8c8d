import numpy as np
import pytest
import soundfile
from rig import voice

from homesvc.audio.files import read_recording
from homesvc.audio.levels import find_fault, find_word
from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence
from homesvc.home.errors import RecordingError


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8000, 1), ("a.flac", 96000, 6), ("a.ogg", 48000, 2), ("a.mp3", 44100, 2)],
)
def test_any_rate_and_channel_count_gives_the_same_sound(tmp_path, name, rate, channels):
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    soundfile.write(tmp_path / name, np.tile(tone[:, None], channels), rate)
    samples = read_recording(tmp_path / name, 2)
    expected = 0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)
    assert samples[500:-500] == pytest.approx(expected[500:-500], abs=0.03)


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda path: None, "cannot be read"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("not sound" * 99), "not sound"),
        (lambda path: voice.write(path, silence(0)), "empty"),
        (lambda path: voice.write(path, silence(4)), "over 2 s"),
    ],
)
def test_an_unusable_recording_is_named(tmp_path, make, complaint):
    make(tmp_path / "take.wav")
    with pytest.raises(RecordingError, match=f"take.wav: .*{complaint}"):
        read_recording(tmp_path / "take.wav", 2)


def test_silent_and_clipped_takes_are_pointed_out_and_quiet_ones_are_not():
    take = voice.take("volume")
    assert "silent" in find_fault(silence(1) + 0.1)
    assert "clipped" in find_fault(np.clip(20 * take, -1, 1))
    assert find_fault(take / 50) is None


def test_a_word_that_is_broken_by_a_pause_is_found_whole():
    burst = 0.2 * np.sin(np.arange(RATE // 5, dtype=np.float32))
    sound = voice.hiss(np.concatenate([silence(1), burst, silence(0.8), burst, silence(1)]))
    assert find_word(sound) == (RATE, round(2.2 * RATE))
    assert find_word(voice.hiss(silence(2))) is None
