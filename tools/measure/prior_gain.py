"""Word error against the count of enrolled takes: with no prior, the box's own, and a pooled one.

Each SPEAKER holds <word>/<take>. The sixth and later takes test, and the others lend their first.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import tempfile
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


def read_speaker(folder: Path) -> dict[str, list[Samples]]:
    return {
        word.name: [read_recording(path, 15) for path in sorted(word.iterdir())]
        for word in sorted(folder.glob("[!_]*"))
    }


def main(
    speakers: list[Path], takes: str = "1,2,3,5", tested_in: str = "", rounds: int = 1
) -> None:
    """`tested_in` names a folder beside each SPEAKER, such as room, that holds the tests.

    Each further round enrols from one take later.
    """
    with tempfile.TemporaryDirectory() as scratch:
        encoder = open_encoder(DEFAULT_SOURCE, Path(scratch))
    people = list(map(read_speaker, speakers))
    tests = [read_speaker(s.with_name(tested_in)) for s in speakers] if tested_in else people
    print("takes  prior      errors  tests  log loss")
    for count in map(int, takes.split(",")):
        for name in PRIORS:
            outcomes = []
            for (person, test), first in product(zip(people, tests, strict=True), range(rounds)):
                lenders = [other for other in people if other is not person and name == "pooled"]
                others = [{word: own[0] for word, own in other.items()} for other in lenders]
                enrolled = {word: own[:FIRST_TEST][first:][:count] for word, own in person.items()}
                with patch.object(prior, "WORTH", prior.WORTH * (name != "none")):
                    hear = Recogniser(encoder, train(encoder, enrolled, [], "", others=others))
                for word, own in test.items():
                    for result in map(hear.recognise, own[FIRST_TEST:]):
                        chances = {guess.word: guess.p for guess in result.nbest}
                        share = chances.get(word, 0) / (sum(chances.values()) or 1)
                        outcomes.append((result.nbest[0].word != word, -np.log(share + 1e-6)))
            errors, loss = np.sum(outcomes, axis=0)
            row = f"{errors:6.0f} {len(outcomes):6} {loss / len(outcomes):9.3f}"
            print(f"{count:5}  {name:10} {row}", flush=True)


if __name__ == "__main__":
    typer.run(main)
