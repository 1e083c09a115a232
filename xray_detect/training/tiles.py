"""Training tiles. They depend on the step alone, so a resumed run sees what it would have."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from dataset_gen.detections import Detections
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.impostors import IMPOSTOR_SIDE_PX, random_impostor
from dataset_gen.simulate.stream import BoardPool, close_up, random_view
from dataset_gen.window import to_8_bit
from xray_detect.inference.tiling import padded, resized
from xray_detect.models.detector_loss import Target

Tile = tuple[np.ndarray, Detections]
_SMALLEST_PART_PX = 7.5
_TILES_PER_BOARD = 24
# A detector that finds nothing in a negative can settle a polarity that the survey is unsure of.
_NEGATIVE_SHARE = 0.02


class TileSource(Protocol):
    def tile(self, lane: int, position: int, side_px: int, dice: Dice) -> Tile:
        """At most `side_px` square. Each loader process reads one lane, in rising position."""


@dataclass
class SimulatedTiles:
    """Fresh procedural boards at the working scales and, less often, in reduced copies."""

    seed: int
    _pools: dict[int, BoardPool] = field(default_factory=dict)

    def tile(self, lane: int, position: int, side_px: int, dice: Dice) -> Tile:
        pool = self._pools.setdefault(lane, BoardPool((self.seed, lane)))
        projection = pool.draw(position // _TILES_PER_BOARD + 3, dice)
        kind = dice.weighted({"working": 80, "reduced": 11, "close-up": 8, "impostor": 1})
        if kind == "impostor":
            return resized(random_impostor(dice), side_px / IMPOSTOR_SIDE_PX)[0], Detections.of()
        if kind == "close-up" or (not projection.board.thickness_mm and dice.chance(0.7)):
            width = int(side_px * dice.log_uniform(0.33, 1))
            size = (width, int(width * dice.uniform(0.7, 1)))
            picture = close_up(projection, size, dice)
        else:
            width, height = (side_px - dice.randrange(32) * dice.chance(0.15) for _ in "xy")
            px_per_mm = dice.log_uniform(*((8.5, 22) if kind == "working" else (2.8, 8)))
            picture = random_view(projection, (width, height), px_per_mm, dice)
        pixels = to_8_bit(picture.pixels) if dice.chance(0.5) else picture.pixels
        if dice.chance(_NEGATIVE_SHARE):
            return ~pixels, Detections.of()
        return pixels, picture.parts


class TileBatches(Dataset):
    """Item n is the batch of step n, drawn from weighted sources."""

    def __init__(
        self,
        sources: Sequence[tuple[TileSource, float]],
        class_names: Sequence[str],
        batch_size: int,
        side_px: int,
        seed: int,
        lanes: int,
    ) -> None:
        self._sources, self._weights = zip(*sources)
        self._labels = {name: label for label, name in enumerate(class_names)}
        self._batch_size, self._side_px, self._seed, self._lanes = batch_size, side_px, seed, lanes

    def __getitem__(self, step: int) -> tuple[Tensor, Target]:
        dice = Dice(f"{self._seed} {step}")
        turn, lane = divmod(step, self._lanes)
        tiles = [
            source.tile(lane, turn * self._batch_size + slot, self._side_px, dice)
            for slot, source in enumerate(
                dice.choices(self._sources, self._weights, k=self._batch_size)
            )
        ]
        images = np.stack([padded(pixels, self._side_px) for pixels, _ in tiles])
        return torch.from_numpy(images[:, None]), self._target([parts for _, parts in tiles])

    def _target(self, tiles: list[Detections]) -> Target:
        boxes = np.concatenate([parts.boxes_xyxy_px for parts in tiles])
        sizes = boxes[:, 2:] - boxes[:, :2]
        too_small = (sizes.max(axis=1) < _SMALLEST_PART_PX) | (sizes.min(axis=1) < 1)
        labels = [self._labels[name] for parts in tiles for name in parts.class_names]
        return Target(
            torch.tensor(boxes, dtype=torch.float32),
            torch.tensor(labels, dtype=torch.long),
            torch.tensor(np.concatenate([parts.ignored for parts in tiles]) | too_small),
            torch.repeat_interleave(torch.tensor([len(parts) for parts in tiles])),
        )
