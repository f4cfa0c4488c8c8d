"""Licensed corpora of dysarthric speech, copied into the layout of `enrol --from`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from homesvc.audio.files import encode_flac, read_recording
from homesvc.home.errors import RecordingError
from homesvc.home.files import write_whole
from homesvc.speech.takes import LONGEST_TAKE_SECONDS

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_UASPEECH_FILE = re.compile(r"(C?[FM]\d\d)_(B\d)_(CW|C|D|L)(\d+|[A-Z])_M5", re.IGNORECASE)
_UASPEECH_KINDS = {"c": "command", "l": "letter", "cw": "word"}


class Take(NamedTuple):
    speaker: str
    word: str
    name: str
    path: Path


def uaspeech(root: Path) -> Iterator[Take]:
    """Files such as F02_B1_D3_M5.wav: speaker, block, word and microphone.

    The other microphones hold the same utterances, and an uncommon word (UW) has only one take.
    """
    for path in sorted(root.rglob("*.[wW][aA][vV]")):
        if match := _UASPEECH_FILE.fullmatch(path.stem):
            speaker, block, kind, code = (part.lower() for part in match.groups())
            word = _DIGITS[int(code)] if kind == "d" else f"{_UASPEECH_KINDS[kind]}-{code}"
            yield Take(speaker.upper(), word, block, path)


def torgo(root: Path) -> Iterator[Take]:
    """F01/Session1/prompts/0001.txt, with its sound in wav_headMic or else wav_arrayMic.

    Sentences, pictures, instructions in brackets and spoilt takes (xxx) are left out.
    """
    for prompt in sorted(root.rglob("Session*/prompts/[0-9]*.txt")):
        session = prompt.parents[1]
        word = prompt.read_text(encoding="utf-8-sig", errors="replace").strip().rstrip(".").lower()
        sounds = (session / f"wav_{mic}Mic" / f"{prompt.stem}.wav" for mic in ("head", "array"))
        sound = next(filter(Path.exists, sounds), None)
        if sound and re.fullmatch("[a-z][a-z'-]{0,39}", word) and word != "xxx":
            yield Take(session.resolve().parent.name, word, f"{session.name}-{prompt.stem}", sound)


CORPORA: dict[str, Callable[[Path], Iterator[Take]]] = {"uaspeech": uaspeech, "torgo": torgo}


def find_takes(corpus: str, root: Path) -> list[Take]:
    takes: dict[tuple[str, ...], Take] = {}
    for take in CORPORA[corpus](root):
        if other := takes.get(take[:3]):
            raise RecordingError(
                f"{take.path} and {other.path} are the same take. "
                "Name the folder of only one version of the corpus."
            )
        takes[take[:3]] = take
    if not takes:
        raise RecordingError(f"{root} holds no recordings that are named as in {corpus}.")
    return list(takes.values())


def copy_take(take: Take, folder: Path) -> None:
    samples = read_recording(take.path, LONGEST_TAKE_SECONDS)
    write_whole(folder / take.speaker / take.word / f"{take.name}.flac", encode_flac(samples))
