"""The tablet in Chromium, against the real daemon."""

import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect
from rich.console import Console
from rig import voice
from rig.box import append, query_journal
from rig.servers import accepts, wait_for
from web.visiting import PHONE, TABLET, UPRIGHT, Box, free_port, inspect, tile

from homesvc.cli import demo
from homesvc.home.folder import load_home
from homesvc.home.sentences import catalogue

LAMP_ON = ("zigbee2mqtt/lamp/set", '{"state": "ON"}')
ALL_SIZES = (TABLET, UPRIGHT, PHONE)


def headline(page):
    return page.get_by_role("heading")


def doubtfully(box, **chances):
    nbest = [{"word": word, "p": p} for word, p in chances.items()]
    box.type(json.dumps({"word": nbest[0]["word"], "nbest": nbest}) + "\n")


def scan_to(page, word):
    """Hold the switch down from the moment that the word is lit, which also holds the light."""
    page.evaluate(
        """(word) => new Promise((done) => {
            const lit = () => document.querySelector(`[data-word="${word}"][aria-current="true"]`);
            const press = (type) => dispatchEvent(new KeyboardEvent(type, {code: "Space"}));
            const timer = setInterval(() => {
                if (!lit()) return;
                clearInterval(timer);
                done([press("keydown"), press("keyup")]);
            }, 5);
            setTimeout(done, 30000);
        })""",
        word,
    )


def test_speech_changes_the_tablet_and_a_lost_microphone_is_named(enrolled_home, pulse, visit):
    with Box(enrolled_home, pulse) as box:
        page = visit(box.url)
        expect(headline(page)).to_have_text("Say “house” to begin.")
        level = page.get_by_role("meter")
        page.evaluate(
            """() => { window.loudest = 0; const meter = document.querySelector("#level");
            setInterval(() => loudest = Math.max(loudest, meter.ariaValueNow), 20); }"""
        )
        wait_for(lambda: pulse.play(voice.say("house")) or box.events("heard"), 60)
        expect(headline(page)).to_have_text("Choose a word.")
        assert page.evaluate("loudest") > 0.5
        expect(tile(page, "hifi")).to_have_attribute("title", "button only")
        pulse.play(voice.say("light"))
        expect(page.get_by_role("status")).to_contain_text("Heard “light”.")
        expect(page.locator("#tiles .word")).to_have_text(["on", "off", "up", "down"])
        pulse.play(voice.say("on"))
        expect(page.locator("#devices [data-word=light]")).to_contain_text("On simulated")

        pulse.stop()
        expect(page.get_by_role("alert")).to_contain_text("lost its microphone")
        expect(level).to_have_attribute("aria-valuenow", "0")
        inspect(page, "tablet-deaf")
        pulse.start()
        expect(page.get_by_role("alert")).to_be_hidden()


def test_each_step_is_shown_and_words_keep_their_places(home, broker, bystander, lircd, visit):
    append(home / "config.toml", broker.settings + lircd.settings)
    append(home / "devices/light.toml", '[state]\ntopic = "zigbee2mqtt/lamp"')
    bystander.publish("zigbee2mqtt/lamp", '{"state": "ON"}', retain=True)
    with Box(home) as box:
        page = visit(box.url)
        expect(page.locator("#devices [data-word=light]")).to_contain_text("On reported")
        places = [tile(page, word).bounding_box() for word in ("tv", "yes", "help")]
        inspect(page, "tablet-asleep")
        box.say("house tv on")
        expect(headline(page)).to_have_text("Sent: tv on")
        expect(page.locator("#devices [data-word=tv]")).to_contain_text("On assumed")
        assert [tile(page, word).bounding_box() for word in ("tv", "yes", "help")] == places
        expect(page.locator(".detail")).to_have_text("Heard “on”.")
        box.type('{"word": null, "nbest": [{"word": "no", "p": 0.001}]}\n')
        expect(page.locator(".detail")).to_have_text("")
        box.say("house tv")
        expect(page.locator(".where")).to_have_text("Main menutv")
        inspect(page, "tablet-menu", ALL_SIZES)
        box.say("channel")
        expect(tile(page, "nine")).to_be_visible()
        inspect(page, "tablet-digits", ALL_SIZES)
        box.say("back volume up")
        expect(page.locator("#repeat")).to_contain_text("up")
        inspect(page, "tablet-sent")
        box.say("house light")
        doubtfully(box, off=0.6, on=0.3)
        expect(headline(page)).to_have_text("Did you mean light off?")
        inspect(page, "tablet-question")
        lircd.stop()
        box.say("house tv mute")
        expect(headline(page)).to_have_text("Sorry, tv mute did not work.")
        expect(page.get_by_role("alert")).to_contain_text("cannot send remote-control signals")
        inspect(page, "tablet-failed")


def test_scanning_alone_turns_the_lamp_on(home, broker, bystander, visit):
    switch = "[switch]\nstep_seconds = 0.8\nignore_seconds = 0\nrounds = 20\n"
    append(home / "config.toml", broker.settings + switch)
    with Box(home) as box:
        page = visit(box.url)
        expect(headline(page)).to_contain_text("to begin")
        page.keyboard.press("Space")
        scan_to(page, "light")
        expect(tile(page, "on")).to_be_visible()
        inspect(page, "tablet-scanning", [TABLET])
        scan_to(page, "on")
        wait_for(lambda: LAMP_ON in bystander.messages)
        expect(page.locator("[aria-current=true]")).to_have_count(0)
    presses = query_journal(home, "SELECT word, nbest FROM turns")
    assert presses == [("house", "[]"), ("light", "[]"), ("on", "[]")]


def test_an_mqtt_button_scans_with_no_screen_and_the_box_speaks(home, broker, bystander, pulse):
    """Pressing each first choice leads to "bluray on"."""
    switch = '[switch]\ntopic = "button"\nstep_seconds = 30\nignore_seconds = 0\n'
    append(home / "config.toml", broker.settings + switch)
    bystander.publish("button", '{"action": "single"}', retain=True)
    with Box(home, pulse) as box, box.live() as live:

        def loud():
            return json.loads(live.recv())["level"] > 0.5

        wait_for(lambda: "button" in (broker.folder / "output").read_text().split("SUBSCRIBE")[-1])
        wait_for(lambda: json.loads(live.recv())["view"])
        bystander.publish("button", '{"battery": 97, "action": ""}')
        for presses in (1, 2, 3):
            bystander.publish("button", '{"battery": 97, "action": "single"}')
            wait_for(lambda: len(box.events("waiting")) == presses)  # noqa: B023
            wait_for(loud)
    assert [event["menu"] for event in box.events("waiting")] == [[], ["bluray"], []]
    assert box.goals() == ["bluray on"]


def test_every_word_is_a_button_for_touch_and_keyboard(home, visit):
    append(home / "config.toml", "[switch]\nignore_seconds = 0")
    with Box(home) as box:
        page = visit(box.url, has_touch=True)
        tile(page, "light").tap()
        expect(tile(page, "off")).to_be_visible()
        tile(page, "house").focus()
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(headline(page)).to_have_text("Simulated: light off")
        tile(page, "undo").tap()
        expect(headline(page)).to_have_text("Simulated: light on")
        tile(page, "help").tap()
        expect(page.get_by_role("alert")).to_contain_text("Help has been called.")
        inspect(page, "tablet-help")
        page.get_by_role("button", name="I am here").tap()
        expect(page.get_by_role("alert")).to_be_hidden()


def test_it_says_when_it_has_lost_the_box_and_reconnects_alone(home, visit):
    with Box(home) as box:
        page = visit(box.url)
        expect(headline(page)).to_contain_text("to begin")
        box.process.send_signal(signal.SIGSTOP)  # As when the Wi-Fi drops, nothing hangs up.
        try:
            expect(headline(page)).to_have_text("This screen has lost the box.")
        finally:
            box.process.send_signal(signal.SIGCONT)
        expect(headline(page)).to_contain_text("to begin")
    expect(headline(page)).to_have_text("This screen has lost the box.")
    inspect(page, "tablet-lost")
    with Box(home, port=box.port) as box:
        box.say("house light")
        expect(tile(page, "off")).to_be_visible()


def test_edits_by_hand_reach_the_tablet_and_a_broken_one_changes_nothing(box, visit):
    page = visit(box.url)
    markup = "<img src=x onerror=alert(1)>"
    (box.home / "devices/fan.toml").write_text(f'name = "{markup}"\ncommands.on.key = "KEY_POWER"')
    expect(page.locator("#devices [data-word=fan] .name")).to_have_text(markup)

    config = box.home / "config.toml"
    good = config.read_text()
    append(config, "[tablet\n")
    expect(page.get_by_role("alert")).to_contain_text("The last good settings are in use.")
    box.say("house fan on house voice")
    assert box.goals() == ["fan on"]
    expect(tile(page, "forget")).to_contain_text("Delete the last ten minutes")

    for theme in ("dark", "contrast"):
        config.write_text(f'{good}\n[tablet]\ntheme = "{theme}"\nreduce_motion = true')
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        expect(page.get_by_role("alert")).to_be_hidden()
        inspect(page, f"tablet-{theme}")
    expect(tile(page, "yes")).to_have_css("transition-duration", "0s")
    config.write_text(good.replace('"en"', '"hi"'))
    box.wait_for_text("changed settings are in use", times=4)
    box.say("house tv")
    expect(headline(page)).to_have_text("कोई शब्द चुनिए।")
    expect(tile(page, "yes")).to_have_text("हाँ")
    inspect(page, "tablet-hindi")


def test_practice_shows_how_near_a_word_was_keeps_it_and_moves_nothing(enrolled_home, pulse, visit):
    append(enrolled_home / "config.toml", "[switch]\nignore_seconds = 0")
    with Box(enrolled_home, pulse) as box:
        page = visit(box.url)
        tile(page, "voice").click()
        tile(page, "practice").click()
        word = page.locator(".big").inner_text().strip()
        attempt = page.locator(".attempt")
        wait_for(lambda: pulse.play(voice.say(word, pause=2)) or attempt.count(), 90)
        expect(attempt).to_contain_text(f"“{word}” was")
        expect(page.locator("#stage")).to_contain_text("Word 2 of 6")
        inspect(page, "tablet-practice")
    kept = "SELECT label FROM turns WHERE label_source = 'practice' AND audio NOT NULL"
    assert query_journal(enrolled_home, kept) == [(word,)]
    assert box.goals() == ["voice practice"]


def test_a_stalled_browser_delays_nothing_and_its_late_press_is_dropped(box):
    with box.live(max_queue=1) as stalled:
        box.say("house light on " * 100)
        assert len(box.goals()) == 100
        for word, at in (("hifi", time.monotonic() - 10), ("tv", time.monotonic() + 60)):
            stalled.send(json.dumps({"kind": "word", "word": word, "beat": at}))
        wait_for(lambda: box.events("waiting")[-1]["menu"])
        assert box.events("waiting")[-1]["menu"] == ["tv"]
        stalled.socket.close()


def test_hindi_has_every_sentence_of_the_tablet():
    english, other = catalogue("en", "tablet"), catalogue("hi", "tablet")
    assert [name for name in english if english[name] == other[name]] == []


def test_the_demos_evening_waits_for_a_browser_and_plays_there(enrolled_home, visit, monkeypatch):
    monkeypatch.setattr(demo, "EVENING", [("light", "on")])
    port = free_port()
    evening = demo.Evening(load_home(enrolled_home), demo.Room(), Console(), port)
    with ThreadPoolExecutor() as pool:
        played = pool.submit(evening.play)
        wait_for(lambda: played.done() or accepts(socket.AF_INET, ("127.0.0.1", port)), 60)
        page = visit(f"http://localhost:{port}/")
        expect(headline(page)).to_have_text("Simulated: light on", timeout=60_000)
        played.result()
    assert evening.done == 1
