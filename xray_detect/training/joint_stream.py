"""An endless, repeatable supply of simulated joints."""

from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.board import Board, Pad
from dataset_gen.geometry import placement
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.scene import Projection, Simulated, view_matrix
from dataset_gen.simulate.stream import DefectPool
from dataset_gen.terminals import Terminals
from xray_detect.inference.joint_readings import KINDS
from xray_detect.inference.joint_views import JointViews, Sampler
from xray_detect.models.joint_layout import MOVE_UNITS
from xray_detect.training.joint_examples import LABEL_NAMES, Examples, labels_of

_PICTURES_PER_BOARD, _PICTURES_PER_STEP, _PICTURES_KEPT = 5, 2, 96
_BOARDS_KEPT = 16
_UNDESIGNED_SHARE = 0.08
_RAW_SHARE = 0.35
_MISDRAWN_SHARE = 0.025  # of small parts
_OFF_THE_PAD = 1.0  # in pad widths: a part that lies further off is missing
_SUBTLE = (*KINDS, "on_edge")  # these are drawn more often
_HIDDEN, _MISSING = LABEL_NAMES.index("hidden"), LABEL_NAMES.index("missing")


class SimulatedJoints:
    def __init__(self, seed: int) -> None:
        self._seed, self._boards = seed, DefectPool((seed, 2000), _BOARDS_KEPT)
        self._pictures: dict[int, Examples | None] = {}
        self._layouts: dict[tuple[int, bool], tuple[Projection, JointViews, np.ndarray]] = {}

    def for_step(self, step: int) -> list[Examples]:
        numbers = range(step * _PICTURES_PER_STEP, step * _PICTURES_PER_STEP + _PICTURES_KEPT)
        self._pictures = {n: self._pictures.get(n) or self._picture(n) for n in numbers}
        return [examples for examples in self._pictures.values() if examples]

    def _picture(self, number: int) -> Examples | None:
        dice = Dice(f"{self._seed} joints {number}")
        projection = self._boards.draw(number // _PICTURES_PER_BOARD + 3, dice)
        if not (projection.flaws and projection.flaws.truths):
            return None
        key = id(projection), not dice.chance(_UNDESIGNED_SHARE)
        if key not in self._layouts:  # it holds the projection, so that no other gets its id
            self._layouts = dict(list(self._layouts.items())[-2 * _BOARDS_KEPT :])
            self._layouts[key] = projection, *_layout(projection, designed=key[1])
        return _examples(*self._layouts[key], dice)


def _layout(projection: Projection, designed: bool) -> tuple[JointViews, np.ndarray]:
    assert projection.flaws is not None
    truths, board = projection.flaws.truths, projection.board
    parts = [truth.terminals for truth in truths]
    if not designed:
        dice = Dice(len(parts))
        parts = [_as_seen(each, dice) for each in parts]
        pads = tuple(pad for each in parts for pad in each.pads)
        board = Board("", loose_pads=pads, outline_mm=board.outline_mm)
    views = JointViews(board, parts, designed)
    return views, labels_of(truths, views)


def _as_seen(terminals: Terminals, dice: Dice) -> Terminals:
    """With pads as a mask of the solder would suggest them."""
    along, across = dice.uniform(0.55, 1.1), dice.uniform(0.75, 1.2)
    lengths = terminals.lengths_mm * along * dice.arrays.normal(1, 0.07, len(terminals))
    widths = terminals.widths_mm * across * dice.arrays.normal(1, 0.07, len(terminals))
    outward = dice.uniform(-0.3, 0.5) * (terminals.lengths_mm - lengths) * terminals.outward
    centres, turns = terminals.centres_mm + outward, -np.angle(terminals.outward, deg=True)
    pads = tuple(
        Pad("", centre.real, centre.imag, length, width, turn, side=terminals.part.side)
        for centre, length, width, turn in zip(centres, lengths, widths, turns)
    )
    part = replace(terminals.part, value="")
    return Terminals(part, pads, terminals.roles, centres, terminals.outward, lengths, widths)


def whole_picture(projection: Projection, px_per_mm: float, dice: Dice) -> Simulated:
    x0, y0, x1, y1 = projection.view_xyxy_mm
    size = round((x1 - x0) * px_per_mm), round((y1 - y0) * px_per_mm)
    centre, turn = ((x0 + x1) / 2, (y0 + y1) / 2), dice.choice((0, 180)) + dice.gauss(0, 1)
    view = view_matrix(centre, size, px_per_mm, turn, dice.chance(0.5), projection.slant)
    return projection.radiograph(view, size, dice, raw=dice.chance(_RAW_SHARE))


def _examples(
    projection: Projection, views: JointViews, labels: np.ndarray, dice: Dice
) -> Examples:
    px_per_mm = dice.log_uniform(*dice.choice(((8, 16), (12, 30), (24, 46))))
    picture = whole_picture(projection, px_per_mm, dice)

    error_px = 0.1 + 0.008 * px_per_mm  # of registration
    matrices = {
        side: placement(dice.gauss(0, error_px), dice.gauss(0, error_px)) @ matrix
        for side, matrix in picture.mm_to_px.items()
    }
    labels, rows = labels.copy(), np.arange(len(labels))
    if picture.pixels.dtype == np.uint8 and dice.chance(0.3):
        blotted = _blot(picture.pixels, dice)
        x, y = (
            views.frames_px(matrices, rows)[:, 0]
            .astype(int)
            .clip(0, np.array(picture.pixels.shape[::-1]) - 1)
            .T
        )
        labels[:, _HIDDEN] = np.maximum(labels[:, _HIDDEN], blotted[y, x])
    weights = (np.bincount(views.owners).clip(32) / 32)[views.owners] ** -0.5
    kinds = [truth.defect or kind for truth in picture.truths for kind in truth.joint_defects]
    weights[np.isin(kinds, _SUBTLE)] *= 2.5
    shifts = _misdraw(views, labels, dice) if views.designed else 0j
    image = Sampler.of_radiograph(picture.pixels, False, px_per_mm)
    inputs = views.inputs(image, matrices, rows, shifts).astype(np.float16)
    return Examples(inputs, labels, weights)


def _misdraw(views: JointViews, labels: np.ndarray, dice: Dice) -> np.ndarray:
    """Has the design put a few small parts beside their true pads. Gives each view's shift."""
    counts, numbers = np.bincount(views.owners), dice.arrays
    chosen = (numbers.random(len(counts)) < _MISDRAWN_SHARE) & (counts <= 6)
    widths = numbers.uniform(-2.4, 2.4, len(counts)) * chosen
    aside_mm = np.array([each.widths_mm[0] * each.outward[0] * 1j for each in views.parts])
    shifts = (widths * aside_mm * np.exp(1j * numbers.normal(0, 0.3, len(counts))))[views.owners]
    rows = np.flatnonzero(chosen[views.owners])
    local = shifts[rows] / views.outward[rows]
    shift = np.column_stack([local.real, local.imag]) / views.spans_mm[rows] * MOVE_UNITS
    moves, far = labels[rows, :2] - shift, abs(widths[views.owners[rows]]) > _OFF_THE_PAD
    labels[rows] = np.nan
    labels[rows[~far], :2], labels[rows[far], _MISSING] = moves[~far], 1
    return shifts


def _blot(pixels: np.ndarray, dice: Dice) -> np.ndarray:
    """Lays something nearly opaque, or burnt out, over part of a picture. Gives where."""
    rows, columns = pixels.shape
    where = np.zeros(pixels.shape, np.float32)
    x, y = dice.randrange(columns), dice.randrange(rows)
    where[
        y : y + int(rows * dice.uniform(0.1, 0.4)), x : x + int(columns * dice.uniform(0.1, 0.4))
    ] = 1
    level = dice.weighted({0.0: 2, dice.uniform(0, 60): 4, dice.uniform(0, 255): 1, 255.0: 1})
    left = level + (pixels - np.float32(pixels.mean())) * dice.uniform(0, 0.05)
    left += dice.arrays.standard_normal(pixels.shape, np.float32) * dice.uniform(0, 3)
    where = cv2.blur(where, (3, 3))
    pixels[...] = (pixels + where * (left - pixels)).clip(0, 255)
    return where
