"""What `check` says of a home whose files are in order."""

from collections.abc import Iterator

from homesvc.home.folder import Home
from homesvc.home.sentences import languages, spoken_language


def summarise(home: Home) -> Iterator[str]:
    menu, config = home.menu, home.config
    yield f"The files are in order: {len(menu.words)} words and {len(menu.commands)} commands."
    yield f'"{menu.wake_word}" wakes the box for {config.speaker}.'
    for word, device in menu.devices.items():
        yield f"  {word}" + (f" ({device.name})" if device.name else "")
        for path, words in menu.children.items():
            if path[:1] == (word,):
                yield f"    {' '.join(path)}: {', '.join(words)}"
    if menu.guarded:
        yield f'These wait for a "yes": {", ".join(sorted(map(" ".join, menu.guarded)))}.'
    if home.profile.help:
        yield f'"help" sends "{home.profile.help}", once that word is enrolled.'
    else:
        phones = len(config.alerts.phones)
        yield f'"help" sounds the alarm, once that word is enrolled. Phones to tell: {phones}.'
    if config.infrared is None:
        yield "Infrared is simulated, as config.toml has no [infrared] section."
    if config.mqtt is None:
        yield "MQTT is simulated, as config.toml has no [mqtt] section."
    if spoken_language(config.language) == "en" and not config.language.startswith("en"):
        choices = ", ".join(languages())
        yield f'Warning: the box speaks English, as "{config.language}" is none of: {choices}.'
    if any(home.root.glob("devices/*.conf", case_sensitive=False)):
        from homesvc.control.remotes.importing import unknown_keys

        yield from (f"Warning: {text}" for text in unknown_keys(home))
