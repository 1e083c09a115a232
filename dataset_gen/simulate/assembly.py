"""Puts the parts and their solder on a bare board."""

import math
from dataclasses import replace

import numpy as np

from dataset_gen.board import Board, Component, Pad, Side
from dataset_gen.geometry import as_polygon, placement, transform
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land, package_of
from dataset_gen.simulate.packages import painter_for
from dataset_gen.simulate.packages.kit import Kit
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.sketch import Sketch
from dataset_gen.simulate.solder import Solder

_SKETCH_MARGIN_MM = 0.4
# How high the metal of a part reaches, as a share of its shorter side.
_TALLNESS = dict.fromkeys(("capacitor", "polar_capacitor", "inductor"), 0.5)
_TALLNESS |= dict.fromkeys(("connector", "switch", "other"), 0.3)
_TALLEST_MM = 8.0
_SLICE_STEP_MM, _MOST_SLICES = 0.1, 8
_RAISED_SHARE = 0.7  # of a tall part's metal


def surface_height_mm(board: Board, side: Side) -> float:
    return board.thickness_mm / 2 if side == "top" else -board.thickness_mm / 2


def assemble(canvas: Canvas, board: Board, materials: Materials, dice: Dice) -> list[Component]:
    """Draws what is fitted, and gives those parts with their bodies where they came to rest."""
    top = Solder.random(materials, dice)
    solders = {"top": top, "bottom": replace(top, print_mm=top.print_mm * dice.uniform(0.7, 1.4))}
    style_seed, sloppiness = dice.random(), dice.uniform(0.2, 1)
    fitted, bare_pads = [], list(board.loose_pads)
    for part in board.components:
        x0, y0, x1, y1 = part.box_xyxy_mm
        if not canvas.sees(*part.centre_mm, max(x1 - x0, y1 - y0) / 2 + 2):
            continue
        if not part.fitted:
            bare_pads += part.pads
            continue
        package, to_board = package_of(part)
        size = max(package.length, package.width)
        shift = [dice.gauss(0, sloppiness * min(0.04, size * 0.025)) for _ in "xy"]
        rested = to_board @ placement(shift[0], shift[1], dice.gauss(0, sloppiness * 2.5 / size))
        reach_x, reach_y = (reach + _SKETCH_MARGIN_MM for reach in package.reach)
        sketch = Sketch(reach_x, reach_y, canvas.px_per_mm)
        style = Dice(f"{style_seed} {part.footprint} {part.value} {package.reach[0]:.2f}")
        painter_for(package)(sketch, package, Kit(materials, style, solders[part.side]))
        # Makers differ in gauge and alloy by more than any painter's own ranges say.
        sketch.values = sketch.values.clip(0) * np.float32(style.log_uniform(0.8, 1.55))
        height = min(package.length, package.width, _TALLEST_MM) * _TALLNESS.get(part.class_name, 0)
        upward = 1 if part.side == "top" else -1
        _stand(canvas, sketch, rested, surface_height_mm(board, part.side), height * upward)
        body = transform(rested @ np.linalg.inv(to_board), part.body_mm)
        fitted.append(replace(part, body_mm=as_polygon(body)))
    # An empty land has reflowed paste, the thin coat of a solder finish, or nothing.
    coat = dice.weighted(
        {dice.uniform(1, 2.2): 5, dice.uniform(0.1, 0.6): 2, 0: 2 if fitted else 10}
    )
    reworked_share = dice.choice((0, 0, 0.05, 0.3))
    for pad in bare_pads:
        reworked = dice.chance(reworked_share)
        if (reworked or (coat and pad.pasted and not pad.hole)) and canvas.sees(
            pad.x_mm, pad.y_mm, 5
        ):
            _coat(canvas, board, pad, solders[pad.side], None if reworked else coat)
    return fitted


def _stand(
    canvas: Canvas, sketch: Sketch, to_board: np.ndarray, foot_mm: float, height_mm: float
) -> None:
    """A slanted ray sees a tall part as slices side by side. The lowest holds the solder too."""
    lean_mm = abs(height_mm) * math.hypot(*canvas.slant)
    slices = min(_MOST_SLICES, int(lean_mm / _SLICE_STEP_MM))
    if not slices:
        return canvas.paste(sketch, to_board, foot_mm)
    canvas.paste(sketch.filled(sketch.values * (1 - _RAISED_SHARE)), to_board, foot_mm)
    layer = sketch.filled(sketch.values * (_RAISED_SHARE / slices))
    for number in range(1, slices + 1):
        canvas.paste(layer, to_board, foot_mm + height_mm * number / slices)


def _coat(canvas: Canvas, board: Board, pad: Pad, solder: Solder, share: float | None) -> None:
    land = Land(
        0, 0, pad.width_mm, pad.height_mm, pad.hole.diameter_mm if pad.hole else 0, pad.shape
    )
    sketch = Sketch(land.w / 2 + 0.1, land.h / 2 + 0.1, canvas.px_per_mm)
    if share is None:
        solder.residue(sketch, land)
    else:
        (solder.drop if share > 0.4 else solder.film)(sketch, land, share)
    to_board = placement(pad.x_mm, pad.y_mm, pad.rotation_deg)
    canvas.paste(sketch, to_board, surface_height_mm(board, pad.side))
