"""An endless, repeatable supply of training pictures of procedural boards."""

from collections import Counter
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from dataset_gen.geometry import Point
from dataset_gen.simulate.defects import Process
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.machine import through_round_field
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import (
    MARGIN_MM,
    Projection,
    Simulated,
    project,
    random_slant,
    random_tilt_deg,
    random_turn_deg,
    view_matrix,
)

_CLOSE_UP_CLASSES = ("bga", "qfp", "qfn", "sop")
_LOOSE_PARTS_SHARE = 0.025
_ONE_SIDED_SHARE = 0.3
_ON_A_RARE_PART_SHARE = 0.4
_ENLARGED_SHARE, _ENLARGED_FROM_PX_PER_MM = 0.2, 12
_LEAST_PAD_PX = 7  # the mask of a smaller ball is too coarse to learn from
_VARIETY = {"connector": 5, "switch": 2.5, "sop": 1.5, "resistor": 0.01, "capacitor": 0.01}


@dataclass
class BoardPool:
    """The latest boards of a seeded sequence, each projected once and pictured many times."""

    seed: tuple[int, ...]
    size: int = 48
    _projections: dict[int, Projection] = field(default_factory=dict)

    def draw(self, newest: int, dice: Dice) -> Projection:
        """One of the boards up to number `newest`, whatever was drawn before."""
        number = dice.randint(max(0, newest - self.size + 1), newest)
        if number not in self._projections:
            self._projections = {
                kept: projection
                for kept, projection in self._projections.items()
                if kept > newest - self.size
            }
            self._projections[number] = self._project(number)
        return self._projections[number]

    def _project(self, number: int) -> Projection:
        rng = np.random.default_rng([*self.seed, number])
        board, dice = random_board(rng), Dice.of(rng)
        x0, y0, x1, y1 = board.box_xyxy_mm
        if dice.chance(_LOOSE_PARTS_SHARE):
            packages = tuple(
                part
                for part in board.components
                if part.class_name in _CLOSE_UP_CLASSES and part.fitted and part.side == "top"
            )
            board = replace(board, components=packages, loose_pads=(), holes=(), thickness_mm=0)
        view = (x0 - MARGIN_MM, y0 - MARGIN_MM, x1 + MARGIN_MM, y1 + MARGIN_MM)
        # Bare boards are often tilted to show their vias, which then look most like parts.
        for_vias = not any(part.fitted for part in board.components) and dice.chance(0.45)
        slant = random_slant(dice.uniform(15, 50) if for_vias else random_tilt_deg(dice), dice)
        return project(board, view, dice.uniform(24, 36), slant, dice)


@dataclass
class DefectPool(BoardPool):
    """Boards with defects. Their pictures have `truths` and a `solder_mask`."""

    process: Process | None = None  # by default each board has its own

    def _project(self, number: int) -> Projection:
        rng = np.random.default_rng([*self.seed, number])
        dice = Dice.of(rng)
        for _ in range(dice.choice((1, 4))):  # on real boards, balls are a third of the joints
            size_mm = dice.uniform(26, 42), dice.uniform(24, 34)
            board = random_board(rng, size_mm, bare_share=0, crowding=1.6)
            if any(part.class_name == "bga" and part.fitted for part in board.components):
                break
        if dice.chance(_ONE_SIDED_SHARE):
            top = tuple(part for part in board.components if part.side == "top")
            board = replace(board, components=top)
        good = min(0.8, dice.uniform(0.15, 1.4))
        process = self.process
        if process is None:
            # A network that never saw a solid ball finds a void in each.
            solid = min(1.0, dice.uniform(0.2, 1.5))
            process = Process(dice.uniform(0.06, 0.26), (0, good), (1.0, 3.0), solid)
        x0, y0, x1, y1 = board.box_xyxy_mm
        slant = random_slant(min(random_tilt_deg(dice), dice.uniform(5, 25)), dice)
        view = (x0 - 1, y0 - 1, x1 + 1, y1 + 1)
        return project(board, view, dice.uniform(28, 44), slant, dice, process)


def random_view(
    projection: Projection,
    size_px: tuple[int, int],
    px_per_mm: float,
    dice: Dice,
    raw: bool = False,
) -> Simulated:
    """A picture of anywhere on the board, often around a part of a class that is hard to learn."""
    x0, y0, x1, y1 = projection.view_xyxy_mm
    if projection.parts and dice.chance(_ON_A_RARE_PART_SHARE):
        counts = Counter(part.class_name for part in projection.parts)
        weights = [
            _VARIETY.get(p.class_name, 1) / counts[p.class_name] ** 0.5 for p in projection.parts
        ]
        x, y = dice.choices(projection.parts, weights)[0].centre_mm
        reach = min(size_px) / px_per_mm * 0.22
        near = (x + dice.within(reach), y + dice.within(reach))
        return _picture(projection, near, size_px, px_per_mm, dice, round_field=False, raw=raw)
    inset = min(size_px) / px_per_mm * 0.45
    centre = (
        (x0 + x1) / 2 + dice.within(max(0.0, (x1 - x0) / 2 - inset)),
        (y0 + y1) / 2 + dice.within(max(0.0, (y1 - y0) / 2 - inset)),
    )
    return _picture(projection, centre, size_px, px_per_mm, dice, dice.chance(0.03), raw)


def close_up(projection: Projection, size_px: tuple[int, int], dice: Dice) -> Simulated:
    """A picture that one IC about fills."""
    packages = [part for part in projection.parts if part.class_name in _CLOSE_UP_CLASSES]
    if not packages:
        return random_view(projection, size_px, dice.log_uniform(8, 30), dice)
    part = dice.choices(packages, [len(part.pads) for part in packages])[0]
    x0, y0, x1, y1 = part.box_xyxy_mm
    extent = max(x1 - x0, y1 - y0)
    px_per_mm = min(50.0, min(size_px) / extent * dice.log_uniform(0.65, 1.6))
    x, y = (middle + dice.gauss(0, extent * 0.12) for middle in part.centre_mm)
    return _picture(projection, (x, y), size_px, px_per_mm, dice, round_field=dice.chance(0.4))


def ball_view(projection: Projection, side_px: int, dice: Dice, raw: bool) -> Simulated | None:
    """Part of an array, if the board has one, enlarged as for inspection. Its mask is of balls."""
    least_mm = _LEAST_PAD_PX / projection.px_per_mm
    arrays = [
        p for p in projection.parts if p.class_name == "bga" and p.pads[0].width_mm > least_mm
    ]
    if not (arrays and projection.flaws):
        return None
    pad, size = dice.choice(dice.choice(arrays).pads), (side_px, side_px)
    px_per_mm, turn = min(dice.uniform(20, 30) / pad.width_mm, 110), random_turn_deg(dice)
    view = view_matrix((pad.x_mm, pad.y_mm), size, px_per_mm, turn, False, projection.slant)
    flaws = replace(projection.flaws, solder_mask=projection.flaws.ball_mask)
    zoom = dice.uniform(max(1, px_per_mm / 50), 2.6)
    return _enlarged(replace(projection, flaws=flaws), view, size, zoom, dice, raw)


def _enlarged(
    projection: Projection,
    view: np.ndarray,
    size_px: tuple[int, int],
    zoom: float,
    dice: Dice,
    raw: bool,
) -> Simulated:
    """Taken with fewer pixels and resized, so that its grain and halos are coarse."""
    width, height = (round(side / zoom) for side in size_px)
    growth = np.diag([size_px[0] / width, size_px[1] / height, 1])
    small = projection.radiograph(np.linalg.inv(growth) @ view, (width, height), dice, raw)
    mm_to_px = {side: growth @ matrix for side, matrix in small.mm_to_px.items()}
    return Simulated(
        cv2.resize(small.pixels, size_px, interpolation=cv2.INTER_CUBIC),
        small.parts.with_boxes(small.parts.boxes_xyxy_px * np.tile(growth.diagonal()[:2], 2)),
        mm_to_px,
        small.px_per_mm * zoom,
        small.truths,
        projection.solder_mask(mm_to_px["top"], size_px),
    )


def _picture(
    projection: Projection,
    centre_mm: Point,
    size_px: tuple[int, int],
    px_per_mm: float,
    dice: Dice,
    round_field: bool,
    raw: bool = False,
) -> Simulated:
    turn, mirrored = random_turn_deg(dice), dice.chance(0.5)
    view = view_matrix(centre_mm, size_px, px_per_mm, turn, mirrored, projection.slant)
    if px_per_mm > _ENLARGED_FROM_PX_PER_MM and dice.chance(_ENLARGED_SHARE):
        zoom = dice.uniform(1.2, min(2.2, px_per_mm / 7.5))
        picture = _enlarged(projection, view, size_px, zoom, dice, raw)
    else:
        picture = projection.radiograph(view, size_px, dice, raw)
    if round_field and not raw and picture.solder_mask is None:
        return replace(picture, parts=through_round_field(picture.pixels, picture.parts, dice))
    return picture
