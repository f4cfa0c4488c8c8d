"""The thesis's kind of recogniser: cepstra, a GMM-HMM from other speakers, and then MAP.

It has a model for each word, as a small vocabulary holds too few triphones to share.
"""

from collections.abc import Sequence

import numpy as np
import torch
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel
from pomegranate.hmm import DenseHMM
from scipy.fft import dct

from homesvc.audio.samples import Samples
from homesvc.dialogue.evidence import Array
from homesvc.speech.estimation import map_means
from homesvc.speech.spectrum import by_frame, levelled, spectrum

FRAMES, STATES = 48, 8
RELEVANCE = 5.0
_CEPSTRA, _BANDS = 13, 20
_SILENCE = 1e-3
_ROUNDS = 4
_INERTIA = 0.1
"""It keeps the variances above zero, for which pomegranate has no floor."""


def cepstra(samples: Samples) -> Array:
    """(FRAMES, 39). The word is stretched to one length, as pomegranate batches only such."""
    power = levelled(by_frame(spectrum(samples), _BANDS))
    energy = power.sum(axis=1)
    loud = np.flatnonzero(energy >= _SILENCE * energy.max())
    static = dct(np.log(power[loud[0] : loud[-1] + 1] + 1e-6), norm="ortho")[:, :_CEPSTRA]
    times = np.linspace(0, len(static) - 1, FRAMES)
    static = np.column_stack([np.interp(times, range(len(static)), c) for c in static.T])
    slope = np.gradient(static, axis=0)
    return np.hstack([static, slope, np.gradient(slope, axis=0)])


class WordModel:
    """Left to right. Means and variances are (states, Gaussians, features)."""

    def __init__(self, means: Array, variances: Array, weights: Array, stays: Array) -> None:
        self.means, self.variances, self.weights, self.stays = means, variances, weights, stays
        states = [
            GeneralMixtureModel(
                [
                    Normal(torch.tensor(mean), torch.tensor(var), "diag", inertia=_INERTIA)
                    for mean, var in zip(*gaussians, strict=True)
                ],
                torch.tensor(shares),
                inertia=_INERTIA,
            )
            for *gaussians, shares in zip(means, variances, weights, strict=True)
        ]
        edges = torch.tensor(np.diag(stays) + np.diag(1 - stays[:-1], 1))
        first, last = torch.eye(len(stays), dtype=torch.float64)[[0, -1]]
        ends = last * (1 - stays[-1])
        # In single precision, a take of another word underflows on its way to the last state.
        self._hmm = DenseHMM(
            states, edges, first, ends, max_iter=_ROUNDS, check_data=False
        ).double()

    @classmethod
    def trained(cls, takes: Sequence[Array]) -> WordModel:
        """Baum-Welch, from an even split of each take and two Gaussians a state."""
        frames = np.array(takes).reshape(len(takes), STATES, FRAMES // STATES, -1)
        centre, variance = (
            frames.mean(axis=(0, 2))[:, None],
            frames.var(axis=(0, 2))[:, None] + 1e-3,
        )
        means = centre + np.array([[-0.2], [0.2]]) * np.sqrt(variance)
        stays = np.full(STATES, 1 - STATES / FRAMES)
        hmm = cls(means, variance.repeat(2, axis=1), np.full((STATES, 2), 0.5), stays)._hmm
        hmm.fit(torch.tensor(np.array(takes)))
        means, variances = (
            np.array(
                [[getattr(g, name).numpy() for g in s.distributions] for s in hmm.distributions]
            )
            for name in ("means", "covs")
        )
        weights = np.array([state.priors.numpy() for state in hmm.distributions], float)
        stays = hmm.edges.diagonal().exp().numpy()
        floored = np.maximum(variances, 0.1 * variance)
        return cls(means, floored, weights / weights.sum(axis=1, keepdims=True), stays)

    def adapted(self, takes: Sequence[Array]) -> WordModel:
        """Each mean moves toward the speaker's frames (Gauvain and Lee, 1994)."""
        if not takes:
            return self
        batch = torch.tensor(np.array(takes))
        frames, in_state = batch.flatten(0, 1), self._hmm.predict_proba(batch).flatten(0, 1)
        within = torch.stack([state.predict_proba(frames) for state in self._hmm.distributions])
        shares = (in_state.T[..., None] * within).nan_to_num().transpose(1, 2)
        sums, counts = (shares @ frames).numpy(), shares.sum(dim=2).numpy()
        means = np.asarray(
            map_means(self.means, np.full_like(counts, RELEVANCE), sums, counts), float
        )
        return WordModel(means, self.variances, self.weights, self.stays)

    def score(self, takes: Sequence[Array]) -> Array:
        """Each take's log-likelihood."""
        scores = self._hmm.log_probability(torch.tensor(np.array(takes)))
        return np.asarray(scores.clamp(min=-1e9), float)
