"""The rebuilt encoder and its spectrum, against the `transformers` library's."""

import numpy as np
import onnxruntime
import pytest
import torch
from rig import voice
from transformers import WhisperFeatureExtractor, WhisperModel

from homesvc.audio.samples import RATE
from homesvc.home.errors import ModelError
from homesvc.speech.arrays import unit
from homesvc.speech.encoder import DEFAULT_SOURCE
from homesvc.speech.spectrum import SPAN, running_spectrum
from homesvc.speech.whisper import LAYERS, build_graph, read_weights


@pytest.fixture(scope="module")
def sound():
    """The library takes 30 s and no less."""
    return np.resize(voice.talk(), 30 * RATE)


@pytest.fixture(scope="module")
def mel(sound):
    return WhisperFeatureExtractor()(sound, sampling_rate=RATE).input_features[0]


@pytest.fixture(scope="module")
def weights():
    return read_weights(DEFAULT_SOURCE)


@pytest.fixture(scope="module")
def expected(mel, weights):
    """After `weights`, as reading those caps the time-out of this download too."""
    encoder = WhisperModel.from_pretrained(DEFAULT_SOURCE).encoder.eval()
    with torch.no_grad():
        states = encoder(torch.tensor(mel[None]), output_hidden_states=True).hidden_states
    return np.hstack([torch.nn.functional.layer_norm(states[n][0], [384]) for n in LAYERS])


def encode(weights, mel, exact):
    graph = build_graph(weights, exact=exact)
    return onnxruntime.InferenceSession(graph).run(None, {"mel": mel.T[None]})[0][0]


def test_the_spectrum_is_whispers(sound, mel):
    power = running_spectrum(np.pad(sound, SPAN // 2, mode="reflect"))[:-1]
    ours = np.log10(power.clip(power.max() * 1e-8)) / 4 + 1
    assert np.abs(ours - mel.T).max() < 1e-3


def test_the_exact_graph_is_whispers_encoder(weights, mel, expected):
    assert np.abs(encode(weights, mel, exact=True) - expected).max() < 0.01


def test_rounding_the_weights_hardly_turns_the_features(weights, mel, expected):
    cosines = (unit(encode(weights, mel, exact=False)) * unit(expected)).sum(axis=1)
    assert cosines.mean() > 0.98


def test_a_folder_without_the_weights_is_named(tmp_path):
    with pytest.raises(ModelError, match=str(tmp_path)):
        read_weights(str(tmp_path))
