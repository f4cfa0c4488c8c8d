"""A box's own recordings and dialogues, for researchers."""

import hashlib
import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import soundfile

from homesvc.home.errors import HomesvcError, RecordingError
from homesvc.home.files import make_private_folder
from homesvc.journal.consent import Consents
from homesvc.journal.database import reading
from homesvc.journal.dataset import MARKER, Totals, claim, describe, sound_name
from homesvc.journal.items import Item, read_items
from homesvc.speech.takes import Takes


def export(speaker_folder: Path, folder: Path) -> Totals:
    """An earlier export in the folder is replaced, so what was deleted since leaves it too."""
    consent = Consents(speaker_folder).current("research")
    if consent is None:
        raise HomesvcError(
            "There is no consent for research, so nothing was exported. If the person agrees, "
            "run: homesvc consent give research --by NAME"
        )
    if (folder / MARKER).exists() and any(folder.glob(".pull*")):
        raise HomesvcError(f"{folder} holds a study that was pulled from a hub. Name another.")
    claim(folder)
    audio, speaker = folder / "audio", consent.pseudonym
    if audio.exists():
        shutil.rmtree(audio)
    made: set[str] = set()

    def copy(item: Item, path: Path | None) -> tuple[str, Item]:
        if path and (name := sound_name(speaker, item)):
            if (parent := name.rpartition("/")[0]) not in made:
                make_private_folder(audio / parent)
                made.add(parent)
            try:
                shutil.copyfile(path, f"{audio}/{name}")
            except FileNotFoundError:
                item = item.model_copy(update={"frames": 0})
        return speaker, item

    takes = sorted(take_items(speaker_folder, speaker), key=lambda pair: pair[0].id)
    with reading(speaker_folder) as journal:
        turns = read_items(journal, speaker_folder / "journal", "ORDER BY turns.number")
        return describe(folder, (copy(*pair) for pair in chain(takes, turns)))


def take_items(
    speaker_folder: Path, salt: str, background: bool = False
) -> Iterator[tuple[Item, Path]]:
    """A take's id is salted, so that it does not link one pseudonym to another."""
    takes = Takes(speaker_folder)
    files = [(form, path) for form, paths in takes.paths().items() for path in paths]
    for form, path in [*files, *((None, p) for p in takes.background_paths() if background)]:
        try:
            frames = soundfile.info(path).frames
        except soundfile.LibsndfileError:
            raise RecordingError(f"{path}: the take is damaged. Delete it.") from None
        item = Item(
            id=hashlib.sha256(f"{salt}/{form}/{path.name}".encode()).hexdigest()[:32],
            kind="take" if form else "background",
            at=path.stat().st_mtime,
            frames=frames,
            label=form and form.partition("~")[0],
            form=form,
            label_source="enrolment",
            weight=1,
        )
        yield item, path
