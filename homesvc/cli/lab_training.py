"""`homesvc lab train`: from the person's recordings to a manager in their folder."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from homesvc.cli.enrol import open_or_train
from homesvc.cli.experiments import with_progress
from homesvc.home.built_in import with_built_in
from homesvc.home.errors import HomesvcError, did_you_mean
from homesvc.home.folder import Home, load_home
from homesvc.home.words import fold
from homesvc.lab.learned.catalogue import find_recipe, manager_path, save_manager
from homesvc.lab.learned.journalled import read_tasks
from homesvc.lab.learned.lesson import Lesson, Selection, Transfer
from homesvc.lab.learned.traits import TRAITS
from homesvc.lab.own_voice import own_voice
from homesvc.lab.recordings import Listener, find_speaker
from homesvc.lab.voices import Voice, recorded_voice
from homesvc.speech.encoder import encoder_folder

_LEARN_FROM_OTHERS = ("gp-sarsa", "gp-mc", "dtc", "lstm")


class Options(NamedTuple):
    others: list[Path]
    transfer: Transfer
    selection: Selection
    traits: str
    journal: bool
    seed: int
    effort: float


def train_manager(root: Path, name: str, folder: Path, options: Options) -> None:
    recipe, traits = find_recipe(name), tuple(fold(options.traits).replace(",", " ").split())
    _check(name, options, traits)
    home = load_home(root)
    voice = own_voice(home, open_or_train(home), folder)
    print(f"Takes to learn from: {len(voice.held_out)} enrolled and {len(voice.spare)} more.")
    lesson = Lesson(
        with_built_in(home.menu),
        voice,
        _other_voices(home, options.others),
        home.config.language,
        options.seed,
        options.effort,
        options.transfer,
        options.selection,
        traits,
        read_tasks(home.speaker_folder) if options.journal else (),
    )
    (arrays,) = with_progress("Training", map(recipe.train, [name], [lesson], strict=True), 1)
    if options.journal:
        print(f"Tasks in the journal: {len(lesson.logged)}. Replayed: {arrays['replayed']}.")
    save_manager(path := manager_path(name, home.speaker_folder), arrays)
    print(
        f'Wrote {path}.\nTo use it, set manager = "{name}" in config.toml, or run with --manager.'
    )


def _check(name: str, options: Options, traits: tuple[str, ...]) -> None:
    for trait in set(traits) - set(TRAITS):
        raise HomesvcError(f'There is no trait "{trait}". {did_you_mean(trait, TRAITS)}')
    transfers = (options.transfer, options.selection) != ("dtc", "all")
    for option, given, takers in (
        ("--other", options.others, _LEARN_FROM_OTHERS),
        ("--traits", traits, ("dtc", "lstm")),
        ("--transfer or --select", transfers, ("dtc",)),
        ("--journal", options.journal, ("a2cer",)),
    ):
        if given and name not in takers:
            raise HomesvcError(f"{option} is only for: {', '.join(takers)}.")
    if (traits or transfers) and not options.others:
        raise HomesvcError("Traits and transfer need other speakers. Name each with --other.")
    if options.selection == "close" and not traits:
        raise HomesvcError("--select close needs --traits, to tell which speakers are close.")


def _other_voices(home: Home, folders: list[Path]) -> list[Voice]:
    """Other people's lists are not left in this person's home."""
    speakers = [find_speaker(folder, home.menu) for folder in folders]
    if not speakers:
        return []
    with tempfile.TemporaryDirectory() as cache:
        listener = Listener(
            home.config.encoder, home.menu.wake_word, Path(cache), encoder_folder(home)
        )
        return [
            recorded_voice(str(speaker.folder), listener.lists(speaker, speaker.most_enrolled))
            for speaker in with_progress("Enrolling the others", speakers, len(speakers))
        ]
