"""The installed `homesvc`, driven from outside."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

from rig.endurance import LONG
from rig.servers import wait_for

COMMAND = Path(sys.executable).with_name("homesvc")
TRAINING_SECONDS = 600
"""Only to end a hang. Training has low priority, so it crawls beside the other tests."""


def homesvc(*arguments, stdin="", variables=None):
    result = subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=TRAINING_SECONDS,
        env=os.environ | (variables or {}),
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def heard(words):
    """Lines for `run --heard -`, from a recogniser that is sure."""
    lines = ({"word": word, "nbest": [{"word": word, "p": 0.9999}]} for word in words.split())
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def append(path, text):
    with path.open("a") as file:
        file.write(f"\n{text}\n")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def query_journal(home, query):
    with closing(sqlite3.connect(home / "speakers/example/journal/journal.sqlite")) as database:
        return database.execute(query).fetchall()


class Running:
    """A command that is left running, with its output so far in `lines` and `log`."""

    def __init__(self, *arguments, variables=None):
        self.process = subprocess.Popen(
            [COMMAND, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"} | (variables or {}),
        )
        self.lines, self.log = [], []
        streams = [(self.lines, self.process.stdout), (self.log, self.process.stderr)]
        self._readers = [threading.Thread(target=_collect, args=pair) for pair in streams]
        for reader in self._readers:
            reader.start()

    def events(self, kind):
        return [event for event in objects("".join(self.lines)) if event["event"] == kind]

    def wait_for_text(self, text, times=1, seconds=60):
        wait_for(lambda: "".join(self.lines + self.log).count(text) >= times, seconds)

    def type(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            for reader in self._readers:
                reader.join()
            self.process.stdin.close()
            if failure or not LONG:
                print(*self.lines, *self.log, sep="")
        assert "Traceback" not in "".join(self.log)


def _collect(lines, stream):
    with stream:
        for line in stream:
            lines.append(line)
