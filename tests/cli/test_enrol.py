import shutil
import signal

import numpy as np
import pytest
import soxr
from rig import use, voice
from rig.box import TRAINING_SECONDS, Running, homesvc, objects, snapshot

from homesvc.audio.samples import RATE
from homesvc.audio.synthesis import silence
from homesvc.cli.session import next_words
from homesvc.home.errors import RecordingError
from homesvc.home.events import Caution
from homesvc.home.folder import load_home
from homesvc.speech.importing import import_takes
from homesvc.speech.takes import Takes


def cautions(home, folder):
    return [r.text for r in import_takes(load_home(home), folder) if isinstance(r, Caution)]


def counts(home):
    return Takes(home / "speakers/example").counts()


def test_importing_the_same_folder_again_adds_nothing(home, tmp_path):
    folder = voice.write_takes(tmp_path / "takes", ["House", "tv"], 2)
    (folder / "tv/Thumbs.db").write_text("not a take")
    (folder / "tv/._1.wav").write_text("not a take")
    assert cautions(home, folder) == []
    before = snapshot(home)
    cautions(home, folder)
    assert snapshot(home) == before
    assert counts(home) == {"house": 2, "tv": 2}


def test_takes_are_kept_in_the_order_in_which_a_person_counts(home, tmp_path):
    for number in (1, 2, 10):
        voice.write(tmp_path / f"takes/tv/take{number}.wav", voice.hiss(silence(number)))
    cautions(home, tmp_path / "takes")
    assert [len(t) / RATE for t in Takes(home / "speakers/example").read()["tv"]] == [1, 2, 10]


def test_doubtful_takes_and_unknown_words_are_pointed_out_and_kept(home, tmp_path):
    folder = voice.write_takes(tmp_path / "takes", ["volum"], 1)
    voice.write(folder / "tv/silent.wav", silence(1))
    silent, unknown = cautions(home, folder)
    assert "silent.wav: The take is silent" in silent
    assert 'Did you mean "volume"?' in unknown
    assert counts(home) == {"tv": 1, "volum": 1}


@pytest.mark.parametrize("name", ["tv/9.wav", "tv/9.m4a", "_background/9.mp3", "two words/9.wav"])
def test_one_bad_file_leaves_the_home_as_it_was(home, tmp_path, name):
    bad = voice.write_takes(tmp_path / "takes", ["house", "tv"], 1) / name
    bad.parent.mkdir(exist_ok=True)
    bad.write_text("not sound")
    before = snapshot(home)
    with pytest.raises(RecordingError, match=name.split("/")[0]):
        cautions(home, tmp_path / "takes")
    assert snapshot(home) == before


def test_an_import_that_is_cut_short_keeps_none_of_its_takes(home, tmp_path):
    work = import_takes(load_home(home), voice.write_takes(tmp_path / "takes", ["tv"]))
    while not counts(home):
        next(work)
    work.close()
    assert counts(home) == {}


def test_a_stereo_recording_at_another_rate_is_recognised(enrolled_home, tmp_path):
    take = soxr.resample(voice.take("light", 7), RATE, 44100)
    file = voice.write(tmp_path / "x.ogg", np.stack([take, take], axis=1), 44100)
    (result,) = objects(homesvc("--home", enrolled_home, "recognise", "--json", file).stdout)
    assert (result["file"], result["word"]) == (str(file), "light")
    assert result["nbest"][0]["word"] == "light"


def test_a_take_of_the_wrong_word_is_called_odd(enrolled_home, tmp_path):
    use.keep_takes_of(enrolled_home, "house", "tv", "on")
    voice.write(tmp_path / "more/tv/1.wav", voice.take("house", 9))
    result = homesvc("--home", enrolled_home, "enrol", "--from", tmp_path / "more")
    assert result.returncode == 0
    assert "takes/tv/000004" in result.stderr
    assert 'sounds more like "house"' in result.stderr


def test_a_first_session_asks_for_30_takes_with_which_every_device_switches(home, pulse):
    with Running("--home", home, "enrol", variables=pulse.variables) as session:
        session.wait_for_text("Say: house")
    assert "30, of house, yes, no, back, bluray, on, off, hifi, light, tv." in session.lines[0]
    menu = load_home(home).menu
    first = dict.fromkeys(next_words(menu, {}, 3), 3)
    assert next_words(menu, first | {"tv": 2}, 3)[:2] == ["tv", "mute"]


def test_a_guided_session_can_be_left_and_resumed(home, first_enrolled_home, pulse):
    shutil.copytree(first_enrolled_home / "encoder", home / "encoder")
    command = ("--home", home, "enrol", "house", "tv", "--takes", 1, "--background", 2)
    with Running(*command, variables=pulse.variables) as session:
        session.wait_for_text("Say: house")
        pulse.play(np.clip(20 * voice.take("house"), -1, 1))
        session.wait_for_text("clipped")
        session.type("\n")
        session.wait_for_text("Say: house", times=2)
        pulse.play(voice.take("house"))
        session.wait_for_text("Say: tv")
        session.process.send_signal(signal.SIGINT)
        assert session.process.wait(TRAINING_SECONDS) == 0
    assert counts(home) == {"house": 1}
    with Running(*command, variables=pulse.variables) as session:
        session.wait_for_text("Say: tv")
        pulse.play(voice.take("tv"))
        session.type("\n")
        session.wait_for_text("Recording the room")
        pulse.play(voice.talk()[: 2 * RATE])
        assert session.process.wait(TRAINING_SECONDS) == 0
    assert counts(home) == {"house": 1, "tv": 1}
    assert len(Takes(home / "speakers/example").read_background()) == 1
    file = voice.write(home.parent / "x.wav", voice.take("tv", 7))
    (result,) = objects(homesvc("--home", home, "recognise", "--json", file).stdout)
    assert result["nbest"][0]["word"] == "tv"
