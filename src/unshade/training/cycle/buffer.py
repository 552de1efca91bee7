"""The memory of recent masks and negative samples (Section 1.3.2)."""

import torch
from torch import Tensor


class Buffer:
    """A queue of fixed size: new samples push out the oldest, and draws are at random."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.samples = torch.empty(0)

    def push(self, batch: Tensor) -> None:
        batch = batch.detach()
        kept = max(self.capacity, len(batch))
        self.samples = torch.cat([self.samples.to(batch), batch])[-kept:]

    def draw(self, count: int) -> Tensor:
        return self.samples[torch.randint(len(self.samples), (count,))]
