"""A small home that has been lived in, for the tests of learning and of the hub."""

import shutil
from contextlib import contextmanager
from functools import partial

import numpy as np

from homesvc.audio.synthesis import silence, speak
from homesvc.home.events import Action, Guess, Heard
from homesvc.home.folder import init_home
from homesvc.home.health import Health
from homesvc.journal.journal import Entry, Journal
from homesvc.speech.model import load_model
from rig import voice
from rig.box import homesvc
from rig.shared import made_once

WORDS = ["house", "light", "on", "off"]
SPEAKER = "speakers/example"


def changed_take(word, number):
    """The person as they now are: slower than at enrolment, in a whisper, across the room."""
    said = 0.5 * speak(word, "en+whisperf", 90 + 4 * (number % 7), 22 + 2 * (number % 5))
    sound = voice.reverberate(np.concatenate([silence(0.3), said, silence(0.3)]))
    return voice.hiss(sound, number)


def _enrol(folder, encoder):
    init_home(folder / "home")
    shutil.copytree(encoder, folder / "home/encoder")
    takes = voice.write_takes(folder / "takes", WORDS, takes=1)
    voice.write(takes / "_background/talk.wav", voice.talk())
    assert homesvc("--home", folder / "home", "enrol", "--from", takes).returncode == 0


def small_home(tmp_path_factory, first_enrolled_home):
    """Built once. It knows one take of each of WORDS, and must be copied before it is changed."""
    enrol = partial(_enrol, encoder=first_enrolled_home / "encoder")
    return made_once(tmp_path_factory, "small", enrol) / "home"


def keep_takes_of(home, *words):
    """Delete the takes of an enrolled home's other words, so that it trains quickly."""
    for word in set(voice.WORDS) - set(words):
        shutil.rmtree(home / SPEAKER / "takes" / word)


@contextmanager
def open_journal(home):
    journal = Journal(home / SPEAKER, Health())
    try:
        yield journal
    finally:
        journal.close()


def converse(journal, words, number=0, sounds=None):
    """Journal a dialogue that sent the command in `words`. Returns the ids of its turns."""
    words, turns = words.split(), []
    dialogue = journal.begin_dialogue("microphone", "goal")
    for place, word in enumerate(words):
        heard = Heard(t=1000 * number + place, word=word, nbest=(Guess(word=word, p=0.95),))
        decision = "wake" if not place else "act" if place == len(words) - 1 else "move"
        sound = sounds[place] if sounds else changed_take(word, number)
        menu = tuple(words[1:place]) if place else None
        turns.append(
            journal.add_turn(dialogue, Entry(heard, sound, "v", menu, decision, (), None, {}))
        )
    journal.add_action(Action(t=0, goal=tuple(words[1:]), outcome="sent"), dialogue, turns[-1])
    journal.end_dialogue(dialogue, "timeout")
    return turns


def live_in(home, tasks=6, first=0):
    """Returns the ids of the turns."""
    with open_journal(home) as journal:
        return [
            turn
            for number in range(first, first + tasks)
            for turn in converse(journal, f"house light {('on', 'off')[number % 2]}", number)
        ]


def version(home):
    return load_model(home / SPEAKER / "model.npz").version
