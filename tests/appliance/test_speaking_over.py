"""The box's prompts come back through a simulated room, and the person talks over them."""

import os
from pathlib import Path

import numpy as np
import pytest
from rig import voice
from rig.box import Running, homesvc
from rig.endurance import size
from rig.servers import wait_for

from homesvc.audio.files import read_recording
from homesvc.audio.levels import find_word
from homesvc.audio.room import LEAD, TAPS, Room
from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence, speak
from homesvc.daemon.own_voice import OwnVoice
from homesvc.daemon.prompts import Prompt
from homesvc.daemon.recorded_prompts import RecordedPrompts
from homesvc.home.folder import init_home, load_home
from homesvc.speech.recogniser import open_recogniser

SECONDS = 5


@pytest.fixture(scope="module")
def person(request, tmp_path_factory):
    """A recogniser, and new takes of a word. tools/endure can name a folder of real recordings."""
    if not (folder := os.environ.get("HOMESVC_TAKES")):
        home = request.getfixturevalue("first_enrolled_home")
        return open_recogniser(load_home(home)), lambda word, n: voice.take(word, 5 + n)
    scratch = tmp_path_factory.mktemp("person")
    takes = {word: sorted(Path(folder, word).iterdir()) for word in voice.WORDS}
    for word, paths in takes.items():
        for path in paths[:3]:
            voice.write(scratch / "takes" / word / path.name, read_recording(path, 15))
    init_home(scratch / "home")
    assert not homesvc("--home", scratch / "home", "enrol", "--from", scratch / "takes").returncode
    recogniser = open_recogniser(load_home(scratch / "home"))
    return recogniser, lambda word, n: read_recording(takes[word][3:][n % len(takes[word][3:])], 15)


def at_level(sound, decibels):
    start, end = find_word(voice.hiss(np.pad(sound / np.abs(sound).max(), RATE)))
    word = np.pad(sound, RATE)[start - 800 : end + 800]
    return word * np.float32(0.03 * 10 ** (decibels / 20) / word.std())


def place(sound, at):
    return np.concatenate([silence(at), sound, silence(SECONDS)])[: SECONDS * RATE]


class Box:
    """Its loudspeaker is `louder` than the person at the microphone, and clips by `drive`."""

    def __init__(self, recogniser, louder, drive=1.0):
        self._recogniser, self._louder, self._drive = recogniser, louder, drive
        self._own_voice, self._t, self._chance = OwnVoice(), 0.0, np.random.default_rng(0)

    def hears(self, clip, answer=None, listens=True):
        played = np.tanh(self._drive * clip)
        played *= 0.03 * 10 ** (self._louder / 20) / played.std()
        sound = voice.reverberate(place(played, 1.1 + 0.2 * self._chance.random()))
        if answer is not None:
            sound += place(at_level(answer, 0), 1.4 + 0.7 * self._chance.random())
        sound, start, self._t = voice.hiss(sound, int(self._t)), self._t, self._t + SECONDS
        # With no words listed, only its sound gives the prompt away.
        prompts, listener, words = (
            [Prompt(start + 1, clip, frozenset())],
            self._recogniser.listen(),
            [],
        )
        for first in range(0, len(sound), 800):
            block = self._own_voice.clean(start + first / RATE, sound[first:][:800], prompts)
            for found in listener.feed(block) if listens else ():
                heard, span = (found.recognition, found.samples), (found.start, found.end)
                if said := self._own_voice.screen(
                    heard, *np.add(span, start), prompts, self._recogniser.recognise
                ):
                    words.append(said[0].word)
        return words

    def settle_in(self):
        for text in ("Please say that again.", "This is the tv menu.", "Did you mean tv off?"):
            self.hears(speak(text, "en"), listens=False)
        return self


def test_a_rooms_response_is_recovered_from_sound_alone():
    chance = np.random.default_rng(0)
    response = chance.standard_normal(2000) * 0.02 * np.exp(-np.arange(2000) / 400)
    response[0] = 1
    first, second = chance.standard_normal((2, RATE)).astype(np.float32)
    room = Room()
    room.learn(np.pad(np.convolve(first, response), (500, TAPS)).astype(np.float32), first, RATE)
    heard = 0.5 * np.pad(np.convolve(second, response), (LEAD + 3000, 0)).astype(np.float32)
    echo, start = room.echo(heard, second, RATE)
    assert start == LEAD + 3000
    assert np.square(heard - echo).sum() < 1e-4 * np.square(heard).sum()


@pytest.mark.parametrize("louder", size([6], [-60, 0, 6, 12]))
def test_the_person_is_heard_over_a_prompt(person, louder):
    recogniser, take = person
    box, tries = Box(recogniser, louder).settle_in(), size(4, 24)
    questions = [speak(f"Did you mean {words}?", "en") for words in ("light on", "tv volume up")]
    words = [["yes", "no"][n % 2] for n in range(tries)]
    heard = [box.hears(questions[n // 2 % 2], take(w, n // 2)) for n, w in enumerate(words)]
    right = sum(got == [word] for got, word in zip(heard, words, strict=True))
    wrong = sum(bool(set(got) - {word}) for got, word in zip(heard, words, strict=True))
    print(f"\nPrompt {louder:+} dB: {right} of {tries} heard, {wrong} misheard")
    assert not wrong
    assert louder > 6 or right >= 0.75 * tries


@pytest.mark.parametrize("drive", size([4], [1, 4, 8]))
def test_the_persons_own_words_as_a_prompt_at_full_level_cause_nothing(person, drive):
    recogniser, take = person
    box, words = Box(recogniser, 18, drive), size(["house", "yes", "on", "tv"], voice.WORDS * 2)
    clips = [take(word, 0) for word in words]
    assert [box.hears(0.7 * clip / np.abs(clip).max()) for clip in clips] == [[]] * len(clips)
    print(f"\nDrive {drive}: none of {len(clips)} prompts was taken for the person")


def test_a_whole_command_recorded_as_a_prompt_is_not_obeyed(enrolled_home, pulse):
    RecordedPrompts(load_home(enrolled_home)).keep("simulated", voice.say("house tv on", 0.5))
    with Running("--home", enrolled_home, "run", "--json", variables=pulse.variables) as daemon:
        wait_for(lambda: pulse.play(voice.say("house")) or daemon.events("heard"), 60)
        pulse.play(voice.say("light", 0.5))
        pulse.play(voice.take("on", 7))
        wait_for(lambda: daemon.events("action"))
        assert np.abs(pulse.record(5)).max() > 0.5
    assert [action["goal"] for action in daemon.events("action")] == [["light", "on"]]
    assert daemon.events("heard")[-1]["word"] == "on"
