"""The child process that changes the model, so that listening never waits for it."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from homesvc.daemon.requests import Adapt, Request, Rollback
from homesvc.daemon.wire import Answer, send_answer
from homesvc.home.children import connect_to_parent
from homesvc.home.errors import ModelError
from homesvc.home.events import Caution, Progress
from homesvc.home.folder import Home, load_home
from homesvc.learning.models import Models
from homesvc.learning.protocol import Offer
from homesvc.speech.model import Model
from homesvc.speech.takes import Takes, word_of

MOST_ODD_TAKES_NAMED = 10


def _main(root: Path) -> None:
    os.nice(10)
    parent = connect_to_parent()

    def progress(stage: str, share: float) -> None:
        parent.send_bytes(Progress(stage=stage, share=share).model_dump_json().encode())

    def work(request: Request, offer: bytes) -> Answer:
        home = load_home(root)
        models = Models(home, progress)
        match request:
            case Adapt():
                yield from _adapt(models, request, offer)
            case Rollback():
                yield models.roll_back(request.version)
            case _:
                if stopgap := models.extend():
                    yield stopgap
                yield from _odd_takes(home, models.rebuild()[0])

    with suppress(ConnectionError, EOFError):
        request: Request = TypeAdapter(Request).validate_json(parent.recv_bytes())
        send_answer(parent, work(request, parent.recv_bytes()))


def _adapt(models: Models, request: Adapt, offer: bytes) -> Answer:
    if change := models.refresh():
        yield change
    if not request.learn:
        return
    try:
        change = models.consider(Offer.model_validate_json(offer)) if offer else None
    except ModelError as error:
        change = None
        yield Caution(text=str(error))
    if change:
        yield change
    if not change or change.kind == "kept":
        yield models.adapt()


def _odd_takes(home: Home, model: Model) -> Iterator[Caution]:
    results = defaultdict(list)
    for result in model.held_out:
        results[result.word].append(result)
    tested = [
        (path, results[word_of(form)].pop(0))
        for form, paths in Takes(home.speaker_folder).paths().items()
        for path in paths
        if len(paths) > 1 and results[word_of(form)]
    ]
    odd = [(path, t.nbest[0].word) for path, t in tested if t.nbest and t.nbest[0].word != t.word]
    for path, guess in odd[:MOST_ODD_TAKES_NAMED]:
        yield Caution(
            text=f'{path.relative_to(home.root)} is an odd take: it sounds more like "{guess}". '
            "It was kept."
        )
    if len(odd) > MOST_ODD_TAKES_NAMED:
        yield Caution(text=f"In all, {len(odd)} of {len(tested)} takes are odd.")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
