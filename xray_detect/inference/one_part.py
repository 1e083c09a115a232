"""Pictures of a single part, as `classify` and `localize` models see them in training and use."""

from typing import NamedTuple

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.radiograph import Radiograph
from dataset_gen.window import to_8_bit
from xray_detect.inference.engine import Engine
from xray_detect.inference.labelling import Labelling
from xray_detect.inference.tiling import resized
from xray_detect.models.card import ModelCard, Preprocessing

_PADDING_GREY = 128
_RIM_SHARE = 0.1


class Square(NamedTuple):
    pixels: np.ndarray
    box_factors: np.ndarray  # a box in the picture, times these, plus the offsets, is in `pixels`
    box_offsets: np.ndarray


def as_square(picture: np.ndarray, preprocessing: Preprocessing) -> Square:
    side = preprocessing.crop_px
    pixels, factors = resized(to_8_bit(picture), side / max(picture.shape))
    rows, columns = pixels.shape
    if preprocessing.either_polarity:  # a part is denser than the board around it
        y, x = int(rows * _RIM_SHARE), int(columns * _RIM_SHARE)
        if pixels[y : rows - y, x : columns - x].mean() > pixels.mean():
            pixels = ~pixels
    square = np.full((side, side), _PADDING_GREY, np.uint8)
    top, left = (side - rows) // 2, (side - columns) // 2
    square[top : top + rows, left : left + columns] = pixels
    return Square(square, factors, np.array([left, top, left, top]))


def label_one_part(engine: Engine, card: ModelCard, radiograph: Radiograph) -> Labelling:
    square = as_square(radiograph.pixels, card.preprocessing)
    boxes, scores = engine.detect(square.pixels)
    boxes = (boxes - square.box_offsets) / square.box_factors
    parts = Detections.of(
        boxes.clip(0, radiograph.pixels.shape[::-1] * 2),
        [card.class_names[scores.argmax()]],
        [scores.max()],
    )
    return Labelling(parts, radiograph.pixel_size_mm, radiograph.pixel_size_source)
