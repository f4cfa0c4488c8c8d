"""How the home's own recogniser hears further takes of its speaker."""

from pathlib import Path

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.home.errors import RecordingError
from homesvc.home.events import HeldOut
from homesvc.home.folder import Home
from homesvc.lab.recordings import voiceprint
from homesvc.lab.voices import Voice
from homesvc.simulation.channels import SampledChannel, verdict
from homesvc.speech.importing import find_recordings, read_take
from homesvc.speech.recogniser import Recogniser
from homesvc.speech.takes import Takes

_ROUNDING = 1e-3


def own_voice(home: Home, recogniser: Recogniser, folder: Path) -> Voice:
    """A take that is enrolled would be heard too well, so its held-out list stands for it."""
    model, enrolled = recogniser.model, Takes(home.speaker_folder).read()
    kept = [take for takes in enrolled.values() for take in takes]
    found = [(w, read_take(w, path)) for w, path in find_recordings(folder, []) if w in model.words]
    if not found:
        raise RecordingError(f"{folder} holds no takes of any word that is enrolled.")
    spare = tuple(
        HeldOut(word=word, nbest=recogniser.recognise(take).nbest)
        for word, take in found
        if not any(_same(take, other) for other in kept)
    )
    known = model.held_out + spare
    channel = SampledChannel((take.word, verdict(take.nbest)) for take in known)
    error = sum(take.nbest[0].word != take.word for take in known) / max(1, len(known))
    pooled = voiceprint(recogniser.encoder, (first for first, *_ in enrolled.values()))
    return Voice(home.config.speaker, model.words, channel, model.held_out, spare, error, pooled)


def _same(take: Samples, other: Samples) -> bool:
    return len(take) == len(other) and np.allclose(take, other, atol=_ROUNDING)
