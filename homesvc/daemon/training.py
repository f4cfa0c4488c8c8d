"""The child process that rebuilds the model, so that listening never waits for it."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from homesvc.daemon.wire import Answer, send_answer
from homesvc.home.children import connect_to_parent
from homesvc.home.events import Caution, Progress
from homesvc.home.folder import load_home
from homesvc.speech.enrolment import rebuild
from homesvc.speech.takes import Takes

MOST_ODD_TAKES_NAMED = 10


def _main(root: Path) -> None:
    parent = connect_to_parent()

    def progress(stage: str, share: float) -> None:
        parent.send_bytes(Progress(stage=stage, share=share).model_dump_json().encode())

    def train() -> Answer:
        home = load_home(root)
        model = rebuild(home, progress)
        forms = Takes(home.speaker_folder).paths().values()
        files = (path for paths in forms if len(paths) > 1 for path in paths)
        tested = list(zip(files, model.held_out, strict=False))
        odd = [
            (path, t.nbest[0].word) for path, t in tested if t.nbest and t.nbest[0].word != t.word
        ]
        for path, guess in odd[:MOST_ODD_TAKES_NAMED]:
            yield Caution(
                text=f'{path.relative_to(root)} is an odd take: it sounds more like "{guess}". '
                "It was kept."
            )
        if len(odd) > MOST_ODD_TAKES_NAMED:
            yield Caution(text=f"In all, {len(odd)} of {len(tested)} takes are odd.")

    os.nice(10)
    with suppress(ConnectionError):
        send_answer(parent, train())


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
