"""How learning is going, for a caretaker."""

import time

from homesvc.home.events import Record
from homesvc.home.folder import Home
from homesvc.journal.database import reading
from homesvc.learning.advice import Advice, advise
from homesvc.learning.history import Change, read_history


class Report(Record):
    changes: tuple[Change, ...]
    """Newest first."""
    advice: tuple[Advice, ...]


def describe_learning(home: Home) -> Report:
    """Quick, and safe from any thread. It only reads."""
    with reading(home.speaker_folder) as journal:
        advice = tuple(advise(journal, time.time()))
    return Report(changes=read_history(home.speaker_folder), advice=advice)
