import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig.box import append, snapshot

from homesvc.home.devices import Device
from homesvc.home.errors import HomesvcError, SettingsError
from homesvc.home.folder import init_home, load_home
from homesvc.home.plans import Pause
from homesvc.home.reading import parse_settings


def test_the_example_has_36_words_and_63_goals(home):
    menu = load_home(home).menu
    assert (len(menu.words), len(menu.commands)) == (36, 63)


def test_init_leaves_a_folder_that_is_in_use_alone(home):
    before = snapshot(home)
    with pytest.raises(HomesvcError, match="in use"):
        init_home(home)
    assert snapshot(home) == before


def test_files_saved_by_notepad_read_the_same(home):
    before = load_home(home)
    for path in home.rglob("*.toml"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    (home / "devices/tv.toml").rename(home / "devices/TV.TOML")
    after = load_home(home)
    assert (after.plans, after.config, after.profile) == (
        before.plans,
        before.config,
        before.profile,
    )


def test_a_new_device_file_makes_a_menu_of_any_depth(home):
    (home / "devices/fan.toml").write_text('[commands]\n"speed very very high" = { key = "K" }')
    assert load_home(home).menu.children["fan", "speed", "very", "very"] == ("high",)


def test_sequences_within_sequences_are_spelt_out(home):
    append(home / "devices/tv.toml", 'news = { steps = [{ key = "KEY_2" }, { pause = 1 }] }')
    (home / "devices/morning.toml").write_text(
        '[command]\nsteps = [{ do = "TV  News" }, { do = "light on" }]'
    )
    press, pause, message = load_home(home).plans["morning",]
    assert (press.remote, press.key, pause) == ("tv", "KEY_2", Pause(1))
    assert message.payload == '{"state": "ON"}'


@pytest.mark.parametrize(
    ("file", "addition", "fragments"),
    [
        ("devices/tv.toml", 'loud = { kye = "K" }', ['"loud"', '"kye"', 'Did you mean "key"?']),
        ("devices/tv.toml", "loud = { key = 5 }", ['"loud"', "text in quotes"]),
        ("devices/tv.toml", 'on = { key = "K" }', ["line ", "already used"]),
        ("devices/tv.toml", 'ON = { key = "K" }', ['"on" is there twice']),
        ("devices/tv.toml", "loud = { key = \u201cK\u201d }", ["straight quotes"]),
        ("devices/tv.toml", 'loud =\u00a0{ key = "K" }', ["no-break space"]),
        ("devices/tv.toml", 'very loud = { key = "K" }', ["quotes around a name"]),
        ("devices/tv.toml", 'house = { key = "K" }', ["wake word"]),
        ("devices/tv.toml", 'loud = { key = "K\\nSEND_START tv K" }', ["no spaces"]),
        ("devices/tv.toml", 'loop = { steps = [{ do = "tv loop" }] }', ["back to itself"]),
        ("devices/tv.toml", 'all = { steps = [{ do = "light of" }] }', ['"light off"']),
        ("devices/tv.toml", 'all = { steps = [{ do = "tv off" }] }', ["both on and off"]),
        ("devices/tv.toml", '[state]\nloud = { key = "K" }', ["under a line [commands]"]),
        ("devices/tv.toml", '[state]\naks = { topic = "t" }', ['Did you mean "ask"?']),
        ("devices/tv.toml", f'x = {{ key = "{"K" * 80}", confirm = True }}', ["= True"]),
        ("config.toml", '# [audio]\nmicrophone = "USB"', ["under a line [audio]"]),
        ("config.toml", '[switch]\nhost = "box"', ["under a line [web] or [mqtt]"]),
        ("config.toml", "[mqtt]\nrest_minutes = 5", ["top of the file"]),
        ("config.toml", "[mqtt]\nprot = 1", ['"prot"', 'Did you mean "port"?']),
        ("config.toml", '[mqtt]\nport = "one"', ['"port" must be a whole number']),
        ("config.toml", "[mqtt]\npassword = hunter2", ["password = ..."]),
    ],
)
def test_a_mistake_is_named_with_its_file_and_its_cure(home, file, addition, fragments):
    append(home / file, addition)
    with pytest.raises(SettingsError) as error:
        load_home(home)
    assert str(error.value).startswith(file)
    assert all(fragment in str(error.value) for fragment in fragments), error.value


VALUES = ["1", "-1", "nan", "true", '""', '"K"', '"a b"', "[]", "[{}]", "{}", "1979-05-27"]
NAMES = ["key", "topic", "payload", "steps", "repeatable", "do", "pause"]


@given(st.dictionaries(st.sampled_from(NAMES), st.sampled_from(VALUES), max_size=3))
def test_any_command_is_accepted_or_refused_in_plain_words(settings):
    text = "[commands.on]\n" + "\n".join(f"{name} = {value}" for name, value in settings.items())
    try:
        verdict = f"x.toml: {list(parse_settings(Device, text, 'x.toml').commands)}"
    except SettingsError as error:
        verdict = str(error)
    assert verdict == "x.toml: ['on']" or verdict.startswith('x.toml: command "on"')
    assert "\n" not in verdict
