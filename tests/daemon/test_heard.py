"""The daemon, fed by another recogniser."""

import signal

import pytest
from rig.box import Running, append, heard, homesvc, objects, query_journal
from rig.servers import wait_for

RUN = ("run", "--heard", "-", "--json")


def run(home, lines):
    return objects(homesvc("--home", home, *RUN, stdin=lines).stdout)


def test_one_waiting_closes_the_answer_to_each_line(home):
    events = run(home, heard("tv House light on"))
    assert [(event["event"], event["t"]) for event in events] == [
        ("waiting", 2),
        *[("heard", 4), ("waiting", 4)],
        *[("heard", 6), ("waiting", 6)],
        *[("heard", 8), ("action", 8), ("waiting", 8)],
    ]
    assert (events[4]["awake"], events[4]["menu"]) == (True, ["light"])
    assert (events[6]["goal"], events[6]["outcome"]) == (["light", "on"], "simulated")


def test_a_time_out_ends_the_dialogue_and_later_words_are_not_stored(home):
    late = '{"t": 5000, "word": "on", "nbest": [{"word": "on", "p": 1}]}\n'
    events = run(home, heard("tv house light") + late)
    assert [event["event"] for event in events[-2:]] == ["asleep", "waiting"]
    assert query_journal(home, "SELECT word FROM turns") == [("house",), ("light",)]
    assert query_journal(home, "SELECT ending FROM dialogues") == [("timeout",)]


@pytest.mark.parametrize(
    "line", ["tv", "[]", '{"word": "tv"}', '{"word": null, "nbest": [{"word": "a", "p": 7}]}']
)
def test_a_bad_line_is_named_and_the_rest_are_obeyed(home, line):
    result = homesvc("--home", home, *RUN, stdin=f"{heard('house tv')}{line}\n{heard('mute')}")
    kinds = [event["event"] for event in objects(result.stdout)]
    assert (kinds.count("waiting"), kinds.count("action"), result.returncode) == (4, 1, 1)
    assert "Line 3" in result.stderr


def test_the_television_works_while_the_broker_is_away(home, lircd, broker):
    append(home / "config.toml", lircd.settings + broker.settings)
    broker.stop()
    with Running("--home", home, *RUN) as daemon:
        daemon.type(heard("house light on house tv mute"))
        wait_for(lambda: len(daemon.events("action")) == 2)
        broker.start()
        daemon.wait_for_text("broker works now")
        daemon.type(heard("house light off"))
        wait_for(lambda: len(daemon.events("action")) == 3)
    assert [a["outcome"] for a in daemon.events("action")] == ["failed", "sent", "sent"]
    assert lircd.keys() == ["KEY_MUTE"]


def test_do_goes_through_the_daemons_private_socket_and_a_second_daemon_is_refused(home):
    home = home.rename(home.with_name("a very long name " * 10))
    with Running("--home", home, *RUN) as daemon:
        daemon.wait_for_text("Listening")
        assert (home / ".daemon.sock").stat().st_mode & 0o777 == 0o600
        assert homesvc("--home", home, "do", "tv", "mute").returncode == 0
        assert wait_for(lambda: daemon.events("action"))[0]["goal"] == ["tv", "mute"]
        second = homesvc("--home", home, *RUN)
        assert (second.returncode, "already" in second.stderr) == (1, True)
    assert not (home / ".daemon.sock").exists()


def test_a_killed_daemon_leaves_the_home_usable(home):
    with Running("--home", home, *RUN) as daemon:
        daemon.wait_for_text("Listening")
        daemon.process.kill()
    assert homesvc("--home", home, "do", "tv", "mute").returncode == 0
    assert run(home, heard("house"))[-1]["awake"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_even_within_a_long_sequence(home, lircd, number):
    append(home / "config.toml", lircd.settings)
    append(home / "devices/tv.toml", 'slow = {steps=[{key="KEY_1"}, {pause=30}, {key="KEY_2"}]}')
    with Running("--home", home, *RUN) as daemon:
        daemon.type(heard("house tv slow"))
        wait_for(lircd.keys)
        daemon.process.send_signal(number)
        assert daemon.process.wait(20) == 0
    assert lircd.keys() == ["KEY_1"]
    assert query_journal(home, "SELECT goal, outcome FROM actions") == [("tv slow", "failed")]
