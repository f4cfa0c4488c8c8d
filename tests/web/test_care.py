"""The caretaker's pages in Chromium, against the real daemon."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing

from playwright.sync_api import expect
from rig import voice
from rig.box import TRAINING_SECONDS, append, query_journal, snapshot
from rig.servers import wait_for
from web.visiting import PHONE, TABLET, Box, inspect, sign_in

from homesvc.home.events import Action, Guess, Heard
from homesvc.home.health import Health
from homesvc.journal.consent import Consents
from homesvc.journal.journal import Entry, Journal
from homesvc.learning.history import Change, read_history, record_change
from homesvc.learning.versions import Versions
from homesvc.speech.model import load_model
from homesvc.speech.takes import Takes

SPEAKER = "speakers/example"
PAGES = [
    "start",
    "words",
    "record",
    "devices",
    "review",
    "progress",
    "health",
    "tablet",
    "settings",
]
REMOTE = """Filetype: IR signals file
Version: 1
#
name: Power
type: parsed
protocol: NEC
address: 04 00 00 00
command: 08 00 00 00
"""


def button(page, name):
    return page.get_by_role("button", name=name).last


def record(page, pulse, start, word, number=0):
    """Press the button, and say the word when the page asks for it."""
    button(page, start).press("Enter")
    page.get_by_text("Say it now.").wait_for()
    pulse.play(voice.take(word, number))


def live_for_weeks(home):
    """Twelve weeks of "light on", in which "on" is less and less often heard as "off"."""
    with closing(Journal(home / SPEAKER, Health())) as journal:
        sounds = {word: voice.take(word) for word in ("house", "light", "on")}
        for task in range(48):
            misheard = task % 4 < (2, 1, 1, 0)[task // 12] or task == 47
            dialogue = journal.begin_dialogue("microphone", "goal")
            for place, meant in enumerate(["house", "light", *["on"] * (1 + misheard)]):
                word = "off" if misheard and place == 2 else meant
                nbest = (
                    Guess(word=word, p=0.6),
                    Guess(word="on" if word == "off" else "no", p=0.3),
                )
                heard, menu = Heard(t=place, word=word, nbest=nbest), [None, (), ("light",)]
                entry = Entry(heard, sounds[meant], "v", menu[min(place, 2)], "move", (), None, {})
                turn = journal.add_turn(dialogue, entry)
                if task < 47:
                    journal.correct(turn, meant)
            outcome = "failed" if task in (0, 1, 5, 9, 18) else "sent"
            journal.add_action(Action(t=0, goal=("light", "on"), outcome=outcome), dialogue, turn)
    with closing(sqlite3.connect(home / SPEAKER / "journal/journal.sqlite")) as database, database:
        weeks_ago = "SELECT (48 - number) / 4 FROM dialogues WHERE id = dialogue"
        database.execute(f"UPDATE turns SET at = at - 604800 * ({weeks_ago})")


def test_the_guide_leads_from_an_empty_home_to_a_first_command(
    home, first_enrolled_home, pulse, broker, bystander, visit
):
    shutil.rmtree(home / "devices")
    shutil.copytree(first_enrolled_home / "encoder", home / "encoder")
    with Box(home, pulse) as box:
        page = sign_in(visit(f"{box.url}/care"))
        page.get_by_role("link", name="Add a device").click()
        button(page, "By hand").click()
        page.get_by_label("The word for it").fill("Light ")
        page.get_by_label("It sends").select_option("topic")
        page.get_by_label("Topic").fill("cmnd/lamp/POWER")
        page.get_by_label("Message", exact=True).fill("ON")
        inspect(page, "care-add-device")
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text("“light” is added.")
        page.get_by_role("link", name="record its words").click()
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)

        page.get_by_role("link", name="Start").click()
        page.get_by_role("link", name="Turn on its connection").click()
        lamps = page.locator("[data-section=mqtt]")
        lamps.get_by_text("Lamps and plugs").click()
        lamps.get_by_label("Use this").check()
        lamps.get_by_label("Host").fill("127.0.0.1")
        lamps.get_by_label("Port").fill(str(broker.port))
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_have_text("Saved.")

        page.get_by_role("link", name="Start").click()
        expect(page.get_by_role("meter", name="Microphone level")).to_be_visible()
        expect(page.get_by_text("only simulated")).to_be_hidden()
        inspect(page, "care-first-run")
        page.get_by_role("link", name="Record these words").click()
        page.get_by_label("Seconds of quiet").fill("0.4")
        words = ["house", "light", "on", "yes", "no"]
        record(page, pulse, "Record", "house")
        record(page, pulse, "Redo", "house", 1)
        button(page, "Play back").click()
        expect(page.locator(".playing")).to_have_count(1)
        inspect(page, "care-session")
        page.reload()  # As after a rest.
        expect(page.get_by_role("main")).to_contain_text("0 of 14 takes")
        for number, word in enumerate(words[1:]):
            record(page, pulse, f"Next: {word}" if number else "Record", word)
        button(page, "Next: house").wait_for()
        button(page, "Rest").click()
        assert Takes(home / SPEAKER).counts() == dict.fromkeys(words, 1)

        expect(page.get_by_role("main")).to_contain_text(
            "say these words", timeout=1000 * TRAINING_SECONDS
        )
        expect(page.get_by_role("link", name="Carry on recording")).to_be_visible()
        wait_for(lambda: pulse.play(voice.say("house light on yes")) or box.goals(), 90)
        expect(page.get_by_role("main")).to_contain_text("The first spoken command has worked.")
        expect(page.get_by_role("link", name="Record “back”, “help”")).to_be_visible()
    assert ("cmnd/lamp/POWER", "ON") in bystander.messages


def test_every_page_is_accessible_and_a_label_is_corrected_by_keyboard(enrolled_home, visit):
    live_for_weeks(enrolled_home)
    with Box(enrolled_home) as box:
        page = sign_in(visit(f"{box.url}/care"))
        for name in PAGES:
            page.get_by_role("link", name=name.title(), exact=True).press("Enter")
            expect(page.get_by_role("heading", level=1)).to_have_text(name.title())
            page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
            page.evaluate("document.querySelector('[data-section=mqtt]')?.setAttribute('open', '')")
            inspect(page, f"care-{name}", [TABLET])
            page.emulate_media(color_scheme="dark")
            inspect(page, f"care-{name}", [PHONE])
            page.emulate_media(color_scheme="light")

        page.goto(f"{box.url}/care/words")
        attention = page.locator(".card", has_text="Needs attention")
        expect(attention).to_contain_text('It is too near "off"')
        button(page, "3 takes of on").click()
        expect(page.get_by_role("dialog")).to_contain_text("take 3")
        inspect(page, "care-word")
        page.goto(f"{box.url}/care/progress")
        expect(page.locator("tbody tr").first).to_contain_text("450%3.5")

        page.goto(f"{box.url}/care/review")
        expect(page.get_by_role("main")).to_contain_text("Listen, and choose")
        expect(page.locator(".utterance", has_text="Heard “light”")).to_have_count(0)
        page.get_by_role("link", name="All").click()
        expect(page.locator(".utterance")).to_have_count(20)
        misheard = page.locator(".utterance", has_text="Heard “off”").first
        misheard.get_by_role("button", name="Play").press("Enter")
        expect(misheard.locator(".playing")).to_have_count(1)
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        expect(misheard.get_by_role("button", pressed=True)).to_have_text("on")
        last = "SELECT label, label_source, audio FROM turns WHERE word = 'off' ORDER BY -number"
        label, source, audio = query_journal(enrolled_home, last)[0]
        assert (label, source) == ("on", "caretaker")
        misheard.get_by_role("button", name="Delete").click()
        expect(page.locator(".utterance")).to_have_count(19)
        assert not (enrolled_home / SPEAKER / "journal" / audio).exists()

        page.goto(f"{box.url}/care/settings")
        page.set_viewport_size(PHONE)
        assert page.locator(".grow", has_text="Researchers may").bounding_box()["width"] > 250
        button(page, "Give consent for Research").click()
        page.get_by_label("Who agrees").fill("<b>A relative</b>")
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text("<b>A relative</b> agreed")
        button(page, "Withdraw").click()
        wait_for(lambda: Consents(enrolled_home / SPEAKER).current("research") is None)


def test_a_sound_is_replaced_or_given_a_second_form_with_a_warning(enrolled_home, pulse, visit):
    takes = Takes(enrolled_home / SPEAKER)
    with Box(enrolled_home, pulse) as box:
        page = sign_in(visit(f"{box.url}/care/record?words=off&takes=3&replace"))
        tablet = visit(box.url)
        page.get_by_label("Seconds of quiet").fill("0.4")
        button(page, "Record").click()
        expect(tablet.locator("#stage")).to_contain_text("Please say off.")
        pulse.play(voice.take("on", 1))
        expect(page.get_by_role("main")).to_contain_text('This sounds like "on"')
        assert takes.counts()["off"] == 3
        button(page, "Keep it anyway").click()
        record(page, pulse, "Next: off", "off", 5)
        button(page, "Next: off").wait_for()
        assert takes.counts()["off"] == 2
        assert len(list(takes.folder.glob("_retired/off/*.flac"))) == 3

        page.goto(f"{box.url}/care/record?words=up&takes=1&form=2")
        record(page, pulse, "Record", "up", 5)
        button(page, "Finish").wait_for()
        assert (len(takes.paths()["up"]), len(takes.paths()["up~2"])) == (3, 1)
        assert box.care("POST", "/room", {"seconds": 1})[0] == 200
        assert len(takes.background_paths()) == 2
        expect(tablet.get_by_role("heading")).to_have_text("Say “house” to begin.")
    assert box.events("heard") == []


def test_devices_are_tested_edited_found_and_imported(home, lircd, broker, bystander, visit):
    append(home / "config.toml", lircd.settings + broker.settings)
    plug = {"name": "Kettle", "command_topic": "kettle/set"}
    bystander.publish("homeassistant/switch/kettle/config", json.dumps(plug), retain=True)
    with Box(home) as box:
        page = sign_in(visit(f"{box.url}/care/devices"))
        page.get_by_text("Living-room TV").click()
        button(page, "Test tv mute").click()
        expect(page.get_by_role("main")).to_contain_text("Sent. Check that it happened.")
        assert lircd.keys() == ["KEY_MUTE"]

        button(page, "Edit tv mute").click()
        page.get_by_label("Words to say").fill("yes")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text('"yes" steers the dialogue')
        inspect(page, "care-edit-command")
        page.get_by_label("Words to say").fill("glide")
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text('"glide" and "guide" can be said')

        button(page, "Find lamps").click()
        expect(page.get_by_label("Found")).to_contain_text("Kettle")
        page.get_by_label("The word for it").fill("kettle")
        page.keyboard.press("Enter")
        button(page, "Test kettle on").click()
        wait_for(lambda: ("kettle/set", "ON") in bystander.messages)

        button(page, "From a remote's file").click()
        file = {"name": "Beamer.ir", "mimeType": "text/plain", "buffer": REMOTE.encode()}
        page.get_by_label("Its file").set_input_files(file)
        page.get_by_label("The word for it").fill("beamer")
        page.keyboard.press("Enter")
        expect(button(page, "Test beamer on")).to_be_visible()

        button(page, "From a ready file").click()
        page.get_by_label("Kind").select_option("door")
        page.get_by_label("The word for it").fill("door")
        page.keyboard.press("Enter")
        page.locator("[open]", has_text="“door”").get_by_role("button", name="Test").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("This command always asks first.")
        page.keyboard.press("Escape")

        broker.stop()
        page.get_by_role("link", name="Health").click()
        expect(page.locator("[data-part='MQTT broker']")).to_contain_text("Fault")
        expect(page.locator("[data-part='infrared sender']")).to_contain_text("Works")
        button(page, "Check everything").click()
        expect(page.locator(".note.bad", has_text="Broker:")).to_contain_text("does not answer")


def test_edits_keep_comments_order_and_line_ends_and_a_bad_one_saves_nothing(box, broker):
    tv, config = box.home / "devices/tv.toml", box.home / "config.toml"
    tv.write_bytes(b"\xef\xbb\xbf" + tv.read_bytes().replace(b"\n", b"\r\n"))

    def comments():
        lines = (tv.read_text() + config.read_text()).lstrip("\ufeff").splitlines()
        return sorted(line[line.index("#") :] for line in lines if "#" in line)

    def edit(**change):
        return box.care("PATCH", "/devices/tv/commands", change)

    def setting(name, used=True, **values):
        return box.care("PATCH", f"/settings/{name}", {"used": used, "values": values})

    append(config, broker.settings.replace("mqtt", "MQTT") + "# About what follows.")
    before = comments()
    assert edit(old="volume up", phrase="Volume Louder", values={"repeatable": False})[0] == 200
    assert edit(old="off")[0] == 200
    assert edit(phrase="info", values={"key": 'KEY"]=1'})[0] == 200
    assert setting("mqtt", used=False)[0] == 200
    assert setting("general", language="hi", rest_minutes=5)[0] == 200
    assert setting("switch", step_seconds=3.5)[0] == 200
    assert comments() == before
    assert config.read_text().index("\nrest_minutes") < config.read_text().index("# [audio]")
    assert tv.read_text().index("\ninfo") < tv.read_text().index("# [state]")
    assert tv.read_bytes().count(b"\n") == tv.read_bytes().count(b"\r\n")
    commands = tomllib.loads(tv.read_text())["commands"]
    assert list(commands.items())[:4] == [
        ("on", {"key": "KEY_POWER"}),
        ("mute", {"key": "KEY_MUTE", "undo": "mute"}),
        ("volume louder", {"key": "KEY_VOLUMEUP", "undo": "volume down"}),
        ("volume down", {"key": "KEY_VOLUMEDOWN", "repeatable": True, "undo": "volume louder"}),
    ]
    assert commands["info"] == {"key": 'KEY"]=1'}
    saved = tomllib.loads(config.read_text())
    assert (saved["rest_minutes"], saved["switch"], "MQTT" in saved) == (
        5,
        {"step_seconds": 3.5},
        False,
    )
    box.say("house tv volume louder")
    assert box.goals() == ["tv volume louder"]

    files = snapshot(box.home / "devices"), config.read_bytes()
    stale = {"old": "", "new": tv.read_text()}
    for (status, answer), cause in [
        (setting("switch", step_seconds=0), "step_seconds"),
        (setting("general", encoder="x"), "cannot be changed"),
        (setting("profile", wake_word="tv"), "is the wake word"),
        (edit(old="on", phrase="mute"), "is a command already"),
        (edit(phrase="a/b"), "one word of letters"),
        (box.care("POST", "/devices", {"word": "../x", "text": "x"}), "one word of letters"),
        (box.care("POST", "/devices", {"word": "TV", "text": "x"}), "is a device already"),
        (box.care("PUT", "/devices/tv/text", stale), "changed the file meanwhile"),
        (box.care("POST", "/remotes?word=x&file=a.ir", b"<html>"), "holds no keys"),
    ]:
        assert (status, cause in answer["error"]) == (400, True), answer
    assert (snapshot(box.home / "devices"), config.read_bytes()) == files

    assert box.care("DELETE", "/devices/tv") == (200, "tv.toml.1.old")
    assert "tv" not in [device["word"] for device in box.care("GET", "/devices")[1]]


def test_a_secret_is_written_and_never_read_back(box, broker):
    values = {"host": "127.0.0.1", "port": broker.port, "username": "box", "password": "hunter22"}
    assert box.care("PATCH", "/settings/mqtt", {"values": values})[0] == 200
    assert "hunter22" in (box.home / "config.toml").read_text()
    assert "hunter22" not in json.dumps(box.care("GET", "/settings"))


def test_takes_are_deleted_a_model_is_rolled_back_and_the_voice_erased(enrolled_home, visit):
    speaker = enrolled_home / SPEAKER
    versions = Versions(speaker)
    (first,) = versions.all()
    model = load_model(versions.path(first.version))
    model.word_models.means[...] *= 0.999
    model.save(speaker / "model.npz")
    newer = load_model(speaker / "model.npz").version
    versions.add(newer, (speaker / "model.npz").read_bytes(), first.version, first.takes, {})
    change = Change(at=1e9, kind="adapted", version=newer, summary="It learned.", worse=("up",))
    record_change(speaker, change)
    with Box(enrolled_home) as box:
        page = sign_in(visit(f"{box.url}/care/progress"))
        expect(page.get_by_role("main")).to_contain_text("Worse: “up”.")
        button(page, "Go back to this").click()
        page.get_by_role("dialog").get_by_role("button", name="Go back").click()
        expect(page.get_by_text("Went back", exact=True)).to_be_visible()
        assert read_history(speaker)[0].version == first.version
        inspect(page, "care-learning")

        page.get_by_role("link", name="Words").click()
        button(page, "3 takes of up").click()
        button(page, "Delete take 2").click()
        page.get_by_role("button", name="Delete", exact=True).click()
        expect(page.locator("#job")).to_contain_text("has not learned the latest changes")
        assert Takes(speaker).counts()["up"] == 2

        page.goto(f"{box.url}/care/settings")
        button(page, "Delete the whole voice").click()
        button(page, "Delete everything").click()
        expect(page.get_by_role("main")).to_contain_text("The voice is deleted from the box.")
        assert not [*speaker.rglob("*.flac"), *speaker.rglob("*.npz")]
