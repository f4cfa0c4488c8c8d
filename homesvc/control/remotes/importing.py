"""From a remote's keys to a device of the home: devices/<word>.toml and its .lircd.conf."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomlkit

from homesvc.control.adding import (
    add_device,
    check_free,
    command_lines,
    device_files,
    device_word,
    state_lines,
    toml_line,
)
from homesvc.control.remotes.flipper import read_flipper
from homesvc.control.remotes.keys import Code, Key
from homesvc.control.remotes.lircd_conf import read_lircd_conf, write_lircd_conf
from homesvc.control.remotes.pronto import read_pronto
from homesvc.control.remotes.vocabulary import name_keys, place_keys
from homesvc.home.devices import Device
from homesvc.home.errors import HomesvcError, did_you_mean
from homesvc.home.folder import Home
from homesvc.home.plans import Press
from homesvc.home.words import STEERING, as_goal, fold

MAX_FILE_BYTES = 2_000_000
MAX_KEYS = 2_000

_OPPOSITES = [
    *(("on", "off"), ("up", "down"), ("left", "right"), ("play", "pause"), ("mute", "mute")),
    *(("next", "previous"), ("brighter", "dimmer"), ("faster", "slower")),
]
_UNDO = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
_ONCE = {"on", "off", "play", "pause", "mute"}


@dataclass(frozen=True)
class Imported:
    word: str
    placed: dict[str, str]
    """For each command's words, the label of its key."""
    unplaced: tuple[str, ...]
    """Keys that lircd can send, but that no words press yet."""
    skipped: tuple[str, ...]
    """Keys that cannot be sent, each with the reason."""


def import_remote(
    home: Home,
    content: bytes,
    file_name: str,
    word: str | None = None,
    replace: bool = False,
    add: bool = False,
) -> Imported:
    """Add the remote in a Flipper, lircd.conf or Pronto file. Unset, `word` is the file's name."""
    keys = read_remote(content, file_name)
    stem = re.sub(r"(\.lircd)?\.\w+$", "", file_name)
    if not word and re.search(r"[\d\s_().,&-]", stem):
        raise HomesvcError(f'"{stem}" is no word to say. Give the device one, such as: --as tv')
    return save_remote(home, keys, word or stem, replace, add)


def read_remote(content: bytes, file_name: str) -> list[Key]:
    if len(content) > MAX_FILE_BYTES:
        raise HomesvcError(f"{file_name}: the file is over 2 MB, too large for a remote.")
    # The comments of older lircd.conf files are in many encodings, and nothing needs them.
    text = "\n".join(content.decode("utf-8-sig", errors="replace").splitlines())
    if "\0" in text:
        raise HomesvcError(f"{file_name}: this is not UTF-8 text. Save it again as UTF-8.")
    if re.search(r"(?im)^[ \t]*begin[ \t]+remote", text):
        keys = read_lircd_conf(text)
    elif re.search(r"(?im)^[ \t]*(filetype|protocol|type)[ \t]*:", text):
        keys = read_flipper(text)
    else:
        keys = read_pronto(text)
    if not keys:
        raise HomesvcError(
            f"{file_name}: it holds no keys. It must be a Flipper .ir file, a lircd.conf file, or "
            'Pronto codes with names, such as "Power: 0000 006D ...". A saved web page is none.'
        )
    if len(keys) > MAX_KEYS:
        raise HomesvcError(f"{file_name}: it has over {MAX_KEYS} keys, too many for one remote.")
    if not any(key.code for key in keys):
        raise HomesvcError(f"{file_name}: no key can be sent. {_describe_fault(keys[0])}")
    return keys


def save_remote(
    home: Home,
    keys: Sequence[Key],
    word: str,
    replace: bool = False,
    add: bool = False,
    chosen: bool = False,
) -> Imported:
    """With `add`, a device that is there keeps its file and its other keys.

    If the caretaker has `chosen` the keys, the label of an unusual one becomes its words.
    """
    word = device_word(word)
    if replace and add:
        raise HomesvcError("Give either --add or --replace, not both.")
    check_free(home, word, replace or add)
    usable = [(_label(key), key.code) for key in keys if key.code]
    old = home.menu.devices.get(word) if add else None
    names = name_keys((label for label, _ in usable), keep=_pressed(home, word) if old else ())
    labels = {name: label for name, (label, _) in zip(names, usable, strict=True)}
    codes = {name: code for name, (_, code) in zip(names, usable, strict=True)}
    skipped = tuple(_describe_fault(key) for key in keys if not key.code)
    reserved = {home.profile.wake_word, *STEERING}
    phrases = place_keys(word, names)
    if chosen:
        phrases = _with_labels(phrases, labels)
    if not phrases and not old:
        phrases = {_own_word(name): name for name in reversed(names)}
    phrases = {p: name for p, name in phrases.items() if not reserved & set(p.split())}
    if "on" in phrases and "off" in phrases and codes[phrases["on"]] == codes[phrases["off"]]:
        phrases["off"] = phrases["on"]

    # lircd keeps the name "lirc" for itself.
    main = word if word != "lirc" and len(word.encode()) < 90 else f"remote-{word[:20]}"
    main = (old and old.remote) or main
    remotes = _group(main, (_known(home, word) if old else {}) | codes)
    remote_of = {name: remote for remote, members in remotes.items() for name in members}

    def signal(name: str) -> dict[str, Any]:
        return {"key": name} | ({} if remote_of[name] == main else {"remote": remote_of[name]})

    commands = {p: signal(name) | _manners(p, phrases) for p, name in phrases.items()}
    if old:
        document = tomlkit.parse(device_files(home, word)[".toml"].read_text("utf-8-sig"))
        joined = _join(document, old, commands, remote_of, main)
        phrases = {phrase: name for phrase, name in joined.items() if name in labels}
        text = tomlkit.dumps(document)
    else:
        text = "\n".join([toml_line("remote", main), "", *command_lines(commands)])
    used = set(phrases.values())
    spare = [name for name in names if name not in used]
    if spare:
        lines = ["", "# To use another key, put its line under [commands] and choose its word."]
        lines += [f"# {toml_line(_own_word(name), signal(name))}" for name in spare]
        text = "\n".join([text.rstrip(), *lines])
    if not old and (kept := home.menu.devices.get(word)):
        text = _with_old_settings(text, kept)
    add_device(home, word, text, replace or add, write_lircd_conf(remotes))
    placed = {phrase: labels[name] for phrase, name in phrases.items()}
    return Imported(word, placed, tuple(labels[name] for name in spare), skipped)


def missing_keys(home: Home, word: str) -> list[str]:
    """The keys that a device's file presses, and that its remote's file lacks."""
    known = _known(home, word)
    return [key for key in _pressed(home, word) if key not in known]


def unknown_keys(home: Home) -> Iterator[str]:
    """A sentence for each key that is pressed, and that its remote's file in the home lacks."""
    for word, device in home.menu.devices.items():
        if known := [key.upper() for key in _known(home, word)]:
            own = device.remote or word
            parts = (part for goal, plan in home.plans.items() if goal[0] == word for part in plan)
            keys = (p.key for p in parts if isinstance(p, Press) and p.remote == own)
            for key in dict.fromkeys(key for key in keys if key.upper() not in known):
                hint = did_you_mean(key.upper(), known, or_list=False)
                yield f'devices/{word}.toml: its remote has no key "{key}". {hint}'.strip()


def _pressed(home: Home, word: str) -> list[str]:
    plans = (plan for goal, plan in home.plans.items() if goal[0] == word)
    keys = (p.key for plan in plans for p in plan if isinstance(p, Press) and p.goal[0] == word)
    return list(dict.fromkeys(key.upper() for key in keys))


def _with_labels(phrases: dict[str, str], labels: dict[str, str]) -> dict[str, str]:
    for name, label in labels.items():
        with suppress(ValueError):
            phrase = " ".join(as_goal(label))
            if name not in phrases.values() and not _clashes(phrase, phrases):
                phrases[phrase] = name
    return phrases


def _clashes(phrase: str, others: Iterable[str]) -> bool:
    """A command cannot also be the start of another."""
    return any(f"{p} ".startswith(f"{phrase} ") or phrase.startswith(f"{p} ") for p in others)


def _known(home: Home, word: str) -> dict[str, Code]:
    path = device_files(home, word).get(".conf")
    keys = read_lircd_conf(path.read_text("utf-8-sig", "replace")) if path else []
    return {key.label: key.code for key in keys if key.code}


def _join(
    document: Any,
    old: Device,
    commands: dict[str, dict[str, Any]],
    remote_of: dict[str, str],
    main: str,
) -> dict[str, str]:
    """Point the file's keys at their remotes, and add new commands. Gives each phrase's key."""

    def visit(table: Any) -> None:
        if isinstance(table, dict) and (remote := remote_of.get(str(table.get("key")).upper())):
            if remote == main:
                table.pop("remote", None)
            else:
                table["remote"] = remote
        elif isinstance(table, dict | list):
            for part in table.values() if isinstance(table, dict) else table:
                visit(part)

    visit(document)
    phrases = {phrase: (command.key or "").upper() for phrase, command in old.commands.items()}
    used = set(phrases.values())
    section = next((document[name] for name in document if fold(name) == "commands"), None)
    if section is None:
        return phrases
    for phrase, command in commands.items():
        if command["key"] not in used and not _clashes(phrase, phrases):
            line = toml_line("command", {k: v for k, v in command.items() if k != "undo"})
            section[phrase] = tomlkit.parse(f"{line}\n")["command"]
            phrases[phrase] = command["key"]
    return phrases


def _with_old_settings(text: str, old: Device) -> str:
    """A new remote changes neither what the device is called nor its smart plug."""
    name = [toml_line("name", old.name)] if old.name else []
    state = ["", *state_lines(old.state.model_dump(exclude_defaults=True))] if old.state else []
    return "\n".join([*name, text, *state])


def _label(key: Key) -> str:
    return "".join(filter(str.isprintable, key.label[:60]))


def _describe_fault(key: Key) -> str:
    return "".join(filter(str.isprintable, f'"{_label(key)}": {key.fault}.'))


def _own_word(name: str) -> str:
    return name.removeprefix("KEY_").lower().replace("_", "-").lstrip("+-")[:40] or "key"


def _group(word: str, codes: dict[str, Code]) -> dict[str, dict[str, Code]]:
    """A remote in lircd has one protocol and carrier, so a mixed one becomes several."""
    kinds = Counter((code.timing, code.raw) for code in codes.values())
    names = {
        kind: f"{word}.{n + 1}" if n else word for n, (kind, _) in enumerate(kinds.most_common())
    }
    remotes: dict[str, dict[str, Code]] = {name: {} for name in names.values()}
    for name, code in codes.items():
        remotes[names[code.timing, code.raw]][name] = code
    return remotes


def _manners(phrase: str, phrases: dict[str, str]) -> dict[str, Any]:
    *menu, last = phrase.split()
    if last not in _UNDO:
        return {}
    opposite = " ".join([*menu, _UNDO[last]])
    undo = {"undo": opposite} if opposite in phrases else {}
    return ({} if last in _ONCE else {"repeatable": True}) | undo
