"""COCO datasets as training images: prepared as labelling would, augmented and cut into tiles."""

import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.errors import UsageError
from dataset_gen.simulate.dice import Dice
from xray_detect.evaluation.samples import read_sample
from xray_detect.inference.preparation import prepare
from xray_detect.inference.tiling import resized
from xray_detect.models.card import Preprocessing
from xray_detect.training.splits import Sample
from xray_detect.training.tiles import Tile

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks PyPI for the latest version
import albumentations

_REDUCED_SHARE = 0.15
_ON_A_PART_SHARE = 0.7


@dataclass(frozen=True)
class PreparedImage:
    """An image at its working scale, kept on disk so that memory does not grow with a dataset."""

    path: Path
    parts: Detections

    def pixels(self) -> np.ndarray:
        return np.load(self.path, mmap_mode="r")


def prepare_image(
    sample: Sample,
    preprocessing: Preprocessing,
    surveyor: Callable[[np.ndarray], np.ndarray] | None,
    folder: Path,
) -> PreparedImage:
    prepared = prepare(read_sample(sample.dataset, sample.image), preprocessing, surveyor)
    path = folder / f"{uuid.uuid4().hex}.npy"
    np.save(path, prepared.pixels)
    parts = sample.image.parts
    return PreparedImage(path, parts.with_boxes(parts.boxes_xyxy_px * prepared.box_factors))


@dataclass(frozen=True)
class Augmentation:
    flips: bool
    zoom: float
    pixels: Mapping[str, Mapping[str, Any]]

    @property
    def is_off(self) -> bool:
        return not self.flips and self.zoom == 1 and not self.pixels

    @cached_property
    def transform(self) -> albumentations.Compose:
        if unknown := [name for name in self.pixels if not hasattr(albumentations, name)]:
            raise UsageError(f"albumentations has no transform {unknown[0]}")
        steps = [getattr(albumentations, name)(**options) for name, options in self.pixels.items()]
        if moving := [s for s in steps if not isinstance(s, albumentations.ImageOnlyTransform)]:
            raise UsageError(
                f"{type(moving[0]).__name__} moves pixels, and would leave boxes behind"
            )
        return albumentations.Compose(steps)

    def apply(self, pixels: np.ndarray, parts: Detections, dice: Dice) -> Tile:
        boxes = parts.boxes_xyxy_px.copy()
        for _ in range(2 * self.flips):
            if dice.chance(0.5):
                pixels, boxes[:, [2, 0]] = pixels[:, ::-1], pixels.shape[1] - boxes[:, [0, 2]]
            pixels, boxes = pixels.T, boxes[:, [1, 0, 3, 2]]
        if self.flips and dice.chance(0.5):
            pixels, boxes = pixels.T, boxes[:, [1, 0, 3, 2]]
        pixels = np.ascontiguousarray(pixels)
        if self.pixels:
            self.transform.set_random_seed(dice.getrandbits(31))
            pixels = self.transform(image=pixels)["image"]
        return pixels, parts.with_boxes(boxes)


@dataclass(frozen=True)
class DatasetTiles:
    images: Sequence[PreparedImage]
    preprocessing: Preprocessing
    augmentation: Augmentation

    def tile(self, lane: int, position: int, side_px: int, dice: Dice) -> Tile:
        image = dice.choice(self.images)
        pixels, parts = image.pixels(), image.parts
        zoom = self.augmentation.zoom ** dice.within(1)
        if dice.chance(_REDUCED_SHARE):
            zoom /= self.preprocessing.reduction
        centre = np.array([dice.uniform(0, side) for side in pixels.shape[::-1]])
        if len(parts) and dice.chance(_ON_A_PART_SHARE):
            box = parts.boxes_xyxy_px[dice.randrange(len(parts))]
            centre = (box[:2] + box[2:]) / 2 + [dice.within(side_px / zoom * 0.4) for _ in "xy"]
            # Labelling finds a part this large in a reduced copy, so that is where to learn it.
            while (box[2:] - box[:2]).max() * zoom > self.preprocessing.largest_part_px:
                zoom /= self.preprocessing.reduction
        size = np.minimum(int(side_px / zoom), pixels.shape[::-1])
        x, y = start = (centre - size / 2).clip(0, pixels.shape[::-1] - size).astype(int)
        tile, factors = resized(np.array(pixels[y : y + size[1], x : x + size[0]]), zoom)
        parts = parts.with_boxes((parts.boxes_xyxy_px - np.tile(start, 2)) * factors)
        return self.augmentation.apply(tile, parts.clipped((0, 0, *tile.shape[::-1])), dice)
