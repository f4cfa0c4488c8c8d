import json
import tomllib

import pytest

from homesvc.control.discovery import read_offers

SWITCH = {"name": "Fan", "cmd_t": "fan/set", "stat_t": "fan/state"}
STATE = {"topic": "fan/state"}


@pytest.mark.parametrize(
    ("extra", "state"),
    [
        ({}, STATE),
        ({"avty": {"t": "fan/up"}}, STATE | {"availability": "fan/up"}),
        ({"avty": [{"t": "fan/up"}]}, STATE | {"availability": "fan/up"}),
        ({"pl_on": "1", "pl_off": "2"}, None),
        ({"pl_on": "1", "pl_off": "2", "stat_off": "0"}, STATE),
        ({"stat_t": "+/state"}, None),
    ],
)
def test_a_switch_is_offered_with_its_state_only_if_that_can_be_read(extra, state):
    [offer] = read_offers({"homeassistant/switch/fan/config": json.dumps(SWITCH | extra).encode()})
    assert tomllib.loads(offer.text).get("state") == state
