"""The time and memory of `export`, beside the time of copying the same files with `cp -r`."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import typer
from lived_in import COMMAND, cost_of, fill_journal, noise_clips

from homesvc.daemon.lock import reach
from homesvc.daemon.requests import Tidy
from homesvc.home.folder import init_home, load_home
from homesvc.journal.consent import Consents


def main(counts: list[int], sync: bool = True) -> None:
    """With `sync`, earlier writes reach the disk before each measurement."""
    settle = os.sync if sync else lambda: None
    with tempfile.TemporaryDirectory() as scratch:
        init_home(root := Path(scratch, "home"))
        with (root / "config.toml").open("a") as settings:
            settings.write("[learning]\njournal_megabytes = 1000000\n")
        home, out, filled = load_home(root), Path(scratch, "out"), 0
        Consents(home.speaker_folder).give("research", "an example")
        for count in sorted(counts):
            fill_journal(root, noise_clips(home.menu.words), count - filled, seed=count)
            filled = count
            with reach(home) as ask:  # A daemon labels its journal as it goes.
                list(ask(Tidy()))
            settle()
            copy = cost_of("cp", "-r", home.speaker_folder / "journal" / "audio", out)
            shutil.move(out, Path(scratch, f"copy-{count}"))
            settle()
            export = cost_of(COMMAND, "--home", root, "export", out)
            files = sum(1 for _ in out.rglob("*.flac"))
            shutil.move(out, Path(scratch, f"export-{count}"))
            print(json.dumps({"files": files, "cp": copy._asdict(), "export": export._asdict()}))


if __name__ == "__main__":
    typer.run(main)
