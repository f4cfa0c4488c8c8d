"""The CPU time and memory of `adapt` with a long journal.

SPEAKER holds quiet/<word>/*, room/<word>/* and room-sample.flac.
"""

import json
import tempfile
from pathlib import Path

import typer
from lived_in import COMMAND, cost_of, fill_journal

from homesvc.audio.files import read_recording
from homesvc.home.folder import init_home, load_home
from homesvc.speech.takes import Takes


def main(speaker: Path, utterances: int = 5000, new: int = 100) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        init_home(home := Path(scratch, "home"))
        takes, clips = Takes(load_home(home).speaker_folder), {}
        for folder in sorted(speaker.glob("quiet/[!_]*")):
            for path in sorted(folder.iterdir())[:3]:
                takes.add(folder.name, read_recording(path, 15))
            heard = sorted((speaker / "room" / folder.name).iterdir())[3:]
            clips[folder.name] = [read_recording(path, 15) for path in heard]
        takes.add_background(read_recording(speaker / "room-sample.flac", 1800))
        enrol = cost_of(COMMAND, "--home", home, "enrol", "--train")
        fill_journal(home, clips, utterances - new, seed=0)
        first = cost_of(COMMAND, "--home", home, "adapt")
        fill_journal(home, clips, new, seed=1)
        adapt = cost_of(COMMAND, "--home", home, "adapt")
    costs = {"enrol": enrol, "first adapt": first, "adapt": adapt}
    print(json.dumps({name: cost._asdict() for name, cost in costs.items()}))


if __name__ == "__main__":
    typer.run(main)
