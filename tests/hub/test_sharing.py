"""Real homes and researchers against a running hub."""

import csv
import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from rig import use, voice
from rig.box import append, homesvc
from rig.hub import Hub
from sqlalchemy import select

from homesvc.daemon.keeper import Keeper
from homesvc.daemon.requests import Erase, Share
from homesvc.daemon.schedule import Schedule
from homesvc.home.errors import HomesvcError
from homesvc.home.files import write_whole
from homesvc.home.folder import load_home
from homesvc.home.health import Health
from homesvc.hub.database import items, people
from homesvc.hub.members import find_member, revoke
from homesvc.journal.consent import Consents
from homesvc.learning import sharing
from homesvc.learning.link import Link
from homesvc.learning.pull import pull
from homesvc.speech.takes import Takes


class Box:
    """One take, one background and six turns."""

    def __init__(self, home, url, token, inside):
        self.home, self.token, self._inside = home, token, inside
        self.consents, self.takes = Consents(home / use.SPEAKER), Takes(home / use.SPEAKER)
        self.take = self.takes.add("on", voice.take("on"))
        self.takes.add_background(voice.take("talk"))
        self.turns = use.live_in(home, tasks=2)
        append(home / "config.toml", f'[hub]\nurl = "{url}/"\ntoken = "{token}"')

    def agree(self, *purposes):
        for purpose in purposes:
            self.consents.give(purpose, "Sam")

    def ask(self, request=None):
        with Keeper(load_home(self.home), Health()) as keeper:
            return list(keeper.answer(request or Share()))

    def go_round(self):
        with Keeper(load_home(self.home), Health()) as keeper:
            Schedule(keeper, idle=lambda: True).go_round()

    def at_hub(self):
        """The ids of its items, once the rows and the files have been seen to agree."""
        name = find_member(self._inside, self.token).name
        with self._inside.engine.connect() as database:
            own = database.scalars(select(people.c.id).where(people.c.box == name)).all()
            query = select(items.c.id).where(items.c.person.in_(own), items.c.kind != "deleted")
            ids = set(database.scalars(query))
        sound = self._inside.site.folder / "sound"
        assert ids == {path.stem for person in own for path in sound.glob(f"{person}/*")}
        return ids


@pytest.fixture
def box(home, idle_hub, token, inside):
    return Box(home, idle_hub.url, token("box", "a"), inside)


@pytest.fixture
def research(idle_hub, token, tmp_path):
    key = token("researcher", "r")

    def fetch(name="pulled", first=None, last=None, key=key):
        with Link(idle_hub.url, key, None) as link:
            pulled, _ = pull(link, tmp_path / name, first, last)
        with (tmp_path / name / "turns.csv").open() as file:
            rows = {row["id"]: row for row in csv.DictReader(file)}
        files = {str(p.relative_to(tmp_path / name)) for p in (tmp_path / name).rglob("*.flac")}
        assert files == {row["audio"] for row in rows.values()} - {""}
        return pulled.fetched, rows

    return fetch


def test_nothing_leaves_without_consent_for_the_hub(box):
    box.agree("research")
    assert "no consent for the hub" in box.ask()[0].text
    assert box.at_hub() == set()
    box.agree("hub")
    box.ask()
    assert len(box.at_hub()) == 8
    assert box.ask() == []


def test_researchers_need_a_consent_of_their_own_and_get_only_what_is_new(box, research):
    box.agree("hub")
    box.ask()
    assert research() == (0, {})
    box.agree("research")
    box.ask()
    fetched, rows = research()
    assert fetched == len(rows) == 7
    assert {row["speaker"] for row in rows.values()} == {box.consents.current("research").pseudonym}
    assert research()[0] == 0

    use.live_in(box.home, tasks=1, first=5)
    with use.open_journal(box.home) as journal:
        journal.correct(box.turns[2], "off")
        journal.correct(box.turns[1], None)
        journal.delete(box.turns[3])
    box.ask()
    fetched, rows = research()
    assert (fetched, len(rows)) == (5, 9)
    assert "/off/" in rows[box.turns[2]]["audio"]
    assert rows[box.turns[1]]["audio"] == ""

    box.consents.withdraw("research")
    box.go_round()
    assert research() == (0, {})
    assert len(box.at_hub()) == 10


def test_the_commands_say_who_gets_what(box, idle_hub, token, tmp_path):
    def run(*arguments):
        return homesvc("--home", box.home, *arguments).stdout

    fetch = ["hub", "pull", tmp_path / "study", "--url", idle_hub.url]
    fetch += ["--token", token("researcher", "r")]
    assert run("hub", "sync") == "The hub holds nothing of example.\n"
    assert "The hub has been told" in run("consent", "give", "hub", "--by", "Sam")
    assert box.at_hub() == set()
    assert "have no consent to pull" in run("hub", "sync")
    assert "Nobody in this study" in run(*fetch)
    run("consent", "give", "research", "--by", "Sam")
    assert "Fetched: 7." in run(*fetch)


def test_a_pull_that_is_cut_off_keeps_nothing_that_is_deleted_later(
    box, research, monkeypatch, tmp_path
):
    def write_and_stop(path, content):
        write_whole(path, content)
        if box.turns[0] in path.name:
            (path.parent / "my-own.flac.txt").touch()
            raise KeyboardInterrupt

    box.agree("hub", "research")
    box.ask()
    with monkeypatch.context() as patch:
        patch.setattr("homesvc.learning.pull.write_whole", write_and_stop)
        with pytest.raises(KeyboardInterrupt):
            research()
    with use.open_journal(box.home) as journal:
        journal.delete(box.turns[0])
    box.ask()
    assert research()[0] == 6
    assert not list(tmp_path.glob(f"pulled/**/*{box.turns[0]}*"))
    assert list(tmp_path.glob("pulled/**/my-own*"))


def test_a_pull_keeps_to_its_study_and_its_dates(box, research, token):
    box.agree("hub", "research")
    box.ask()
    today, day = datetime.now(UTC).date(), timedelta(2)
    assert research("other", key=token("researcher", "x", "another"))[0] == 0
    assert research("later", first=today + day)[0] == research("earlier", last=today - day)[0] == 0
    assert research("now", today - day, today + day)[0] == 7
    with pytest.raises(HomesvcError, match="Ask for the same"):
        research("now")


def test_the_daemon_passes_on_deletions_without_waiting_for_the_night(box, inside):
    box.agree("hub")
    box.ask()
    before = box.at_hub()
    with use.open_journal(box.home) as journal:
        journal.delete(box.turns[0])
    sound = voice.take("on")
    box.take.unlink()
    box.go_round()
    assert len(before - box.at_hub()) == 2
    assert box.turns[0] not in box.at_hub()
    box.takes.add("on", sound)
    box.ask()
    assert before - box.at_hub() == {box.turns[0]}


@pytest.mark.parametrize("how", ["withdraw", "erase", "delete the folder"])
def test_a_person_who_leaves_is_erased_from_the_hub(box, idle_hub, how):
    box.agree("hub", "research")
    box.ask()
    if how == "withdraw":
        result = homesvc("--home", box.home, "consent", "withdraw", "hub")
        assert "The hub has been told" in result.stdout
    elif how == "erase":
        box.ask(Erase())
        box.go_round()
    else:
        shutil.rmtree(box.home / use.SPEAKER)
        (box.home / use.SPEAKER).mkdir()
        box.go_round()
    assert box.at_hub() == set()
    stored = b"".join(path.read_bytes() for path in idle_hub.data.glob("hub.sqlite*"))
    assert box.turns[0].encode() not in stored


def test_consent_that_is_given_again_sends_everything_again(box):
    box.agree("hub")
    box.ask()
    box.consents.withdraw("hub")
    box.agree("hub")
    box.ask()
    assert len(box.at_hub()) == 8


def test_an_upload_stops_at_a_withdrawal_and_resumes_after_a_break(box, monkeypatch):
    monkeypatch.setattr(sharing, "MOST_PARCELS", 2)
    box.agree("hub")
    with Keeper(load_home(box.home), Health()) as keeper:
        answer = keeper.answer(Share())
        next(answer)
        answer.close()
        answer = keeper.answer(Share())
        next(answer)
        box.consents.withdraw("hub")
        assert list(answer) == []
    assert len(box.at_hub()) == 4


def test_a_damaged_recording_holds_up_no_other(box):
    box.agree("hub")
    next(box.home.rglob(f"{box.turns[0]}.flac")).write_bytes(b"damaged")
    assert "its sound is damaged" in box.ask()[-1].text
    assert len(box.at_hub()) == 7


def test_a_revoked_box_is_refused_and_hidden_from_researchers(box, inside, research):
    box.agree("hub", "research")
    box.ask()
    assert research()[1]
    revoke(inside, find_member(inside, box.token).name)
    with pytest.raises(HomesvcError, match="revoked"):
        box.ask()
    assert not research()[1]


def test_off_loopback_both_ends_insist_on_tls(home, tmp_path):
    result = homesvc("hub", "serve", "--folder", tmp_path / "hub", "--host", "0.0.0.0")
    assert "unencrypted" in result.stderr
    append(home / "config.toml", '[hub]\nurl = "http://hub.invalid"\ntoken = "t"')
    assert "must start with https://" in homesvc("--home", home, "check").stderr


def test_over_tls_from_the_command_line_with_the_hub_away_for_a_while(home, tmp_path):
    certificate, key = home / "hub.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    direct = {name: "" for name in os.environ if name.lower().endswith("_proxy")}

    def run(*arguments):
        return homesvc("--home", home, *arguments, variables=direct)

    with Hub(tmp_path / "hub", workers=0, certificate=certificate, key=key) as hub:
        box = Box(home, hub.url, hub.manage("add", "box", "a"), None)
        box.agree("hub", "research")
        assert "CERTIFICATE_VERIFY_FAILED" in run("hub", "sync").stderr
        append(home / "config.toml", 'ca_file = "hub.pem"')
        assert run("hub", "sync").returncode == 0
        access = ["--url", hub.url, "--ca-file", certificate]
        access += ["--token", hub.manage("add", "researcher", "r")]
        assert "Fetched: 7." in run("hub", "pull", tmp_path / "study", *access).stdout

        hub.stop()
        assert "has not been told yet" in run("consent", "withdraw", "hub").stderr
        hub.start()
        assert hub.members()["a"]["speakers"] == 1
        run("hub", "sync")
        assert "Removed: 7." in run("hub", "pull", tmp_path / "study", *access).stdout
        assert box.token.encode() not in (hub.data / "hub.sqlite").read_bytes()
