"""A home: one folder, read and checked as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from homesvc.home.built_in import check_no_clash
from homesvc.home.config import Config
from homesvc.home.devices import Device
from homesvc.home.errors import HomesvcError, SettingsError, did_you_mean
from homesvc.home.files import write_whole
from homesvc.home.menu import Menu
from homesvc.home.plans import Plan, Press, Publish, make_plans
from homesvc.home.profile import Profile
from homesvc.home.reading import read_settings
from homesvc.home.words import Goal, as_word, fold


@dataclass(frozen=True)
class Home:
    root: Path
    config: Config
    speaker_folder: Path
    """Holds all that belongs to the person: profile, takes, model and journal."""
    profile: Profile
    menu: Menu
    plans: dict[Goal, Plan]

    def is_simulated(self, goal: Goal) -> bool:
        """Whether the command needs a kind of equipment that config.toml does not set up."""
        equipment: dict[type, object] = {Press: self.config.infrared, Publish: self.config.mqtt}
        return any(equipment.get(type(part), True) is None for part in self.plans[goal])


def load_home(root: Path, drafts: Mapping[Path, str] = MappingProxyType({})) -> Home:
    """`drafts` stand in for the files at their paths, to check an edit before it is saved."""
    root = root.absolute()
    if not (root / "config.toml").exists():
        raise SettingsError(
            f"{root} is not a home, as it has no config.toml. "
            "Name one with --home, or make one with: homesvc init FOLDER"
        )
    config = read_settings(Config, root, root / "config.toml", drafts)
    speaker_folder = _find_speaker(root, config.speaker)
    profile_file = speaker_folder / "profile.toml"
    profile = Profile()
    if profile_file.exists() or profile_file in drafts:
        profile = read_settings(Profile, root, profile_file, drafts)
    menu = Menu(_read_devices(root, drafts), profile.wake_word)
    check_no_clash(menu)
    profile.help_goal(menu)
    return Home(root, config, speaker_folder, profile, menu, make_plans(menu))


def init_home(root: Path) -> None:
    """Copy the example home to a new or empty folder."""
    root = root.resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise HomesvcError(f"{root} is in use already. Name a new or empty folder.")
    package = Path(__file__).parent.parent
    # The wheel carries the example inside the package; a checkout has it beside the package.
    example = package / "example" if (package / "example").is_dir() else package.parent
    patterns = ("devices/*.toml", "speakers/example/profile.toml", "config.toml")
    for path in (path for pattern in patterns for path in example.glob(pattern)):
        write_whole(root / path.relative_to(example), path.read_bytes())


def _find_speaker(root: Path, speaker: str) -> Path:
    folders = {fold(path.name): path for path in (root / "speakers").glob("*/")}
    if speaker not in folders:
        raise SettingsError(
            f'config.toml: "speaker" is "{speaker}", but there is no folder speakers/{speaker}. '
            f"{did_you_mean(speaker, folders)} For a new person, make or rename the folder."
        )
    return folders[speaker]


def _read_devices(root: Path, drafts: Mapping[Path, str]) -> dict[str, Device]:
    devices: dict[str, Device] = {}
    folder = root / "devices"
    paths = {*folder.glob("[!.]*"), *(path for path in drafts if path.parent == folder)}
    for path in sorted(paths, key=lambda path: fold(path.name)):
        if drafts.get(path) == "":
            continue  # It is about to be removed.
        if fold(path.name).endswith(".toml.txt"):
            raise SettingsError(f'devices/{path.name}: rename it to "{path.stem}".')
        if fold(path.suffix) != ".toml":
            continue
        try:
            word = as_word(path.stem)
        except ValueError as error:
            raise SettingsError(f"devices/{path.name}: its name is the word. {error}") from None
        if word in devices:
            raise SettingsError(f'devices/{path.name}: another file is "{word}" too. Rename one.')
        devices[word] = read_settings(Device, root, path, drafts)
    return devices
