"""PyTorch networks as plain arrays, and their seeding."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from homesvc.lab.learned.manager import Arrays

_PREFIX = "network."


def to_arrays(network: nn.Module) -> Arrays:
    return {_PREFIX + name: value.numpy().copy() for name, value in network.state_dict().items()}


def restore(network: nn.Module, arrays: Arrays) -> None:
    network.load_state_dict({n: torch.tensor(arrays[_PREFIX + n]) for n in network.state_dict()})
    network.eval()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """PyTorch has one generator for the process, so jobs must not share a process as threads."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield
