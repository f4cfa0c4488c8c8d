"""A whole home as one ZIP file, and back again."""

import errno
import json
import lzma
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

from homesvc.daemon.lock import HomeLock
from homesvc.home.errors import HomesvcError
from homesvc.home.files import make_private_folder
from homesvc.home.folder import Home, load_home
from homesvc.journal.consent import Consents

MANIFEST = "homesvc-backup.json"
FORMAT = 1
MAX_FILES = 2_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    lzma.LZMAError,
)
_CARD_FAULTS = (errno.ENOSPC, errno.EROFS, errno.EIO, errno.EACCES)


def back_up(home: Home, file: Path, journal: bool) -> int:
    """Safe while the daemon runs. Returns how many files it holds."""
    if file.exists():
        raise HomesvcError(f"{file} is there already, and was left as it is. Choose another name.")
    if file.resolve().is_relative_to(home.root.resolve()):
        raise HomesvcError(f"{file} is inside the home. Name a file elsewhere, as on a USB stick.")
    if not file.parent.is_dir():
        raise HomesvcError(f"There is no folder {file.parent}.")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".draft-") as scratch:
        draft = Path(scratch, "backup")
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for path in _contents(home.root, journal):
                with suppress(FileNotFoundError):  # The daemon has just pruned it.
                    source = _snapshot(path, Path(scratch)) if path.suffix == ".sqlite" else path
                    archive.write(source, path.relative_to(home.root))
            count = sum(not entry.is_dir() for entry in archive.infolist())
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT}))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    return count


def restore(file: Path, root: Path, replace: bool) -> Path | None:
    """Returns the folder in which the home's earlier files are kept, if it had any."""
    with file.open("rb") as raw:
        make_private_folder(root)
        with HomeLock(root) as lock:
            if not lock.take():
                raise HomesvcError(f"A daemon is running for {root}. Stop it first.")
            old = [path for path in root.iterdir() if not path.name.startswith(".replaced-")]
            if any(not p.name.startswith(".") for p in old) and not (root / "speakers").is_dir():
                raise HomesvcError(f"{root} is neither a home nor empty. Name one with --home.")
            if any(root.glob("speakers/*/takes/*")) and not replace:
                raise HomesvcError(
                    f"{root} holds someone's voice already, and was left as it is. "
                    "To set that aside and restore anyway, add --replace."
                )
            with tempfile.TemporaryDirectory(dir=root, prefix=".draft-") as new:
                try:
                    with zipfile.ZipFile(raw) as archive:
                        _unpack(archive, Path(new))
                    load_home(Path(new))
                except (*_DAMAGE, OSError) as error:
                    if isinstance(error, OSError) and error.errno in _CARD_FAULTS:
                        raise
                    raise HomesvcError(f"{file} is damaged, or no backup of a home.") from None
                except HomesvcError as error:
                    raise HomesvcError(f"{file} cannot be restored. {error}") from None
                _keep_withdrawals(root, Path(new))
                os.sync()
                return _swap(root, old, Path(new))


def _contents(root: Path, journal: bool) -> Iterator[Path]:
    """A database comes before the sound that it lists, so that none of that is missed."""
    seen = set()

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for name, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen:
            folders.clear()
            continue
        seen.add(folder.resolve())
        unwanted = "journal" if not journal and folder.parent.name == "speakers" else ""
        folders[:] = sorted(each for each in folders if each[0] != "." and each != unwanted)
        yield from (folder / each for each in folders)
        for path in (folder / each for each in sorted(files) if each[0] != "."):
            damaged = folder.name.startswith("damaged-")
            if path.is_file() and (damaged or not path.name.endswith(("-wal", "-shm"))):
                yield path


def _snapshot(database: Path, scratch: Path) -> Path:
    """A consistent copy, or the file itself if it is damaged."""
    copy = scratch / "snapshot"
    copy.unlink(missing_ok=True)
    if database.parent.name.startswith("damaged-"):
        return database
    try:
        with (
            closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
    except sqlite3.Error:
        return database
    return copy


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    with archive.open(MANIFEST) as manifest:
        if json.loads(manifest.read(1000))["format"] != FORMAT:
            raise HomesvcError("A newer homesvc made it. Upgrade this one.")
    entries = [entry for entry in archive.infolist() if entry.filename != MANIFEST]
    size, free = sum(entry.file_size for entry in entries), shutil.disk_usage(folder).free
    if size > free or len(entries) > MAX_FILES:
        raise HomesvcError(f"It needs {size / 1e6:.0f} MB, and {free / 1e6:.0f} MB are free.")
    for entry in entries:
        name = PurePosixPath(entry.filename)
        if name.is_absolute() or any(part.startswith(".") for part in name.parts):
            raise ValueError(name)
        (folder / name if entry.is_dir() else (folder / name).parent).mkdir(0o700, True, True)
        if not entry.is_dir():
            (folder / name).touch(0o600, exist_ok=False)
            with archive.open(entry) as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)


def _keep_withdrawals(root: Path, new: Path) -> None:
    """A backup must not bring back a consent that has been withdrawn since it was made."""
    records = (each for folder in root.glob("speakers/*/") for each in Consents(folder).history())
    ended = {consent.pseudonym: consent for consent in records if consent.withdrawn}
    for consents in map(Consents, new.glob("speakers/*/")):
        for consent in consents.history():
            if consent.pseudonym in ended and consent == consents.current(consent.purpose):
                consents.withdraw(consent.purpose, ended[consent.pseudonym].withdrawn_by)


def _swap(root: Path, old: list[Path], new: Path) -> Path | None:
    """config.toml leaves first and comes last, so that half a home is never taken for one."""
    aside = Path(tempfile.mkdtemp(dir=root, prefix=".replaced-")) if old else None
    for path in sorted(old, key=lambda path: path.name != "config.toml"):
        assert aside
        path.rename(aside / path.name)
    for path in sorted(
        new.iterdir(), key=lambda p: (p.name == "config.toml", p.name != "speakers")
    ):
        path.rename(root / path.name)
    os.sync()
    return aside
