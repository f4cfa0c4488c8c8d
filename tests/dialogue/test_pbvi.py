import numpy as np
import pytest

from homesvc.dialogue.pbvi import solve

OPEN = np.array([[-100.0, 10.0], [10.0, -100.0]])
GROWL = np.array([[0.85, 0.15], [0.15, 0.85]])
EVEN = np.array([0.5, 0.5])


def tiger():
    """Opening a door starts the problem again, so its value is a fixed point."""
    value = 0.0
    for _ in range(60):
        policy = solve(OPEN + 0.95 * value, GROWL, price=1, discount=0.95)
        value = policy.value(EVEN)
    return policy


def test_tiger_has_its_known_value_and_opens_after_two_like_growls():
    policy = tiger()
    assert policy.value(EVEN) == pytest.approx(19.37, abs=0.05)
    assert policy.choose(EVEN) is None
    assert policy.choose(GROWL[0]) is None
    assert policy.choose(GROWL[0] ** 2 / (GROWL[0] ** 2).sum()) == 1
