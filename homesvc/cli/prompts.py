"""`homesvc prompts`: someone whom the person knows reads the box's sentences aloud."""

from contextlib import closing

import numpy as np

from homesvc.audio.capture import capture_word
from homesvc.audio.levels import find_fault
from homesvc.audio.samples import Samples
from homesvc.daemon.lock import Ask, reach
from homesvc.daemon.recorded_prompts import LONGEST_SECONDS, RecordedPrompts
from homesvc.daemon.requests import Listen, Resume, Sound
from homesvc.home.errors import HomesvcError, did_you_mean
from homesvc.home.folder import Home
from homesvc.home.words import fold

PAUSE_SECONDS = 1


def list_prompts(home: Home) -> None:
    recorded = RecordedPrompts(home)
    files = recorded.files()
    print(f"Recordings are in {recorded.folder}")
    for name, text in recorded.script().items():
        print(f"  {'recorded' if name in files else '':9}{name:22}{text}")


def record_prompts(home: Home, names: list[str]) -> None:
    recorded = RecordedPrompts(home)
    script, files = recorded.script(), recorded.files()
    for name in map(fold, names):
        if name not in script:
            raise HomesvcError(f'There is no prompt "{name}". {did_you_mean(name, script)}')
    wanted = [*map(fold, names)] or [name for name in script if name not in files]
    print(f"Prompts to record: {len(wanted)}. Press Ctrl-C to rest; the same command carries on.")
    with reach(home) as ask:
        try:
            for done, name in enumerate(wanted):
                while True:
                    take, fault = _capture(
                        ask, f"Say: {script[name]}  ({len(wanted) - done} to go)"
                    )
                    if not (fault := fault or find_fault(take)):
                        recorded.keep(name, take)
                        break
                    if fold(input(f"{fault}\nEnter: try again. s: skip it. ")) == "s":
                        break
        except KeyboardInterrupt, EOFError:
            print()
        finally:
            list(ask(Resume()))
    print(f"Recorded: {len(recorded.files().keys() & script)} of {len(script)}.")


def _capture(ask: Ask, title: str) -> tuple[Samples, str | None]:
    with closing(ask(Listen())) as replies:
        next(replies)  # Sound flows now, so the start of the sentence is not lost.
        print(title, flush=True)
        sounds = (reply.samples for reply in replies if isinstance(reply, Sound) and reply.samples)
        blocks = (np.frombuffer(sound, np.float32) for sound in sounds)
        return capture_word(blocks, PAUSE_SECONDS, LONGEST_SECONDS - 1)
