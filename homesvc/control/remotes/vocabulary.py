"""The many spellings of a key, and the words that the person says for it."""

import re
from collections.abc import Collection, Iterable

from homesvc.home.words import fold

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _joined(stems: str, endings: str) -> str:
    return " ".join(stem + ending for stem in stems.split() for ending in endings.split())


_UP, _DOWN = "up + plus u p inc", "down dn dwn - minus d m dec"
_CHANNEL = "channel ch chan chn chnl prog program programme pr p preset"
_ARROW = "cursor arrow nav dpad menu dir"
_ARROWS = {"up": "up", "down": "down dn dwn", "left": "left", "right": "right"}

# A key's name in lircd, its words, and its spellings, the surest first.
KEYS: dict[str, tuple[str, str]] = {
    "KEY_POWER": ("", "power pwr onoff poweronoff powertoggle standby onstandby standbyon tvpower"),
    "KEY_POWER_ON": ("on", "poweron on pwron turnon discreteon"),
    "KEY_POWER_OFF": ("off", "poweroff off pwroff turnoff discreteoff"),
    "KEY_MUTE": ("mute", "mute muting mutetoggle volmute volumemute muteunmute muteonoff"),
    "KEY_VOLUMEUP": ("volume up", _joined("volume vol v tvvol", _UP)),
    "KEY_VOLUMEDOWN": ("volume down", _joined("volume vol v tvvol", _DOWN)),
    "KEY_CHANNELUP": ("{tuner} up", _joined(_CHANNEL, f"{_UP} next")),
    "KEY_CHANNELDOWN": ("{tuner} down", _joined(_CHANNEL, f"{_DOWN} prev previous")),
    **{
        f"KEY_{n}": (
            f"{{tuner}} {word}",
            f"{n} {word} {_joined('num number numeric digit kp ch channel', str(n))}",
        )
        for n, word in enumerate(DIGITS)
    },
    **{
        f"KEY_{way.upper()}": (
            f"{{arrows}} {way}",
            f"{spellings} {_joined(_ARROW, spellings)} {way}arrow",
        )
        for way, spellings in _ARROWS.items()
    },
    "KEY_OK": (
        "{arrows} ok",
        "ok okay centerenter select enter okenter enterok center cursorenter",
    ),
    "KEY_EPG": ("guide", "guide epg tvguide"),
    "KEY_MENU": ("menu", "menu settings setup"),
    "KEY_HOME": ("home", "home homemenu homepage smarthub smart"),
    "KEY_SOURCE": ("source", "source input inputs src inputselect inputsource tvav av tvvideo"),
    "KEY_BACK": ("return", "return back goback backreturn"),
    "KEY_EXIT": ("exit", "exit"),
    "KEY_INFO": ("info", "info information display"),
    "KEY_SUBTITLE": ("subtitles", "subtitle subtitles subt sub cc captions"),
    "KEY_PLAYPAUSE": ("", "playpause pauseplay playfwpause"),
    "KEY_PLAY": ("play", "play"),
    "KEY_PAUSE": ("pause", "pause"),
    "KEY_STOP": ("stop", "stop"),
    "KEY_NEXT": ("next", "next nextsong nexttrack skipforward skipnext skip+ nextff"),
    "KEY_PREVIOUS": ("previous", "previous prev previoussong prevtrack skipback skip- prewrew"),
    "KEY_FASTFORWARD": ("forward", "fastforward forward ff fwd ffwd fastfo fastfwd"),
    "KEY_REWIND": ("rewind", "rewind rew rw rwd fastba fastback fastbackward"),
    "KEY_EJECTCD": ("eject", "eject ejectcd openclose ejectclosecd"),
    "KEY_NETFLIX": ("apps netflix", "netflix"),
    "KEY_YOUTUBE": ("apps youtube", "youtube"),
    "KEY_PRIME": ("apps prime", "prime primevideo amazon amazonprime"),
    "KEY_DISNEY": ("apps disney", "disney disney+ disneyplus"),
    "KEY_BRIGHTNESSUP": ("brighter", f"{_joined('brightness bright', _UP)} brighter"),
    "KEY_BRIGHTNESSDOWN": ("dimmer", f"{_joined('brightness bright', _DOWN)} dim"),
    "KEY_FASTER": ("faster", f"{_joined('speed fan', _UP)} faster"),
    "KEY_SLOWER": ("slower", f"{_joined('speed fan', _DOWN)} slower"),
    "KEY_SPEED": ("speed", "speed fanspeed"),
    "KEY_SWING": ("swing", "swing oscillate osc rotate"),
}
_BOTH = {"KEY_POWER": ("on", "off"), "KEY_PLAYPAUSE": ("play", "pause")}
_SEPARATE = {"KEY_POWER_ON", "KEY_POWER_OFF"}
_SPELLINGS = {
    spelling: (key, rank)
    for key, (_, spellings) in KEYS.items()
    for rank, spelling in enumerate(spellings.split())
}


def name_keys(labels: Iterable[str], keep: Collection[str] = ()) -> list[str]:
    """A name in lircd for each label: the usual one where it is known, and never two alike.

    A label that is one of the names to `keep` stays as it is.
    """
    labels = list(labels)

    def look_up(label: str) -> tuple[str, int] | None:
        return (label.upper(), -1) if label.upper() in keep else _SPELLINGS.get(_spelling(label))

    known = sorted(
        (match[1], place, match[0])
        for place, label in enumerate(labels)
        if (match := look_up(label))
    )
    places: dict[str, int] = {}
    for _, place, key in known:
        places.setdefault(key, place)
    names = {place: key for key, place in places.items()}
    taken = {*KEYS, *places}
    for place, label in enumerate(labels):
        if place not in names:
            plain = re.sub("[^A-Z0-9+-]+", "_", label.upper()).strip("_")[:40]
            name = f"KEY_{plain.removeprefix('KEY_')}"
            while name in taken or name == "KEY_":
                name = f"{name}_{place + 1}"
            names[place] = name
            taken.add(name)
    return [names[place] for place in range(len(labels))]


def place_keys(word: str, names: Iterable[str]) -> dict[str, str]:
    """For each phrase, its key. The menus are those of the example home's device of that word."""
    menus = {
        "tuner": "radio" if word == "hifi" else "channel",
        "arrows": "menu" if word in ("bluray", "hifi") else "guide",
    }
    names = set(names)
    phrases: dict[str, str] = {}
    for key, (template, _) in KEYS.items():
        if key not in names:
            continue
        if key in _BOTH:
            phrases |= dict.fromkeys(_BOTH[key], key)
        elif template == menus["arrows"]:
            phrases[f"{template} open"] = key
        # With one separate power key, the shared one would no longer be known to toggle.
        elif template not in ("on", "off") or "KEY_POWER" not in names or names >= _SEPARATE:
            phrases[template.format(**menus)] = key
    return phrases


def _spelling(label: str) -> str:
    """Without separators. A hyphen counts only at the end, where it means "down"."""
    text = re.sub(r"^(key|btn|button)[_ ]", "", fold(label))
    text = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", text)
    return re.sub(r"[^\w+-]|_|-(?=.*\w)", "", text)
