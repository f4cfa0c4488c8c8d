"""A box's own recordings and dialogues, for researchers."""

import shutil
from io import FileIO
from itertools import chain
from pathlib import Path

from homesvc.home.errors import HomesvcError
from homesvc.home.files import make_private_folder
from homesvc.journal.consent import Consent, Consents
from homesvc.journal.dataset import MARKER, Totals, claim, describe, sound_name
from homesvc.journal.items import Item, walk_items
from homesvc.learning.take_items import take_items


def require_consent(speaker_folder: Path) -> Consent:
    if consent := Consents(speaker_folder).current("research"):
        return consent
    raise HomesvcError(
        "There is no consent for research, so nothing was exported. If the person agrees, "
        "run: homesvc consent give research --by NAME"
    )


def export(speaker_folder: Path, folder: Path) -> Totals:
    """An earlier export in the folder is replaced, so what was deleted since leaves it too."""
    consent = require_consent(speaker_folder)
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
                # For files this small, shutil's checks would take as long as the copy.
                with FileIO(path) as old, open(f"{audio}/{name}", "wb") as new:  # noqa: PTH123
                    new.write(old.read())
            except FileNotFoundError:
                item = item.model_copy(update={"frames": 0})
        return speaker, item

    takes = sorted(take_items(speaker_folder, speaker), key=lambda pair: pair[0].id)
    return describe(folder, (copy(*pair) for pair in chain(takes, walk_items(speaker_folder))))
