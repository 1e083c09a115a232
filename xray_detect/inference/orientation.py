"""Lays every image down one way, so that turning or mirroring a file cannot change its parts."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from dataset_gen.window import grey_window, to_8_bit

_THUMBNAIL_PX = 32


@dataclass(frozen=True)
class Orientation:
    """Mirrorings, and then perhaps a transposition."""

    flip_x: bool
    flip_y: bool
    transpose: bool

    @classmethod
    def of(cls, pixels: np.ndarray) -> Self:
        """The one that makes an image lie flat, with most of its contrast at the lower right."""
        size = (_THUMBNAIL_PX, _THUMBNAIL_PX)
        small = cv2.resize(to_8_bit(pixels), size, interpolation=cv2.INTER_AREA).astype(float)
        contrast, offsets = (small - small.mean()) ** 2, np.linspace(-1, 1, _THUMBNAIL_PX)
        x, y = float(contrast.sum(axis=0) @ offsets), float(contrast.sum(axis=1) @ offsets)
        return cls(x < 0, y < 0, (pixels.shape[0], abs(y)) > (pixels.shape[1], abs(x)))

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """A view, and no copy."""
        flipped = pixels[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]
        return flipped.T if self.transpose else flipped

    def in_8_bits(self, pixels: np.ndarray) -> np.ndarray:
        """The window is sampled as the image will lie, so that every copy gets the same one."""
        laid = self.apply(to_8_bit(pixels, grey_window(self.apply(pixels))))
        return np.ascontiguousarray(laid)

    def undo(self, boxes_xyxy_px: np.ndarray, original_shape: tuple[int, ...]) -> np.ndarray:
        boxes = boxes_xyxy_px[:, [1, 0, 3, 2] if self.transpose else [0, 1, 2, 3]]
        if self.flip_x:
            boxes[:, [0, 2]] = original_shape[1] - boxes[:, [2, 0]]
        if self.flip_y:
            boxes[:, [1, 3]] = original_shape[0] - boxes[:, [3, 1]]
        return boxes
