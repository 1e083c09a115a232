"""Random packages in standard sizes, on land patterns as varied as real libraries' are."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from dataset_gen.board import PadShape
from dataset_gen.designs.packages import CHIPS_MM
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land, Package

_CHIP_NAMES = ("0201", "0402", "0603", "0805", "1206", "1210", "2512")  # the usual ones, by size


@dataclass(frozen=True)
class Library:
    """One designer's habits."""

    dice: Dice
    usual_chip: int  # index into _CHIP_NAMES
    generosity: float  # 0 for the tightest lands, 1 for hand soldering
    shape: PadShape

    def chip_size(self, smallest: int = 0, largest: int = 6) -> tuple[str, float, float]:
        step = self.dice.weighted({-1: 1, 0: 12, 1: 4, 2: 1.2, 3: 0.4, 4: 0.1})
        name = _CHIP_NAMES[min(max(self.usual_chip + step, smallest), largest)]
        return name, *CHIPS_MM[name]

    def toe(self, scale: float = 1.0) -> float:
        return scale * (0.15 + 0.5 * self.generosity) * self.dice.uniform(0.85, 1.15)

    def row(self, count: int, pitch: float, x: float, w: float, h: float) -> list[Land]:
        return [Land(x, (i - (count - 1) / 2) * pitch, w, h, 0, self.shape) for i in range(count)]

    def rows(self, count: int, pitch: float, inner: float, outer: float, h: float) -> list[Land]:
        """Two facing rows, whose lands run from `inner` to `outer` on each side."""
        x, w = (inner + outer) / 2, outer - inner
        return self.row(count, pitch, x, w, h) + self.row(count, pitch, -x, w, h)

    def pins(self, count: int, pitch: float, x: float, drill: float) -> list[Land]:
        size = min(drill + 0.5 + 0.4 * self.generosity, pitch * 0.8 if count > 1 else 9)
        lands = self.row(count, pitch, x, size, size)
        return [land._replace(drill=drill, shape="oval") for land in lands]


Maker = Callable[[Library], Package]


def package(class_name: str, name: str, length: float, width: float, lands: list[Land]) -> Package:
    return Package(class_name, name, length, width, tuple(lands))


def _chip(lib: Library, class_name: str, smallest: int = 0, largest: int = 6) -> Package:
    name, length, width = lib.chip_size(smallest, largest)
    outer = length / 2 + lib.toe(min(1.0, 0.1 + length * 0.55))
    inner = length * (lib.dice.uniform(0.17, 0.28) if length < 3 else lib.dice.uniform(0.27, 0.35))
    lands = lib.rows(1, 0, inner, outer, width * lib.dice.uniform(1, 1.1) + 0.15 * lib.generosity)
    return package(class_name, name, length, width, lands)


def _leaded(lib: Library, class_name: str, name: str, length: float, width: float) -> Package:
    """Two through-hole leads, beyond an axial body or under a radial one."""
    x = length / 2 + lib.dice.uniform(1.2, 2.2) if name == "axial" else max(1.27, length * 0.22)
    lands = lib.pins(1, 0, x, 0.8) + lib.pins(1, 0, -x, 0.8)
    return package(class_name, name, length, width, lands)


def _ended(
    lib: Library, class_name: str, name: str, size: tuple[float, float], tab: float
) -> Package:
    """A body with a terminal folded under each end; `tab` is its share of the width."""
    length, width = size
    inner = length * lib.dice.uniform(0.14, 0.3)
    lands = lib.rows(1, 0, inner, length / 2 + lib.toe(min(1.8, length / 2.5)), width * tab)
    return package(class_name, name, length, width, lands)


def resistor(lib: Library) -> Package:
    kind = lib.dice.weighted({"chip": 93, "array": 4, "shunt": 1, "axial": lib.usual_chip * 0.6})
    if kind == "array":
        length, pitch = lib.dice.choice(((1.0, 0.5), (1.6, 0.8)))
        count = lib.dice.choice((2, 4, 4, 4, 8))
        lands = lib.rows(count, pitch, length * 0.25, length / 2 + lib.toe(0.8), pitch * 0.6)
        return package("resistor", "array", length, count * pitch, lands)
    if kind == "axial":
        return _leaded(lib, "resistor", kind, *lib.dice.choice(((3.6, 1.7), (6.3, 2.4))))
    if kind == "shunt":
        return replace(_chip(lib, "resistor", lib.dice.choice((4, 6))), name="shunt")
    return _chip(lib, "resistor")


def capacitor(lib: Library) -> Package:
    if lib.dice.chance(0.005 * lib.usual_chip):
        return _leaded(lib, "capacitor", "disc", lib.dice.uniform(4, 8), lib.dice.uniform(2, 3.5))
    return _chip(lib, "capacitor", largest=5)


def polar_capacitor(lib: Library) -> Package:
    dice = lib.dice
    if dice.chance(0.6):
        size = dice.choice(
            ((2.0, 1.25), (3.2, 1.6), (3.2, 1.6), (3.5, 2.8), (6.0, 3.2), (7.3, 4.3))
        )
        return _ended(lib, "polar_capacitor", "tantalum", size, dice.uniform(0.6, 0.95))
    diameter = dice.choice((4.3, 5.3, 6.6, 6.6, 8.3, 10.3))
    if dice.chance(0.3):
        return _leaded(lib, "polar_capacitor", "radial", diameter, diameter)
    lands = lib.rows(1, 0, diameter * 0.13, diameter / 2 + 0.5 + lib.toe(), dice.uniform(1.2, 2))
    return package("polar_capacitor", "electrolytic", diameter, diameter, lands)


def inductor(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.weighted({"bead": 3, "wound": 1.5, "small": 3, "power": 3, "toroid": 0.25})
    if kind in ("bead", "wound"):
        return replace(_chip(lib, "inductor", 1, 4), name=kind)
    if kind == "toroid":
        return _leaded(lib, "inductor", kind, *[dice.uniform(8, 15)] * 2)
    if kind == "small":
        size = dice.choice(((2.0, 1.6), (2.5, 2.0), (3.2, 2.5), (3.0, 3.0)))
    else:
        side = dice.log_uniform(3.8, 11)
        size = (side * dice.uniform(1, 1.1), side)
    return _ended(lib, "inductor", kind, size, dice.uniform(0.7 if size[1] > 3 else 0.95, 1.1))


def diode(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.weighted({"sod": 6.5, "moulded": 2.2, "melf": 0.9, "axial": 0.4, "leadless": 1.4})
    if kind == "leadless":
        size = dice.weighted({(0.6, 0.3): 1, (1.0, 0.6): 4, (1.6, 0.8): 2})
        return _ended(lib, "diode", kind, size, 1)
    if kind == "axial":
        return _leaded(lib, "diode", kind, *dice.choice(((4.0, 1.9), (5.2, 2.7))))
    if kind == "melf":
        return _ended(lib, "diode", kind, dice.choice(((3.5, 1.5), (5.0, 2.4))), 1.1)
    if kind == "moulded":
        size = dice.choice(((4.4, 2.7), (4.4, 2.7), (4.5, 3.6), (6.9, 5.9)))
        lands = lib.rows(1, 0, size[0] * 0.22, size[0] / 2 + 0.7 + lib.toe(), size[1] * 0.63)
        return package("diode", kind, *size, lands)
    length, width = dice.choice(((1.2, 0.8), (1.7, 1.25), (1.8, 1.35), (2.7, 1.6), (2.8, 1.8)))
    outer = length * 0.72 + lib.toe(0.9)
    lands = lib.rows(1, 0, length * dice.uniform(0.35, 0.5), outer, width * dice.uniform(0.4, 0.8))
    return package("diode", kind, length, width, lands)


def led(lib: Library) -> Package:
    dice = lib.dice
    kinds = {"chip": 7, "plcc": 1.6, "side": 0.8, "lamp": 0.5, "rgb": 0.5, "ceramic": 0.7}
    kind = dice.weighted(kinds)
    if kind == "ceramic":
        length, width = dice.choice(((1.6, 2.0), (2.0, 1.6), (3.0, 3.0), (3.45, 3.45)))
        cooled = length > 2.5  # by a third pad, between the two
        inner = length * (0.33 if cooled else dice.uniform(0.07, 0.13))
        lands = lib.rows(1, 0, inner, length * 0.48 + lib.toe(0.15), width * 0.95)
        lands += [Land(0, 0, length * 0.37, width * 0.95)] * cooled
        return package("led", kind, length, width, lands)
    if kind == "rgb":
        side = dice.choice((1.0, 1.6, 1.6))
        lands = lib.rows(2, side * 0.65, side * 0.18, side / 2 + lib.toe(0.6), side * 0.4)
        return package("led", kind, side, side, lands)
    if kind == "chip":
        return _chip(lib, "led", dice.choice((1, 2, 2, 3)), 4)
    if kind == "lamp":
        return _leaded(lib, "led", kind, *[dice.choice((3.8, 5.8))] * 2)
    if kind == "side":
        return _ended(lib, "led", kind, (dice.uniform(2.1, 4), dice.uniform(0.7, 1.2)), 0.8)
    length, width, count = dice.choice(
        ((3.3, 2.8, 1), (3.3, 2.8, 2), (5, 5, 2), (5, 5, 3), (2, 2, 2))
    )
    pitch = width * 0.66 / max(count - 1, 1) * (0.8 if width < 4 else 1)
    h = width * (0.8 if count == 1 else 0.22)
    lands = lib.rows(count, pitch, length * 0.28, length / 2 + lib.toe(), h)
    return package("led", kind, length, width, lands)


def sot(lib: Library) -> Package:
    dice = lib.dice
    if dice.chance(0.22):
        length, width, pitch, leg, tab = dice.choice(
            (
                (3.5, 6.5, 2.3, 3.15, Land(-3.15, 0, 2.0, 3.6)),  # SOT-223
                (3.5, 6.5, 2.3, 3.15, Land(-3.15, 0, 2.0, 3.6)),
                (2.5, 4.5, 1.5, 1.9, Land(-0.5, 0, 3.2, 1.9)),  # SOT-89
                (6.1, 6.5, 2.28, 5.2, Land(-1.1, 0, 6.4, 5.8)),  # DPAK
                (9.2, 10.0, 2.54, 8.0, Land(-1.3, 0, 9.4, 10.6)),  # D2PAK
            )
        )
        legs = lib.row(3, pitch, leg, 1.2 + length * 0.15 + lib.toe(0.5), pitch * 0.52)
        return package("sot", "power", length, width, [*legs[:: dice.randint(1, 2)], tab])
    length, width, pitch, lead = dice.weighted(
        {
            (1.3, 2.9, 0.95, 0.57): 4,
            (1.6, 2.9, 0.95, 0.57): 4,
            (1.25, 2.0, 0.65, 0.39): 2,
            (0.8, 1.6, 0.5, 0.4): 0.7,  # SOT-523
            (1.2, 1.6, 0.5, 0.15): 0.9,  # SOT-563
            (0.8, 1.2, 0.4, 0.15): 0.4,  # SOT-723
        }
    )
    inner, outer = length * dice.uniform(0.4, 0.55), length / 2 + lead + lib.toe(0.8)
    lands = lib.rows(3, pitch, inner, outer, pitch * dice.uniform(0.55, 0.75))
    three, five, six = (0, 2, 4), (0, 1, 2, 3, 5), tuple(range(6))
    used = three if length == 1.3 else dice.choice((three, five, five, six))
    if dice.chance(0.06):
        used = (0, 2, 3, 5)
    if used == three:
        lands = [land._replace(h=land.h * 1.2) for land in lands]
    return package("sot", "small", length, width, [lands[index] for index in used])


def sop(lib: Library) -> Package:
    dice = lib.dice
    if dice.chance(0.04):
        length, count = dice.choice((7.6, 10.2)), dice.choice((12, 14, 16, 20, 21))
        lands = lib.rows(count, 1.27, length / 2 - 1.3, length / 2 + 0.5 + lib.toe(), 0.65)
        return package("sop", "SOJ", length, count * 1.27 + 0.6, lands)
    length, pitch, counts = dice.weighted(
        {
            (3.9, 1.27, (4, 4, 4, 7, 8)): 5,  # SOIC
            (5.3, 1.27, (4, 4, 8)): 2,
            (7.5, 1.27, (8, 10, 14)): 1,
            (4.4, 0.65, (4, 7, 8, 10, 12, 14)): 3,  # TSSOP
            (3.9, 0.635, (8, 10, 12)): 1,  # QSOP
            (5.3, 0.65, (10, 12, 14)): 1,  # SSOP
            (6.1, 0.5, (24, 28)): 0.5,
            (3.0, 0.65, (4,)): 1,  # MSOP
            (3.0, 0.5, (5,)): 0.7,
            (10.16, 0.8, (22, 25, 27)): 1.5,  # TSOP II
            (10.16, 0.65, (33,)): 0.3,
            (18.4, 0.5, (16, 24)): 0.5,  # TSOP I
            (4.4, 2.54, (2,)): 0.4,  # optocoupler
            (6.4, 2.54, (4, 7, 8)): 0.5,  # DIP
        }
    )
    count = dice.choice(counts)
    width = (count - 1) * pitch + dice.uniform(0.9, 1.5)
    if length == 6.4:
        lands = lib.pins(count, pitch, 3.81, 0.8) + lib.pins(count, pitch, -3.81, 0.8)
        return package("sop", "dual-in-line", length, width + 0.8, lands)
    outer = length / 2 + dice.uniform(0.8, 1.15) + lib.toe()
    h = min(pitch * dice.uniform(0.48, 0.66), 0.9)
    lands = lib.rows(count, pitch, length / 2 + dice.uniform(-0.2, 0.3), outer, h)
    if length < 5 and dice.chance(0.15):
        lands.append(Land(0, 0, length * 0.58, width * 0.6))
    return package("sop", "two-row", length, width, lands)


def _four_rows(lib: Library, count: int, pitch: float, inner: float, outer: float) -> list[Land]:
    lands = lib.rows(count, pitch, inner, outer, pitch * lib.dice.uniform(0.48, 0.62))
    return lands + [land._replace(x=land.y, y=land.x, w=land.h, h=land.w) for land in lands]


def qfp(lib: Library) -> Package:
    dice = lib.dice
    if dice.chance(0.08):
        side, count = dice.choice(((9, 5), (11.5, 7), (16.6, 11), (24.2, 17)))
        lands = _four_rows(lib, count, 1.27, side / 2 - 1.2, side / 2 + 0.5 + lib.toe())
        return package("qfp", "PLCC", side, side, lands)
    side = dice.weighted({7: 4, 10: 4, 12: 1, 14: 3, 20: 2, 24: 0.8, 28: 1.2})
    pitch = dice.weighted({0.4: 1, 0.5: 6, 0.65: 1, 0.8: 2 * (side < 20)})
    count = int((side - 1.3) / pitch) + 1 - (side > 7) * dice.randint(1, 2)
    outer = side / 2 + 1 + lib.toe()
    lands = _four_rows(lib, count, pitch, side / 2 + dice.uniform(-0.2, 0.25), outer)
    if side > 12 and dice.chance(0.25):  # an oblong one: two of its rows are shorter
        cut = round(side * 0.15 / pitch) * pitch
        last = max(land.y for land in lands if abs(land.x) > side / 2) - cut + 0.01
        lands = [
            land if abs(land.x) > side / 2 else land._replace(y=land.y - math.copysign(cut, land.y))
            for land in lands
            if abs(land.x) < side / 2 or abs(land.y) < last
        ]
        return package("qfp", "quad", side, side - 2 * cut, lands)
    if dice.chance(0.15):
        lands.append(Land(0, 0, side * 0.45, side * 0.45))
    return package("qfp", "quad", side, side, lands)


def qfn(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.weighted({"QFN": 6, "DFN": 2.5, "SON": 1.5, "LGA": 1})
    pitch, foot, toe = (
        dice.weighted({0.4: 2, 0.5: 5, 0.65: 1.5}),
        dice.uniform(0.35, 0.55),
        lib.toe(0.7),
    )
    if kind == "SON":  # no larger than a chip part
        length, count, pitch = dice.choice(
            ((0.8, 2, 0.48), (1, 2, 0.65), (1, 3, 0.35), (1, 3, 0.5), (1, 4, 0.35), (1.5, 3, 0.5))
        )
        lands = lib.rows(count, pitch, length * 0.18, length / 2 + toe / 2, pitch * 0.55)
        return package("qfn", kind, length, (count - 1) * pitch + dice.uniform(0.3, 0.5), lands)
    if kind == "DFN":
        larger = ((2, 2, pitch), (3, 3, pitch), (3, 2, 0.5), (3.3, 3.3, 0.65), (6, 5, 1.27))
        length, width, pitch = dice.choice((*larger, (1, 2.5, 0.5), (1.35, 3.5, 0.5)))
        count = max(2, int((width - 0.6) / pitch) + 1)
        lands = lib.rows(
            count, pitch, length / 2 - min(foot, length * 0.35), length / 2 + toe, pitch * 0.55
        )
        if length >= 2 and dice.chance(0.85):
            lands.append(Land(0, 0, length - 2 * foot - 0.5, width * 0.78))
        return package("qfn", kind, length, width, lands)
    side = dice.choice((2.5, 3, 4) if kind == "LGA" else (3, 3, 4, 4, 5, 5, 6, 7, 7, 8, 9))
    count = int((side - 2 * foot - 0.45) / pitch) + 1
    lands = _four_rows(lib, count, pitch, side / 2 - foot, side / 2 + toe * (kind == "QFN"))
    if kind == "QFN" and dice.chance(0.92):
        exposed = (side - 2 * foot - 0.5) * dice.uniform(0.7, 1)
        lands.append(Land(0, 0, exposed, exposed, shape="rect"))
    return package("qfn", kind, side, side, lands)


def bga(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.weighted({"chip-scale": 3, "full": 3, "ringed": 2, "memory": 1.5})
    if kind == "chip-scale":
        pitch, columns = dice.choice((0.35, 0.4, 0.4, 0.5)), dice.randint(2, 8)
        rows, rim = max(2, columns + dice.randint(-2, 1)), pitch * dice.uniform(0.5, 1.1)
    else:
        pitch = dice.weighted({0.5: 1.5, 0.65: 1.5, 0.8: 4, 1.0: 2, 1.27: 1, 1.5: 0.3})
        columns = 9 if kind == "memory" else dice.randint(7, min(24, int(26 / pitch)))
        rows = dice.randint(10, 16) if kind == "memory" else columns
        rim = pitch * dice.uniform(0.7, 1.3) + dice.choice((0, 0, 0.8, 1.3)) * dice.random()
    outer_rings, core = dice.randint(2, 5), dice.choice((0, 2, 3, 4))
    missing, size = dice.choice((0, 0, 0, 0.03, 0.15)), pitch * 0.5

    def has_ball(column: int, row: int) -> bool:
        depth = min(column, row, columns - 1 - column, rows - 1 - row)
        if kind == "memory":
            return not 3 <= column <= 5
        moat = kind == "ringed" and outer_rings <= depth < columns / 2 - core
        return not moat and (depth == 0 or not dice.chance(missing))

    lands = [
        Land(
            (column - (columns - 1) / 2) * pitch,
            (row - (rows - 1) / 2) * pitch,
            size,
            size,
            0,
            "oval",
        )
        for column in range(columns)
        for row in range(rows)
        if has_ball(column, row)
    ]
    return package(
        "bga", kind, (columns - 1) * pitch + 2 * rim, (rows - 1) * pitch + 2 * rim, lands
    )


def crystal(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.weighted({"four": 5.5, "two": 2.5, "hc49": 1, "fork": 1.2})
    if kind == "hc49":
        if dice.chance(0.4):
            return _leaded(lib, "crystal", kind, 11.2, 4.7)
        return package("crystal", kind, 11.4, 4.7, lib.rows(1, 0, 1.8, 6.3 + lib.toe(), 2))
    if kind == "two":
        size = dice.choice(((2.0, 1.2), (3.2, 1.5), (3.2, 1.5), (5.0, 3.2)))
        lands = lib.rows(1, 0, size[0] * 0.23, size[0] / 2 + lib.toe(0.5), size[1] * 1.12)
        return package("crystal", kind, *size, lands)
    sizes = ((2.0, 1.6), (2.5, 2.0), (3.2, 2.5), (3.2, 2.5), (5.0, 3.2), (7.0, 5.0))
    length, width = dice.choice(((8.0, 3.7), (7.0, 1.6)) if kind == "fork" else sizes)
    inner = length * (0.27 if kind == "fork" else dice.uniform(0.12, 0.22))
    outer, h = length / 2 + lib.toe(0.5) - 0.1 * (length > 4), width * dice.uniform(0.34, 0.45)
    lands = lib.rows(2, width - h + lib.toe(0.9), inner, outer, h)
    return package("crystal", kind, length, width, lands)
