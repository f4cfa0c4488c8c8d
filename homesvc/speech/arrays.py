"""The array types of the recogniser, and the small operations that all its parts use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Each vector along the last axis at length 1, or at 0 if it was 0."""
    length: Floats = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / (length[..., None] + np.float32(1e-9))


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances


def softmax(logits: Floats) -> Floats:
    """Along the last axis."""
    shares: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def one_hot(labels: Ints, classes: int) -> Floats:
    """(classes, frames), so that a product with frames sums each class. Others count nowhere."""
    member: Flags = labels == np.arange(classes)[:, None]
    return member.astype(np.float32)
