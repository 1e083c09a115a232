"""Draws pictures from a generator, and writes them as a dataset and as a sheet to look at."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage, numbered, write_coco
from dataset_gen.datasets.class_folders import WHOLE_PICTURE
from dataset_gen.detections import Detections
from dataset_gen.export.pictures import file_stems, write_png
from xray_detect.models.gan import NOISE_SIZE, Generator
from xray_detect.training.synthesis.growing import RealSquares
from xray_detect.training.synthesis.origin import SAMPLE_MARK
from xray_detect.training.synthesis.regions import Regions

_CHUNK = 32
_SHEET_COLUMNS = 14
_GAP_PX = 2


@dataclass(frozen=True)
class Sampler:
    real: RealSquares
    pictures: list[np.ndarray]  # the real ones, whose shapes the samples take
    regions: Regions
    truncation: float
    seed: int

    @torch.no_grad()
    def draw(
        self, generator: Generator, level: float, per_class: int
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Pictures, and the label that each is meant to have."""
        dice, labels = np.random.default_rng(self.seed), self.real.labels
        torch.manual_seed(self.seed)  # for the grain
        members = (np.flatnonzero(labels == label) for label in np.unique(labels))
        likes = np.concatenate([dice.choice(each, per_class) for each in members])
        pictures, device = [], generator.classes.weight.device
        for rows in np.split(likes, range(_CHUNK, len(likes), _CHUNK)):
            noise = dice.standard_normal((len(rows), NOISE_SIZE), np.float32) * self.truncation
            inputs = noise, labels[rows], self.real.elongations[rows]
            made = generator(*(torch.tensor(each, device=device) for each in inputs), level)
            made = F.interpolate(made, self.regions.preprocessing.crop_px, mode="bilinear")
            squares = ((made + 1) * 127.5).round().clip(0, 255).byte().cpu().numpy()
            pictures += [
                self.regions.as_picture(s, self.pictures[n]) for s, n in zip(squares, rows)
            ]
        return pictures, labels[likes]


def write_samples(
    folder: Path, pictures: list[np.ndarray], class_names: list[str], seed: int
) -> None:
    classes = list(dict.fromkeys(class_names))
    stems, images = dict(zip(classes, file_stems(classes))), []
    for number, (pixels, name) in enumerate(zip(pictures, class_names), 1):
        file_name = f"{stems[name]}/{SAMPLE_MARK}-{seed}-{number:05}.png"
        write_png(folder / "images" / file_name, pixels)
        rows, columns = pixels.shape
        parts = Detections.of([(0, 0, columns, rows)], [name])
        images.append(CocoImage(file_name, columns, rows, parts, {WHOLE_PICTURE: True}))
    write_coco(folder / ANNOTATIONS_NAME, numbered(classes), images)


def sheet(rows: list[np.ndarray]) -> np.ndarray:
    """The first few of each row of squares. A pair of joints stands as it does on its part."""
    _, regions, side, _ = rows[0].shape
    columns, width = _SHEET_COLUMNS // regions, regions * side + _GAP_PX
    canvas = np.full((len(rows), side + _GAP_PX, columns, width), 255, np.uint8)
    for line, squares in zip(canvas, rows):
        for column, (first, *second) in enumerate(squares[:columns]):
            line[:side, column, :-_GAP_PX] = np.hstack([first, *map(np.fliplr, second)])
    return canvas.reshape(-1, columns * width)
