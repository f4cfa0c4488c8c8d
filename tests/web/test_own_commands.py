"""The person's own commands, by word and by button, and the switch's timings."""

import json

import pytest
from rig.box import append, query_journal
from rig.servers import wait_for
from web.visiting import Box

from homesvc.daemon.scanning import Scanner, is_press
from homesvc.home.config import Switch
from homesvc.journal.consent import Consents


def press(box, live, words):
    for word in words.split():
        before = box.events("waiting")
        menu = before[-1]["menu"] if before else []
        live.send(json.dumps({"kind": "word", "word": word, "menu": menu, "beat": 1e12}))
        wait_for(lambda: len(box.events("waiting")) > len(before))  # noqa: B023


def test_the_person_can_forget_rest_and_end_sharing(home):
    append(home / "config.toml", "[switch]\nignore_seconds = 0")
    consents = Consents(home / "speakers/example")
    consents.give("research", "A relative")
    with Box(home) as box, box.live(max_queue=None) as live:
        box.say("house light on")
        press(box, live, "voice forget")
        assert query_journal(home, "SELECT count(*) FROM turns") == [(0,)]

        box.say("house voice private")
        assert consents.current("research")
        box.say("yes")
        assert consents.current("research") is None

        press(box, live, "voice rest yes")
        box.say("house tv on")
        press(box, live, "light off")
        box.say("house tv on")
        box.type('{"t": 1900, "word": null, "nbest": []}\n')
        box.say("house hifi on house voice rest yes house tv on help")
    assert box.goals() == [
        *("light on", "voice forget", "voice private", "voice rest", "light off", "hifi on"),
        *("voice rest", "help"),
    ]
    assert query_journal(home, "SELECT count(*) FROM turns WHERE word = 'tv'") == [(0,)]


def test_a_press_must_be_held_and_a_tremor_after_it_is_ignored():
    scanner = Scanner(Switch(step_seconds=1, hold_seconds=0.5, ignore_seconds=2))
    scanner.offer(["on", "off"], 0)
    scanner.down(0.1)
    assert not scanner.up(0.4)
    scanner.down(1.4)
    assert not scanner.advance(1.6), "the light waits for a press that has begun"
    assert scanner.held(2)
    assert scanner.lit == "on"
    assert not scanner.up(2.1)
    scanner.down(2.2)
    assert not scanner.up(3.9)
    scanner.down(4.1)
    assert scanner.up(4.7)


def test_a_scan_goes_round_and_then_stops():
    scanner, lit = Scanner(Switch(step_seconds=1, rounds=2)), []
    scanner.offer(["on", "off"], 0)
    for now in range(1, 7):
        scanner.advance(now)
        lit.append(scanner.lit)
    assert lit == ["on", "off", "on", "off", None, None]


@pytest.mark.parametrize(
    ("wanted", "message", "pressed"),
    [
        (None, b"single", True),
        (None, b"", False),
        (None, b'{"action": "single", "battery": 90}', True),
        (None, b'{"action": "release"}', False),
        (None, b'{"battery": 90, "linkquality": 120}', False),
        (None, b'{"Button1": {"Action": "SINGLE"}}', True),
        (None, b"[" * 9000, True),
        ("Double", b'{"action": "double"}', True),
        ("double", b'{"action": "single"}', False),
        ("ON", b"OFF", False),
    ],
)
def test_only_a_buttons_press_is_a_press(wanted, message, pressed):
    assert is_press(Switch(payload=wanted), message) == pressed
