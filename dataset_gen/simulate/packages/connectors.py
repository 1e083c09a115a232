"""Connectors and sockets. Each is drawn with its signal pins towards +x and its mouth at -x."""

import math
from statistics import median

from dataset_gen.simulate.package import Land, Package
from dataset_gen.simulate.packages.kit import Kit, facing_lands, lengthwise, solder_flat
from dataset_gen.simulate.packages.sheet_metal import punch, seam, walls
from dataset_gen.simulate.sketch import Sketch


def _pins_and_anchors(package: Package) -> tuple[list[Land], list[Land]]:
    usual = median(land.area for land in package.lands)
    pins = [land for land in package.lands if land.area <= usual * 1.3]
    return pins, [land for land in package.lands if land.area > usual * 1.3]


def _soldered_facing_pins(
    sketch: Sketch, package: Package, kit: Kit
) -> tuple[Sketch, Package, list[Land]]:
    """Solders every land, ties the anchors to the body, and turns the pin row to face +x."""

    def pin_row_fit(quarters: int) -> float:
        pins, _ = _pins_and_anchors(package.turned(quarters))
        xs, ys = [pin.x for pin in pins], [pin.y for pin in pins]
        return max(ys) - min(ys) - (max(xs) - min(xs)) + 0.2 * sum(xs) / len(xs)

    quarters = max(range(4), key=pin_row_fit)
    sketch, package = sketch.turned(quarters), package.turned(quarters)
    pins, anchors = _pins_and_anchors(package)
    solder_flat(sketch, package, kit, kit.dice.uniform(0.3, 1.2))
    tab, heap = kit.dice.uniform(0.15, 0.3) * kit.materials.steel, kit.dice.log_uniform(0.3, 4)
    for land in package.lands:
        if not land.drill:
            sketch.dome(kit.solder.amount(heap), land.x, land.y, land.w * 0.7, land.h * 0.9, 0.3)
    rim = kit.solder.amount(kit.dice.uniform(0, 2.5))  # the fillet around a tab
    for land in anchors:
        sketch.box(tab, land.x, land.y * 0.97, land.w * 0.65, land.h * 0.75, 0.4)
        sketch.frame(rim, land.x, land.y, land.w * 0.8, land.h * 0.85, 0.3, 0.8)
    ear, folds = kit.dice.uniform(0.5, 1.3), kit.dice.uniform(0, 6) * kit.dice.chance(0.5)
    corner = max((abs(pin.y) for pin in pins), default=0) + kit.dice.uniform(0.8, 1.6)
    for side in sketch.mirror_pair():  # tabs that are folded over the back to hold the insert
        for y in (corner, corner + ear):
            side.pillow(
                tab * folds, package.length * 0.42, min(y, package.width / 2), ear, 0.4, 0.2, 1
            )
    return sketch, package, pins


def shell_connector(sketch: Sketch, package: Package, kit: Kit) -> None:
    """USB, HDMI and their kind: contacts on a tongue inside a rolled steel shell."""
    m, dice, _ = kit
    sketch, package, pins = _soldered_facing_pins(sketch, package, kit)
    length, width = package.length, package.width
    gauge = dice.uniform(0.13, 0.3) if width < 10 else dice.uniform(0.28, 0.5)
    metal, height = gauge * dice.choice((m.steel, m.steel, m.copper)), min(width * 0.38, 7)
    sketch.box(height * 0.6 * m.plastic, length * 0.2, 0, length * 0.6, width * 0.9)
    for underside in (False, True):
        depth = length * (dice.uniform(0.55, 0.85) if underside else dice.uniform(0.8, 1))
        plate = sketch.sheet()
        plate.box(1, (depth - length) / 2, 0, depth, width * dice.uniform(0.9, 1))
        plate.box(-dice.chance(0.5), depth - length / 2, 0, length * 0.3, width * 0.55, 0.2)
        punch(plate, length, width, dice, dice.randint(1, 3))
        if underside:
            seam(plate, length, dice)
        sketch.lay(metal, plate)
    depth = length * dice.uniform(0.75, 1)
    walls(
        sketch,
        (depth - length) / 2,
        depth,
        width,
        height * m.steel * dice.uniform(0.2, 0.8),
        gauge * 1.2,
    )
    walls(sketch, (depth - length) / 2, depth, width, metal * dice.uniform(0, 1.5), width * 0.12)
    if dice.chance(0.35):
        sketch.box(height * m.steel * 0.3, length * 0.42, 0, gauge, width * dice.uniform(0.6, 1))
    sketch.box(metal * dice.uniform(0, 3), gauge / 2 - length / 2, 0, gauge, width * 0.85)
    start, brass = -length * dice.uniform(0.15, 0.4), dice.uniform(0.12, 0.28) * m.copper
    spread, rise = dice.uniform(0.85, 1.4), dice.uniform(0.05, 0.6)
    fold, breadth = brass * dice.uniform(0.4, 1.8), dice.uniform(1, 2.2)
    for pin in pins:
        blade = min(pin.h * 0.7, 1.0)
        sketch.box(brass, (start + pin.outer_x) / 2, pin.y, pin.outer_x - start - 0.2, blade * 0.7)
        sketch.box(fold, start + length * 0.2, pin.y * spread, length * 0.4, blade * breadth)
        sketch.box(brass * 5, pin.inner_x + pin.w * rise, pin.y, 0.22, blade)
    for _ in range(dice.randint(0, 3)):  # latches, lugs and flared lips, bent out of the sheet
        x, y = dice.within(length * 0.45), width * dice.uniform(0.15, 0.48)
        lug = (length * dice.log_uniform(0.04, 0.25), width * dice.log_uniform(0.03, 0.18))
        amount, rounding = metal * dice.uniform(0.5, 3), dice.random()
        for side in sketch.mirror_pair():
            side.pillow(amount, x, y, *lug, 0.15, rounding)
    if dice.chance(0.4):  # a mid plate or latch
        sketch.box(0.15 * m.steel, start + length * 0.25, 0, length * 0.5, width * 0.68, 0.2)


def card_socket(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Long spring contacts under a thin lid, or in an open frame."""
    m, dice, _ = kit
    sketch, package, pins = _soldered_facing_pins(sketch, package, kit)
    length, width = package.length, package.width
    metal, lid = dice.uniform(0.1, 0.25) * m.steel, sketch.sheet()
    sketch.box(0.8 * m.plastic, 0, 0, length, width, 0.03)
    lid.box(1, 0, 0, length, width, 0.04)
    if dice.chance(0.5):
        window = (length * dice.uniform(0.45, 0.7), width * dice.uniform(0.65, 0.9))
        lid.box(-1, dice.within(length * 0.12), 0, *window, 0.08)
    lid.box(-dice.chance(0.6), -length / 2, 0, length * 0.3, width * 0.75, dice.random())
    punch(lid, length, width, dice, dice.randint(1, 4))
    sketch.lay(metal, lid)
    walls(sketch, 0, length * dice.uniform(0.7, 1), width, metal * 7, 0.2)
    for end in (-1, 1):
        if dice.chance(0.5):
            sketch.box(metal * 6, end * (length / 2 - 0.1), 0, 0.2, width * dice.uniform(0.5, 1))
            sketch.box(metal, end * length * 0.42, 0, length * dice.uniform(0.05, 0.16), width)
    reach, brass = length * dice.uniform(0.35, 0.65), dice.uniform(0.1, 0.22) * m.copper
    springs = []
    for pin in pins:
        rim = [(pin.outer_x - 0.2, 0.25), (pin.inner_x, 0.25), (pin.inner_x - 0.3, 0.5)]
        rim += [(pin.x - reach * 0.4, 0.45), (pin.x - reach * 0.8, 0.2), (pin.x - reach, 0.25)]
        springs.append([(x, pin.y + s * r * pin.h) for s in (1, -1) for x, r in rim[::s]])
    sketch.polygons(brass, springs)
    if dice.chance(0.35):  # the coil spring of a push-push ejector
        y = width * 0.4
        coil = [(length * (step / 60 - 0.1), y + 0.45 * (-1) ** step) for step in range(32)]
        sketch.strokes(0.25 * m.steel, [coil], 0.13)


def blade_connector(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Flex, mezzanine and wire-to-board: a comb of stamped contacts in plastic."""
    m, dice, _ = kit
    sketch, package, pins = _soldered_facing_pins(sketch, package, kit)
    length, width = package.length, package.width
    sketch.box(min(length, 5) * 0.6 * m.plastic, 0, 0, length, width, 0.05)
    two_rows = min(pin.x for pin in pins) < 0 < max(pin.x for pin in pins)
    tip = length * (dice.uniform(0.08, 0.2) if two_rows else -dice.uniform(0.1, 0.42))
    metal, slim = dice.log_uniform(0.25, 1) * m.copper, dice.uniform(0.4, 0.75)
    knots = [(dice.random(), dice.uniform(0.08, 0.3)) for _ in range(dice.randint(1, 3))]
    for pin in pins:
        sign = -1 if two_rows and pin.x < 0 else 1
        run, blade = abs(pin.x) + pin.w * 0.3 - tip, min(pin.h * slim, 0.7)
        sketch.box(metal * 0.6, sign * (tip + run / 2), pin.y, run, blade)
        for along, share in knots:
            sketch.box(metal, sign * (tip + run * (0.1 + along * 0.6)), pin.y, run * share, blade)
    if dice.chance(0.7):
        walls(sketch, -length * 0.1, length * 0.6, width * 0.97, 1.0 * m.copper, 0.22)


def pin_header(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Square pins or sprung sockets, upright or bent over the body."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit, 1.5)
    sketch, package = lengthwise(sketch, package)
    sketch.box(dice.uniform(2.5, 8) * m.plastic, 0, 0, package.length, package.width, 0.05)
    if dice.chance(0.3):
        sketch.frame(6 * m.plastic, 0, 0, package.length, package.width, 0.6)
    offset = sum(land.y for land in package.lands) / len(package.lands)
    forked = dice.chance(0.4)
    for land in package.lands:
        pin = min(0.64, min(land.w, land.h) * 0.45)
        y = land.y if land.drill else land.y * 0.45
        sketch.box(5 * m.copper, land.x, y, pin, pin, 0.3)
        sketch.box(0.5 * m.copper, land.x, (y + land.y) / 2, pin, abs(land.y - y) * 1.5)
        if abs(offset) > package.width * 0.25:
            end = -math.copysign(package.width * 0.47, offset)
            sketch.box(pin * m.copper, land.x, (end + y) / 2, pin, abs(end - y), 0.4)
        elif forked:
            sketch.frame(1.5 * m.copper, land.x, y, pin * 2.4, pin * 1.8, 0.18, 0.3)


def jack(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Audio and power jacks: a plastic barrel, with bent springs that stand on edge along it."""
    m, dice, solder = kit
    solder_flat(sketch, package, kit, 1)
    sketch, package = lengthwise(sketch, package)
    length, width = package.length, package.width
    bore = min(width * 0.55, 6)
    plastic = m.plastic * dice.uniform(0.4, 1.3)
    sketch.box(width * plastic, 0, 0, length, width, 0.05)
    sketch.rod(-plastic * dice.uniform(0.2, 0.9), -length * 0.05, 0, length * 0.9, bore)
    for land in package.lands:
        sign, gauge = math.copysign(1, land.y), dice.uniform(0.2, 0.35)
        y = sign * min(abs(land.y), width * dice.uniform(0.3, 0.46))
        sketch.box(0.25 * m.copper, land.x, (y + land.y) / 2, land.w * 0.55, abs(land.y - y) + 1)
        sketch.frame(solder.amount(2), land.x, land.y, land.w * 0.7, land.h * 0.7, 0.3, 0.7)
        end = max(-0.45 * length, min(0.45 * length, land.x + dice.within(length * 0.6)))
        knee = (land.x + (end - land.x) * 0.8, sign * bore * dice.uniform(0.15, 0.5))
        spring = [(land.x - 1, y), (land.x + 1, y), ((land.x + end) / 2, y), knee, (end, y * 0.8)]
        sketch.strokes(dice.uniform(0.8, 2.5) * m.copper, [spring], gauge)
    style = dice.choice(("sleeve", "pin", "clip", "clip"))
    if style == "sleeve":
        sketch.rod(m.copper, -length * 0.38, 0, length * 0.24, bore + 0.9)
        sketch.rod(-m.copper, -length * 0.38, 0, length * 0.24, bore)
    elif style == "pin":
        sketch.rod(m.copper, length * 0.08, 0, length * 0.75, bore * 0.36)
    else:
        x, y = length * 0.46, bore * 0.55
        sketch.strokes(2 * m.copper, [[(x * 0.5, -y), (x, -y), (x, y), (x * 0.5, y)]], 0.25)


def battery_holder(sketch: Sketch, package: Package, kit: Kit) -> None:
    """One stamped clip with spring tongues, at times with its cell."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit, dice.uniform(0.5, 1.5))
    sketch, package = facing_lands(sketch, package)
    sketch, package = sketch.turned(1), package.turned(1)
    length, width = package.length, package.width
    metal, clip = dice.uniform(0.18, 0.35) * m.copper, sketch.sheet()
    clip.box(1, 0, 0, length, width, dice.uniform(0, 0.5))
    clip.disc(-1, -length * dice.uniform(0.7, 0.85), 0, length * 0.8)
    corner = [(length / 2, width * 0.25), (length / 2, width / 2), (length * 0.22, width / 2)]
    for side in clip.mirror_pair():
        side.polygons(-1, [corner])
    clip.polygons(-dice.chance(0.6), [[(length * 0.28, 0), (length, width), (length, -width)]])
    for land in package.lands:
        if abs(land.y) > width * 0.3:
            clip.box(1, land.x, land.y * 0.9, land.w * 0.8, land.h)
    punch(clip, length, width, dice, dice.randint(1, 2))
    sketch.lay(metal, clip)
    walls(sketch, -length * 0.1, length * 0.6, width, metal * 9, 0.28)
    for half in sketch.mirror_pair():
        half.strokes(metal * 8, [[corner[0], corner[2]]], 0.28)
    if dice.chance(0.2):
        sketch.disc(0.6 * m.steel, 0, 0, min(length, width) * 0.93)
        sketch.ring(1.5 * m.steel, 0, 0, min(length, width) * 0.93, 0.5)


def coaxial_connector(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, _ = kit
    solder_flat(sketch, package, kit, 1)
    size = min(package.length, package.width)
    solid = size > 4  # turned from brass, where small ones are drawn from sheet
    sketch.box((1.2 if solid else 0.1) * m.copper, 0, 0, package.length, package.width, 0.1)
    sketch.disc((-1.1 if solid else -0.08) * m.copper, 0, 0, size * 0.6)
    wall = size * dice.uniform(0.06, 0.12)
    sketch.ring(size * 0.4 * m.copper, 0, 0, size * 0.76, wall)
    sketch.disc(size * 0.4 * m.copper, 0, 0, size * 0.19)
    sketch.box(0.1 * m.copper, size * 0.3, 0, size * 0.6, size * 0.2)


def screw_terminal(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    sketch, package = lengthwise(sketch, package)
    sketch.box(8 * m.plastic, 0, 0, package.length, package.width, 0.05)
    cage = package.length / len(package.lands) * dice.uniform(0.6, 0.78)
    for land in package.lands:
        sketch.box(1.2 * m.copper, land.x, 0, cage, package.width * 0.6, 0.1)
        sketch.frame(2 * m.copper, land.x, 0, cage, package.width * 0.6, 0.4, 0.1)
        sketch.disc(2.5 * m.steel, land.x, 0, cage * 0.85)
