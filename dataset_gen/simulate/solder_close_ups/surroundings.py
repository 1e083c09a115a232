"""What lies over, under and beside a joint, and is no part of it."""

import math
from itertools import product

import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.solder_close_ups.specimen import Specimen, ripples


def add_board(specimen: Specimen, dice: Dice, grain: float = 1.0, busy: float = 1.0) -> None:
    """Copper layers, vias, and parts on the far side. `grain` scales the size of them all."""
    metal, foil = specimen.metal, dice.log_uniform(0.008, 0.04)
    metal.values += dice.uniform(0.03, 0.15)
    metal.values += ripples(metal.values.shape, dice.randint(2, 24), dice) * dice.uniform(0, 0.004)
    for _ in range(dice.choice((0, 1, 1, 2, 3))):
        x, y = _anywhere(specimen, dice)
        metal.box(
            foil, x, y, dice.log_uniform(2, 14), dice.log_uniform(2, 14), dice.uniform(0, 0.2)
        )
    for _ in range(dice.randint(1, 3) if dice.chance(0.45 * busy) else 0):
        _add_tracks(specimen, foil * dice.choice((1, 1, -0.7)), grain, dice)
    if dice.chance(0.35 * busy):
        places = [_anywhere(specimen, dice) for _ in range(dice.randint(1, 16))]
        add_vias(specimen, places, grain * dice.log_uniform(0.25, 0.8), dice)
    for _ in range(dice.randint(1, 4) if dice.chance(0.2 * busy) else 0):
        _add_chip(specimen, grain * dice.log_uniform(0.8, 2.5), dice)
    if dice.chance(0.18 * busy):
        _add_far_terminals(specimen, grain * dice.log_uniform(0.5, 1.4), dice)


def add_vias(
    specimen: Specimen, places: list[tuple[float, float]], size: float, dice: Dice
) -> None:
    wall, plug = dice.log_uniform(0.04, 0.35), dice.choice((0, 0, 0, dice.log_uniform(0.05, 0.5)))
    clearance, lean = dice.choice((0, dice.uniform(0.005, 0.03))), dice.choice((1, 1, 1.4))
    for x, y in places:
        specimen.metal.disc(-clearance, x, y, size * 2.2)
        specimen.metal.frame(wall, x, y, size * lean, size, max(0.04, size * 0.13), 1)
        specimen.metal.disc(plug * dice.uniform(0.4, 1) - 0.015, x, y, size * 0.85)


def add_die(specimen: Specimen, w: float, h: float, reach: float, dice: Dice) -> None:
    """Silicon, the fillet of its glue, and bond wires that fan out to `reach` times its size."""
    metal, x, y = specimen.metal, dice.within(0.3), dice.within(0.3)
    metal.box(dice.log_uniform(0.004, 0.05), x, y, w, h)
    if dice.chance(0.6):
        wall, fillet = dice.log_uniform(0.05, 0.4), dice.log_uniform(0.008, 0.06)
        for spread in (wall, wall / 2):
            metal.frame(fillet / 2, x, y, w + 2 * spread, h + 2 * spread, spread, 0.1)
    if dice.chance(0.6):
        count, gold, wires = dice.randint(2, 16), dice.log_uniform(0.02, 0.2), []
        for side, along in product((1, -1, 1j, -1j), np.linspace(-0.8, 0.8, count).tolist()):
            if dice.chance(0.85):
                spot = side * complex(0.9, along)
                start = np.array([x + spot.real * w / 2, y + spot.imag * h / 2])
                end = start * reach * dice.uniform(0.9, 1.1) + dice.within(0.2)
                wires.append([start, (start + end) / 2 + dice.within(0.06), end])
                metal.disc(gold * 1.5, start[0], start[1], 0.11)
        metal.strokes(gold, wires, dice.uniform(0.02, 0.05))


def add_bumps(specimen: Specimen, amount: float, extent: list[float], dice: Dice) -> None:
    """A grid of stud bumps or filled vias within a package of that width and height."""
    pitch = max(extent) / dice.uniform(5, 13)
    x, y, size = (
        dice.within(extent[0] / 6),
        dice.within(extent[1] / 6),
        pitch * dice.uniform(0.4, 0.8),
    )
    columns, rows = (max(1, int(side / pitch * dice.uniform(0.3, 0.8))) for side in extent)
    for i, j in product(range(columns), range(rows)):
        place = (x + (i + 0.5 - columns / 2) * pitch * 1.2, y + (j + 0.5 - rows / 2) * pitch)
        specimen.metal.disc(amount, *place, size)


def _anywhere(specimen: Specimen, dice: Dice) -> tuple[float, float]:
    return dice.within(specimen.width / 2), dice.within(specimen.height / 2)


def _add_tracks(specimen: Specimen, amount: float, grain: float, dice: Dice) -> None:
    heading, width = dice.randrange(8) * math.pi / 4, grain * dice.log_uniform(0.1, 0.6)
    bend, corner = (
        heading + math.pi + dice.within(1.4) // 1 * math.pi / 4,
        _anywhere(specimen, dice),
    )
    path = np.array(
        [(math.cos(heading), math.sin(heading)), (0, 0), (math.cos(bend), math.sin(bend))]
    )
    across = np.array([-math.sin(heading), math.cos(heading)]) * width * dice.uniform(2, 4)
    paths = [path * dice.uniform(4, 12) + corner + across * n for n in range(dice.randint(1, 6))]
    specimen.metal.strokes(amount, paths, width)


def _add_chip(specimen: Specimen, length: float, dice: Dice) -> None:
    x, y = _anywhere(specimen, dice)
    metal = specimen.metal.turned(dice.randrange(2))
    metal.box(dice.choice((0.01, dice.log_uniform(0.05, 0.4))), x, y, length, length / 2, 0.2)
    amount = dice.log_uniform(0.05, 0.3)
    for end in (x - length * 0.45, x + length * 0.45):
        metal.pillow(amount, end, y, length * 0.4, length * 0.58, length / 10, 0.5)


def _add_far_terminals(specimen: Specimen, pitch: float, dice: Dice) -> None:
    metal, amount = specimen.metal.turned(dice.randrange(4)), dice.log_uniform(0.05, 0.45)
    w, h, first = pitch * dice.uniform(0.4, 0.65), pitch * dice.uniform(0.6, 1.8), dice.within(4)
    for row in range(dice.randint(1, 2)):
        y = first + row * h * 1.4
        for x in np.arange(dice.uniform(-8, -2), dice.uniform(2, 8), pitch).tolist():
            metal.pillow(amount, x, y, w, h, w / 4, 0.6)
