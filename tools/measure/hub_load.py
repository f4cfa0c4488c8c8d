"""Many boxes upload at once, while the hub and its worker are killed and started again.

The boxes are real journals behind the real client, a thread each. The hub takes its database and
storage from the usual HOMESVC_HUB_ variables. They must be empty, as it fills them with noise.
"""

import hashlib
import json
import os
import socket
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil
import typer
from lived_in import COMMAND, fill_journal, noise_clips
from sqlalchemy import func, select

from homesvc.audio.synthesis import speak
from homesvc.home.folder import Home, init_home, load_home
from homesvc.home.health import Health
from homesvc.hub.database import items, models, people
from homesvc.hub.members import add_member
from homesvc.hub.site import Hub, Site, open_hub
from homesvc.journal.consent import Consents
from homesvc.journal.journal import Journal
from homesvc.learning.labels import label_journal
from homesvc.learning.link import HubError, Link
from homesvc.learning.protocol import Message
from homesvc.learning.sharing import Sharing, call_roll
from homesvc.speech.takes import Takes

PATIENCE = 900


def make_box(root: Path, utterances: int, seed: int) -> Home:
    init_home(root)
    home = load_home(root)
    fill_journal(root, noise_clips(home.menu.words), utterances, seed)
    Consents(home.speaker_folder).give("hub", "an example")
    with closing(Journal(home.speaker_folder, Health())) as journal:
        journal.change(partial(label_journal, wake_word=home.menu.wake_word, undoes={}))
    return home


def upload(url: str, home: Home, token: str) -> None:
    consent, deadline = Consents(home.speaker_folder).current("hub"), time.monotonic() + PATIENCE
    assert consent
    with closing(Journal(home.speaker_folder, Health())) as journal:
        while time.monotonic() < deadline:
            with suppress(HubError), Link(url, token, None) as link:
                link.call("PUT", "people", Message, call_roll(home.speaker_folder.parent))
                sharing = Sharing(link, journal, consent)
                sharing.take_back("en", home.menu.wake_word)
                list(sharing.send())
                return


class Server:
    def __init__(self, site: Site) -> None:
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self._address = free.getsockname()
        self._site, self.url = site, f"http://127.0.0.1:{self._address[1]}"
        self.start()

    def start(self) -> None:
        where = ["--folder", str(self._site.folder), "--port", str(self._address[1])]
        self.process = psutil.Popen([COMMAND, "hub", "serve", *where, "--settle", "0"])
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(self._address):
                return
            time.sleep(0.05)
        sys.exit("The hub did not start.")

    def kill_worker(self) -> int:
        workers = self.process.children()
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        return len(workers)

    def kill(self) -> None:
        self.kill_worker()
        self.process.kill()
        self.process.wait()


def count(hub: Hub, table: str) -> int:
    unbuilt = people.c.complete & (people.c.built < people.c.revision)
    queries = {
        "turns": select(func.count()).where(items.c.kind == "turn"),
        "models": select(func.count()).select_from(models),
        "unbuilt": select(func.count()).where(unbuilt),
    }
    with hub.engine.connect() as database:
        return database.scalar(queries[table]) or 0


def audit(hub: Hub, homes: list[Home]) -> dict[str, int]:
    """Compare every recording on the boxes with the bytes that the hub has."""
    paths = [path for home in homes for path in home.speaker_folder.glob("journal/audio/*/*")]
    sent = {path.stem: hashlib.sha256(path.read_bytes()).digest() for path in paths}
    with hub.engine.connect() as database:
        rows = database.execute(select(items.c.person, items.c.id).filter_by(kind="turn")).all()
        changes = database.scalar(select(func.sum(people.c.revision))) or 0
        held = database.scalar(select(func.count()).select_from(items)) or 0
    stored = {key: hashlib.sha256(hub.storage.get(person, key)).digest() for person, key in rows}
    return {
        "utterances": len(sent),
        "lost": sum(stored.get(key) != digest for key, digest in sent.items()),
        "doubled": len(rows) - len(stored) + int(changes) - held,
    }


def main(boxes: int = 200, utterances: int = 50, kills: int = 3, enrolled: int = 2) -> None:
    """Each box has `utterances`. Only `enrolled` boxes have takes, and so get a model."""
    with tempfile.TemporaryDirectory() as scratch:
        homes = [make_box(Path(scratch, str(n)), utterances, n) for n in range(boxes)]
        for home in homes[:enrolled]:
            for word in ("house", "light"):
                Takes(home.speaker_folder).add(word, speak(word, "en"))
        places = {
            name: os.environ.get(f"HOMESVC_HUB_{name.upper()}") for name in ("database", "storage")
        }
        site = Site.model_validate({"folder": Path(scratch, "hub"), **places})
        with open_hub(site) as hub, ThreadPoolExecutor(boxes) as threads:
            tokens = [add_member(hub, "box", f"box{n}", "load") for n in range(boxes)]
            server, killed = Server(site), {"hubs killed": 0, "workers killed": 0}
            try:
                started = time.monotonic()
                uploads = [
                    threads.submit(upload, server.url, *box)
                    for box in zip(homes, tokens, strict=True)
                ]
                while killed["hubs killed"] < kills and not all(job.done() for job in uploads):
                    if count(hub, "turns") > boxes * utterances * killed["hubs killed"] / (
                        kills + 1
                    ):
                        killed["workers killed"] += server.kill_worker()
                        server.kill()
                        killed["hubs killed"] += 1
                        server.start()
                    time.sleep(0.02)
                for job in uploads:
                    job.result()
                seconds, cpu = time.monotonic() - started, sum(server.process.cpu_times()[:2])
                megabytes = server.process.memory_info().rss / 1e6
                while count(hub, "unbuilt") and time.monotonic() < started + PATIENCE:
                    if kills and not killed["workers killed"]:
                        killed["workers killed"] += server.kill_worker()
                    time.sleep(0.2)
            finally:
                server.kill()
            found = audit(hub, homes) | killed | {"models": count(hub, "models")}
    speed = {"a second": round(found["utterances"] / seconds), "hub MB": round(megabytes)}
    print(json.dumps(found | speed | ({} if kills else {"hub cpu seconds": round(cpu, 1)})))
    sys.exit(bool(found["lost"] or found["doubled"] or found["models"] != enrolled))


if __name__ == "__main__":
    typer.run(main)
