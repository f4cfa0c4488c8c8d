"""A person's takes as they leave the box. An id is salted, so it links no pseudonym to another."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import soundfile

from homesvc.audio.files import encode_flac
from homesvc.audio.samples import RATE
from homesvc.home.errors import RecordingError
from homesvc.journal.items import Item
from homesvc.learning.protocol import Parcel
from homesvc.speech.takes import Takes, word_of

PIECE = 20 * RATE
MOST_PIECES = 15


def take_items(speaker_folder: Path, salt: str) -> Iterator[tuple[Item, Path]]:
    for form, paths in Takes(speaker_folder).paths().items():
        for path in paths:
            item = Item(
                id=_id(f"{salt}/{form}/{path.name}"),
                kind="take",
                at=path.stat().st_mtime,
                frames=_frames(path),
                label=word_of(form),
                form=form,
                label_source="enrolment",
                weight=1,
            )
            yield item, path


def background_parcels(speaker_folder: Path, salt: str) -> dict[str, Callable[[], Parcel]]:
    """The latest five minutes, in pieces. It holds other voices, so no more is sent than helps."""
    pieces = {
        _id(f"{salt}/{path.name}/{start}"): (path, start)
        for path in Takes(speaker_folder).background_paths()
        for start in range(0, _frames(path), PIECE)
    }
    return {key: partial(_piece, key, *pieces[key]) for key in list(pieces)[-MOST_PIECES:]}


def _piece(key: str, path: Path, start: int) -> Parcel:
    try:
        samples, _ = soundfile.read(path, PIECE, start, dtype="float32")
    except soundfile.LibsndfileError:
        raise _damaged(path) from None
    item = Item(id=key, kind="background", at=path.stat().st_mtime, frames=len(samples))
    return Parcel.of(item, encode_flac(samples))


def _id(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def _frames(path: Path) -> int:
    try:
        return int(soundfile.info(path).frames)
    except soundfile.LibsndfileError:
        raise _damaged(path) from None


def _damaged(path: Path) -> RecordingError:
    return RecordingError(f"{path}: the take is damaged. Delete it.")
