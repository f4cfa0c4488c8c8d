"""A home's takes to its saved model."""

from homesvc.home.errors import ModelError
from homesvc.home.folder import Home
from homesvc.speech.encoder import encoder_folder, open_encoder
from homesvc.speech.model import Model, model_path
from homesvc.speech.takes import Takes
from homesvc.speech.training import Progress, train


def rebuild(home: Home, progress: Progress | None = None) -> Model:
    report = progress or (lambda stage, share: None)
    store = Takes(home.speaker_folder)
    takes = store.read()
    if not takes:
        raise ModelError(f"{home.config.speaker} has no takes of any word. Run: homesvc enrol")
    report("Fetching the encoder", 0)
    encoder = open_encoder(home.config.encoder, encoder_folder(home))
    model = train(encoder, takes, store.read_background(), home.profile.wake_word, report)
    model.save(model_path(home))
    return model
