"""From a radiograph to the pixels that a network sees, in training and labelling alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from dataset_gen.radiograph import Radiograph
from dataset_gen.window import to_8_bit
from xray_detect.inference.survey import Survey, survey
from xray_detect.inference.tiling import resized
from xray_detect.models.card import Preprocessing

_MAX_ENLARGEMENT = 2.5
_MAX_ENLARGED_PIXELS = 500e6
_NOT_WORTH_RESAMPLING = 0.1
_EMPTY_OCTAVE = 0.3  # of the detail in the next coarser one
_SAMPLE_PX = 512


@dataclass(frozen=True)
class Prepared:
    pixels: np.ndarray  # 8 bits, dense material dark, at a working scale
    box_factors: np.ndarray  # from boxes in the radiograph to boxes in `pixels`
    survey: Survey | None = None
    px_per_mm: float | None = None  # of `pixels`


def prepare(
    radiograph: Radiograph,
    preprocessing: Preprocessing,
    surveyor: Callable[[np.ndarray], np.ndarray] | None,
) -> Prepared:
    pixels = to_8_bit(radiograph.pixels)
    return prepare_8_bit(pixels, radiograph.pixel_size_mm, preprocessing, surveyor)


def prepare_8_bit(
    pixels: np.ndarray,
    pixel_size_mm: float | None,
    preprocessing: Preprocessing,
    surveyor: Callable[[np.ndarray], np.ndarray] | None,
) -> Prepared:
    if surveyor is None:
        return Prepared(pixels, np.ones(4))
    found = survey(pixels, surveyor)
    if found.bright_logit > 0:
        pixels = cv2.bitwise_not(pixels)
    px_per_mm = 1 / pixel_size_mm if pixel_size_mm else found.px_per_mm
    working_px_per_mm = float(np.clip(px_per_mm, *preprocessing.working_px_per_mm))
    if preprocessing.working_px_per_mm[0] <= px_per_mm / 2 < working_px_per_mm and is_enlarged(
        pixels
    ):
        working_px_per_mm = px_per_mm / 2
    room = max(1.0, math.sqrt(_MAX_ENLARGED_PIXELS / pixels.size))
    zoom = min(working_px_per_mm / px_per_mm, _MAX_ENLARGEMENT, room)
    pixels, factors = resized(pixels, 1 if abs(zoom - 1) < _NOT_WORTH_RESAMPLING else zoom)
    return Prepared(pixels, factors, found, px_per_mm * factors[0])


def is_enlarged(pixels: np.ndarray) -> bool:
    """Whether halving the image would lose next to nothing."""
    top, left = (max(0, side - _SAMPLE_PX) // 8 * 4 for side in pixels.shape)
    rows, columns = (min(side, _SAMPLE_PX) // 4 * 4 for side in pixels.shape)
    if min(rows, columns) < 32:
        return False
    level, losses = pixels[top : top + rows, left : left + columns].astype(np.float32), []
    for _ in range(2):
        half = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        ways = (cv2.INTER_CUBIC, cv2.INTER_NEAREST)
        again = (cv2.resize(half, level.shape[::-1], interpolation=way) for way in ways)
        losses.append(min(cv2.norm(level, each, cv2.NORM_L1) for each in again) / level.size)
        level = half
    return losses[0] < _EMPTY_OCTAVE * losses[1]
