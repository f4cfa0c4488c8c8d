"""The one form that sound has inside the box."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000

Samples = NDArray[np.float32]
"""Mono sound at RATE, shaped (samples,), with full scale at 1."""
