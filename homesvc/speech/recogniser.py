"""A person's model with its encoder, ready for recordings or for a stream."""

from collections.abc import Collection
from dataclasses import dataclass

from homesvc.audio.samples import Samples
from homesvc.home.errors import ModelError
from homesvc.home.events import Recognition
from homesvc.home.folder import Home
from homesvc.speech.encoder import Encoder, encoder_folder, encoder_path
from homesvc.speech.listener import Listener
from homesvc.speech.model import Model, StaleModelError, load_model, model_path
from homesvc.speech.scoring import look, verdict
from homesvc.speech.spectrum import spectrum
from homesvc.speech.takes import Takes


@dataclass(frozen=True)
class Recogniser:
    encoder: Encoder
    model: Model

    def recognise(self, samples: Samples) -> Recognition:
        """The one word that the recording most likely holds."""
        power = spectrum(samples)
        rows = 2 * self.model.window
        last = max(len(power) - rows, 0)
        starts = [*range(0, last, self.model.window // 4 * 2), last]
        looks = [look(self.encoder, self.model, power[start : start + rows]) for start in starts]
        best = max(looks, key=lambda seen: seen.match.paths.scores.max())
        return verdict(self.model, best)

    def listen(self, wake_word: str = "", openers: Collection[str] = ()) -> Listener:
        """`openers` are the words that may follow the wake word."""
        return Listener(self.encoder, self.model, wake_word, openers)


def open_recogniser(home: Home) -> Recogniser:
    path = model_path(home)
    if not path.exists() and not Takes(home.speaker_folder).counts():
        raise ModelError(f"{home.config.speaker} has no words enrolled yet. Run: homesvc enrol")
    model = load_model(path)
    encoder = Encoder(encoder_path(home.config.encoder, encoder_folder(home)))
    if encoder.checksum != model.encoder:
        raise StaleModelError(f"The model {path} was made with another encoder.")
    return Recogniser(encoder, model)
