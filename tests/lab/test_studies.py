from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
import pytest
from dialogue.talking import key, menu_of
from distributed import LocalCluster
from rig import voice

from homesvc.lab.figures import plot, pool
from homesvc.lab.recordings import find_speaker
from homesvc.lab.studies import policies
from homesvc.lab.studies.new_words import made_up_menu
from homesvc.lab.studies.setting import STUDIES, Setting
from homesvc.lab.voices import imagined_voice
from homesvc.lab.workers import run_jobs

MENU = menu_of(
    tv={"commands": {"volume up": key(), "volume down": key(), "mute": key()}},
    light={"commands": {"on": key(), "off": key()}},
)


def imagined(seed):
    made = imagined_voice(MENU, "en", 0.2, seed)
    return replace(made, voiceprint=(seed, 1.0), test=made.spare)


@pytest.fixture(scope="module")
def setting():
    voices = {takes: [imagined(takes + 10 * speaker) for speaker in (0, 1)] for takes in (1, 2)}
    return Setting(MENU, "en", (), voices, tasks=4, seed=0, effort=0.01)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("policies", 3 * 2),
        ("transfer", 8 * 2),
        ("changing", 5 * 2),
        ("trackers", 2 + 4 * 4),
        ("new-words", 2 + 5),
        ("learners", 5),
        ("recogniser", 3 + 2),
    ],
)
def test_study_gives_a_finite_figure_for_each_system_and_a_plot(setting, name, count, tmp_path):
    if name == "recogniser":
        folder = voice.write_takes(tmp_path / "takes", [*voice.WORDS[:4], "light", "on"])
        setting = replace(setting, speakers=[find_speaker(folder, MENU)] * 2)
    run, study = import_module(f"homesvc.lab.studies.{name.replace('-', '_')}").run, STUDIES[name]
    rows = pool(run(setting, 1), study.axis)
    assert len(rows) == count
    assert np.isfinite([[row[column] for column in study.columns] for row in rows]).all()
    plot(tmp_path / "plot.png", rows, study.axis, study.columns)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_made_up_menu_uses_every_word():
    words = [f"word{number}" for number in range(16)]
    menu = made_up_menu(words, "house")
    assert {word for goal in menu.commands for word in goal} == set(words)
    assert len(menu.commands) == 33


def test_figures_are_the_same_here_on_two_processes_and_on_dask(setting):
    def figures(**where):
        jobs = [partial(policies.run, setting, speaker) for speaker in (0, 1)]
        return [pool(measures, "dialogues") for measures in run_jobs(jobs, **where)]

    local = {
        "protocol": "tcp://",
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": None,
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        assert figures() == figures(workers=2) == figures(dask=cluster.scheduler_address)
