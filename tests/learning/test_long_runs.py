"""Small versions of the long runs in tools/measure."""

import json
import subprocess
import sys
from pathlib import Path

from rig import use, voice

TOOLS = Path(__file__).parents[2] / "tools/measure"


def run(tool, *arguments):
    output = subprocess.check_output([sys.executable, TOOLS / tool, *map(str, arguments)])
    return [json.loads(line) for line in output.splitlines()]


def test_nothing_is_lost_or_doubled_when_the_hub_is_killed():
    (result,) = run("hub_load.py", "--boxes=10", "--utterances=60", "--kills=1", "--enrolled=0")
    assert (result["utterances"], result["lost"], result["doubled"]) == (600, 0, 0)
    assert result["hubs killed"] == 1


def test_an_export_of_twenty_times_as_much_takes_no_more_memory():
    small, large = run("export_cost.py", 200, 4000, "--no-sync")
    assert large["files"] == 4000
    assert large["export"]["megabytes"] < small["export"]["megabytes"] + 6


def test_a_declining_voice_fails_no_more_tasks_for_being_followed(tmp_path):
    for word in voice.WORDS:
        for number in (*range(7), 9):
            name = f"{word}/{number}.wav"
            voice.write(tmp_path / "quiet" / name, voice.take(word, number))
            for condition in ("strained", "severe"):
                voice.write(tmp_path / condition / name, use.changed_take(word, number))
    voice.write(tmp_path / "room-sample.flac", voice.talk())
    sizes = ["--days=9", "--tasks=6", "--last-tasks=6", "--takes=1"]
    (result,) = run("long_use.py", "decline", tmp_path, *sizes)
    assert result["adapted"] <= result["unadapted"]
    assert result["adaptations"] == 1
