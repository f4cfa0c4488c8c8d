import json
import os
import zipfile

import pytest
from rig import voice
from rig.box import Running, heard, homesvc, objects, query_journal, snapshot
from rig.servers import wait_for

from homesvc.daemon.backup import MANIFEST, back_up, restore
from homesvc.home.errors import HomesvcError
from homesvc.home.folder import load_home
from homesvc.journal.consent import Consents


def test_a_running_home_moves_to_a_new_card(enrolled_home, home, tmp_path):
    file = tmp_path / "alex.zip"
    with Running("--home", enrolled_home, "run", "--heard", "-") as daemon:
        daemon.type(heard("house tv on"))
        daemon.wait_for_text("tv on")
        wait_for(lambda: query_journal(enrolled_home, "SELECT * FROM actions"))
        assert homesvc("--home", enrolled_home, "backup", file).returncode == 0
        assert "Stop it first" in homesvc("--home", enrolled_home, "restore", file).stderr
    assert homesvc("--home", home, "restore", file).returncode == 0
    assert query_journal(home, "SELECT goal FROM actions") == [("tv on",)]
    take = voice.write(tmp_path / "take.wav", voice.take("light", 7))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none")}
    result = homesvc("--home", home, "recognise", "--json", take, variables=offline)
    assert objects(result.stdout)[0]["word"] == "light"
    assert not any(path.stat().st_mode & 0o077 for path in [file, *home.rglob("*")])


def test_neither_a_backup_nor_a_voice_is_overwritten_unasked(home, enrolled_home, tmp_path):
    back_up(load_home(home), file := tmp_path / "new.zip", journal=True)
    with pytest.raises(HomesvcError, match="there already"):
        back_up(load_home(enrolled_home), file, journal=True)
    before = snapshot(enrolled_home)
    with pytest.raises(HomesvcError, match="--replace"):
        restore(file, enrolled_home, replace=False)
    assert snapshot(enrolled_home) == before
    aside = restore(file, enrolled_home, replace=True)
    assert list(snapshot(aside).values()).count(False) == list(before.values()).count(False)
    assert set(snapshot(aside).values()) == set(before.values())


@pytest.mark.parametrize(
    ("name", "version", "complaint"),
    [("../outside", 1, "damaged"), ("a", 2, "newer"), ("a", 1, "not a home")],
)
def test_a_bad_backup_changes_nothing(home, tmp_path, name, version, complaint):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(MANIFEST, json.dumps({"format": version}))
        archive.writestr(name, "text")
    before = snapshot(tmp_path)
    with pytest.raises(HomesvcError, match=complaint):
        restore(tmp_path / "bad.zip", home, replace=False)
    assert snapshot(tmp_path) == before


def test_files_from_before_the_clock_was_set_and_linked_folders_are_saved(home, tmp_path):
    (home / "speakers").rename(tmp_path / "stick")
    (home / "speakers").symlink_to(tmp_path / "stick")
    os.utime(home / "config.toml", (0, 0))
    back_up(load_home(home), tmp_path / "alex.zip", journal=True)
    restore(tmp_path / "alex.zip", tmp_path / "new", replace=False)
    assert (tmp_path / "new/speakers/example/profile.toml").is_file()


def test_a_backup_does_not_bring_back_a_withdrawn_consent(home, tmp_path):
    consents = Consents(home / "speakers/example")
    consents.give("hub", "Example")
    consents.give("research", "Example")
    back_up(load_home(home), tmp_path / "alex.zip", journal=True)
    consents.withdraw("hub")
    restore(tmp_path / "alex.zip", home, replace=False)
    assert (bool(consents.current("hub")), bool(consents.current("research"))) == (False, True)


def test_an_edit_is_saved_only_if_it_is_in_order(home):
    def edit(script, *arguments):
        editor = {"EDITOR": f"sed -i '{script}'"}
        return homesvc("--home", home, "edit", *arguments, variables=editor)

    before = snapshot(home)
    assert 'Did you mean "key"?' in edit("s/key =/kye =/", "TV").stdout
    assert snapshot(home) == before
    assert edit("s/lamp/hall/", "hall", "--from", "tasmota-switch").returncode == 0
    assert load_home(home).menu.commands["hall", "on"].topic == "cmnd/hall/POWER"
