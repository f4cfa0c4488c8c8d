"""How learning is going, for a caretaker."""

import time

from homesvc.home.events import Record
from homesvc.home.folder import Home
from homesvc.journal.database import reading
from homesvc.learning.advice import Advice, advise
from homesvc.learning.history import Change, read_history
from homesvc.learning.versions import Versions


class Report(Record):
    changes: tuple[Change, ...]
    """Newest first."""
    advice: tuple[Advice, ...]
    versions: tuple[str, ...]
    """Those that are kept, to which a rollback can return."""


def describe_learning(home: Home) -> Report:
    """Quick, and safe from any thread. It only reads."""
    with reading(home.speaker_folder) as journal:
        advice = tuple(advise(journal, time.time()))
    versions = Versions(home.speaker_folder)
    kept = tuple(lineage.version for lineage in versions.unspoilt(versions.all()))
    return Report(changes=read_history(home.speaker_folder), advice=advice, versions=kept)
