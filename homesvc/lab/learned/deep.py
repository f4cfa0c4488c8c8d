"""DQN, A2C and A2C with experience replay, on summary actions (Malviya 2022, chapter 4)."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from homesvc.dialogue.evidence import Array
from homesvc.lab.learned.manager import Flags, Policy, best_allowed, sometimes_random
from homesvc.lab.learned.reinforcement import Episode
from homesvc.simulation.dialogues import SUCCESS

DISCOUNT = 0.99
_EXPLORATION = 0.3
_MOST_WEIGHT = 5.0
_ENTROPY = 0.003
_MEMORY, _SAMPLE, _REPLAYS = 2000, 64, 10
"""Dialogues that are kept, dialogues in one update, and updates for each batch of new ones."""
_LESSONS = 200
_BARRED = -1e9


class Batch(NamedTuple):
    """A row for each step. Rewards are in units of a success."""

    features: Tensor
    allowed: Tensor
    actions: Tensor
    chances: Tensor
    rewards: Tensor
    returns: Tensor
    goes_on: Tensor
    """The discount, or 0 at an episode's last step."""

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Batch:
        features, allowed, actions, chances, rewards = (
            torch.from_numpy(np.concatenate(column)) for column in zip(*episodes, strict=True)
        )
        returns = torch.from_numpy(np.concatenate([e.returns(DISCOUNT) for e in episodes]))
        goes_on = torch.full((len(actions),), DISCOUNT)
        goes_on[np.cumsum([len(episode.actions) for episode in episodes]) - 1] = 0
        earned = rewards.float() / SUCCESS, returns.float() / SUCCESS
        return cls(features.float(), allowed, actions, chances.float(), *earned, goes_on)

    def taken(self, table: Tensor) -> Tensor:
        return table.gather(1, self.actions[:, None])[:, 0]

    def masked(self, table: Tensor) -> Tensor:
        return table.masked_fill(~self.allowed, _BARRED)

    def targets(self, values: Tensor) -> Tensor:
        """The reward, and the discounted value of the next step's state."""
        return self.rewards + self.goes_on * values.detach().roll(-1)


def perceptron(inputs: int, outputs: int) -> nn.Module:
    layers = nn.Linear(inputs, 130), nn.ReLU(), nn.Linear(130, 50), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(50, outputs))


def greedy(network: nn.Module) -> Policy:
    return lambda features, allowed: (best_allowed(_outputs(network, features), allowed), 1.0)


def _outputs(network: nn.Module, features: Array) -> Array:
    with torch.inference_mode():
        return np.asarray(network(torch.from_numpy(features).float()), float)


class DeepLearner(ABC):
    """`network` scores the actions, and is all that is kept after training."""

    def __init__(self, network: nn.Module, *others: nn.Module, rng: np.random.Generator) -> None:
        self.network, self._rng = network, rng
        self._optimiser = torch.optim.Adam(nn.ModuleList([network, *others]).parameters(), 1e-3)
        self._memory: deque[Episode] = deque(maxlen=_MEMORY)
        self._kept: list[Episode] = []

    def imitate(self, demonstrations: Sequence[Episode]) -> None:
        """The warm start: copy the demonstrations, and keep them for replay (section 4.5.4)."""
        self.keep(demonstrations)
        for _ in range(_LESSONS):
            self._descend(self._imitation(self._draw(demonstrations)))

    def keep(self, episodes: Sequence[Episode]) -> None:
        """Another policy's dialogues, which replay never forgets."""
        self._kept += episodes

    def learn(self, episodes: Sequence[Episode]) -> None:
        self._memory.extend(episodes)
        pool = [*self._kept, *self._memory]
        for _ in range(_REPLAYS):
            self._descend(self._loss(self._draw(pool)))

    @abstractmethod
    def exploring(self, progress: float) -> Policy: ...

    @abstractmethod
    def _imitation(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def _loss(self, batch: Batch) -> Tensor: ...

    def _draw(self, episodes: Sequence[Episode]) -> Batch:
        return Batch.of([episodes[i] for i in self._rng.integers(len(episodes), size=_SAMPLE)])

    def _descend(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        self._optimiser.step()


class Dqn(DeepLearner):
    def __init__(self, features: int, actions: int, rng: np.random.Generator) -> None:
        super().__init__(perceptron(features, actions), rng=rng)
        self._target = deepcopy(self.network)

    def exploring(self, progress: float) -> Policy:
        return sometimes_random(greedy(self.network), _EXPLORATION * (1 - progress), self._rng)

    def learn(self, episodes: Sequence[Episode]) -> None:
        self._target.load_state_dict(self.network.state_dict())
        super().learn(episodes)

    def _imitation(self, batch: Batch) -> Tensor:
        values = self.network(batch.features)
        copying = cross_entropy(batch.masked(SUCCESS * values), batch.actions)
        return mse_loss(batch.taken(values), batch.returns) + copying / SUCCESS

    def _loss(self, batch: Batch) -> Tensor:
        best = batch.masked(self._target(batch.features)).amax(dim=1)
        return mse_loss(batch.taken(self.network(batch.features)), batch.targets(best))


class A2cer(DeepLearner):
    """Replayed steps are weighed by how much likelier the policy now is to take them (4.28)."""

    def __init__(self, features: int, actions: int, rng: np.random.Generator) -> None:
        self._critic = perceptron(features, 1)
        super().__init__(perceptron(features, actions), self._critic, rng=rng)

    def exploring(self, progress: float) -> Policy:
        def choose(features: Array, allowed: Flags) -> tuple[int, float]:
            scores = np.where(allowed, _outputs(self.network, features), -np.inf)
            odds, rate = np.exp(scores - scores.max()), _EXPLORATION * (1 - progress) / 3
            chances = (1 - rate) * odds / odds.sum() + rate * allowed / allowed.sum()
            action = int(self._rng.choice(len(chances), p=chances))
            return action, chances[action]

        return choose

    def _imitation(self, batch: Batch) -> Tensor:
        scores = batch.masked(self.network(batch.features))
        valuing = mse_loss(self._critic(batch.features)[:, 0], batch.returns)
        return cross_entropy(scores, batch.actions) + valuing

    def _loss(self, batch: Batch) -> Tensor:
        logs = batch.masked(self.network(batch.features)).log_softmax(dim=1)
        values = self._critic(batch.features)[:, 0]
        weights = (batch.taken(logs).detach().exp() / batch.chances).clamp(max=_MOST_WEIGHT)
        advantages = batch.targets(values) - values
        entropy = -(logs.exp() * logs).sum(dim=1)
        loss: Tensor = weights * (advantages**2 - advantages.detach() * batch.taken(logs))
        return (loss - _ENTROPY * entropy).mean()


class A2c(A2cer):
    """Learns once from each batch of dialogues, and forgets it."""

    def learn(self, episodes: Sequence[Episode]) -> None:
        self._descend(self._loss(Batch.of(episodes)))


LEARNERS: dict[str, type[Dqn] | type[A2cer]] = {"dqn": Dqn, "a2c": A2c, "a2cer": A2cer}
