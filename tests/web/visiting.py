"""The real daemon with its pages, and ways to visit them."""

import http.client
import json
import os
import socket
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from axe_playwright_python.sync_playwright import Axe
from rig.box import Running, heard
from rig.servers import accepts, wait_for
from websockets.sync.client import connect

from homesvc.home.files import write_whole
from homesvc.web.password import set_password

PASSWORD = "tea at four"
ON_NETWORK, ELSEWHERE = "box.test", "elsewhere.test"
TABLET = {"width": 1280, "height": 800}
UPRIGHT = {"width": 800, "height": 1280}
PHONE = {"width": 390, "height": 844}
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@cache
def _password_file():
    with TemporaryDirectory() as folder:
        set_password(Path(folder), PASSWORD)
        return Path(folder, "access/password.json").read_bytes()


class Box(Running):
    """With `pulse` it listens to that room, and otherwise to `say`."""

    def __init__(self, home, pulse=None, port=None, password=True):
        self.home, self.port, self.cookie = home, port or free_port(), None
        self.url = f"http://localhost:{self.port}"
        if password:
            write_whole(home / "access/password.json", _password_file())
        source = () if pulse else ("--heard", "-")
        arguments = ("--home", home, "run", "--json", "--port", self.port, *source)
        super().__init__(*arguments, variables=pulse and pulse.variables)
        wait_for(lambda: self.process.poll() is not None or self.is_up(), 60)

    def is_up(self):
        return accepts(socket.AF_INET, ("127.0.0.1", self.port))

    def say(self, words):
        """Returns once all have been answered."""
        answered = len(self.events("waiting")) + len(words.split())
        self.type(heard(words))
        wait_for(lambda: len(self.events("waiting")) >= answered)

    def goals(self):
        return [" ".join(action["goal"]) for action in self.events("action")]

    def ask(self, method, path, body=None, **headers):
        """The status and the content. After `sign_in`, it asks as the caretaker."""
        usual = {"content-type": "application/json", "cookie": self.cookie or ""}
        headers = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, content, headers)
            answer = connection.getresponse()
            content = answer.read()
        self.headers = answer.headers
        is_json = answer.headers["content-type"] == "application/json"
        return answer.status, json.loads(content) if is_json else content

    def sign_in(self):
        assert self.ask("POST", "/api/session", {"password": PASSWORD})[0] == 200
        self.cookie = self.headers["set-cookie"].partition(";")[0]

    def care(self, method, path, body=None):
        if not self.cookie:
            self.sign_in()
        return self.ask(method, f"/care/api{path}", body)

    def live(self, host="localhost", **options):
        stream = socket.create_connection(("127.0.0.1", self.port))
        return connect(f"ws://{host}:{self.port}/api/live", sock=stream, open_timeout=60, **options)


def sign_in(page):
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("navigation").wait_for()
    return page


def tile(page, word):
    return page.locator(f'button[data-word="{word}"]').first


def inspect(page, name, sizes=(TABLET, PHONE)):
    """Check the page at each size. With HOMESVC_SCREENSHOTS=FOLDER, also save how it looks."""
    for size in sizes:
        page.set_viewport_size(size)
        page.evaluate("Promise.allSettled(document.getAnimations().map((a) => a.finished))")
        if folder := os.environ.get("HOMESVC_SCREENSHOTS"):
            whole = not page.locator("dialog").count()
            page.screenshot(path=Path(folder, f"{name}-{size['width']}.png"), full_page=whole)
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        found = page.evaluate(
            "(tags) => axe.run({runOnly: tags, resultTypes: ['violations']}).then((r) => "
            "r.violations.map((v) => [v.id, v.nodes[0].html, v.nodes[0].failureSummary]))",
            WCAG,
        )
        assert not found, (name, size, found)
        cut = "(f) => f.scrollWidth > f.clientWidth + 1 || f.scrollHeight > f.clientHeight + 1"
        assert not page.evaluate(f"[...document.querySelectorAll('.face')].some({cut})"), name
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
    page.set_viewport_size(TABLET)
