"""Labels a picture of a single part, with a `classify` or `localize` model."""

from dataset_gen.detections import Detections
from dataset_gen.radiograph import Radiograph
from xray_detect.inference.engine import Engine
from xray_detect.inference.labelling import Labelling
from xray_detect.inference.squares import as_square
from xray_detect.models.card import ModelCard


def label_one_part(engine: Engine, card: ModelCard, radiograph: Radiograph) -> Labelling:
    if card.is_classical:  # its features come with their own preparation
        boxes, scores = engine.detect(radiograph.pixels)
    else:
        square = as_square(radiograph.pixels, card.preprocessing)
        boxes, scores = engine.detect(square.pixels)
        boxes = (boxes - square.box_offsets) / square.box_factors
    parts = Detections.of(
        boxes.clip(0, radiograph.pixels.shape[::-1] * 2),
        [card.class_names[scores.argmax()]],
        [scores.max()],
    )
    return Labelling(parts, radiograph.pixel_size_mm, radiograph.pixel_size_source)
