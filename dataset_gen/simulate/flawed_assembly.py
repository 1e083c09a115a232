"""Puts parts on a bare board with known defects, and keeps an exact mask of their solder."""

from dataclasses import dataclass, replace

import numpy as np

from dataset_gen.board import Board, Component, Side
from dataset_gen.geometry import as_polygon, placement, transform
from dataset_gen.simulate.assembly import assemble, surface_height_mm
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.defects import PartTruth, Process, draw_truth
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.hardware import add_hardware
from dataset_gen.simulate.package import package_of
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.reflow import VOID_MARK, Stencil, reflowed
from dataset_gen.simulate.solder import Solder
from dataset_gen.terminals import Terminals

_VARIANTS = 2  # of each kind of part, so that like joints are not copies
_OVER_A_PAD = np.array([0, -0.3, 0.3, -0.3j, 0.3j])


@dataclass(frozen=True)
class Flaws:
    truths: list[PartTruth]
    solder_mask: np.ndarray  # on the canvas: 0 background, 1 solder, 2 void
    ball_mask: np.ndarray  # the same for the balls of arrays alone


def assemble_with_flaws(
    canvas: Canvas, board: Board, materials: Materials, process: Process, dice: Dice
) -> tuple[list[Component], Flaws]:
    """Draws all but the bare board. Gives the parts that are there, where they came to rest."""
    sides: dict[Side, Canvas] = {"top": replace(canvas), "bottom": replace(canvas)}
    marks, ball_marks, hardware = replace(canvas), replace(canvas), replace(canvas)
    solder, style_seed = Solder.random(materials, dice), dice.random()
    stencils: dict[tuple, Stencil] = {}
    fitted, truths, others = [], [], []
    for part in board.components:
        x0, y0, x1, y1 = part.box_xyxy_mm
        if not canvas.sees(*part.centre_mm, max(x1 - x0, y1 - y0) / 2 + 2):
            continue
        if not (part.fitted and len(terminals := Terminals.of(part))):
            others.append(part)
            continue
        package, to_board = package_of(replace(part, pads=terminals.pads))
        value = "" if part.class_name == "resistor" else part.value
        style = f"{style_seed} {part.footprint} {value} {package.reach[0]:.2f}"
        lands = np.round([land[:5] for land in package.lands], 2).tobytes()
        body_mm = round(package.length, 2), round(package.width, 2)
        key = style, lands, body_mm, dice.randrange(_VARIANTS)
        if key not in stencils:
            stencils[key] = Stencil.of(
                package, terminals.roles, canvas.px_per_mm, materials, solder, style
            )
        truths.append(truth := draw_truth(terminals, process, dice))
        rested, attached = _resting(truth, dice)
        to_package, height_mm = np.linalg.inv(to_board), surface_height_mm(board, part.side)
        in_package = to_package @ rested @ to_board
        joints_follow = np.eye(3) if truth.defect == "tombstone" else in_package
        metal, marked = reflowed(
            stencils[key], package, truth, to_package, joints_follow, attached, solder
        )
        sides[part.side].paste(metal, to_board, height_mm)
        marks.paste(marked, to_board, height_mm)
        if stencils[key].ball_mm and truth.defect != "missing":
            ball_marks.paste(marked, to_board, height_mm)
        if truth.defect != "missing":
            body = stencils[key].body
            body = body.filled(body.values / np.float32(np.linalg.det(rested)))
            sides[part.side].paste(body, rested @ to_board, height_mm)
            fitted.append(replace(part, body_mm=as_polygon(transform(rested, part.body_mm))))
    fitted += assemble(canvas, replace(board, components=tuple(others)), materials, dice)
    add_hardware(hardware, board, materials, dice)
    for truth in truths:
        side = truth.terminals.part.side
        beyond = (sides["top" if side == "bottom" else "bottom"], hardware)
        truth.cover_mm = _cover_mm(truth.terminals, beyond, surface_height_mm(board, side))
    for layer in (*sides.values(), hardware):
        canvas.copper_mm[...] += layer.copper_mm
    return fitted, Flaws(truths, _as_mask(marks), _as_mask(ball_marks))


def _as_mask(marks: Canvas) -> np.ndarray:
    return (marks.copper_mm > 0.5).astype(np.uint8) + (marks.copper_mm > VOID_MARK / 2)


def _resting(truth: PartTruth, dice: Dice) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that takes the part's shadow to where it falls, and which joints it touches."""
    terminals = truth.terminals
    attached = ~np.isin(truth.joint_defects, ("open", "missing_ball")) & (truth.defect != "missing")
    if truth.defect not in ("tombstone", "on_edge"):
        return terminals.matrix(truth.pose), attached
    foot, pivot = dice.randrange(2), terminals.pivot_mm
    frame = placement(pivot.real, pivot.imag, -np.angle(terminals.outward[foot], deg=True))
    if truth.defect == "on_edge":
        change = placement(0, dice.gauss(0, 0.05)) @ np.diag([1, dice.uniform(0.4, 0.65), 1])
    else:  # from upright to leaning
        attached[1 - foot], shortening = False, dice.uniform(0.3, 0.6)
        reach_mm = abs(terminals.centres_mm[foot] - pivot) * dice.uniform(1.3, 1.6)
        change = placement(reach_mm * (1 - shortening), 0, dice.gauss(0, 6))
        change = change @ np.diag([shortening, 1, 1])
    return frame @ change @ np.linalg.inv(frame), attached


def _cover_mm(terminals: Terminals, layers: tuple[Canvas, ...], height_mm: float) -> np.ndarray:
    """The thickness that lies over most of each pad."""
    sizes = terminals.lengths_mm[:, None], terminals.widths_mm[:, None]
    local = _OVER_A_PAD.real * sizes[0] + 1j * _OVER_A_PAD.imag * sizes[1]
    points = terminals.centres_mm[:, None] + local * terminals.outward[:, None]
    on_canvas = transform(layers[0].mm_to_px(height_mm), np.stack([points.real, points.imag], -1))
    x, y = np.moveaxis(on_canvas.astype(int).clip(0, np.array(layers[0].shape[::-1]) - 1), -1, 0)
    return np.sort(sum(layer.copper_mm[y, x] for layer in layers), axis=1)[:, 1]
