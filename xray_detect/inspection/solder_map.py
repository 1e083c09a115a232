"""Finds solder and voids in a radiograph, and tells close-ups of solder from other pictures."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from scipy.special import softmax

from dataset_gen.errors import UsageError
from dataset_gen.window import to_8_bit
from xray_detect.inference.plain_network import open_network
from xray_detect.inference.tiling import SIDE_MULTIPLE_PX
from xray_detect.inspection.close_up_findings import usual_ball_px
from xray_detect.inspection.findings import BACKGROUND, SOLDER, VOID
from xray_detect.inspection.solder_blobs import find_blobs
from xray_detect.models.card import model_folder, read_card
from xray_detect.models.solder_outputs import MAPS, PICTURE_KINDS
from xray_detect.resources import shipped

_BOARD_MAPS = [MAPS.index("solder"), MAPS.index("void")]
_CLOSE_UP_MAPS = [MAPS.index("subject"), MAPS.index("void")]
_BOARD_PX_PER_MM = (16.0, 32.0)  # other scales are brought into this range
_MAX_ENLARGEMENT = 2.5
_TILE_PX, _TILE_MARGIN_PX = 896, 64
_GLANCE_SIDE_PX = 224
_PAD_SIDES_PX: tuple[int, ...] = (192, 256, 320)
_BALL_DIAMETERS_PX = (26, 36)
_MOST_THRESHOLDED_PIXELS = 8e6
_SMALLEST_SIDE_PX = 32
_CLOSE_UP_PROBABILITY = 0.6
_SURE_LOGIT = 1.5  # a piece of solder that is nowhere as sure as this is dropped
_BLACK = 6


@dataclass(frozen=True)
class CloseUp:
    mask: np.ndarray  # at the image's size
    in_view: np.ndarray  # false on black bars and outside a round field
    dense_is_bright: bool
    confidence: float  # that it is a close-up of solder


class SolderMapper:
    def __init__(
        self, model: Path | None = None, engine: str = "auto", threads: int | None = None
    ) -> None:
        folder = model_folder(model or shipped("checkpoints") / "solder")
        if (task := read_card(folder).task) != "solder":
            raise UsageError(f"{folder}: a {task} model; name one from `train task=solder`")
        self._network = open_network(folder, engine, threads)

    def mask(self, pixels: np.ndarray, px_per_mm: float | None) -> np.ndarray:
        """Of 8 bits with dense material dark. With no scale, the image is taken for a close-up."""
        if px_per_mm is None:
            return self._close_up_mask(pixels)
        zoom = min(float(np.clip(px_per_mm, *_BOARD_PX_PER_MM)) / px_per_mm, _MAX_ENLARGEMENT)
        return self._tiled(pixels, zoom, _BOARD_MAPS)

    def close_up(self, pixels: np.ndarray) -> CloseUp | None:
        """Takes any depth and either polarity. None unless it shows pads or balls from close by."""
        if min(pixels.shape) < _SMALLEST_SIDE_PX:
            return None
        pixels = to_8_bit(pixels)
        glance = _fitted(pixels, _GLANCE_SIDE_PX)
        both = np.stack([glance, glance[::-1, ::-1], ~glance, ~glance[::-1, ::-1]])
        logits = self._outputs(both)[:, len(MAPS) :, 0, 0].reshape(2, 2, -1).mean(axis=1)
        given, inverse = (dict(zip(PICTURE_KINDS, row)) for row in softmax(logits, axis=1))
        dark = given["close_up"] + inverse["inverted"]
        bright = given["inverted"] + inverse["close_up"]
        confidence = float(dark + bright) / 2
        if confidence < _CLOSE_UP_PROBABILITY:
            return None
        pixels = ~pixels if bright > dark else pixels
        mask = self._close_up_mask(pixels)
        if not mask.any():
            return None
        return CloseUp(mask, _in_view(pixels, mask), bool(bright > dark), confidence)

    def _close_up_mask(self, pixels: np.ndarray) -> np.ndarray:
        """Pads are seen whole. Balls are then looked at again, at the size that suits them."""
        sides = _PAD_SIDES_PX
        mask = _as_mask(self._averaged(pixels, sides), pixels.shape)
        if ball_px := usual_ball_px(find_blobs(mask)):
            side_px = math.sqrt(pixels.size)
            zooms = [min(wanted / ball_px, _MAX_ENLARGEMENT) for wanted in _BALL_DIAMETERS_PX]
            if side_px * zooms[-1] > _TILE_PX:
                return self._tiled(pixels, zooms[0], _CLOSE_UP_MAPS)
            sides = tuple(max(sides[0] // 2, int(side_px * zoom)) for zoom in zooms)
            mask = _as_mask(self._averaged(pixels, sides), pixels.shape)
        return mask

    def _averaged(self, pixels: np.ndarray, sides_px: tuple[int, ...]) -> np.ndarray:
        """Logits over several sizes and all eight ways up, so that a turned file agrees."""
        size = _fitted(pixels, sides_px[-1]).shape[::-1]
        total = np.zeros((*size[::-1], len(_CLOSE_UP_MAPS)), np.float32)
        for side in sides_px:
            fitted = _fitted(pixels, side)
            for turns, step in product(range(4), (1, -1)):
                logits = self._outputs(np.rot90(fitted[::step], turns)[None])[0, _CLOSE_UP_MAPS]
                upright = np.rot90(logits.transpose(1, 2, 0), -turns)[::step]
                total += cv2.resize(np.ascontiguousarray(upright), size)
        return total / (8 * len(sides_px))

    def _tiled(self, pixels: np.ndarray, zoom: float, maps: list[int]) -> np.ndarray:
        mask = np.empty(pixels.shape, np.uint8)
        tile, margin = int(_TILE_PX / zoom), int(_TILE_MARGIN_PX / zoom)
        for y, x in product(*(range(0, side, tile) for side in pixels.shape)):
            top, left = min(y, margin), min(x, margin)
            seen = pixels[y - top : y + tile + margin, x - left : x + tile + margin]
            working = _fitted(seen, math.sqrt(seen.size) * zoom)
            logits = self._outputs(working[None])[0, maps].transpose(1, 2, 0)
            found = _as_mask(np.ascontiguousarray(logits), seen.shape)
            mask[y : y + tile, x : x + tile] = found[top : top + tile, left : left + tile]
        return mask

    def _outputs(self, pictures: np.ndarray) -> np.ndarray:
        return self._network(pictures[:, None].astype(np.float32, order="C"))


def _fitted(pixels: np.ndarray, side_px: float) -> np.ndarray:
    """With the area of a square of that side, stretched a little to suit the network's strides."""
    zoom = side_px / math.sqrt(pixels.size)
    size = [
        max(1, round(side * zoom / SIDE_MULTIPLE_PX)) * SIDE_MULTIPLE_PX for side in pixels.shape
    ]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, size[::-1], interpolation=method)


def _as_mask(logits: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From (row, column, solder or void) to a mask of that shape."""
    zoom = min(1.0, math.sqrt(_MOST_THRESHOLDED_PIXELS / math.prod(shape)))
    solder, void = cv2.split(cv2.resize(logits, [math.ceil(side * zoom) for side in shape[::-1]]))
    # A large void can look like no joint at all, and still be known for a void.
    count, pieces = cv2.connectedComponents((np.maximum(solder, void) > 0).view(np.uint8))
    values = np.full(count, BACKGROUND, np.uint8)
    values[pieces[solder > _SURE_LOGIT]] = SOLDER
    mask = values[pieces]
    mask[(void > 0) & (mask > 0)] = VOID
    return cv2.resize(mask, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _in_view(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """All but the black that comes in from the border, with its soft edge."""
    labels = cv2.connectedComponents(((pixels <= _BLACK) & (mask == 0)).view(np.uint8))[1]
    outer = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    unseen = np.isin(labels, outer[outer > 0]).view(np.uint8)
    return cv2.dilate(unseen, None, iterations=max(2, max(mask.shape) // 200)) == 0
