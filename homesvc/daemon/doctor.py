"""Tries each part of the box, and says how to mend what does not work."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

import numpy as np

from homesvc.audio.echo import find_clip
from homesvc.audio.files import read_recording
from homesvc.audio.levels import SILENT_DB, levels
from homesvc.audio.samples import RATE, Samples
from homesvc.audio.synthesis import silence, speak
from homesvc.control.broker import Broker
from homesvc.control.infrared import Infrared
from homesvc.control.phones import deliver, describe_bad_address, open_phone
from homesvc.control.states import States
from homesvc.daemon.alerts import write_letter
from homesvc.daemon.lock import Ask
from homesvc.daemon.recorded_prompts import RecordedPrompts
from homesvc.daemon.requests import Faults, Listen, Play, Resume, Sound
from homesvc.home.errors import HomesvcError, describe_os_error, did_you_mean
from homesvc.home.events import Caution, Record
from homesvc.home.folder import Home
from homesvc.home.health import Health
from homesvc.home.plans import Press
from homesvc.home.sentences import sentence, spoken_language
from homesvc.journal.database import reading
from homesvc.journal.journal import RESERVE_BYTES
from homesvc.speech.recogniser import open_recogniser
from homesvc.speech.takes import Takes, word_of

Verdict = Literal["ok", "warning", "fault"]
Remarks = Iterator[tuple[Verdict, str]]

LISTEN_SECONDS = 2
LOUD_ROOM_DB = -20
PI_MODEL = Path("/proc/device-tree/model")
BOOT_SETTINGS = (Path("/boot/firmware/config.txt"), Path("/boot/config.txt"))


class Finding(Record):
    part: str
    verdict: Verdict
    text: str


def examine(home: Home, ask: Ask, message: bool = False) -> Iterator[Finding]:
    """It moves no device. With `message`, it sends each phone a test."""
    checks: dict[str, Callable[[], Remarks]] = {
        "microphone": lambda: _microphone(ask),
        "loudspeaker": lambda: _loudspeaker(home, ask),
        "infrared": lambda: _infrared(home),
        "broker": lambda: _broker(home),
        "phones": lambda: _phones(home, message),
        "disk": lambda: _disk(home),
        "journal": lambda: _journal(home),
        "clock": lambda: _clock(home),
        "model": lambda: _model(home),
        "processor": lambda: _processor(home),
    }
    told: set[str] = set()
    for part, check in checks.items():
        remarks = []
        try:
            for remark in check():
                remarks.append(remark)  # Those before a fault count too.
        except (HomesvcError, OSError) as error:
            cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
            remarks.append(("fault", cause))
        for verdict, text in remarks:
            told.add(text)
            yield Finding(part=part, verdict=verdict, text=text)
    for reply in ask(Faults()):
        if isinstance(reply, Caution) and reply.text not in told:
            yield Finding(part="running box", verdict="warning", text=reply.text)


def _record(ask: Ask, seconds: float, begun: Callable[[], object] = lambda: None) -> Samples:
    sound = silence(0)
    try:
        with closing(ask(Listen())) as replies:
            for number, reply in enumerate(replies):
                if number == 0:
                    begun()
                elif isinstance(reply, Sound):
                    sound = np.append(sound, np.frombuffer(reply.samples, np.float32))
                if len(sound) >= seconds * RATE:
                    break
    finally:
        list(ask(Resume()))
    return sound


def _microphone(ask: Ask) -> Remarks:
    sound = _record(ask, LISTEN_SECONDS)
    level, mixer = float(np.median(levels(sound))), "with alsamixer (F6, then F4)"
    if not sound.any():
        yield "fault", f"It gives only silence. Unmute it, on itself and {mixer}."
    elif np.abs(sound).max() > 0.98 or level > LOUD_ROOM_DB:
        yield "warning", f"At {level:.0f} dB, words would be clipped. Turn it down {mixer}."
    elif levels(sound).max() < SILENT_DB - 10:
        yield "warning", f"At {level:.0f} dB, it is very quiet. Turn it up {mixer}."
    else:
        yield "ok", f"It hears the room, at {level:.0f} dB."


def _loudspeaker(home: Home, ask: Ask) -> Remarks:
    language, recorded = home.config.language, RecordedPrompts(home)
    clip = speak(sentence(language, "trial"), spoken_language(language))
    play = Play(samples=clip.tobytes())
    try:
        sound = _record(ask, len(clip) / RATE + 1.5, lambda: list(ask(play)))
    except HomesvcError:
        list(ask(play))  # If it is the loudspeaker that has failed, this says so.
        yield "warning", "It plays, but with no microphone the box cannot check the sound."
        return
    # Each half must be found in the same place, which chance does not do.
    half = len(clip) // 2
    first, second = (find_clip(sound[n:], clip[n : n + half], len(sound)) for n in (0, half))
    if sound.any() and abs(first - second) < RATE // 20:
        yield "ok", "The microphone heard its test sentence."
    else:
        yield (
            "warning",
            "The microphone did not hear the test sentence. If you did, all is well, as a "
            "speakerphone hides its own sound. If not, turn it up with alsamixer, or set "
            '"loudspeaker" under [audio] in config.toml.',
        )
    if files := recorded.files():
        for name in files.keys() - recorded.script():
            hint = did_you_mean(name, recorded.script(), or_list=False)
            yield "warning", f"{files[name]} has the name of no prompt. {hint}".strip()


def _infrared(home: Home) -> Remarks:
    wanted: dict[str, set[str]] = {}
    for part in (part for plan in home.plans.values() for part in plan):
        if isinstance(part, Press):
            wanted.setdefault(part.remote, set()).add(part.key)
    if home.config.infrared is None:
        if wanted:
            yield "warning", "Keys are only simulated. Add [infrared] to config.toml."
        return
    infrared = Infrared(home.root / home.config.infrared.socket, Health(quiet=True))
    if wanted and not infrared.can_send():
        yield (
            "fault",
            "lircd has no diode. Plug in a USB transmitter, or on a Pi restart the box, so that "
            'it loads the pwm-ir-tx overlay. Otherwise correct "device" in lirc_options.conf.',
        )
    for remote, keys in wanted.items():
        if (known := infrared.keys(remote)) is None:
            yield (
                "fault",
                f'lircd has no remote "{remote}". Run: homesvc remote learn --as {remote} '
                "--add, or import its file, or remove the device.",
            )
        elif missing := sorted(key for key in keys if key.lower() not in known):
            yield (
                "fault",
                f'The remote "{remote}" lacks {", ".join(missing)}. Learn the keys with: '
                f"homesvc remote learn --as {remote} --add, or remove their commands.",
            )
        else:
            yield "ok", f'lircd has all {len(keys)} keys of "{remote}".'
    if wanted and PI_MODEL.exists() and b"Raspberry Pi" in PI_MODEL.read_bytes():
        yield from _overlay()


def _overlay() -> Remarks:
    for path in filter(Path.exists, BOOT_SETTINGS):
        overlays = re.findall(r"(?m)^\s*dtoverlay=([\w-]+)", path.read_text(errors="replace"))
        line = "dtoverlay=pwm-ir-tx,gpio_pin=12,func=4"
        if "gpio-ir-tx" in overlays:
            yield "warning", f"gpio-ir-tx loses keys. In {path}, replace it with: {line}"
        elif "pwm-ir-tx" not in overlays:
            yield "warning", f"For a diode on the pins, add this to {path} and restart: {line}"
        elif not any(Path("/dev").glob("lirc*")):
            yield "fault", "The diode's driver is not loaded yet. Restart the box."
        return


def _broker(home: Home) -> Remarks:
    if home.config.mqtt is None:
        if any(command.topic for command in home.menu.commands.values()):
            yield "warning", "MQTT messages are only simulated. Add [mqtt] to config.toml."
        return
    states = States(home.menu.devices)
    with closing(Broker(home.config.mqtt, home.root, Health(quiet=True))) as broker:
        for topic in states.topics:
            broker.listen(topic, states.report)
        broker.start()
        broker.catch_up()
        yield "ok", "It answers."
        asked = {word: state for word, state in states.settings.items() if state.ask}
        for state in asked.values():
            assert state.ask
            broker.tell(state.ask.topic, state.ask.payload)
        start = time.monotonic()
        for word, state in states.settings.items():
            advice = f"Check its power, and [state] in devices/{word}.toml."
            seconds = start + state.within - time.monotonic()
            if word in asked and states.awaits(word, None, 0, seconds):
                yield "ok", f"{word} answers."
            elif states.appearance(word).offline:
                yield "fault", f"{word} is offline. {advice}"
            elif word in asked:
                yield "fault", f"{word} does not answer. {advice}"


def _phones(home: Home, message: bool) -> Remarks:
    if not home.config.alerts.phones:
        yield "warning", "No phone is told of help or faults. Add [alerts] to config.toml."
    for number, address in enumerate(home.config.alerts.phones, 1):
        if (phone := open_phone(address)) is None:
            yield "fault", describe_bad_address(number)
        elif not message:
            yield "ok", f"Phone {number} is set up. To try it, run: homesvc doctor --message"
        elif deliver(phone, write_letter(home, "phone_trial")):
            yield "ok", f"The service of phone {number} took a test. See that it has arrived."
        else:
            yield "fault", f"Phone {number} cannot be reached. Check the network and its address."


def _disk(home: Home) -> Remarks:
    free = shutil.disk_usage(home.root).free
    if free < RESERVE_BYTES:
        yield "fault", f"Only {free / 1e6:.0f} MB are free. Delete files, or use a larger card."
        return
    try:
        with tempfile.TemporaryFile(dir=home.root, buffering=0) as file:
            file.write(b"homesvc")
    except OSError as error:
        yield (
            "fault",
            f"The home cannot be written ({error.strerror}). A worn card turns read-only: "
            "run homesvc backup, and restore it on a new card.",
        )
    else:
        yield "ok", f"{free / 1e9:.1f} GB are free."


def _journal(home: Home) -> Remarks:
    advice = "The box sets it aside and begins another. A second time, replace the card."
    try:
        with reading(home.speaker_folder) as journal:
            whole = journal.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
    except HomesvcError:
        whole = False
    yield ("ok", "It is whole.") if whole else ("fault", f"It is damaged. {advice}")


def _clock(home: Home) -> Remarks:
    now, advice = time.strftime("%Y-%m-%d %H:%M %Z"), "Run: sudo timedatectl set-ntp true"
    latest = max(path.stat().st_mtime for path in (Path(__file__), home.root / "config.toml"))
    synchronised = ""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        synchronised = subprocess.run(command, capture_output=True, text=True, timeout=5).stdout
    if time.time() < latest - 3600:
        yield "warning", f"It says {now}, which is before the box was set up. {advice}"
    elif synchronised.strip() == "no":
        yield "warning", f"It says {now}, and no network has set it. {advice}"
    else:
        yield "ok", f"It says {now}."


def _model(home: Home) -> Remarks:
    known, wake = {*map(word_of, open_recogniser(home).model.words)}, home.menu.wake_word
    ready = sum(known >= set(goal) for goal in home.menu.commands)
    if wake not in known:
        yield "fault", f'The wake word "{wake}" is not enrolled. Run: homesvc enrol {wake}'
    elif known != set(Takes(home.speaker_folder).counts()):
        yield "warning", "It is older than the takes. Run: homesvc enrol --train"
    else:
        yield "ok", f"It has {len(known)} words, for {ready} of {len(home.plans)} commands."


def _processor(home: Home) -> Remarks:
    """The person's words with no rest between them, which is the most work that it meets."""
    try:
        listener = open_recogniser(home).listen()
    except HomesvcError:
        return
    paths = [paths[0] for paths in Takes(home.speaker_folder).paths().values()][:6]
    sound = np.concatenate([silence(1), *(read_recording(path, 30) for path in paths)])
    start = time.thread_time()
    list(listener.feed(sound))
    share = (time.thread_time() - start) * RATE / len(sound)
    text = f"Listening to word after word takes {share:.0%} of one core."
    if share < 0.8:
        yield "ok", text
    else:
        advice = "Answers may lag. Check the cooling and the power supply, or use a faster box."
        yield "warning" if share < 1.5 else "fault", f"{text} {advice}"
