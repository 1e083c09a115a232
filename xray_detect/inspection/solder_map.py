"""Finds solder and voids in a radiograph, and tells close-ups of solder from other pictures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from scipy.special import softmax

from dataset_gen.errors import UsageError
from dataset_gen.window import as_on_a_screen, to_8_bit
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
_KINDS_OF_NEGATIVE = ("inverted", "close_up", "board", "other")
_BOARD_PX_PER_MM = (16.0, 32.0)  # other scales are brought into this range
_MAX_ENLARGEMENT = 2.5
_TILE_PX, _TILE_MARGIN_PX = 896, 64
_GLANCE_SIDES_PX = (192, 256)
# A pad's outline shows best from afar and its small voids from close by: for each side of the
# working picture, its weight in the two maps.
_PAD_SIDES_PX = {160: (1.0, 0.0), 224: (1.0, 1.0), 288: (1.0, 1.0), 416: (0.0, 1.5)}
_BALL_DIAMETERS_PX = (26, 36)
_BOARD_BALL_PX, _MOAT_SHARE = 30, 0.15  # of its diameter, around a ball
_MOST_THRESHOLDED_PIXELS = 8e6
_SMALLEST_SIDE_PX, _SMALLEST_WORKING_PX = 32, 96
_POSSIBLE, _LIKELY, _CERTAIN = 0.25, 0.55, 0.85  # probabilities
_NO_VOIDS_SHARE = 0.002
_SURE_LOGIT = 0.8  # a piece of solder that is nowhere as sure as this is dropped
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
            return self._close_up_masks(pixels)[0]
        zoom = min(float(np.clip(px_per_mm, *_BOARD_PX_PER_MM)) / px_per_mm, _MAX_ENLARGEMENT)
        return self._tiled(pixels, zoom, _BOARD_MAPS)

    def redraw_balls(
        self, mask: np.ndarray, pixels: np.ndarray, dense_is_bright: bool, ball_px: float
    ) -> None:
        """Maps one array in its own window and at its own scale, apart from joints behind it."""
        zoom = min(_BOARD_BALL_PX / ball_px, _MAX_ENLARGEMENT)
        balls = self._tiled(as_on_a_screen(pixels, dense_is_bright), zoom, _CLOSE_UP_MAPS)
        reach = 2 * math.ceil(ball_px * _MOAT_SHARE) + 1
        moat = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach))
        np.copyto(mask, balls, where=cv2.dilate(balls, moat) > 0)

    def close_up(self, pixels: np.ndarray) -> CloseUp | None:
        """Takes any depth and either polarity. None unless it shows pads or balls from close by."""
        if min(pixels.shape) < _SMALLEST_SIDE_PX:
            return None
        given, pixels = pixels, to_8_bit(pixels)
        # Enlarged much, a small picture of one ball is a blur that could be anything.
        sides = {min(side, max(128, math.sqrt(pixels.size))) for side in _GLANCE_SIDES_PX}
        kinds = self._kinds([_fitted(pixels, side) for side in sides])
        confidence = kinds["close_up"] + kinds["inverted"]
        bright = kinds["inverted"] > kinds["close_up"]
        doubtful = confidence < _LIKELY or kinds["other"] > _POSSIBLE
        if doubtful or confidence < self._board_from_close_by(pixels):
            return None
        mask, in_view = self._close_up_masks(as_on_a_screen(given, bright))
        # Voids mark a slab as solder; without them it might be any piece of metal.
        plain = np.count_nonzero(mask == VOID) <= _NO_VOIDS_SHARE * np.count_nonzero(mask)
        if not mask.any() or (plain and confidence < _CERTAIN):
            return None
        return CloseUp(mask, in_view, bright, confidence)

    def _kinds(self, pictures: list[np.ndarray]) -> dict[str, float]:
        """Mean probabilities. Negatives count too, so that neither polarity is favoured."""
        votes = []
        for picture in pictures:
            views = np.stack([picture, picture[::-1, ::-1]])
            for order, batch in ((PICTURE_KINDS, views), (_KINDS_OF_NEGATIVE, ~views)):
                logits = self._outputs(batch)[:, len(MAPS) :, 0, 0].mean(axis=0)
                votes.append(dict(zip(order, softmax(logits).tolist())))
        return {kind: fmean(vote[kind] for vote in votes) for kind in PICTURE_KINDS}

    def _board_from_close_by(self, pixels: np.ndarray) -> float:
        """How much pieces of it look like a board. From afar one can pass for a pad with voids."""
        side = _GLANCE_SIDES_PX[0]
        if min(pixels.shape) < 2 * side:
            return 0.0
        rows, columns = (length // 5 for length in pixels.shape)
        corners = product((rows, 3 * rows), (columns, 3 * columns))
        crops = [_fitted(pixels[y : y + rows, x : x + columns], side) for y, x in corners]
        return self._kinds(crops)["board"]

    def _close_up_masks(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pads are seen whole. Balls are then looked at again, at the size that suits them."""
        mask = _as_mask(self._averaged(pixels, _PAD_SIDES_PX), pixels.shape)
        if not (ball_px := usual_ball_px(find_blobs(mask))):
            blanked = _blanked((pixels <= _BLACK) & (mask == 0), 0)
            return mask, _clear_of(blanked, max(mask.shape) / 200)
        # From close by, a black bar looks like a pad.
        blanked = _blanked(pixels <= _BLACK, 3 * ball_px)
        zooms = [min(wanted / ball_px, _MAX_ENLARGEMENT) for wanted in _BALL_DIAMETERS_PX]
        sides = [max(_SMALLEST_WORKING_PX, int(math.sqrt(pixels.size) * zoom)) for zoom in zooms]
        if sides[-1] > _TILE_PX:
            mask = self._tiled(pixels, zooms[0], _CLOSE_UP_MAPS)
        else:
            mask = _as_mask(self._averaged(pixels, dict.fromkeys(sides, (1, 1))), pixels.shape)
        in_view = _clear_of(blanked, ball_px / 4)
        return mask * in_view, in_view

    def _averaged(
        self, pixels: np.ndarray, sides_px: Mapping[int, tuple[float, float]]
    ) -> np.ndarray:
        """Logits over several sizes and all eight ways up, so that a turned file agrees."""
        size, means = _fitted(pixels, max(sides_px)).shape[::-1], []
        for side, weights in sides_px.items():
            fitted, uprights = _fitted(pixels, side), []
            for turns, step in product(range(4), (1, -1)):
                logits = self._outputs(np.rot90(fitted[::step], turns)[None])[0, _CLOSE_UP_MAPS]
                uprights.append(np.rot90(logits.transpose(1, 2, 0), -turns)[::step])
            means.append(
                cv2.resize(np.mean(uprights, axis=0) * np.array(weights, np.float32), size)
            )
        return np.sum(means, axis=0) / np.sum(list(sides_px.values()), axis=0, dtype=np.float32)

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


def _blanked(black: np.ndarray, least_px: float) -> np.ndarray:
    """Bars, and the corners of a round field: black that comes in from the border."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(black.view(np.uint8))
    chosen = np.zeros(len(stats), bool)
    chosen[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    chosen &= stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) > least_px
    return chosen[labels] & black


def _clear_of(blanked: np.ndarray, margin_px: float) -> np.ndarray:
    """The margin takes in the soft edge, which hides part of any joint that reaches it."""
    return cv2.dilate(blanked.view(np.uint8), None, iterations=max(2, round(margin_px))) == 0
