import time

import numpy as np
import pytest
from rig import use

from homesvc.daemon.keeper import Keeper
from homesvc.daemon.schedule import Schedule
from homesvc.home.folder import load_home
from homesvc.home.health import Health
from homesvc.learning.report import describe_learning

SOUNDS = [np.zeros(160, np.float32)] * 3


def fill(home, tasks, statement, *values):
    with use.open_journal(home) as journal:
        for number in range(tasks):
            use.converse(journal, "house light on", number, SOUNDS)
        journal.change(lambda database: database.execute(statement, values))


@pytest.mark.parametrize(
    ("wrong", "kinds"),
    [
        ("0", ["add words"]),
        ("number % 4 = 0", []),
        ("number > 150 AND number % 4 = 0", ["falling"]),
    ],
)
def test_it_says_when_to_add_words_and_when_accuracy_falls(home, wrong, kinds):
    labels = f"label = iif({wrong}, 'off', word), label_source = 'task', weight = 1"
    fill(home, 100, f"UPDATE turns SET {labels}")
    assert [advice.kind for advice in describe_learning(load_home(home)).advice] == kinds


@pytest.mark.parametrize(("hours", "worried"), [(30, False), (40, True)])
def test_a_silence_is_a_health_problem_when_it_is_unusual_for_this_person(home, hours, worried):
    fill(home, 25, "UPDATE actions SET at = ? - (25 - number) * 86400", time.time() - 3600 * hours)
    with Keeper(load_home(home), Health()) as keeper:
        Schedule(keeper, idle=lambda: True).go_round()
        assert list(keeper.health.problems) == ["voice control"] * worried
