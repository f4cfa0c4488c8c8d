"""A yes-or-no classifier with one hidden layer, small enough to train in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homesvc.speech.arrays import Flags, Floats, sigmoid

BATCH = 256
LEARNING_RATE = 3e-3
DECAY = 0.1
DROPOUT = 0.2


@dataclass(frozen=True)
class Network:
    hidden: Floats
    """(inputs, units)"""
    hidden_bias: Floats
    output: Floats
    """(units,)"""
    output_bias: Floats

    def logits(self, inputs: Floats) -> Floats:
        """(rows,) from (rows, inputs)."""
        units = np.maximum(inputs @ self.hidden + self.hidden_bias, 0)
        return units @ self.output + self.output_bias


def committee(networks: Sequence[Network]) -> Network:
    """One network whose logit is the mean of theirs."""
    return Network(
        np.hstack([network.hidden for network in networks]),
        np.concatenate([network.hidden_bias for network in networks]),
        np.concatenate([network.output for network in networks]) / len(networks),
        np.mean([network.output_bias for network in networks], axis=0),
    )


def gradients(network: Network, inputs: Floats, answers: Floats, kept: Floats) -> list[Floats]:
    """Of the summed cross-entropy, for each of the network's arrays. `kept` scales each unit."""
    units = inputs @ network.hidden + network.hidden_bias
    slope = kept * (units > 0)
    units *= slope
    errors = sigmoid(units @ network.output + network.output_bias) - answers
    back = errors[:, None] * network.output * slope
    return [inputs.T @ back, back.sum(axis=0), errors @ units, errors.sum(keepdims=True)]


def fit_network(
    inputs: Floats, answers: Flags, units: int, steps: int, rng: np.random.Generator
) -> Network:
    """AdamW (Loshchilov and Hutter, 2019) on batches that are half yes and half no."""
    sample = inputs[:: len(inputs) // 2000 + 1].astype(np.float32)
    centre, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + np.float32(0.1))
    width = inputs.shape[1]
    arrays = [
        rng.standard_normal((width, units), np.float32) / width**0.5,
        np.zeros(units, np.float32),
        rng.standard_normal(units, np.float32) / units,
        np.zeros(1, np.float32),
    ]
    network = Network(*arrays)
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    sides = np.flatnonzero(~answers), np.flatnonzero(answers)
    wanted = np.repeat(np.array([0, 1], np.float32), BATCH // 2)
    for step in range(1, steps + 1):
        rows = np.concatenate([rng.choice(side, BATCH // 2) for side in sides])
        kept = (rng.random((BATCH, units), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        slopes = gradients(network, (inputs[rows] - centre) * scale, wanted, kept)
        rate = LEARNING_RATE * min(step / 20, 1) * (1 - step / steps)
        for array, slope, mean, square in zip(arrays, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            array *= 1 - rate * DECAY
            array -= rate * (1 - 0.99**step) ** 0.5 * mean / (np.sqrt(square) + 1e-6)
    hidden = network.hidden * scale[:, None]
    return Network(hidden, network.hidden_bias - centre @ hidden, *arrays[2:])
