"""Radiographs at full depth, and reading them from files."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.errors import InputError


@dataclass(frozen=True, eq=False)
class Radiograph:
    """One grey channel in the file's own number type, upright, as a viewer would show it."""

    pixels: np.ndarray
    pixel_size_mm: float | None = None
    pixel_size_source: str | None = None  # "user", "tag", "design" or "estimate"
    colour_share: float = 0.0  # of pixels with a colour that no tint of the grey level explains

    def __post_init__(self) -> None:
        if self.pixels.ndim != 2 or not self.pixels.size:
            raise ValueError(f"a radiograph has rows and columns, not shape {self.pixels.shape}")


def read_radiograph(path: Path) -> Radiograph:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise InputError(f"{path}: not an image")
    return Radiograph(pixels)
