"""The general tracker, trained on one vocabulary and tested on another (Casanueva, table 5.2)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from homesvc.home.devices import Command, Device
from homesvc.home.errors import RecordingError
from homesvc.home.menu import Menu
from homesvc.home.words import STEERING
from homesvc.lab.figures import Measure
from homesvc.lab.learned.lesson import SLOT_USERS
from homesvc.lab.learned.network_recipes import collect, fit, tracking
from homesvc.lab.learned.slot_recipes import TRACKERS, slot_tracking
from homesvc.lab.studies.setting import Setting
from homesvc.lab.studies.tracking import Judge

_CORPUS, _STEPS = 1000, 200
_FEWEST_WORDS = 4
_INPUTS = {
    "none": [],
    "ValAcc": ["accuracy"],
    "PhSeq": ["heard-phones"],
    "ValPhEnc": ["value-phones"],
    "PhSeq+ValPhEnc": ["heard-phones", "value-phones"],
}


def made_up_menu(words: Sequence[str], wake_word: str) -> Menu:
    """A fifth of the words are devices and half are actions, which two functions share out."""
    devices, functions = words[: max(1, len(words) // 5)], words[max(1, len(words) // 5) :]
    functions, actions = functions[: -(len(words) // 2)], words[-(len(words) // 2) :]
    menus = functions[:2]
    phrases = [*functions[2:], *(f"{menus[n % len(menus)]} {a}" for n, a in enumerate(actions))]
    device = Device.model_construct(commands=dict.fromkeys(phrases, Command.model_construct()))
    return Menu(dict.fromkeys(devices, device), wake_word)


def run(setting: Setting, speaker: int) -> list[Measure]:
    lesson, wake_word = setting.lesson(speaker), setting.menu.wake_word
    words = (
        lesson.rng().permutation(sorted({*lesson.voice.words} - {wake_word, *STEERING})).tolist()
    )
    if len(words) < 2 * _FEWEST_WORDS:
        raise RecordingError(f"{lesson.voice.name} has too few words to make two vocabularies.")
    old, new = (made_up_menu(words[half::2], wake_word) for half in (0, 1))
    lesson, judge = replace(lesson, menu=old), Judge(replace(setting, menu=new), speaker)
    measures = [Measure(n, "none", judge(slot_tracking(rule))) for n, rule in TRACKERS.items()]
    dialogues = collect(lesson.practice(lesson.voice, SLOT_USERS, 0), lesson.scaled(_CORPUS))
    for label, extras in _INPUTS.items():
        design, traits = {"extras": extras, "dropout": 0.1}, np.zeros(0)
        arrays = fit(design, lesson, [(dialogues, traits)], traits, lesson.scaled(_STEPS))
        measures.append(Measure("general", label, judge(tracking(arrays))))
    return measures
