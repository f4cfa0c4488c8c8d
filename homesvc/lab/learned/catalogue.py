"""The learned managers by name, and the files that hold them."""

import io
import logging
import zipfile
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from homesvc.dialogue.goal import GoalManager
from homesvc.dialogue.manager import Manager, Planner, Situation
from homesvc.home.errors import SettingsError, did_you_mean
from homesvc.home.files import write_whole
from homesvc.lab.extra import needing_extra
from homesvc.lab.learned.manager import Arrays, MisfitError

if TYPE_CHECKING:
    from homesvc.lab.learned.lesson import Lesson

log = logging.getLogger(__name__)

FORMAT = 1
# By the module's name, so that only the managers that need PyTorch wait for it to load.
RECIPES = {
    **dict.fromkeys(("gp-sarsa", "gp-mc", "dtc"), "tree_recipes"),
    **dict.fromkeys(("evidence", "focus", "q-lambda"), "slot_recipes"),
    **dict.fromkeys(("lstm", "general"), "network_recipes"),
    **dict.fromkeys(("dqn", "a2c", "a2cer"), "deep_recipes"),
}


class Recipe(Protocol):
    def train(self, name: str, lesson: Lesson) -> Arrays: ...

    def start(self, arrays: Arrays, situation: Situation) -> Manager:
        """A manager that never explores, and never learns."""


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise SettingsError(f'There is no learned manager "{name}". {did_you_mean(name, RECIPES)}')
    with needing_extra():
        return cast(Recipe, import_module(f"{__package__}.{RECIPES[name]}"))


def trained(name: str, lesson: Lesson) -> Planner:
    recipe = find_recipe(name)
    return partial(recipe.start, recipe.train(name, lesson))


def manager_path(name: str, speaker_folder: Path) -> Path:
    return speaker_folder / "managers" / f"{name}.npz"


def save_manager(path: Path, arrays: Arrays) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, format=FORMAT, name=path.stem, **arrays)
    write_whole(path, buffer.getvalue())


def open_manager(name: str, speaker_folder: Path | None) -> Planner:
    """The entry point of every learned manager."""
    recipe, cure = find_recipe(name), f"Run: homesvc lab train {name} --from FOLDER"
    if speaker_folder is None or not (path := manager_path(name, speaker_folder)).exists():
        raise SettingsError(f'The dialogue manager "{name}" is not trained yet. {cure}')
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            arrays = dict(file)
        if arrays["format"] != FORMAT:
            raise SettingsError(f"{path} was made by another version of homesvc. {cure}")
        if arrays["name"] != name:
            raise SettingsError(f'{path} holds "{arrays["name"]}", and not "{name}". {cure}')
    except OSError, ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile:
        raise SettingsError(f"{path} is damaged. {cure}") from None

    def plan(situation: Situation) -> Manager:
        # A new device must not leave the person without a box.
        try:
            if situation.menu.commands:
                return recipe.start(arrays, situation)
        except MisfitError as error:
            log.warning('"%s" was not trained on %s, so "goal" stands in. %s', name, error, cure)
        return GoalManager(situation)

    return plan
