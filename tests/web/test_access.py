"""Who gets in, and who does not."""

import json
import socket
import ssl
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect
from rig.box import append, homesvc
from rig.servers import accepts, wait_for
from starlette.requests import HTTPConnection
from web.visiting import ELSEWHERE, ON_NETWORK, PASSWORD, Box, free_port, inspect, sign_in, tile
from websockets.exceptions import InvalidStatus

from homesvc.web.access import TRIES_IN_ALL, RefusalError, Tries
from homesvc.web.addresses import is_on_the_box

PRIVATE = ["utterances", "utterances/1/audio", "takes/house", "draft", "settings", "anything"]
FETCH = "([path, method]) => fetch(path, {method}).then((answer) => answer.status)"


def test_the_caretakers_pages_need_a_password_from_the_command_line(home, visit):
    with Box(home, password=False) as box:
        assert {box.ask("GET", f"/care/api/{path}")[0] for path in PRIVATE} == {401}
        assert box.ask("POST", "/api/session", {"password": ""})[0] == 401
        page = visit(f"{box.url}/care")
        expect(page.get_by_role("main")).to_contain_text("homesvc password")
        assert "8 to 200" in homesvc("--home", home, "password", stdin="short\n").stderr
        assert homesvc("--home", home, "password", stdin=f"{PASSWORD}\n").returncode == 0
        assert PASSWORD not in (home / "access/password.json").read_text()

        page.reload()
        page.get_by_label("Password").wait_for()
        inspect(page, "care-sign-in")
        assert sign_in(page).evaluate(FETCH, ["/care/api/utterances", "GET"]) == 200
        homesvc("--home", home, "password", stdin="another password\n")
        expect(page.get_by_label("Password")).to_be_visible()

        for _ in range(4):
            assert box.ask("POST", "/api/session", {"password": PASSWORD})[0] == 401
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text("That is not the password.")
        page.get_by_label("Password").fill("another password")
        page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text("Too many wrong tries.")


def test_a_tablet_is_paired_once_has_no_other_rights_and_can_be_revoked(home, visit):
    append(home / "config.toml", f'[web]\nnames = ["{ON_NETWORK}"]')
    with Box(home) as box:
        url = f"http://{ON_NETWORK}:{box.port}"
        with pytest.raises(InvalidStatus, match="403"):
            box.live(ON_NETWORK)
        tablet = visit(url)
        tablet.get_by_label("Code").fill("000 0000")
        tablet.keyboard.press("Enter")
        expect(tablet.get_by_role("alert")).to_have_text("That code is wrong, or too old.")
        inspect(tablet, "tablet-pairing")

        care = sign_in(visit(f"{url}/care/tablet"))
        care.get_by_role("button", name="Get a code").click()
        code = care.locator(".code").inner_text()
        inspect(care, "care-pairing")
        tablet.get_by_label("Code").fill(code)
        tablet.keyboard.press("Enter")
        expect(tile(tablet, "light")).to_be_visible()
        expect(care.get_by_role("dialog")).to_have_count(0)
        assert box.ask("POST", "/api/pair", {"code": code})[0] == 401
        for path in PRIVATE:
            assert tablet.evaluate(FETCH, [f"/care/api/{path}", "GET"]) == 401
        assert tablet.evaluate(FETCH, ["/care/api/settings/switch", "PATCH"]) == 401

        code = box.care("POST", "/tablets", {"name": "By QR code"})[1]["code"]
        second = visit(f"{url}/#{code}")
        expect(tile(second, "light")).to_be_visible()

    with Box(home, port=box.port) as box:
        box.say("house light")
        expect(tile(tablet, "off")).to_be_visible()
        sign_in(care).get_by_role("button", name="Revoke Tablet").click()
        care.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        expect(tablet.get_by_role("heading")).to_have_text("Pair this tablet")
        expect(tile(second, "off")).to_be_visible()
        statuses = [box.ask("POST", "/api/pair", {"code": "123456"})[0] for _ in range(6)]
        assert statuses == [401] * 5 + [429]


def test_a_page_from_another_site_cannot_drive_the_box(box, visit, tmp_path):
    box.sign_in()
    light_on = {"goal": ["light", "on"]}
    for origin in (f"http://{ELSEWHERE}", "null", "http://127.0.0.1:1"):
        assert box.ask("POST", "/care/api/do", light_on, origin=origin)[0] == 403
    assert box.ask("GET", "/care/api/utterances", sec_fetch_site="same-site")[0] == 403
    assert box.ask("POST", "/care/api/do", light_on, host=ELSEWHERE)[0] == 400
    with pytest.raises(InvalidStatus, match="403"):
        box.live(ELSEWHERE)
    assert "does not go by this name" in visit(f"http://{ELSEWHERE}:{box.port}/").content()

    (tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = visit(f"http://localhost:{other.server_port}/")
        opened = """(url) => new Promise((done) => Object.assign(new WebSocket(url),
            {onopen: () => done(true), onerror: () => done(false)}))"""
        assert not page.evaluate(opened, f"ws://localhost:{box.port}/api/live")
        page.goto(box.url)
        assert page.evaluate(opened, f"ws://localhost:{box.port}/api/live")
        other.shutdown()
    assert box.goals() == []
    assert box.ask("POST", "/api/session", {"password": "x" * 5000})[0] == 413
    assert "frame-ancestors 'none'" in box.headers["content-security-policy"]
    assert box.ask("POST", "/care/api/do", light_on)[0] == 200


@pytest.mark.parametrize(
    ("peer", "headers", "trusted"),
    [
        ("127.0.0.1", {"host": "localhost:8730"}, True),
        ("::1", {"host": "[::1]:8730"}, True),
        ("192.0.2.7", {"host": "localhost:8730"}, False),
        ("127.0.0.1", {"host": "192.0.2.1:8730"}, False),
        ("127.0.0.1", {"host": "localhost", "x-forwarded-for": "192.0.2.7"}, False),
    ],
)
def test_only_the_box_itself_needs_no_pairing(peer, headers, trusted):
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "client": (peer, 1), "headers": pairs}
    assert is_on_the_box(HTTPConnection(scope)) == trusted


def test_many_addresses_share_one_limit_of_tries():
    tries = Tries()
    for address in range(TRIES_IN_ALL):
        tries.spend(str(address))
    with pytest.raises(RefusalError, match="Too many"):
        tries.spend("another")


def test_it_listens_on_loopback_and_takes_up_tls_unless_that_is_broken(box):
    assert not accepts(socket.AF_INET, ("127.0.0.2", box.port))
    append(box.home / "config.toml", '[web]\ncertificate = "missing.pem"\nkey = "key.pem"')
    box.wait_for_text("matching pair of PEM files")
    assert box.ask("GET", "/")[0] == 200

    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    make += " -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out box.pem"
    subprocess.run(make.split(), cwd=box.home, check=True, capture_output=True)
    config = box.home / "config.toml"
    config.write_text(config.read_text().replace("missing.pem", "box.pem"))
    box.wait_for_text("The tablet is at https://")
    context = ssl.create_default_context(cafile=box.home / "box.pem")
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=context))
    with opener.open(f"https://localhost:{box.port}/api/tablet") as answer:
        assert json.load(answer)["allowed"]


def test_the_caretaker_opens_it_to_the_network_where_a_tablet_must_pair(box, visit):
    page = sign_in(visit(f"{box.url}/care/tablet"))
    page.get_by_role("button", name="Open to the home network").click()
    wait_for(lambda: accepts(socket.AF_INET, ("127.0.0.2", box.port)))
    page.get_by_role("button", name="Get a code").click()
    expect(page.get_by_label("Address", exact=True)).to_contain_text(f".local:{box.port}/")
    with pytest.raises(InvalidStatus, match="403"):
        box.live(socket.gethostname())


def test_a_port_in_use_stops_only_the_pages(home):
    port = free_port()
    with socket.create_server(("127.0.0.1", port)) as other, Box(home, port=port) as box:
        box.wait_for_text("Address already in use")
        box.say("house light on")
        assert box.goals() == ["light on"]
        other.close()
        wait_for(box.is_up)


def test_a_page_that_loses_the_box_between_two_requests_says_so(box, visit):
    care = sign_in(visit(f"{box.url}/care/tablet"))
    expect(care.get_by_role("link", name="See the tablet's screen")).to_be_visible()
    with care.expect_event("requestfailed"):
        care.route("**/care/api/tablets", lambda route: route.abort())
    care.route("**/care/api/status", lambda route: route.abort())
    expect(care.locator("#alarms")).to_contain_text("The box does not answer")
    care.unroute_all()
    expect(care.locator("#alarms")).not_to_contain_text("The box does not answer")
