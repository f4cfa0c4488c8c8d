"""A folder for researchers: sound, a table, and manifests for Kaldi, Lhotse and Hugging Face."""

import csv
import json
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from homesvc.audio.samples import RATE
from homesvc.home.errors import HomesvcError
from homesvc.home.files import make_private_folder, write_whole
from homesvc.journal.items import Item
from homesvc.journal.labelling import DOUBTFUL

MARKER = ".homesvc-export-1"
"""Marks a folder as ours to overwrite, and gives the layout's version."""

_FIELDS = [name for name in Item.model_fields if name not in ("at", "frames")]
_KALDI = ("wav.scp", "text", "utt2spk", "spk2utt", "utt2dur", "reco2dur")
_FORMULA_STARTS = frozenset("=+-@\t\r\n")


@dataclass
class Totals:
    speakers: int = 0
    utterances: int = 0
    recordings: int = 0
    labelled: int = 0
    seconds: float = 0


def claim(folder: Path) -> None:
    if folder.exists() and not (folder / MARKER).exists() and any(folder.iterdir()):
        raise HomesvcError(f"{folder} holds other files. Name a new folder, or an earlier export.")
    write_whole(folder / MARKER, b"")


def sound_name(speaker: str, item: Item) -> str | None:
    """Its path under audio/. Sound that is known not to be the person's words is left out."""
    if not item.frames or (item.label is None and item.label_source in ("caretaker", "false wake")):
        return None
    word = item.label if item.label and item.weight >= DOUBTFUL else "_doubtful"
    return f"{speaker}/{word}/{item.number:09}-{item.id}.flac"


def describe(folder: Path, items: Iterable[tuple[str, Item]]) -> Totals:
    """Write all but the sound, a row at a time. Kaldi needs `items` by speaker, then by name."""
    folder, totals = folder.resolve(), Totals()
    with ExitStack() as stack:

        def create(name: str) -> TextIO:
            make_private_folder((folder / name).parent)
            return stack.enter_context((folder / name).open("w", encoding="utf-8", newline=""))

        table = csv.writer(create("turns.csv"))
        table.writerow(["speaker", "date", "audio", *_FIELDS])
        metadata = create("audio/metadata.jsonl")
        recordings = create("lhotse/recordings.jsonl")
        supervisions = create("lhotse/supervisions.jsonl")
        scp, text, utt2spk, spk2utt, utt2dur, reco2dur = (create(f"kaldi/{n}") for n in _KALDI)
        current = listed = None
        for speaker, item in items:
            totals.speakers += speaker != current
            totals.utterances += 1
            current, name, date = speaker, sound_name(speaker, item), _date(item.at)
            cells = [_as_text(getattr(item, field)) for field in _FIELDS]
            table.writerow([speaker, date, name and f"audio/{name}", *cells])
            if name is None:
                continue
            seconds, path = item.frames / RATE, f"{folder}/audio/{name}"
            totals.recordings += 1
            totals.seconds += seconds
            if item.label is None or item.weight < DOUBTFUL:
                continue
            totals.labelled += 1
            key = f"{speaker}-{item.number:09}-{item.id}"
            about = {"label_source": item.label_source, "weight": item.weight, "date": date}
            said = {"id": key, "speaker": speaker, "text": item.label}
            _line(metadata, {"file_name": name, **said, **about})
            source = {"type": "file", "channels": [0], "source": path}
            sizes = {"sampling_rate": RATE, "num_samples": item.frames, "duration": seconds}
            _line(recordings, {"id": key, "sources": [source], **sizes})
            span = {"recording_id": key, "start": 0, "duration": seconds, "channel": 0}
            _line(supervisions, {**said, **span, "custom": about})
            quoted = path.replace("'", "'\\''")
            scp.write(f"{key} sox '{quoted}' -t wav -b 16 - |\n")
            text.write(f"{key} {item.label}\n")
            utt2spk.write(f"{key} {speaker}\n")
            utt2dur.write(f"{key} {seconds}\n")
            reco2dur.write(f"{key} {seconds}\n")
            if speaker != listed:
                spk2utt.write(f"\n{speaker}" if listed else speaker)
                listed = speaker
            spk2utt.write(f" {key}")
        spk2utt.write("\n" if listed else "")
    card = Path(__file__).with_name("data_card.md").read_text(encoding="utf-8")
    card = card.format(date=_date(time.time()), minutes=totals.seconds / 60, **vars(totals))
    write_whole(folder / "README.md", card.encode())
    return totals


def _line(file: TextIO, fields: dict[str, object]) -> None:
    file.write(json.dumps(fields) + "\n")


def _date(at: float) -> str:
    """The time of day would show when the person is at home and awake."""
    return time.strftime("%Y-%m-%d", time.gmtime(at))


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if type(cell) is str and cell[:1] in _FORMULA_STARTS else cell
