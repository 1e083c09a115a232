"""Keeps a GPU fed, although simulating a batch takes far longer than learning from it."""

import random
from collections import deque
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Dataset

Batch = tuple[Tensor, Any]
_GPU_MEMORY_SHARE, _BYTES_ON_A_CPU = 0.25, 1e9
_SEEDS_APART = 2**40


class Lanes(Dataset):
    """A stream for each loader process, or all of them would simulate the same boards."""

    def __init__(self, stream_of_seed: Callable[[int], Dataset], seed: int, count: int) -> None:
        self._streams = [stream_of_seed(seed + lane * _SEEDS_APART) for lane in range(count)]

    def __getitem__(self, step: int) -> Batch:
        turn, lane = divmod(step, len(self._streams))
        return self._streams[lane][turn]


class Replay:
    """Adds earlier batches, which wait on the device, to each new one.

    `remixed` joins batches into one, and varies those that were seen before.
    """

    def __init__(self, count: int, remixed: Callable[[list[Batch]], Batch]) -> None:
        self._count, self._remixed = count, remixed
        self._earlier: deque[Batch] = deque()

    def __call__(self, batch: Batch, step: int) -> Batch:
        if not self._count:
            return batch
        self._earlier.append(batch)
        if len(self._earlier) > 1 + _room_bytes(batch[0].device) / batch[0].nbytes:
            self._earlier.popleft()
        return self._remixed([batch, *random.Random(step).choices(self._earlier, k=self._count)])


def _room_bytes(device: torch.device) -> float:
    if device.type != "cuda":
        return _BYTES_ON_A_CPU
    return torch.cuda.get_device_properties(device).total_memory * _GPU_MEMORY_SHARE
