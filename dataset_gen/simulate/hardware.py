"""What lies in the beam and is no component: screws, wires, shields, cells and the enclosure."""

import math

import numpy as np
from scipy.interpolate import CubicSpline

from dataset_gen.board import Board
from dataset_gen.geometry import placement
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.sketch import Sketch

_LARGE_THINGS_PX_PER_MM = 12.0  # they are out of focus, and cost by their area
_PLUG_STEP_MM = 0.07  # between the slices of a via that is seen from the side


def add_hardware(canvas: Canvas, board: Board, materials: Materials, dice: Dice) -> None:
    if dice.chance(0.45):
        for hole in board.holes:
            if 1.5 < hole.diameter_mm < 4.5 and not hole.length_mm:
                screw = _screw(hole.diameter_mm, canvas.px_per_mm, materials, dice)
                canvas.paste(screw, placement(hole.x_mm, hole.y_mm, dice.uniform(0, 90)))
    if dice.chance(0.12):
        _plug_vias(canvas, board, materials, dice)
    x0, y0, x1, y1 = board.box_xyxy_mm
    things = [(_shield, 0.12), (_wire, 0.15), (_wire, 0.08), (_enclosure, 0.12)]
    for draw, probability in [*things, (_cell, 0.04), (_ribbon, 0.04), (_spring, 0.03)]:
        if dice.chance(probability):
            turn = dice.uniform(0, 360) if draw is _wire else dice.choice((0, 90))
            place = placement(dice.uniform(x0, x1), dice.uniform(y0, y1), turn)
            canvas.paste(draw(materials, dice), place)


def _plug_vias(canvas: Canvas, board: Board, m: Materials, dice: Dice) -> None:
    """A wave, or a solder finish, leaves solder in open vias. They then look much like balls."""
    share, fullest = dice.uniform(0.1, 1), dice.uniform(0.3, 1)
    for via in board.vias:
        if canvas.sees(via.x_mm, via.y_mm, 2) and dice.chance(share):
            depth_mm = board.thickness_mm * fullest * dice.uniform(0.5, 1)
            slices = 1 + int(depth_mm * math.hypot(*canvas.slant) / _PLUG_STEP_MM)
            plug = Sketch(via.drill_mm + 0.1, via.drill_mm + 0.1, canvas.px_per_mm)
            plug.disc(m.tin * depth_mm / slices, 0, 0, via.drill_mm)
            for height_mm in np.linspace(0, depth_mm, slices) - board.thickness_mm / 2:
                canvas.paste(plug, placement(via.x_mm, via.y_mm), height_mm)


def _screw(hole_mm: float, px_per_mm: float, m: Materials, dice: Dice) -> Sketch:
    head = hole_mm * dice.uniform(1.3, 1.9)
    sketch = Sketch(head, head, px_per_mm)
    sketch.pillow(dice.uniform(0.3, 1.5) * m.steel, 0, 0, head, head, head * dice.random() / 4, 1)
    shank = hole_mm * dice.uniform(0.6, 0.9)
    sketch.pillow(dice.uniform(1.5, 5) * m.steel, 0, 0, shank, shank, shank / 4, 1)
    sketch.ring(dice.uniform(0, 0.5) * m.steel, 0, 0, shank * 1.3, dice.uniform(0.05, 0.4))
    for side in (sketch, sketch.turned(1)):
        side.dome(-0.25 * m.steel, 0, 0, head * 0.6, head * 0.15)
    if dice.chance(0.4):
        sketch.ring(5 * m.plastic, 0, 0, head * 1.6, head * 0.4)
    return sketch


def _shield(m: Materials, dice: Dice) -> Sketch:
    w, h = dice.uniform(14, 32), dice.uniform(12, 26)
    sketch = Sketch(w / 2 + 1, h / 2 + 1, _LARGE_THINGS_PX_PER_MM)
    lid, pitch = sketch.sheet(), dice.uniform(2.5, 6)
    lid.box(1, 0, 0, w, h, 0.05)
    if dice.chance(0.6):
        for x in np.arange(pitch - w / 2, w / 2 - 1, pitch):
            for y in np.arange(pitch - h / 2, h / 2 - 1, pitch):
                lid.disc(-1, x, y, pitch * 0.3)
    sketch.lay(dice.uniform(0.08, 0.2) * m.steel, lid)
    sketch.frame(1.5 * m.steel, 0, 0, w, h, 0.2, 0.05)
    sketch.frame(0.06 * m.tin, 0, 0, w + 0.6, h + 0.6, 0.8, 0.05)
    return sketch


def _wire(m: Materials, dice: Dice) -> Sketch:
    sketch = Sketch(25, 10, _LARGE_THINGS_PX_PER_MM)
    xs = np.linspace(-24, 24, 200)
    ys = CubicSpline(np.linspace(-24, 24, 5), dice.arrays.uniform(-6, 6, 5))(xs)
    gauge = dice.uniform(0.25, 1.1)
    sketch.strokes(gauge * 2 * m.plastic, [np.column_stack([xs, ys])], gauge * 2)
    for phase in range(5):
        strand = np.column_stack([xs, ys + gauge * 0.35 * np.sin(xs + phase * 1.26)])
        sketch.strokes(gauge * 0.3 * m.copper, [strand], gauge * 0.35)
    sketch.dome(0.5 * m.tin, xs[2], ys[2], 1.8, 1.5)
    return sketch


def _cell(m: Materials, dice: Dice) -> Sketch:
    """A pouch cell, whose layers of foil end in steps, with its two tabs."""
    w, h = dice.uniform(14, 36), dice.uniform(10, 26)
    sketch, layers = Sketch(w / 2 + 7, h / 2 + 1, _LARGE_THINGS_PX_PER_MM), dice.randint(3, 8)
    foil = dice.uniform(0.08, 0.4) * m.copper / layers
    for layer in range(layers):
        sketch.box(foil, dice.within(0.3), 0, w - dice.uniform(0, 1.5), h - layer * 0.5, 0.08)
    for y in (-h / 4, h / 4):
        sketch.box(dice.uniform(0.01, 0.1) * m.steel, w / 2, y, 12, dice.uniform(2, 3))
    return sketch


def _ribbon(m: Materials, dice: Dice) -> Sketch:
    sketch = Sketch(22, 9, 2 * _LARGE_THINGS_PX_PER_MM)
    pitch, foil = dice.choice((0.3, 0.5, 0.5, 1.0)), dice.uniform(0.015, 0.06) * m.copper
    half, jog = dice.uniform(2, 6), dice.within(2.5)
    for y in np.arange(-half, half, pitch):
        sketch.strokes(foil, [[(-21, y), (-3, y), (3, y + jog), (21, y + jog)]], pitch * 0.6)
    return sketch


def _spring(m: Materials, dice: Dice) -> Sketch:
    """A battery contact or an aerial, from its end or from its side."""
    sketch, gauge = Sketch(8, 8, 2 * _LARGE_THINGS_PX_PER_MM), dice.uniform(0.2, 0.6)
    along = np.linspace(0, 1, 300)
    coil = (1 - along * dice.uniform(0, 0.7)) * np.exp(2j * np.pi * dice.uniform(3, 9) * along)
    coil *= dice.uniform(1.5, 5)
    xs = coil.real if dice.chance(0.5) else (along - 0.5) * dice.uniform(6, 15)
    sketch.strokes(gauge * 0.8 * m.steel, [np.column_stack([xs, coil.imag])], gauge)
    return sketch


def _enclosure(m: Materials, dice: Dice) -> Sketch:
    sketch = Sketch(35, 35, _LARGE_THINGS_PX_PER_MM / 2)
    for _ in range(dice.randint(1, 4)):
        box = (dice.within(8), dice.within(8), dice.uniform(10, 54), dice.uniform(10, 54))
        if dice.chance(0.5):
            sketch.box(dice.uniform(0.5, 3) * m.plastic, *box, dice.random())
        else:
            sketch.frame(dice.uniform(1, 6) * m.plastic, *box, dice.uniform(0.6, 2), dice.random())
    return sketch
