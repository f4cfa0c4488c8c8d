"""The recurrent trackers of Casanueva 2017, chapter 5, and the one loop that trains them.

Both score every value of every slot. They are trained on the joint goal, which the thesis proposes.
"""

from collections.abc import Collection, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from homesvc.dialogue.evidence import NONE, Array
from homesvc.lab.learned.practice import Dialogue
from homesvc.lab.learned.slots import Clue, Slots
from homesvc.lab.learned.traits import word_accuracy
from homesvc.lab.voices import pronounce
from homesvc.simulation.articulation import phone_features

EXTRAS = ("accuracy", "heard-phones", "value-phones")
"""The thesis's ValAcc, PhSeq and ValPhEnc."""
_PHONES = 8
_BATCH, _LONGEST = 32, 10
_CHECKS = 10
_DIRECT = 5.0
"""Lets the running sum learn faster than the filters."""


class Network(nn.Module):
    """From (dialogues, turns, inputs) and a memory, to (dialogues, turns, values) and a memory."""

    def inputs(self, clues: Array, evidence: Array, traits: Array) -> Array:
        raise NotImplementedError


class _Filter(nn.Module):
    """Linear, LSTM, linear. Dropout spares the recurrent connections."""

    def __init__(self, inputs: int, sizes: Sequence[int], outputs: int, dropout: float) -> None:
        super().__init__()
        first, second = sizes
        self.before = nn.Sequential(
            nn.Dropout(0.4 * dropout), nn.Linear(inputs, first), nn.Dropout(dropout)
        )
        self.lstm = nn.LSTM(first, second, batch_first=True)
        self.after = nn.Sequential(nn.Dropout(dropout), nn.Linear(second, outputs))

    def forward(self, inputs: Tensor, memory: Any) -> tuple[Tensor, Any]:
        hidden, memory = self.lstm(self.before(inputs), memory)
        return self.after(hidden), memory


class SlotNetwork(Network):
    """A filter for each slot, which sees the whole turn and the speaker's traits (section 5.2).

    The filters correct a running sum of each value's own clues. Without that sum they would learn
    the few takes by heart sooner than learn to count.
    """

    def __init__(self, slots: Slots, traits: int, sizes: Sequence[int], dropout: float) -> None:
        super().__init__()
        width = len(slots.values) * len(Clue) + traits
        counts = np.bincount(slots.slot).tolist()
        self.filters = nn.ModuleList(_Filter(width, sizes, count, dropout) for count in counts)
        self.direct = nn.Parameter(torch.zeros(len(Clue)))
        self._clues = len(slots.values) * len(Clue)

    def inputs(self, clues: Array, evidence: Array, traits: Array) -> Array:
        return np.append(clues, traits)

    def forward(self, inputs: Tensor, memory: Any = None) -> tuple[Tensor, Any]:
        before, *pasts = memory or [0, *[None] * len(self.filters)]
        clues = torch.unflatten(inputs[..., : self._clues], 2, (-1, len(Clue)))
        sums = before + _DIRECT * (clues @ self.direct).cumsum(dim=1)
        outputs = [each(inputs, past) for each, past in zip(self.filters, pasts, strict=True)]
        scores, pasts = map(list, zip(*outputs, strict=True))
        return sums + torch.cat(scores, dim=2), [sums[:, -1:], *pasts]


class GeneralNetwork(Network):
    """One filter for every value, so that it fits any menu (section 5.3)."""

    def __init__(
        self, slots: Slots, extras: Collection[str], language: str, dropout: float
    ) -> None:
        super().__init__()
        situation, words = slots.situation, [word for _, word in slots.values]
        self._count = len(words)
        accuracy = word_accuracy(situation.held_out, words)[:, None]
        self._accuracy = _tensor(accuracy[:, : int("accuracy" in extras)])
        self.encoders = nn.ModuleDict()
        width = len(Clue) + self._accuracy.shape[1]
        for name, size, spelt in (
            ("heard-phones", 15, situation.vocabulary.words),
            ("value-phones", 20, words),
        ):
            if name in extras:
                phones = phone_features([pronounce(word, language) for word in spelt], _PHONES)
                self.register_buffer(name, _tensor(phones[:, ::-1]), persistent=False)
                self.encoders[name] = nn.GRU(phones.shape[2], size, batch_first=True)
                width += size
        self.filter = _Filter(width, (20, 30), 1, dropout)

    def inputs(self, clues: Array, evidence: Array, traits: Array) -> Array:
        return np.append(clues, evidence[:NONE])

    def forward(self, inputs: Tensor, memory: Any = None) -> tuple[Tensor, Any]:
        shape, split = (*inputs.shape[:2], self._count), self._count * len(Clue)
        parts = [inputs[..., :split].reshape(*shape, -1), self._accuracy]
        for name, encoder in self.encoders.items():
            phones = self.get_buffer(name)
            if name == "heard-phones":
                heard = torch.tensordot(inputs[..., split:].flatten(0, 1), phones, 1)
                parts.append(encoder(heard)[1].reshape(*shape[:2], 1, -1))
            else:
                parts.append(encoder(phones)[1][0])
        each = torch.cat([part.expand(*shape, -1) for part in parts], dim=3)
        scores, memory = self.filter(each.transpose(1, 2).flatten(0, 1), memory)
        return scores.reshape(shape[0], self._count, -1).transpose(1, 2), memory


class NetworkTracker:
    def __init__(self, network: Network, traits: Array) -> None:
        self._network, self._traits = network, traits
        self._memory: Any = None

    def begin(self) -> None:
        self._memory = None

    def hear(self, clues: Array, evidence: Array) -> Array:
        inputs = _tensor(self._network.inputs(clues, evidence, self._traits))
        with torch.inference_mode():
            scores, self._memory = self._network(inputs[None, None], self._memory)
        return np.asarray(scores[0, 0], float)


class Example(NamedTuple):
    inputs: Tensor
    goal: int


def examples(
    network: Network, slots: Slots, dialogues: Sequence[Dialogue], traits: Array
) -> list[Example]:
    """The goal labels every turn, also before its words were said: the thesis's scheme B."""
    found = []
    for steps, goal, *_ in dialogues:
        turns = [(slots.clues(step.evidence, step.screen), step.evidence) for step in steps]
        rows = [network.inputs(*turn, traits) for turn in turns[:_LONGEST]]
        found.append(Example(_tensor(np.array(rows)), slots.paths.goals.index(goal)))
    return found


def fit_network(
    network: Network, slots: Slots, corpus: Sequence[Example], steps: int, rng: np.random.Generator
) -> None:
    """Adam, keeping the weights that do best on a tenth of the dialogues."""
    order = rng.permutation(len(corpus))
    checking, training = np.split(order, [min(200, max(1, len(order) // 10))])
    # Dialogues of about one length share a batch, or most of it would be padding.
    training = training[np.argsort([len(corpus[row].inputs) for row in training], stable=True)]
    makes_up = torch.zeros(len(slots.values), len(slots.goals))
    makes_up[slots.goals, np.arange(len(slots.goals))[:, None]] = 1

    def loss(rows: Collection[int]) -> Tensor:
        inputs = pad_sequence([corpus[row].inputs for row in rows], batch_first=True)
        goals = [torch.full((len(corpus[row].inputs),), corpus[row].goal) for row in rows]
        labels = pad_sequence(goals, batch_first=True, padding_value=-1)
        scores = (network(inputs)[0] @ makes_up).transpose(1, 2)
        return cross_entropy(scores, labels, ignore_index=-1, reduction="sum") / len(rows)

    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, steps)
    kept = []
    for left in reversed(range(steps)):
        start = rng.integers(len(training))
        network.train().zero_grad()
        torch.autograd.backward(loss(training.take(range(start, start + _BATCH), mode="wrap")))
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        if left % max(1, steps // _CHECKS) == 0:
            with torch.no_grad():
                network.eval()
                kept.append((float(loss(checking)), deepcopy(network.state_dict())))
    network.load_state_dict(min(kept, key=lambda check: check[0])[1])


def _tensor(array: Array) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))
