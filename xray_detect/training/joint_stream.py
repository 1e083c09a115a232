"""An endless, repeatable supply of simulated joints."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from dataset_gen.board import Board, Pad
from dataset_gen.designs.lands import shifted
from dataset_gen.geometry import placement
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.scene import Projection, Simulated, view_matrix
from dataset_gen.simulate.stream import DefectPool
from dataset_gen.terminals import Terminals
from xray_detect.inference.joint_readings import KINDS
from xray_detect.inference.joint_views import JointViews, Sampler
from xray_detect.models.joint_layout import MOVE_UNITS
from xray_detect.training.joint_examples import LABEL_NAMES, Examples, labels_of

# A few draws teach the network a joint by heart, so each is drawn about once, from a large pool.
_PICTURES_PER_BOARD, _DRAWS_PER_BOARD = 2, 320
_FIRST_BOARDS, _BOARDS_KEPT = 20, 320  # a board takes 12 MB
_UNDESIGNED_SHARE = 0.08
_RAW_SHARE = 0.35
_MISDRAWN_SHARE = 0.035  # of small parts
_OFF_THE_PAD = 1.0  # in pad widths: a part that lies further off is missing
_SUBTLE = (*KINDS, "on_edge")  # these are drawn more often
_HIDDEN, _MISSING = LABEL_NAMES.index("hidden"), LABEL_NAMES.index("missing")


class SimulatedJoints:
    def __init__(self, seed: int, batch_size: int, lanes: int) -> None:
        self._seed, self._projections = seed, DefectPool((seed, 2000), 1)
        self._batch_size, self._kept = batch_size, max(_FIRST_BOARDS, _BOARDS_KEPT // lanes)
        self._boards: dict[int, list[Examples]] = {}

    def for_step(self, step: int) -> list[Examples]:
        end = _FIRST_BOARDS + step * self._batch_size // _DRAWS_PER_BOARD
        self._boards = {
            number: self._boards[number] if number in self._boards else self._pictures(number)
            for number in range(max(0, end - self._kept), end)
        }
        return [examples for pictures in self._boards.values() for examples in pictures]

    def _pictures(self, number: int) -> list[Examples]:
        dice = Dice(f"{self._seed} joints {number}")
        projection = self._projections.draw(number, dice)
        if not (projection.flaws and projection.flaws.truths):
            return []
        layout = _layout(projection, not dice.chance(_UNDESIGNED_SHARE), dice)
        return [_examples(projection, *layout, dice) for _ in range(_PICTURES_PER_BOARD)]


def _layout(projection: Projection, designed: bool, dice: Dice) -> tuple[JointViews, np.ndarray]:
    assert projection.flaws is not None
    truths, board = projection.flaws.truths, projection.board
    parts = [truth.terminals for truth in truths]
    if not designed:
        parts = [_as_seen(each, dice) for each in parts]
        pads = tuple(pad for each in parts for pad in each.pads)
        views = JointViews(Board("", loose_pads=pads, outline_mm=board.outline_mm), parts, False)
        return views, labels_of(truths, views)
    shifts = [_misdrawing(each, dice) for each in parts]
    parts = [_shifted(each, shift) if shift else each for each, shift in zip(parts, shifts)]
    drawn = {each.part.ref: each.part for each in parts}
    components = tuple(drawn.get(part.ref, part) for part in board.components)
    views = JointViews(replace(board, components=components), parts)
    labels = labels_of(truths, views)
    for number in np.flatnonzero(shifts).tolist():
        _relabel(labels, views, number, shifts[number])
    return views, labels


def _misdrawing(terminals: Terminals, dice: Dice) -> complex:
    """The design puts a few small parts beside their true pads, by so many mm."""
    if len(terminals) > 6 or not dice.chance(_MISDRAWN_SHARE):
        return 0j
    aside_mm = terminals.widths_mm[0] * terminals.outward[0] * 1j
    return dice.within(2.4) * aside_mm * np.exp(1j * dice.gauss(0, 0.3))


def _shifted(terminals: Terminals, shift_mm: complex) -> Terminals:
    part = shifted(terminals.part, shift_mm)
    return replace(terminals, part=part, centres_mm=terminals.centres_mm + shift_mm)


def _relabel(labels: np.ndarray, views: JointViews, number: int, shift_mm: complex) -> None:
    rows, widths = views.rows_of(number), abs(shift_mm) / views.parts[number].widths_mm[0]
    local = shift_mm / views.outward[rows]
    shift = np.column_stack([local.real, local.imag]) / views.spans_mm[rows] * MOVE_UNITS
    moves = labels[rows, :2] - shift
    labels[rows] = np.nan
    if widths > _OFF_THE_PAD:
        labels[rows, _MISSING] = 1
    else:
        labels[rows, :2] = moves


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

    error_px = 0.1 + 0.013 * px_per_mm  # registration misses the parallax of a slight tilt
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
    image = Sampler.of_radiograph(picture.pixels, False, px_per_mm)
    inputs = views.inputs(image, matrices, rows)
    return Examples(torch.from_numpy(inputs).half().numpy(), labels, weights)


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
