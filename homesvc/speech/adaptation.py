"""What learning from use needs of the recogniser: alignments, wakes, and models as bytes."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from homesvc.audio.samples import RATE, Samples
from homesvc.home.errors import ModelError
from homesvc.home.events import Recognition
from homesvc.speech.alignment import Example
from homesvc.speech.model import Model, load_model
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.scoring import look, verdict
from homesvc.speech.spectrum import spectrum
from homesvc.speech.training import LONGEST_WINDOW
from homesvc.speech.voicing import FEWEST_FRAMES

LARGEST_MODEL_BYTES = 64_000_000


def align(
    recogniser: Recogniser, word: str, samples: Samples, weight: float
) -> tuple[Example | None, Recognition]:
    """The sound as an example of `word`, if the word can be found in it, and how it was heard."""
    model = recogniser.model
    seen = look(recogniser.encoder, model, spectrum(samples))
    place = model.words.index(word)
    states = seen.match.paths.states(place, len(seen.voice))
    example = Example(model.forms[seen.match.forms[place]], samples, states, weight, in_room=True)
    found = np.count_nonzero(states >= 0) >= FEWEST_FRAMES
    return example if found else None, verdict(model, seen)


def count_wakes(recogniser: Recogniser, wake_word: str, sound: Samples) -> int:
    listener = recogniser.listen(wake_word)
    listener.live = frozenset([wake_word])
    blocks = (sound[start : start + RATE] for start in range(0, len(sound), RATE))
    heard = [*(utterance for block in blocks for utterance in listener.feed(block))]
    return sum(utterance.recognition.word == wake_word for utterance in [*heard, *listener.flush()])


def to_bytes(model: Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.npz"))
        return Path(folder, "model.npz").read_bytes()


def from_bytes(content: bytes) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.npz").write_bytes(content)
        return load_model(Path(folder, "model.npz"))


def read_foreign(content: bytes, own: Recogniser) -> Model:
    """A model from another machine, which must be able to stand in for this one."""
    try:
        _check_arrays(content, to_bytes(own.model))
        model = from_bytes(content)
        if model.encoder != own.model.encoder:
            raise ValueError("it was made with another encoder")
        if (model.words, model.forms) != (own.model.words, own.model.forms):
            raise ValueError("it has other words")
        new, old = model.word_models, own.model.word_models
        if new.means.shape[:2] != old.means.shape[:2] or not np.array_equal(new.owners, old.owners):
            raise ValueError("its states are not those of its words")
        if not (0 < model.window <= LONGEST_WINDOW and 0 <= model.pause <= 2 * LONGEST_WINDOW):
            raise ValueError("its window is out of range")
        # Arrays whose shapes do not fit each other fail here, and not later in the daemon.
        trial = Recogniser(own.encoder, model)
        noise = np.random.default_rng(0).normal(0, 0.01, RATE).astype(np.float32)
        _ = model.held_out, trial.recognise(noise), count_wakes(trial, model.words[0], noise)
    except Exception as error:  # zipfile and numpy have many ways to refuse
        raise ModelError(f"The hub's model was refused: {error}".rstrip(".") + ".") from None
    return model


def _check_arrays(content: bytes, like: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL_BYTES:
            raise ValueError("it is too large")
    with np.load(io.BytesIO(content), allow_pickle=False) as new, np.load(io.BytesIO(like)) as old:
        if set(new) != set(old):
            raise ValueError("it was made by another version of homesvc")
        for name in new:
            array, usual = new[name], old[name]
            if (array.ndim, array.dtype.kind) != (usual.ndim, usual.dtype.kind):
                raise ValueError(f'its array "{name}" has the wrong shape or type')
            if array.dtype.kind == "f" and not np.isfinite(array).all():
                raise ValueError(f'its array "{name}" is not finite')
