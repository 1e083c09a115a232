"""Plausible boards of our own, which are all that the shipped model learns from."""

from dataclasses import replace

import numpy as np

from dataset_gen.board import Board, Component, Hole, Pad, Side
from dataset_gen.geometry import Polygon, rectangle, rounded_rectangle
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.procedural.catalogue import Library
from dataset_gen.simulate.procedural.layout import Floor, populate
from dataset_gen.simulate.procedural.mechanical import header
from dataset_gen.simulate.procedural.routing import GROUND, Router

BARE_BOARD_SHARE = 0.11
_RAIL_MM = 5.0


def random_board(
    rng: np.random.Generator,
    size_mm: tuple[float, float] | None = None,
    bare_share: float = BARE_BOARD_SHARE,
    crowding: float = 1.0,
) -> Board:
    dice = Dice.of(rng)
    width, height = size_mm or (dice.uniform(32, 62), dice.uniform(28, 48))
    usual_chip = dice.weighted({0: 2, 1: 4, 2: 4, 3: 1.5})
    lib = Library(dice, usual_chip, dice.random() ** 1.3, dice.choice(("rect", "roundrect")))
    floor = Floor(width, height, dice.log_uniform(0.12, 0.7))
    holes, loose_pads = _mounting_holes(floor, dice)
    populate(floor, lib, crowding)
    loose_pads += _test_points(floor, dice) + _spare_headers(floor, lib)
    unfitted_share = 1.0 if dice.chance(bare_share) else dice.choice((0.0, 0.03, 0.08, 0.25))
    parts = [_wired(part, not dice.chance(unfitted_share), dice) for part in floor.parts]
    router = Router(width, height, dice.weighted({2: 4, 4: 5, 6: 1.5, 8: 0.4}), dice)
    router.route(parts)
    radius = dice.choice((0.05, dice.uniform(1, 4)))
    outline = [rounded_rectangle(width / 2, height / 2, (width, height), radius, corner_steps=7)]
    if dice.chance(0.12):
        rails, bites = _panel_rail(width, height)
        outline, holes = outline + rails, holes + bites
    return Board(
        "procedural",
        tuple(parts),
        tuple(loose_pads),
        tuple(router.tracks),
        tuple(router.vias),
        tuple(router.zones),
        tuple(holes),
        tuple(outline),
        router.layers,
        dice.choice((0.6, 0.8, 1.0, 1.2, 1.6, 1.6, 1.6)),
    )


def _wired(part: Component, fitted: bool, dice: Dice) -> Component:
    pads = tuple(replace(pad, net=GROUND) if dice.chance(0.2) else pad for pad in part.pads)
    return replace(part, fitted=fitted, pads=pads)


def _mounting_holes(floor: Floor, dice: Dice) -> tuple[list[Hole], list[Pad]]:
    holes, pads = [], []
    diameter, plated = dice.uniform(1.6, 3.3), dice.chance(0.6)
    for _ in range(dice.randint(0, 3)):
        x, y = dice.uniform(3, floor.width_mm - 3), dice.uniform(3, floor.height_mm - 3)
        if floor.claim((x - diameter, y - diameter, x + diameter, y + diameter), ("top", "bottom")):
            holes.append(Hole(x, y, diameter))
            if plated:
                ring = Hole(x, y, diameter, plated=True)
                size = diameter * 1.8
                pads.append(Pad("", x, y, size, size, shape="oval", net=GROUND, hole=ring))
    return holes, pads


def _test_points(floor: Floor, dice: Dice) -> list[Pad]:
    pads = []
    size, pasted = dice.uniform(0.6, 1.6), dice.chance(0.65)
    for _ in range(dice.choice((0, 4, 12, 30))):
        x, y = dice.uniform(1, floor.width_mm - 1), dice.uniform(1, floor.height_mm - 1)
        side: Side = dice.choice(("top", "bottom"))
        if floor.claim((x - size / 2, y - size / 2, x + size / 2, y + size / 2), (side,)):
            pads.append(Pad("", x, y, size, size, shape="oval", side=side, pasted=pasted))
    return pads


def _spare_headers(floor: Floor, lib: Library) -> list[Pad]:
    """Rows of open holes, which most boards have and which are no connector."""
    pads: list[Pad] = []
    for _ in range(lib.dice.choice((0, 2, 6))):
        x, y = lib.dice.uniform(0, floor.width_mm), lib.dice.uniform(0, floor.height_mm)
        if floor.place(header(lib), x, y, lib.dice.choice((0, 90)), "top"):
            pads += _wired(floor.parts.pop(), False, lib.dice).pads
    return pads


def _panel_rail(width: float, height: float) -> tuple[list[Polygon], list[Hole]]:
    """A strip along one edge, held by two perforated tabs."""
    tabs = (width * 0.25, width * 0.75)
    rings = [rectangle(width / 2, height + 2 + _RAIL_MM / 2, width, _RAIL_MM)]
    rings += [rectangle(x, height + 1, 4, 2) for x in tabs]
    return rings, [Hole(x + step * 0.8, height + 0.2, 0.5) for x in tabs for step in range(-2, 3)]
