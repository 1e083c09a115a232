"""Pictures of single parts: cut once, drawn in batches, and run through a frozen backbone once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import torch
from filelock import FileLock
from numpy.lib.format import open_memmap
from torch import Tensor
from torch.utils.data import Dataset

from dataset_gen.atomic import replacing
from dataset_gen.detections import Detections
from dataset_gen.simulate.dice import Dice
from xray_detect.evaluation.part_views import part_views, whole_parts
from xray_detect.evaluation.samples import read_sample
from xray_detect.inference.squares import as_square
from xray_detect.models.card import ModelCard
from xray_detect.models.part_network import PartNetwork
from xray_detect.training.cache import Cache, digest
from xray_detect.training.datasets import Augmentation
from xray_detect.training.splits import Sample, hash_of, subset

_CHUNK = 64


@dataclass(frozen=True)
class Crops:
    """Some rows of a file that stays on disk: of pictures, or of their features."""

    path: Path
    rows: np.ndarray
    class_names: np.ndarray
    boxes_xyxy: np.ndarray  # in shares of a picture's side

    def __len__(self) -> int:
        return len(self.rows)

    def inputs(self, which: np.ndarray | slice) -> np.ndarray:
        return np.load(self.path, mmap_mode="r")[self.rows[which]]

    def limited(self, fraction: float, per_class: int | None, spared: int = 0) -> Self:
        """The last `spared` rows stay, and count towards no limit."""
        count = len(self) - spared
        kept = np.r_[subset(self.class_names[:count], fraction, per_class), count : len(self)]
        return type(self)(self.path, self.rows[kept], self.class_names[kept], self.boxes_xyxy[kept])

    def through(self, function: Callable[[Tensor], Tensor], device: torch.device) -> Tensor:
        chunks = (self.inputs(slice(n, n + _CHUNK)) for n in range(0, len(self), _CHUNK))
        with torch.inference_mode(), torch.autocast(device.type, enabled=False):
            inputs = (torch.from_numpy(chunk).to(device).float() for chunk in chunks)
            return torch.cat([function(each).cpu() for each in inputs])


def cut_crops(samples: Sequence[Sample], card: ModelCard, cache: Cache) -> Crops:
    name = digest(hash_of(samples), card.task, card.preprocessing)
    path, labels_path = cache.folder / f"{name}.npy", cache.folder / f"{name}.npz"
    with FileLock(path.with_suffix(".lock")):
        if not labels_path.exists():
            _write_crops(samples, card, path, labels_path)
    with np.load(labels_path) as labels:
        return Crops(path, np.arange(len(labels["names"])), labels["names"], labels["boxes"])


def _write_crops(samples: Sequence[Sample], card: ModelCard, path: Path, labels_path: Path) -> None:
    names = Detections.joined([whole_parts(sample.image) for sample in samples]).class_names
    side, boxes = card.preprocessing.crop_px, list[np.ndarray]()
    pictures = open_memmap(path, "w+", np.uint8, (len(names), 1, side, side))
    for sample in samples:
        pixels = read_sample(sample.dataset, sample.image).pixels
        for view, corner, box in part_views(sample.image, pixels, card.task):
            square = as_square(view, card.preprocessing)
            pictures[len(boxes), 0] = square.pixels
            boxes.append(((box - corner) * square.box_factors + square.box_offsets) / side)
    pictures.flush()
    with replacing(labels_path) as scratch, scratch.open("wb") as file:
        np.savez(file, names=names, boxes=np.array(boxes, np.float32).reshape(-1, 4))


def frozen_features(crops: Crops, network: PartNetwork, weights_name: str) -> Crops:
    """Computes only the rows that no run has needed before."""
    path = crops.path.with_name(f"{digest(crops.path.name, weights_name)}.npy")
    known_path = path.with_suffix(".known.npy")
    with FileLock(path.with_suffix(".lock")):
        started, count = known_path.exists(), len(np.load(crops.path, mmap_mode="r"))
        known = np.load(known_path) if started else np.zeros(count, bool)
        missing = crops.rows[~known[crops.rows]]
        device = next(network.parameters()).device
        for start in range(0, len(missing), _CHUNK):
            rows = missing[start : start + _CHUNK]
            values = replace(crops, rows=rows).through(network.eval().features, device).numpy()
            mode = "r+" if started or start else "w+"
            stored = open_memmap(path, mode, np.float32, (count, *values.shape[1:]))
            stored[rows], known[rows] = values, True
            stored.flush()
        with replacing(known_path) as scratch, scratch.open("wb") as file:
            np.save(file, known)
    return replace(crops, path=path)


class CropBatches(Dataset):
    """Item n is the batch of step n. Rare classes are drawn more often than they occur."""

    def __init__(
        self,
        crops: Crops,
        class_names: Sequence[str],
        augmentation: Augmentation,
        batch_size: int,
        seed: int,
    ) -> None:
        self._crops, self._augmentation = crops, augmentation
        self._batch_size, self._seed = batch_size, seed
        labels = {name: label for label, name in enumerate(class_names)}
        self._labels = np.array([labels[name] for name in crops.class_names], np.int64)
        self._cumulative_weights = (np.bincount(self._labels)[self._labels] ** -0.5).cumsum()

    def __getitem__(self, step: int) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        dice, weights = Dice(f"{self._seed} {step}"), self._cumulative_weights
        which = weights.searchsorted([dice.random() * weights[-1] for _ in range(self._batch_size)])
        inputs, boxes = self._crops.inputs(which), self._crops.boxes_xyxy[which]
        if not self._augmentation.is_off:
            for slot in range(self._batch_size):
                inputs[slot, 0], boxes[slot] = self._augmented(inputs[slot, 0], boxes[slot], dice)
        labels = torch.from_numpy(self._labels[which])
        return torch.from_numpy(inputs), (labels, torch.from_numpy(boxes))

    def _augmented(
        self, pixels: np.ndarray, box_xyxy: np.ndarray, dice: Dice
    ) -> tuple[np.ndarray, np.ndarray]:
        side, zoom = len(pixels), self._augmentation.zoom ** dice.within(1)
        zoom = min(zoom, 0.5 / np.abs(box_xyxy - 0.5).max())  # the part stays in the picture
        matrix = cv2.getRotationMatrix2D([(side - 1) / 2] * 2, 0, float(zoom))
        pixels = cv2.warpAffine(pixels, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
        part = Detections.of(((box_xyxy - 0.5) * zoom + 0.5) * side, ["part"])
        pixels, part = self._augmentation.apply(pixels, part, dice)
        return pixels, part.boxes_xyxy_px[0] / side
