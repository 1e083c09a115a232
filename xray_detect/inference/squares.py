"""A picture of one part as the 8-bit square that a classifier takes, in training and in use."""

from typing import NamedTuple

import cv2
import numpy as np

from dataset_gen.window import to_8_bit
from xray_detect.inference.tiling import resized
from xray_detect.models.card import Preprocessing

_PADDING_GREY = 128
_RIM_SHARE = 0.1


class Square(NamedTuple):
    pixels: np.ndarray
    box_factors: np.ndarray  # a box in the picture, times these, plus the offsets, is in `pixels`
    box_offsets: np.ndarray


def as_square(picture: np.ndarray, preprocessing: Preprocessing) -> Square:
    """Keeps the picture's shape, and pads it."""
    side = preprocessing.crop_px
    pixels, factors = resized(to_8_bit(picture), side / max(picture.shape))
    rows, columns = pixels.shape
    square = np.full((side, side), _PADDING_GREY, np.uint8)
    top, left = (side - rows) // 2, (side - columns) // 2
    square[top : top + rows, left : left + columns] = in_polarity(pixels, preprocessing)
    return Square(square, factors, np.array([left, top, left, top]))


def stretched(picture: np.ndarray, preprocessing: Preprocessing) -> np.ndarray:
    """Fills the square, so that features pooled over it owe nothing to padding."""
    side = preprocessing.crop_px
    return in_polarity(fitted_to(to_8_bit(picture), side, side), preprocessing)


def fitted_to(pixels: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """One axis at a time: OpenCV averages over areas only where neither axis grows."""
    for size in ((columns, len(pixels)), (columns, rows)):
        shrinks = size[0] * size[1] < pixels.size
        method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        pixels = cv2.resize(pixels, size, interpolation=method)
    return pixels


def in_polarity(pixels: np.ndarray, preprocessing: Preprocessing) -> np.ndarray:
    """A part is denser than the board around it."""
    rows, columns = pixels.shape
    y, x = int(rows * _RIM_SHARE), int(columns * _RIM_SHARE)
    is_bright = pixels[y : rows - y, x : columns - x].mean() > pixels.mean()
    return ~pixels if preprocessing.either_polarity and is_bright else pixels
