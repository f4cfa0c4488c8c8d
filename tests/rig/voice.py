"""A synthetic person, who says a word a little differently each time."""

import numpy as np
import soundfile

from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence, speak

WORDS = ["house", "yes", "no", "back", "tv", "light", "on", "off", "volume", "up", "down"]
TALK = (
    "The ferry will not sail until the wind drops, and travellers are asked to wait in town. "
    "In sport, a late goal kept the visitors in the cup, to the surprise of their manager."
)


def hiss(sound, seed=0):
    return sound + 0.001 * np.random.default_rng(seed).standard_normal(len(sound), np.float32)


def take(word, number=0):
    voice = 0.5 * speak(word, "en", 120 + 7 * (number % 4), 38 + 3 * (number % 5))
    return hiss(np.concatenate([silence(0.3), voice, silence(0.3)]), number)


def talk():
    """Someone else, such as a newsreader."""
    return hiss(0.2 * speak(TALK, "en-us+f3"))


def say(words, pause=1.0):
    """A take of each word that enrolment has not heard."""
    quiet = hiss(silence(pause))
    return np.concatenate([quiet, *(part for w in words.split() for part in (take(w, 7), quiet))])


def write(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path


def write_takes(folder, words=WORDS, takes=3):
    for word in words:
        for number in range(takes):
            write(folder / word / f"{number + 1}.wav", take(word, number))
    return folder


def reverberate(sound):
    """As in a living room whose sound dies away in 0.3 s, and is as loud as the direct sound."""
    t = np.arange(int(0.3 * RATE)) / RATE
    tail = np.random.default_rng(0).standard_normal(len(t)) * 10 ** (-3 * t / 0.3) * (t > 0.003)
    response = tail / np.linalg.norm(tail) + (t == 0)
    return (0.7 * np.convolve(sound, response)[: len(sound)]).astype(np.float32)
