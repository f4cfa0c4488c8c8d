"""The commands that every box has, with which the person is in charge of their own voice."""

from homesvc.home.devices import Command, Device
from homesvc.home.errors import SettingsError
from homesvc.home.menu import Menu
from homesvc.home.words import OPTIONAL

VOICE = "voice"
PRACTICE, REST, FORGET, PRIVATE = "practice", "rest", "forget", "private"

# Unchecked, as these send no key and no message.
_DEVICE = Device.model_construct(
    commands={
        PRACTICE: Command.model_construct(),
        REST: Command.model_construct(confirm=True),
        FORGET: Command.model_construct(),
        PRIVATE: Command.model_construct(confirm=True),
    }
)
BUILT_IN_WORDS = (VOICE, *_DEVICE.commands)


def with_built_in(menu: Menu) -> Menu:
    """The menu that the person meets: the home's devices, and then "voice"."""
    return Menu({**menu.devices, VOICE: _DEVICE}, menu.wake_word)


def enrollable_words(menu: Menu) -> tuple[str, ...]:
    """Every word that does something once it is enrolled."""
    return tuple(dict.fromkeys((*menu.words, *OPTIONAL, *BUILT_IN_WORDS)))


def check_no_clash(menu: Menu) -> None:
    reason = "belongs to the box's own commands. Choose another word."
    if VOICE in menu.devices:
        raise SettingsError(f'devices/{VOICE}.toml: "{VOICE}" {reason}')
    if menu.wake_word in BUILT_IN_WORDS:
        raise SettingsError(f'profile.toml: "wake_word": "{menu.wake_word}" {reason}')
