"""Places parts as designers do: connectors at the edge, small parts in rows and around ICs."""

from dataclasses import dataclass, field

import numpy as np

from dataset_gen.board import Component, Side
from dataset_gen.geometry import bounds, placement, rectangle, transform
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Package
from dataset_gen.simulate.procedural import catalogue, mechanical
from dataset_gen.simulate.procedural.catalogue import Library, Maker

_CELLS_PER_MM = 10
_OVERHANG_MM = 1.2
_REF_PREFIXES = {
    "resistor": "R",
    "capacitor": "C",
    "polar_capacitor": "C",
    "inductor": "L",
    "diode": "D",
    "led": "D",
    "sot": "Q",
    "crystal": "Y",
    "connector": "J",
    "switch": "SW",
}
# Rare classes are commoner here than on real boards, so that a model meets enough of them.
_LARGE: dict[Maker, float] = {
    catalogue.sop: 5,
    catalogue.qfp: 2.3,
    catalogue.qfn: 3.5,
    catalogue.bga: 3,
    mechanical.connector: 5.5,
    mechanical.switch: 3,
    mechanical.other: 0.3,
}
_MEDIUM: dict[Maker, float] = {
    catalogue.sot: 5,
    catalogue.diode: 5,
    catalogue.led: 6,
    catalogue.inductor: 3,
    catalogue.crystal: 2.2,
    catalogue.polar_capacitor: 1.8,
}
_CHIPS: dict[Maker, float] = {catalogue.resistor: 1, catalogue.capacitor: 0.9}


@dataclass
class Floor:
    """Which areas of each side are taken, and by what."""

    width_mm: float
    height_mm: float
    gap_mm: float
    parts: list[Component] = field(default_factory=list)

    def __post_init__(self) -> None:
        shape = (int(self.height_mm * _CELLS_PER_MM), int(self.width_mm * _CELLS_PER_MM))
        self._taken = {"top": np.zeros(shape, bool), "bottom": np.zeros(shape, bool)}

    def claim(self, box_xyxy_mm: tuple[float, ...], sides: tuple[Side, ...]) -> bool:
        x0, y0, x1, y1 = box_xyxy_mm
        if min(x0, y0, self.width_mm - x1, self.height_mm - y1) < -_OVERHANG_MM * (x1 - x0 > 5):
            return False
        grown = np.add(box_xyxy_mm, np.array([-1, -1, 1, 1]) * self.gap_mm / 2)
        left, top, right, bottom = (grown * _CELLS_PER_MM).round().clip(0).astype(int)
        cells = [self._taken[side][top:bottom, left:right] for side in sides]
        if any(area.any() for area in cells):
            return False
        for area in cells:
            area[:] = True
        return True

    def place(self, package: Package, x: float, y: float, rotation: float, side: Side) -> bool:
        reach_x, reach_y = package.reach
        box = bounds(rectangle(x, y, 2 * reach_x, 2 * reach_y, rotation))
        if not self.claim(box, ("top", "bottom") if package.through_hole else (side,)):
            return False
        ref = f"{_REF_PREFIXES.get(package.class_name, 'U')}{len(self.parts) + 1}"
        self.parts.append(package.placed(ref, x, y, rotation, side))
        return True


def populate(floor: Floor, lib: Library, crowding: float) -> None:
    dice = lib.dice
    area = floor.width_mm * floor.height_mm * dice.log_uniform(0.35, 1.35)
    bottom_share = dice.choice((0, 0, 0.2, 0.4, 0.5))
    odd_share = dice.choice((0, 0, 0, 0, 0.03, 0.3))
    if dice.chance(0.3):  # both sides full, so that most parts lie over others
        area, bottom_share = floor.width_mm * floor.height_mm * dice.uniform(1.1, 1.6), 0.5
    area *= (1 + bottom_share) * crowding

    def pose() -> tuple[float, Side]:
        rotation = dice.choice((0.0, 90.0, 180.0, 270.0))
        if dice.chance(odd_share):
            rotation += dice.choice((45, dice.uniform(0, 90)))
        return rotation, "bottom" if dice.chance(bottom_share) else "top"

    for _ in range(1 + int(area / 200)):
        _place_group(floor, dice.weighted(_LARGE)(lib), 1, *pose(), dice)
    hubs = [part for part in floor.parts if part.class_name in ("sop", "qfp", "qfn", "bga")]
    for _ in range(int(area / 125)):
        count = dice.weighted({1: 8, 2: 2, 3: 0.7, 6: 0.4})
        _place_group(floor, dice.weighted(_MEDIUM)(lib), count, *pose(), dice)
    stock = [dice.weighted(_CHIPS)(lib) for _ in range(14)]
    for hub in hubs:
        _decouple(floor, hub, stock, bottom_share > 0, dice)
    for _ in range(int(area / (30 + 14 * lib.usual_chip))):
        count = dice.weighted({1: 4, 2: 3, 3: 2, 4: 1.5, 8: 0.6})
        _place_group(floor, dice.choice(stock), count, *pose(), dice, stock)


def _place_group(
    floor: Floor,
    package: Package,
    count: int,
    rotation: float,
    side: Side,
    dice: Dice,
    mixed_with: list[Package] | None = None,
) -> None:
    """One part or a row of them, side by side, at the first of a few random places that is free."""
    for _ in range(8):
        x, y = dice.uniform(0, floor.width_mm), dice.uniform(0, floor.height_mm)
        if package.class_name == "connector" and dice.chance(0.6):
            rotation, inset = dice.choice((0, 90, 180, 270)), package.reach[0] - dice.uniform(0, 1)
            x = {0: inset, 180: floor.width_mm - inset}.get(rotation, x)
            y = {270: inset, 90: floor.height_mm - inset}.get(rotation, y)
        if floor.place(package, x, y, rotation, side):
            break
    else:
        return
    to_board, offset = placement(x, y, rotation), 0.0
    gap = floor.gap_mm + 0.11 + dice.choice((0, 0.1, dice.uniform(0, 1.2)))
    columns = (0.0, 2 * package.reach[0] + gap) if count > 1 and dice.chance(0.25) else (0.0,)
    mixed = mixed_with if dice.chance(0.5) else None
    for _ in range(count):
        for column in columns:
            if offset or column:
                x, y = transform(to_board, (column, offset)).tolist()
                floor.place(package, x, y, rotation, side)
        following = dice.choice(mixed) if mixed else package
        offset += package.reach[1] + following.reach[1] + gap
        package = following


def _decouple(
    floor: Floor, hub: Component, stock: list[Package], two_sided: bool, dice: Dice
) -> None:
    """Chip parts along an IC's sides, and under it on the other side of the board."""
    x0, y0, x1, y1 = hub.box_xyxy_mm
    far_side: Side = "bottom" if hub.side == "top" else "top"
    capacitors = [package for package in stock if package.class_name == "capacitor"] or stock
    for _ in range(dice.randint(1, 3 + int(x1 - x0))):
        package, rotation = dice.choice(stock), dice.choice((0, 90))
        x, y = dice.uniform(x0, x1), dice.uniform(y0, y1)
        if two_sided and dice.chance(0.45):
            floor.place(dice.choice((package, dice.choice(capacitors))), x, y, rotation, far_side)
            continue
        across, along = package.reach[:: -1 if rotation else 1]
        clear = floor.gap_mm + dice.uniform(0.15, 1.2)
        if dice.chance(0.5):
            x = dice.choice((x0 - across - clear, x1 + across + clear))
        else:
            y = dice.choice((y0 - along - clear, y1 + along + clear))
        floor.place(package, x, y, rotation, hub.side)
