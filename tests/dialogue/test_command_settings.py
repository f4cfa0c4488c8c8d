import pytest
from dialogue.talking import key, menu_of

from homesvc.home.errors import SettingsError


def test_nested_sequences_inherit_a_steps_guard_and_cost():
    menu = menu_of(
        night={"command": {"steps": [{"do": "leave"}], "cost": 5}},
        leave={"command": {"steps": [{"do": "door open"}]}},
        door={"commands": {"open": key(confirm=True, cost=500), "shut": key()}},
    )
    assert menu.guarded == {("night",), ("leave",), ("door", "open")}
    assert menu.costs["night",] == 500


def test_digits_are_known_by_their_keys_in_any_language():
    commands = {"चैनल एक": key("KEY_1"), "चैनल ऊपर": key("KEY_CHANNELUP")}
    menu = menu_of(tv={"commands": commands, "menus": {"चैनल": {"digits": 2}}})
    assert menu.digits == {("tv", "चैनल", "एक"): 2}


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ({"commands": {"on": key(undo="of"), "off": key()}}, 'Did you mean "off"'),
        ({"commands": {"channel one": key()}, "menus": {"chanel": {"digits": 2}}}, '"channel"'),
        ({"commands": {"volume up": key()}, "menus": {"volume": {"digits": 2}}}, "no digits"),
    ],
)
def test_wrong_undo_or_menu_names_the_file_and_the_cure(file, message):
    with pytest.raises(SettingsError, match=rf"devices/tv\.toml.*{message}"):
        menu_of(tv=file)
