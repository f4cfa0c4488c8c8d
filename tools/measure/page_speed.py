"""Times the pages in Chromium, against a daemon whose journal holds many utterances."""

import json
import random
import shutil
import socket
import statistics
import subprocess
import time
import uuid
from contextlib import closing
from pathlib import Path
from typing import IO

from lived_in import COMMAND
from playwright.sync_api import Page, sync_playwright
from websockets.sync.client import connect

from homesvc.home.folder import load_home
from homesvc.journal.database import open_database
from homesvc.web.password import set_password

PAGES = (
    "start",
    "words",
    "record",
    "devices",
    "review",
    "progress",
    "health",
    "tablet",
    "settings",
)
PASSWORD = "only for timing"
LOADS, TASKS, DAYS = 7, 40, 90
QUICK_TASKS = 1500

# Each waits for the frame after the change, and so includes layout.
WATCH = """
window.drawn = (look) => new Promise((done) => {
    const seen = new MutationObserver(() => {
        if (!look()) return;
        seen.disconnect();
        requestAnimationFrame(() => setTimeout(() => done([performance.now(), Date.now()])));
    });
    seen.observe(document, {subtree: true, childList: true});
});
window.loaded = drawn(() => document.querySelector("#page h1, #message h1"));
"""


def fill_history(root: Path, utterances: int) -> None:
    """Labelled utterances over DAYS, whose sound has gone."""
    home, lot = load_home(root), random.Random(0)
    turn = """
        INSERT INTO turns (id, dialogue, at, t, audio, word, nbest, heard_in, decision, menu,
            belief, label, label_source, weight)
        VALUES (?, ?, ?, 0, 'none.flac', ?, ?, '', 'move', '', ?, ?, 'task', ?)
    """
    belief = json.dumps({" ".join(goal): 0.01587 for goal in list(home.menu.commands)[:20]})
    lists = [
        json.dumps([{"word": word, "p": lot.random() / 40} for word in home.menu.words[:40]])
        for _ in range(100)
    ]
    goals = list(home.menu.commands)
    with closing(open_database(home.speaker_folder / "journal")) as journal, journal:
        done = 0
        while done < utterances:
            goal, dialogue = lot.choice(goals), uuid.uuid4().hex
            at = time.time() - DAYS * 86_400 * (1 - done / utterances)
            statement = "INSERT INTO dialogues (id, at, source, manager) VALUES (?, ?, 'heard', '')"
            journal.execute(statement, (dialogue, at))
            for meant in (home.menu.wake_word, *goal):
                word = meant if lot.random() < 0.9 else lot.choice(home.menu.words)
                nbest = lot.choice(lists)
                name, weight = uuid.uuid4().hex, float(lot.random() < 0.95)
                journal.execute(turn, (name, dialogue, at, word, nbest, belief, meant, weight))
                done += 1
            journal.execute(
                "INSERT INTO actions (id, dialogue, turn, at, goal, outcome) VALUES (?,?,?,?,?,?)",
                (uuid.uuid4().hex, dialogue, name, at, " ".join(goal), "sent"),
            )


def say(words: IO[str], events: IO[str], word: str) -> None:
    print(
        json.dumps({"word": word, "nbest": [{"word": word, "p": 0.9999}]}), file=words, flush=True
    )
    while '"waiting"' not in events.readline():
        pass


def report(name: str, milliseconds: list[float]) -> None:
    middle, worst = statistics.median(milliseconds), max(milliseconds)
    print(f"{name:32} median {middle:6.1f} ms   worst {worst:6.1f} ms", flush=True)


def time_loads(page: Page, url: str) -> None:
    page.goto(f"{url}/care")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Health").wait_for()
    for path in (*(f"/care/{name}" for name in PAGES), "/"):
        times = []
        for _ in range(LOADS):
            page.goto(url + path)
            times.append(page.evaluate("loaded")[0])
        report(f"load {path}", times)


def time_decisions(page: Page, words: IO[str], events: IO[str]) -> None:
    times = []
    for word in ("house", "tv", "volume", "up") * TASKS:
        heard = f"document.querySelector('.detail').textContent.includes('“{word}”')"
        page.evaluate(f"void (window.next = drawn(() => {heard}))")
        start = time.time()
        say(words, events, word)
        times.append(page.evaluate("next")[1] - 1000 * start)
    report("word in to tablet drawn", times)


def time_answers(name: str, words: IO[str], events: IO[str]) -> None:
    times = []
    for word in ("house", "light", "on") * QUICK_TASKS:
        start = time.perf_counter()
        say(words, events, word)
        times.append(1000 * (time.perf_counter() - start))
    report(name, times)


def time_pages(root: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    set_password(root, PASSWORD)
    command = [str(COMMAND), "--home", str(root), "run"]
    command += ["--heard", "-", "--json", "--port", str(port)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as box:
        assert box.stdin
        assert box.stdout
        assert box.stderr
        next(line for line in box.stderr if "The tablet is at" in line)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.add_init_script(WATCH)
            time_loads(page, f"http://localhost:{port}")
            time_decisions(page, box.stdin, box.stdout)
        time_answers("answer, no browser", box.stdin, box.stdout)
        stream = socket.create_connection(("127.0.0.1", port))
        with connect(f"ws://localhost:{port}/api/live", sock=stream, max_queue=1):
            time_answers("answer, a stalled browser", box.stdin, box.stdout)
            stream.close()
        box.stdin.close()
