"""What every package painter is handed, and the steps that many of them share."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land, Package
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.sketch import Sketch
from dataset_gen.simulate.solder import Solder


class Kit(NamedTuple):
    materials: Materials
    dice: Dice  # the same for like parts of a board, so that they look alike
    solder: Solder


Painter = Callable[[Sketch, Package, Kit], None]


def sides(sketch: Sketch, package: Package) -> Iterator[tuple[Sketch, Package, list[Land]]]:
    """Each side that has lands, turned to face +x."""
    for quarters in range(4):
        turned = package.turned(quarters)
        if lands := turned.right_lands():
            yield sketch.turned(quarters), turned, lands


def facing_lands(sketch: Sketch, package: Package) -> tuple[Sketch, Package]:
    """Turned so that the side with the most lands faces +x."""
    quarters = max(range(4), key=lambda q: len(package.turned(q).right_lands()))
    return sketch.turned(quarters), package.turned(quarters)


def lengthwise(sketch: Sketch, package: Package) -> tuple[Sketch, Package]:
    """Turned so that the body is longest in x."""
    quarters = int(package.width > package.length)
    return sketch.turned(quarters), package.turned(quarters)


def solder_ends(sketch: Sketch, package: Package, kit: Kit, height: float) -> None:
    """Joints for terminals on the body's own faces."""
    for side, turned, lands in sides(sketch, package):
        for land in lands:
            if land.drill:
                kit.solder.barrel(side, land)
            else:
                end_x = min(turned.length / 2, land.outer_x - 0.04)
                kit.solder.chip_joint(side, land, end_x, height)


def solder_flat(sketch: Sketch, package: Package, kit: Kit, share: float = 0.8) -> None:
    for land in package.lands:
        kit.solder.film(sketch, land, share)


def gull_wings(sketch: Sketch, package: Package, kit: Kit, metal: float, drop: float) -> float:
    """Leads that leave the body, bend down by `drop` and end in a soldered foot.

    `metal` is the lead's thickness as copper. Returns its width as a share of its land's.
    """
    dice, solder = kit.dice, kit.solder
    slim, toe_share, heel = dice.uniform(0.55, 0.85), dice.uniform(0.1, 0.35), dice.uniform(1.5, 4)
    for side, turned, lands in sides(sketch, package):
        for land in lands:
            edge, width = turned.length / 2, land.h * slim
            if land.drill:
                solder.barrel(side, land)
                side.box(metal, (edge + land.x) / 2, land.y, abs(land.x - edge), width)
                side.box(metal * 12, land.x, land.y, 0.28, width)
                continue
            toe = max(land.outer_x - land.w * toe_share, edge + 0.12)
            bend = min(max(edge + (toe - edge) * 0.35, land.inner_x + land.w * 0.2), toe - 0.1)
            solder.film(side, land, 0.45)
            side.box(metal, (edge + toe) / 2, land.y, toe - edge, width, 0.2)
            side.pillow(metal * drop / 0.25, bend, land.y, 0.24, width, 0.08)
            heel_run = min(0.55, land.w * 0.5)
            side.dome(solder.amount(heel), bend, land.y, 2 * heel_run, land.h * solder.spread)
            solder.fillet(side, toe, min(land.outer_x, toe + 0.4), land.y, land.h, solder.print_mm)
    return slim


def ellipse(x: float, y: float, w: float, h: float, turns: float = 1.0) -> np.ndarray:
    angles = np.linspace(0, 2 * math.pi * turns, int(32 * turns) + 2)
    return np.column_stack([x + w / 2 * np.cos(angles), y + h / 2 * np.sin(angles)])
