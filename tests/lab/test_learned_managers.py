"""What must hold for every learned manager, however little it was trained."""

import io
from functools import cache
from importlib.metadata import entry_points

import numpy as np
import pytest
from dialogue.talking import EXAMPLE, FLAT, Talk, key, menu_of
from dialogue.test_properties import utterances
from hypothesis import given, settings
from rig import voice
from rig.box import heard, homesvc, objects

from homesvc.dialogue.manager import ENTRY_POINTS, find_manager
from homesvc.home.errors import SettingsError
from homesvc.lab.learned.catalogue import RECIPES, find_recipe, manager_path, save_manager
from homesvc.lab.learned.journalled import read_tasks
from homesvc.lab.learned.lesson import Lesson
from homesvc.lab.voices import imagined_voice

SPEAKER = "speakers/example"
each_manager = pytest.mark.parametrize("name", RECIPES)


@cache
def arrays_of(name):
    effort = 0.15 if name in ("lstm", "general") else 0.02
    lesson = Lesson(FLAT, imagined_voice(FLAT, "en", 0.2, 0), effort=effort)
    return find_recipe(name).train(name, lesson)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speaker")

    @cache
    def saved_and_opened(name):
        save_manager(manager_path(name, folder), arrays_of(name))
        return find_manager(name, folder)

    return saved_and_opened


def test_every_learned_manager_has_an_entry_point():
    assert entry_points(group=ENTRY_POINTS).names == set(RECIPES)


@each_manager
def test_clear_words_send_their_command_also_after_a_button(load, name):
    talk = Talk(FLAT, load(name))
    assert talk.say("house tv volume down house nurse") == ["tv volume down", "nurse"]
    talk.conversation.press("tv", talk.t)
    assert talk.say("mute") == ["tv mute"]


@each_manager
@settings(max_examples=8)
@given(words=utterances(("door", "open", "shut", "leave", "yes", "no", "tv", "back", "undo")))
def test_state_is_a_path_in_the_menu_and_a_guarded_command_needs_its_yes(load, name, words):
    talk, again = Talk(FLAT, load(name)), Talk(FLAT, load(name))
    talk.say("house")
    for text in words:
        asked = talk.last.confirm
        for sent in set(talk.say(text)) & {"door open", "leave"}:
            assert (asked, "yes" in text) == (tuple(sent.split()), True)
        assert talk.last.menu in FLAT.children
        assert talk.last.confirm in (None, *FLAT.children, *FLAT.commands)
        assert min(talk.last.belief.values(), default=0) >= 0
        assert sum(talk.last.belief.values()) <= 1 + 1e-9
    again.say(" ".join(("house", *words)))
    assert again.turns == talk.turns, "Nothing may explore in a home."


@each_manager
def test_a_menu_with_new_words_still_works(load, name, caplog):
    assert Talk(EXAMPLE, load(name)).say("house hifi radio two") == ["hifi radio two"]
    assert ('"goal" stands in' in caplog.text) == (name == "lstm")


@pytest.mark.parametrize(("name", "stands_in"), [("dtc", False), ("q-lambda", True)])
def test_goal_stands_in_when_a_policy_has_too_few_slots(load, name, stands_in, caplog):
    deep = menu_of(tv={"commands": {"a b c": key(), "a b d": key()}})
    assert Talk(deep, load(name)).say("house tv a b d") == ["tv a b d"]
    assert ("commands of more than 3 words" in caplog.text) == stands_in


def test_words_may_come_in_any_order(load):
    assert Talk(EXAMPLE, load("focus")).say("house five channel tv")[:1] == ["tv channel five"]


def test_untrained_damaged_and_newer_files_are_named(tmp_path):
    with pytest.raises(SettingsError, match=r"not trained yet\. Run: homesvc lab train dtc"):
        find_manager("dtc", tmp_path)
    save_manager(path := manager_path("dtc", tmp_path), arrays_of("dtc"))
    np.savez(newer := io.BytesIO(), format=2)
    for content, message in ((path.read_bytes()[:900], "damaged"), (newer.getvalue(), "version")):
        path.write_bytes(content)
        with pytest.raises(SettingsError, match=message):
            find_manager("dtc", tmp_path)


def test_a_journalled_task_has_failed_if_it_was_undone_cancelled_or_dropped(home):
    (home / "devices/fan.toml").write_text(
        '[commands]\non = { topic = "fan", payload = "1", undo = "off" }\n'
        'off = { topic = "fan", payload = "0" }\n'
    )
    words = heard("house fan on undo tv volume cancel light on house tv")
    assert homesvc("--home", home, "run", "--heard", "-", stdin=words).returncode == 0
    tasks = [(task.exchanges[-1].choice.path, task.success) for task in read_tasks(home / SPEAKER)]
    failed = [(path, False) for path in (("fan", "on"), ("tv", "volume"), ("tv",))]
    assert tasks == [*failed[:2], (("light", "on"), True), failed[2]]


def test_a2cer_trains_from_two_more_takes_and_the_journal_and_runs_the_home(
    enrolled_home, tmp_path
):
    def run(words, *options):
        command = ("--home", enrolled_home, "run", "--heard", "-", "--json", *options)
        events = objects(homesvc(*command, stdin=heard(words)).stdout)
        return [event["goal"] for event in events if event["event"] == "action"]

    run("house light on tv volume down house tv")
    folder = voice.write_takes(tmp_path / "takes", takes=5)
    train = ("lab", "train", "a2cer", "--from", folder, "--journal", "--effort", 0.02)
    result = homesvc("--home", enrolled_home, *train)
    assert "33 enrolled and 22 more" in result.stdout, result.stderr
    assert "Tasks in the journal: 3. Replayed: 3." in result.stdout
    assert run("house tv volume up", "--manager", "a2cer") == [["tv", "volume", "up"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lsmt", 'Did you mean "lstm"?'),
        ("dtc --journal", "--journal is only for: a2cer"),
        ("dtc --traits voice", "need other speakers"),
    ],
)
def test_mistaken_training_is_refused_with_its_cause(home, arguments, message):
    result = homesvc("--home", home, "lab", "train", *arguments.split(), "--from", home)
    assert result.returncode != 0
    assert message in result.stderr
