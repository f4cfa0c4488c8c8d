import re
import tomllib
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from rig import voice
from rig.box import Running, heard, homesvc, objects

from homesvc.audio.samples import RATE
from homesvc.daemon.prompts import Prompter
from homesvc.daemon.recorded_prompts import RecordedPrompts
from homesvc.home import sentences
from homesvc.home.built_in import enrollable_words
from homesvc.home.errors import SettingsError
from homesvc.home.folder import load_home
from homesvc.home.health import Health
from homesvc.home.sentences import catalogue, in_english, label, languages
from homesvc.home.words import OPTIONAL, STEERING, fold

BOOKS = sorted(Path(sentences.__file__).with_name("catalogues").glob("*.en.toml"))


class Recorder:
    def play(self, clip):
        return True


def said(home, name, *words, health=None):
    prompter = Prompter(Recorder(), load_home(home), health or Health())
    prompter.say(name, words, 0)
    return prompter.recent[-1]


@pytest.mark.parametrize("book", BOOKS, ids=lambda path: path.name)
def test_hindi_has_every_sentence_with_the_same_gaps(book):
    def gaps(path):
        entries = tomllib.loads(path.read_text()).items()
        return {name: sorted(re.findall(r"\{\w+\}", text)) for name, text in entries}

    assert gaps(book.with_name(book.name.replace(".en.", ".hi."))) == gaps(book)


def test_each_word_of_the_example_has_a_hindi_label_of_its_own(home):
    for word in enrollable_words(load_home(home).menu):
        assert not label("hi-IN", word).isascii()
        assert in_english(fold(label("hi", word))) == word


@pytest.mark.parametrize("language", languages())
def test_no_question_holds_its_own_answer(language):
    for name in ("again", "confirm", "menu", "top_menu", "help_alarm"):
        words = {fold(word).strip(".,:?।") for word in catalogue(language, "voice")[name].split()}
        assert not set(map(in_english, words)) & {*STEERING, *OPTIONAL}


def test_the_box_asks_in_hindi_and_knows_which_words_it_is_saying(home):
    config = home / "config.toml"
    config.write_text(config.read_text().replace('language = "en"', 'language = "hi"'))
    prompt = said(home, "confirm", "light", "on")
    assert {"लाइट", "light", "on"} <= prompt.words
    assert "mean" not in prompt.words
    assert len(prompt.samples) > RATE


def test_words_match_in_any_script_form_and_case(home):
    composed = "\N{DEVANAGARI LETTER PHA}\N{DEVANAGARI SIGN NUKTA}ैन"
    precomposed = "\N{DEVANAGARI LETTER FA}ैन"
    text = '[commands]\n"चालू" = { key = "A" }\n"बंद" = { key = "A" }\n"CAFÉ तेज़" = { key = "B" }'
    (home / f"devices/{precomposed}.toml").write_text(text)
    spoken = heard(f"HOUSE {composed} {unicodedata.normalize('NFD', 'Café')} तेज़")
    events = objects(homesvc("--home", home, "run", "--heard", "-", "--json", stdin=spoken).stdout)
    assert [e["goal"] for e in events if e["event"] == "action"] == [[composed, "café", "तेज़"]]
    (home / "devices/night.toml").write_text(f'[command]\nsteps = [{{ do = "{composed} बंद" }}]')
    with pytest.raises(SettingsError, match="both on and off"):
        load_home(home)


def test_a_sentence_is_in_the_familiar_voice_once_all_its_pieces_are(home):
    folder, health = RecordedPrompts(load_home(home)).folder, Health()
    synthetic = said(home, "confirm", "light").samples
    voice.write(folder / "Confirm-Start.WAV", voice.take("was it"), 22_050)
    assert np.array_equal(said(home, "confirm", "light").samples, synthetic)
    voice.write(folder / "word-light.ogg", 0.05 * voice.take("light"))
    assert np.abs(said(home, "confirm", "light").samples[-RATE // 2 :]).max() == pytest.approx(0.7)
    (folder / "word-light.ogg").write_bytes(b"rubbish")
    assert np.array_equal(said(home, "confirm", "light", health=health).samples, synthetic)
    assert "word-light.ogg" in health.problems["recorded voice"]


def test_a_prompt_is_recorded_through_the_microphone(home, pulse):
    with Running("--home", home, "prompts", "again", variables=pulse.variables) as session:
        session.wait_for_text("Say: Please say that again.")
        pulse.play(voice.take("Once more please"))
        assert session.process.wait(60) == 0
    assert re.search(r"recorded +again", homesvc("--home", home, "prompts", "--list").stdout)
