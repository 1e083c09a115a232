"""Names the parts in a radiograph: the Python call behind `xray-detect label`."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas
from dataset_gen.radiograph import Radiograph
from xray_detect.inference.engine import Engine, open_engine
from xray_detect.inference.labelling import Labelling
from xray_detect.inference.one_part import label_one_part
from xray_detect.inference.orientation import Orientation
from xray_detect.inference.preparation import Prepared, prepare, prepare_8_bit
from xray_detect.inference.tiling import find_parts
from xray_detect.models.card import ModelCard, read_card

PHOTOGRAPH_COLOUR_SHARE = 0.2
_DOUBTFUL_POLARITY_LOGIT = 1.5  # below this, both polarities are tried
_IDLE_CONVICTION = 20  # of one small sure part; less says little about polarity
_DOUBTFUL_BOARD = 0.5
_SURE_PARTS_OVERRULE = 12  # so many sure parts make it a board, whatever the survey says
_SURE_SCORE = 0.85
_LARGEST_PART_MM = 40  # reduced further, a whole board would pass for a part


class Labeller:
    def __init__(
        self, model: Path | None = None, engine: str = "auto", threads: int | None = None
    ) -> None:
        self.card = read_card(model)
        self._engine = open_engine(model, self.card, engine, threads)

    def label(self, radiograph: Radiograph, min_score: float | None = None) -> Labelling:
        """The parts that score at least `min_score`, by default the model's best threshold."""
        labelling = label_with(self._engine, self.card, radiograph)
        return labelling.above(self.card.min_score if min_score is None else min_score)


def label_with(engine: Engine, card: ModelCard, radiograph: Radiograph) -> Labelling:
    if card.task != "detect":
        return label_one_part(engine, card, radiograph)
    if not card.preprocessing.surveyed:
        parts = detect_prepared(engine, card, prepare(radiograph, card.preprocessing, None))
        return Labelling(parts, radiograph.pixel_size_mm, radiograph.pixel_size_source)
    if radiograph.colour_share > PHOTOGRAPH_COLOUR_SHARE:
        return Labelling(Detections.of(), unsuitable_reason="a colour picture, not a radiograph")
    way = Orientation.of(radiograph.pixels)  # a board has no right way up
    labelling = _label_board(engine, card, radiograph, way.in_8_bits(radiograph.pixels))
    boxes = way.undo(labelling.parts.boxes_xyxy_px, radiograph.pixels.shape)
    return replace(labelling, parts=labelling.parts.with_boxes(boxes))


def _label_board(
    engine: Engine, card: ModelCard, radiograph: Radiograph, laid: np.ndarray
) -> Labelling:
    prepared = prepare_8_bit(laid, radiograph.pixel_size_mm, card.preprocessing, engine.survey)
    parts, found = detect_prepared(engine, card, prepared), prepared.survey
    assert found is not None
    dense_is_bright = found.bright_logit > 0
    if abs(found.bright_logit) < _DOUBTFUL_POLARITY_LOGIT:
        negative = detect_prepared(engine, card, replace(prepared, pixels=~prepared.pixels))
        odds = (_conviction(negative) + _IDLE_CONVICTION) / (_conviction(parts) + _IDLE_CONVICTION)
        if math.log(odds) > abs(found.bright_logit):
            parts, dense_is_bright = negative, not dense_is_bright
    sure_parts = (parts.scores > _SURE_SCORE).sum()
    if found.board_likelihood < _DOUBTFUL_BOARD and sure_parts < _SURE_PARTS_OVERRULE:
        return Labelling(Detections.of(), unsuitable_reason="not a radiograph of a circuit board")
    return Labelling(
        parts,
        radiograph.pixel_size_mm or 1 / found.px_per_mm,
        radiograph.pixel_size_source if radiograph.pixel_size_mm else "estimate",
        dense_is_bright,
    )


def _conviction(parts: Detections) -> float:
    """How much of a picture the detector is sure of."""
    return float(parts.scores**4 @ np.sqrt(box_areas(parts.boxes_xyxy_px)))


def detect_prepared(engine: Engine, card: ModelCard, prepared: Prepared) -> Detections:
    """Calibrated detections, in the pixels of the radiograph as it was before it was prepared."""
    largest_px = _LARGEST_PART_MM * (prepared.px_per_mm or math.inf)
    limits = card.preprocessing.largest_part_px, card.preprocessing.reduction
    parts = find_parts(prepared.pixels, engine.detect, card.class_names, *limits, largest_px)
    boxes = parts.boxes_xyxy_px / prepared.box_factors
    return replace(parts, boxes_xyxy_px=boxes, scores=calibrated(parts.scores, card.calibration))


def logit(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(1e-6, 1 - 1e-6)
    return np.log(scores / (1 - scores))


def calibrated(scores: np.ndarray, calibration: tuple[float, float]) -> np.ndarray:
    slope, offset = calibration
    return 1 / (1 + np.exp(-(slope * logit(scores) + offset)))
