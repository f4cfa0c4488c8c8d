import csv
import shutil

import pytest
from dialogue.talking import EXAMPLE
from rig import voice
from rig.box import homesvc, objects

from homesvc.cli.experiments import Lab
from homesvc.home.errors import RecordingError
from homesvc.lab import comparison
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.recordings import find_speaker
from homesvc.lab.studies import adaptation
from homesvc.lab.voices import imagined_voice


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def name_takes(folder, words, takes):
    for word in words:
        (folder / word).mkdir()
        for number in range(1, takes + 1):
            (folder / word / f"{number}.wav").touch()


def test_ten_takes_are_split_three_two_and_five_in_counting_order(tmp_path):
    name_takes(tmp_path, voice.WORDS, 10)
    parts = find_speaker(tmp_path, EXAMPLE).split("up")
    assert [[int(p.stem) for p in part] for part in parts] == [[1, 2, 3], [4, 5], [6, 7, 8, 9, 10]]


def test_a_newcomer_is_left_out_of_a_study_unless_there_is_nobody_else(tmp_path, home, capsys):
    for name, words in (("new", ["yes", "house"]), ("old", voice.WORDS)):
        (tmp_path / name).mkdir()
        name_takes(tmp_path / name, words, 3)
    lab = Lab(home, tmp_path / "out", 2, 0, 1, None, 1)
    for order in (["new", "old"], ["old", "new"]):
        [speaker] = lab.find_speakers([tmp_path / name for name in order], None)
        assert speaker.folder.name == "old"
        assert "Left out" in capsys.readouterr().err
    with pytest.raises(RecordingError, match="too few"):
        lab.find_speakers([tmp_path / "new"], None)


def test_other_words_stand_in_for_the_menus_and_too_few_are_refused(tmp_path):
    name_takes(tmp_path, ["yes", "alpha", "bravo"], 3)
    with pytest.raises(RecordingError, match="too few"):
        find_speaker(tmp_path, EXAMPLE)
    name_takes(tmp_path, [f"word-{number}" for number in range(40)], 3)
    takes = find_speaker(tmp_path, EXAMPLE).takes
    assert takes.keys() == set(EXAMPLE.words)
    assert takes["yes"][0].parent.name == "yes"
    assert len({paths[0] for paths in takes.values()}) == len(takes)


def test_goal_fails_less_often_than_the_tuned_threshold():
    lesson = Lesson(EXAMPLE, imagined_voice(EXAMPLE, "en", 0.4, seed=0))
    runs = (comparison.try_manager(lesson, ["cooperative"], m, 120) for m in ("goal", "threshold"))
    rows = comparison.tabulate([run for (run,) in runs])
    assert dict(comparison.headlines(rows, "cooperative"))["Failed tasks, over threshold's"] < 0.5


def test_each_observation_model_learns_from_its_own_source():
    voices = {n: [imagined_voice(EXAMPLE, "en", 0.3, 2 * n + s) for s in (0, 1)] for n in (1, 2)}
    (early, _), (own, other) = voices.values()
    sources = {name: lists for name, (_, lists) in adaptation.systems(0, 2, voices).items()}
    assert sources["goal"] == own.held_out
    assert sources["tree SD"] == own.held_out + own.spare
    assert sources["tree SD not adapted"] == early.held_out + early.spare
    assert sources["tree SI"] == other.held_out + other.spare
    assert sources["tree SI+SD"] == sources["tree SI"] + own.held_out


def test_one_command_reruns_both_experiments_on_a_corpus(tmp_path, enrolled_home):
    for device in ("tv", "hifi", "bluray"):
        (enrolled_home / f"devices/{device}.toml").unlink()
    for number, word in enumerate(voice.WORDS[:7], start=1):
        for block in (1, 2, 3):
            voice.write(tmp_path / f"ua/M05/M05_B{block}_C{number}_M5.wav", voice.take(word, block))
    out = tmp_path / "out"
    shutil.copytree(enrolled_home / "encoder", out / "cache/encoder")
    arguments = ("lab", "rerun", "uaspeech", tmp_path / "ua", "--out", out, "--tasks", 20)
    result = homesvc("--home", enrolled_home, *arguments)
    assert result.returncode == 0, result.stderr
    first = read_csv(out / "compare.csv")[0]
    assert (first["user"], first["manager"]) == ("cooperative", "goal")
    assert float(first["success"]) > 70
    assert {row["takes"] for row in read_csv(out / "adaptation.csv")} == {"1", "2"}
    assert (out / "adaptation.png").read_bytes().startswith(b"\x89PNG")


def test_unknown_kind_of_user_is_named(tmp_path):
    result = homesvc("lab", "simulate", "--users", "Novise", "--out", tmp_path)
    assert result.returncode != 0
    assert 'Did you mean "novice"?' in result.stderr


def test_forecast_covers_the_enrolled_commands_and_names_the_missing_words(enrolled_home):
    lines = objects(homesvc("--home", enrolled_home, "forecast", "--json").stdout)
    success = {" ".join(line["goal"]): line["success"] for line in lines if "goal" in line}
    assert success.keys() == {" ".join(g) for g in EXAMPLE.commands if set(g) <= set(voice.WORDS)}
    assert min(success.values()) > 0.8
    missing = {line["word"] for line in lines if line.get("advice") == "enrol"}
    assert missing == set(EXAMPLE.words) - set(voice.WORDS)
