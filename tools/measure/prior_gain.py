"""Word error against the count of enrolled takes: with no prior, the box's own, and a pooled one.

Each SPEAKER holds <word>/<take>. The sixth and later takes test, and the others lend their first.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer

from homesvc.audio.files import read_recording
from homesvc.audio.samples import Samples
from homesvc.speech import prior
from homesvc.speech.encoder import DEFAULT_SOURCE, open_encoder
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.training import train

FIRST_TEST = 5
PRIORS = ("none", "synthetic", "pooled")

Speaker = dict[str, list[Samples]]


def read_speaker(folder: Path) -> Speaker:
    return {
        word.name: [read_recording(path, 15) for path in sorted(word.iterdir())]
        for word in sorted(folder.glob("[!_]*"))
    }


def outcomes(hear: Recogniser, test: Speaker) -> Iterator[tuple[bool, float]]:
    """Whether each take is misheard, and its log loss among the words."""
    for word, own in test.items():
        for result in map(hear.recognise, own[FIRST_TEST:]):
            chances = {guess.word: guess.p for guess in result.nbest}
            share = chances.get(word, 0) / (sum(chances.values()) or 1)
            yield result.nbest[0].word != word, -np.log(share + 1e-6)


def main(speakers: list[Path], takes: str = "1,2,3,5", also_in: str = "", rounds: int = 1) -> None:
    """`also_in` names a folder beside each SPEAKER, such as room, that holds further tests.

    Each further round enrols from one take later.
    """
    with tempfile.TemporaryDirectory() as scratch:
        encoder = open_encoder(DEFAULT_SOURCE, Path(scratch))
    people = list(map(read_speaker, speakers))
    tests = {"as enrolled": people}
    if also_in:
        tests[also_in] = [read_speaker(folder.with_name(also_in)) for folder in speakers]
    print("takes  prior      tested       errors  tests  log loss")
    for count, name in product(map(int, takes.split(",")), PRIORS):
        if name == "pooled" and count > 1:
            continue
        found = defaultdict[str, list[tuple[bool, float]]](list)
        for (number, person), first in product(enumerate(people), range(rounds)):
            lenders = [other for other in people if other is not person and name == "pooled"]
            others = [{word: own[0] for word, own in other.items()} for other in lenders]
            enrolled = {word: own[:FIRST_TEST][first:][:count] for word, own in person.items()}
            with patch.object(prior, "WORTH", prior.WORTH * (name != "none")):
                hear = Recogniser(encoder, train(encoder, enrolled, [], "", others=others))
            for place, test in tests.items():
                found[place] += outcomes(hear, test[number])
        for place, results in found.items():
            errors, loss = np.sum(results, axis=0)
            row = f"{errors:6.0f} {len(results):6} {loss / len(results):9.3f}"
            print(f"{count:5}  {name:10} {place:12} {row}", flush=True)


if __name__ == "__main__":
    typer.run(main)
