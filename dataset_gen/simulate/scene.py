"""A board under the beam, and radiographs taken of it.

Projecting is the slow step and taking a picture the quick one, so training takes many pictures of
each projection.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from dataset_gen.board import Board, Component, Side
from dataset_gen.detections import Detections
from dataset_gen.geometry import BoxXYXY, Point, bounds, placement, rectangle, transform
from dataset_gen.simulate.assembly import assemble, surface_height_mm
from dataset_gen.simulate.canvas import Canvas, warp
from dataset_gen.simulate.copper import draw_bare_board
from dataset_gen.simulate.defects import PartTruth, Process
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.flawed_assembly import Flaws, assemble_with_flaws
from dataset_gen.simulate.hardware import add_hardware
from dataset_gen.simulate.machine import expose, expose_raw, through_round_field
from dataset_gen.simulate.physics import Beam

SIDES: tuple[Side, Side] = ("top", "bottom")
MARGIN_MM = 3.0
_OPEN_BEAM = 65535
_MIN_RENDER_PX_PER_MM = 24.0  # below this, tracks and lead frames lose their shape
_LEVEL_COUNT = 4


@dataclass(frozen=True)
class Simulated:
    pixels: np.ndarray  # 8 bits or, if raw, 16; dense material dark
    parts: Detections
    mm_to_px: dict[Side, np.ndarray]
    px_per_mm: float
    truths: Sequence[PartTruth] = ()  # this and the mask only of a board with a `Process`
    solder_mask: np.ndarray | None = None  # 0 background, 1 solder, 2 void


@dataclass(frozen=True)
class Projection:
    levels: list[np.ndarray]  # transmission in 16 bits, each level half the size of the last
    px_per_mm: float  # of the first level
    mm_to_px: dict[Side, np.ndarray]
    view_xyxy_mm: BoxXYXY
    slant: Point
    parts: list[Component]
    board: Board
    flaws: Flaws | None = None

    @cached_property
    def reference(self) -> np.ndarray:
        return _sample_levels(self.levels[1])

    @cached_property
    def _outlines_px(self) -> tuple[Detections, np.ndarray, np.ndarray]:
        """The parts, all their outline points in one array, and where each part's points start."""
        matrices = [self.mm_to_px[part.side] for part in self.parts]
        hulls = [cv2.convexHull(part.extent_mm.astype(np.float32))[:, 0] for part in self.parts]
        points = np.concatenate([np.empty((0, 2)), *map(transform, matrices, hulls)])
        starts = np.cumsum([0, *map(len, hulls)])[:-1]
        return Detections.of_components(self.parts, matrices), points, starts

    def radiograph(
        self, view: np.ndarray, size_px: tuple[int, int], dice: Dice, raw: bool = False
    ) -> Simulated:
        """A picture through `view`, an affine matrix from the board's middle plane to pixels."""
        middle = (self.mm_to_px["top"] + self.mm_to_px["bottom"]) / 2
        matrix = view @ np.linalg.inv(middle)
        zoom = math.sqrt(abs(np.linalg.det(matrix)))
        level = min(max(0, int(math.log2(1.15 / zoom))), _LEVEL_COUNT - 1)
        from_level = matrix @ placement(0, 0, scale=2**level)
        seen = warp(self.levels[level], from_level, size_px, _OPEN_BEAM)
        own_window = dice.chance(0.35) and np.ptp(seen[::8, ::8]) > _OPEN_BEAM / 10
        reference = _sample_levels(seen) if own_window else self.reference
        transmission = seen * np.float32(1 / _OPEN_BEAM)
        pixels = expose_raw(transmission, dice) if raw else expose(transmission, reference, dice)
        parts, points, starts = self._outlines_px
        if len(parts):
            mapped = transform(matrix, points)
            corners = np.minimum.reduceat(mapped, starts), np.maximum.reduceat(mapped, starts)
            parts = parts.with_boxes(np.hstack(corners)).clipped((0, 0, *size_px))
        mm_to_px = {side: matrix @ self.mm_to_px[side] for side in SIDES}
        truths = self.flaws.truths if self.flaws else ()
        mask = self.solder_mask(mm_to_px["top"], size_px)
        return Simulated(pixels, parts, mm_to_px, zoom * self.px_per_mm, truths, mask)

    def solder_mask(self, top_to_px: np.ndarray, size_px: tuple[int, int]) -> np.ndarray | None:
        """Of a picture, given by where it has the board's top side."""
        if self.flaws is None:
            return None
        matrix = top_to_px @ np.linalg.inv(self.mm_to_px["top"])
        return warp(self.flaws.solder_mask, matrix, size_px, interpolation=cv2.INTER_NEAREST)


def _sample_levels(transmission: np.ndarray) -> np.ndarray:
    step = max(1, int(math.sqrt(transmission.size / 4000)))
    return np.sort(transmission[::step, ::step], axis=None) / np.float32(_OPEN_BEAM)


def random_turn_deg(dice: Dice) -> float:
    """Operators mostly lay a board about square to the detector."""
    askew = dice.weighted({0.0: 6, dice.gauss(0, 2): 3, dice.uniform(0, 90): 1})
    return dice.choice((0, 90, 180, 270)) + askew


def random_tilt_deg(dice: Dice) -> float:
    """A cone beam is a little slanted nearly everywhere; oblique views are rare."""
    return dice.weighted(
        {dice.uniform(0, 3): 7, dice.uniform(3, 12): 2.3, dice.uniform(12, 45): 0.7}
    )


def random_slant(tilt_deg: float, dice: Dice) -> Point:
    azimuth, run = dice.uniform(0, 2 * math.pi), math.tan(math.radians(tilt_deg))
    return run * math.cos(azimuth), run * math.sin(azimuth)


def project(
    board: Board,
    view_xyxy_mm: BoxXYXY,
    px_per_mm: float,
    slant: Point,
    dice: Dice,
    process: Process | None = None,
) -> Projection:
    beam = Beam(dice.uniform(45, 130), dice.log_uniform(0.4, 5), dice.random())
    canvas = Canvas(view_xyxy_mm, px_per_mm, slant)
    if board.thickness_mm:  # without, the parts lie loose
        draw_bare_board(canvas, board, beam.materials, dice)
    if process:
        parts, flaws = assemble_with_flaws(canvas, board, beam.materials, process, dice)
    else:
        parts, flaws = assemble(canvas, board, beam.materials, dice), None
        add_hardware(canvas, board, beam.materials, dice)
    levels = [(beam.transmission(canvas.copper_mm) * _OPEN_BEAM).astype(np.uint16)]
    for _ in range(_LEVEL_COUNT - 1):
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    mm_to_px = {side: canvas.mm_to_px(surface_height_mm(board, side)) for side in SIDES}
    return Projection(levels, px_per_mm, mm_to_px, view_xyxy_mm, slant, parts, board, flaws)


def view_matrix(
    centre_mm: Point,
    size_px: tuple[int, int],
    px_per_mm: float,
    rotation_deg: float = 0.0,
    mirrored: bool = False,
    slant: Point = (0.0, 0.0),
) -> np.ndarray:
    """From the board to a picture that is centred on a point, and shortened along the slant."""
    along = placement(0, 0, math.degrees(math.atan2(slant[1], slant[0])))
    shortening = along.T @ np.diag([1 / math.hypot(1, *slant), 1, 1]) @ along
    mirror = np.diag([-1 if mirrored else 1, 1, 1])
    to_picture = placement(size_px[0] / 2, size_px[1] / 2, rotation_deg, px_per_mm)
    return to_picture @ mirror @ shortening @ placement(-centre_mm[0], -centre_mm[1])


def simulate(
    board: Board,
    rng: np.random.Generator,
    px_per_mm: float = 12.0,
    tilt_deg: float = 0.0,
    rotation_deg: float = 0.0,
    mirrored: bool = False,
    max_side_px: int = 2048,
    round_field: bool = False,
    defect_share: float | None = None,
    raw: bool = False,
) -> Simulated:
    """One radiograph of the whole board or, if that is over `max_side_px`, of a random part.

    With a `defect_share`, even one of 0, the picture comes with the truth about each joint.
    """
    dice = Dice.of(rng)
    slant = random_slant(tilt_deg, dice)
    x0, y0, x1, y1 = board.box_xyxy_mm
    centre = ((x0 + x1) / 2, (y0 + y1) / 2)
    framed = rectangle(*centre, x1 - x0 + 2 * MARGIN_MM, y1 - y0 + 2 * MARGIN_MM)
    view = view_matrix(centre, (0, 0), px_per_mm, rotation_deg, mirrored, slant)
    whole_px = np.ptp(transform(view, framed), axis=0)
    width, height = np.minimum(whole_px.round(), max_side_px).astype(int).tolist()
    spare_x, spare_y = (whole_px - (width, height)) / 2
    view = placement(width / 2 + dice.within(spare_x), height / 2 + dice.within(spare_y)) @ view
    frame = rectangle(width / 2, height / 2, width + 4, height + 4)
    seen_mm = bounds(transform(np.linalg.inv(view), frame))
    render_px_per_mm = max(_MIN_RENDER_PX_PER_MM, px_per_mm * 1.5)
    process = None if defect_share is None else Process(defect_share)
    projection = project(board, seen_mm, render_px_per_mm, slant, dice, process)
    picture = projection.radiograph(view, (width, height), dice, raw)
    parts = picture.parts
    if round_field:
        parts = through_round_field(picture.pixels, parts, dice)
    return replace(picture, parts=parts, px_per_mm=px_per_mm)
