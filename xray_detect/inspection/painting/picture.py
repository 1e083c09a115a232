"""An image as painting sees it: a radiograph, or a photograph with its colours."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph, read_colours, read_radiograph
from xray_detect.inspection.painting.features import Features
from xray_detect.inspection.painting.levelling import Window

MAX_MEGAPIXELS = 50
_SAME_SCALE = 0.05
_COLOUR_TOLERANCE = 0.06  # of the brightest value; above JPEG's colour noise
_COLOURED_SHARE = 0.0005


@dataclass(frozen=True, eq=False)
class Picture:
    grey: np.ndarray
    rgb: np.ndarray | None = None  # in the same units
    pixel_size_mm: float | None = None

    @property
    def is_coloured(self) -> bool:
        """Many radiographs are grey pictures in a colour file."""
        rows, columns = (np.arange(0, side, 1 + side // 256) for side in self.grey.shape)
        return self.is_coloured_at((rows[:, None] * self.grey.shape[1] + columns).ravel())

    def is_coloured_at(self, flat_places: np.ndarray) -> bool:
        if self.rgb is None or not len(flat_places):
            return False
        colours = self.rgb.reshape(-1, 3)[flat_places].astype(np.float32)
        coloured = np.ptp(colours, axis=1) > _COLOUR_TOLERANCE * colours.max()
        return bool(coloured.mean() > _COLOURED_SHARE)

    def zoom_to(self, pixel_size_mm: float | None) -> float:
        """1 unless both sizes are known, and differ."""
        zoom = self.pixel_size_mm / pixel_size_mm if self.pixel_size_mm and pixel_size_mm else 1
        return 1 if abs(zoom - 1) < _SAME_SCALE else zoom

    def zoomed(self, zoom: float) -> Self:
        size = [max(1, round(side * zoom)) for side in self.grey.shape[::-1]]
        if size[0] * size[1] > MAX_MEGAPIXELS * 1e6:
            raise InputError(
                f"{size[0]} x {size[1]} pixels at the taught scale is over the limit of"
                f" {MAX_MEGAPIXELS} megapixels for painted models; cut the scan into pieces"
            )
        if zoom == 1:
            return self

        def resized(pixels: np.ndarray) -> np.ndarray:
            how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
            return cv2.resize(pixels.astype(np.float32), size, interpolation=how)

        return type(self)(resized(self.grey), None if self.rgb is None else resized(self.rgb))

    def features(self, window: Window) -> Features:
        gain = np.float32(1 / (window[1] - window[0]))
        channels = [(self.grey.astype(np.float32) - np.float32(window[0])) * gain]
        if self.rgb is not None and self.is_coloured:
            red, green, blue = cv2.split(self.rgb.astype(np.float32) * gain)
            channels += [red - green, (red + green) / 2 - blue]
        return Features(channels)


def picture_of(radiograph: Radiograph, path: Path | None = None, page: int = 0) -> Picture:
    """A radiograph has no colours; those are read from its file, if one is named."""
    rgb = read_colours(path, page) if path else None
    return Picture(radiograph.pixels, rgb, radiograph.pixel_size_mm)


def read_picture(path: Path, page: int = 0) -> Picture:
    return picture_of(read_radiograph(path, page), path, page)
