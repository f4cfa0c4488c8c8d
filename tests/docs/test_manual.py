"""What the manual shows must work as it is shown."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit
from rig.box import homesvc
from typer.testing import CliRunner

from homesvc.cli.commands import app
from homesvc.home.folder import load_home

ROOT = Path(__file__).parents[2]
PAGES = {page: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())
COMMANDS = [
    shlex.split(line, comments=True)
    for line in re.findall(r"(?m)^    homesvc (.*[^\\\n])$", MANUAL)
]
NEED_NOTHING = {"check", "do", "consent", "learning", "backup", "export", "acknowledge"}


@pytest.mark.parametrize(
    "block", re.findall(r"(?s)```toml\n(.*?)```", MANUAL), ids=lambda b: b[:24]
)
def test_settings_load(home, block):
    shown = tomlkit.parse(block)
    if named := re.match(r"# (devices/\S+\.toml)", block):
        (home / named[1]).write_text(block)
    else:
        path = home / ("devices/tv.toml" if {"state", "menus"} & set(shown) else "config.toml")
        path.write_text(tomlkit.dumps(tomlkit.parse(path.read_text()).unwrap() | shown.unwrap()))
    assert load_home(home).menu.commands


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_each_command_and_its_options_exist(command):
    result = CliRunner().invoke(app, [*command, "--help"])
    assert result.exit_code == 0, result.output


def test_the_commands_that_need_no_equipment_run(enrolled_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert homesvc("--home", enrolled_home, "consent", "give", "research", "--by", "x").stdout
    chosen = [command for command in COMMANDS if command[0] in NEED_NOTHING]
    assert {command[0] for command in chosen} == NEED_NOTHING
    for command in sorted(chosen, key=lambda command: "withdraw" in command):
        result = homesvc("--home", enrolled_home, *command)
        assert result.returncode == 0, (command, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(target, ""))
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
        assert not anchor or anchor in anchors, (name, anchor)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/(\S+\.md)\)", PAGES[ROOT / "README.md"]))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_reference_of_settings_is_up_to_date():
    written = subprocess.check_output([sys.executable, ROOT / "tools/settings_reference.py"])
    assert written.decode() == PAGES[ROOT / "docs/settings.md"]
    assert b"| None |" not in written
