"""Inductors, from ferrite beads to toroids."""

import math

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, facing_lands, solder_ends, solder_flat
from dataset_gen.simulate.sketch import Sketch


def multilayer_inductor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Ferrite is paler than a capacitor's ceramic, and a silver loop shows through it."""
    m, dice, _ = kit
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    height = width * dice.uniform(0.6, 1)
    core = m.ferrite if dice.chance(0.75) else m.alumina * 2
    sketch.pillow(height * core, 0, 0, length, width, width * 0.08, 0.15)
    loop = (length * dice.uniform(0.55, 0.75), width * dice.uniform(0.55, 0.75))
    silver = height * dice.uniform(0.05, 0.2) * m.silver
    sketch.frame(silver, 0, 0, *loop, width * dice.uniform(0.1, 0.2), dice.uniform(0.3, 1))
    for end in (-1, 1):
        sketch.pillow(0.03 * m.tin, end * length * 0.4, 0, length * 0.2, width, 0.05, 0.4)
    solder_ends(sketch, package, kit, height * 0.7)


def wound_chip_inductor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Turns of wire around a lying bobbin."""
    m, dice, _ = kit
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    core = width * (m.ferrite if dice.chance(0.5) else m.alumina)
    sketch.box(core * 0.55, 0, 0, length * 0.6, width * 0.65)
    for end in (-1, 1):
        sketch.box(core * 0.85 + 0.02 * m.tin, end * length * 0.39, 0, length * 0.2, width, 0.2)
    turns = dice.randint(4, 14)
    pitch = length * 0.56 / turns
    wire, edge = min(pitch * 0.7, 0.25), width * 0.4
    starts = [(turn - turns / 2) * pitch for turn in range(turns)]
    for lean in (0, 1):
        paths = [[(x + pitch * lean, -edge), (x + pitch / 2, edge)] for x in starts]
        sketch.strokes(wire * m.copper * 1.3, paths, wire)
    for x in starts:
        sketch.disc(width * 0.5 * m.copper, x, -edge, wire * 1.2)
        sketch.disc(width * 0.5 * m.copper, x + pitch / 2, edge, wire * 1.2)
    solder_ends(sketch, package, kit, 0.2)


def power_inductor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """An upright coil, moulded in iron powder or wound on a drum with or without a sleeve."""
    m, dice, _ = kit
    solder_ends(sketch, package, kit, 0.3)
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    height = min(length, width, 7) * dice.uniform(0.25, 0.6)
    fill = dice.uniform(0.68, 0.9)
    coil, wall = (length * fill, width * fill), min(length, width) * dice.uniform(0.12, 0.24)
    style = dice.weighted({"moulded": 4, "drum": 3, "sleeved": 2})
    core = height * m.ferrite * dice.uniform(0.7, 1.6)
    winding = height * m.copper * dice.uniform(0.12, 0.6)
    rounding = 1 if abs(length - width) < 0.2 else dice.uniform(0.6, 1)
    if style == "moulded":
        sketch.pillow(core, 0, 0, length, width, 0.1, dice.uniform(0.05, 0.3))
    elif style == "drum":
        sketch.pillow(core * 0.55, 0, 0, length, width, 0.1, dice.uniform(0.1, 1))
        sketch.box(core * 0.45, 0, 0, coil[0] - 2 * wall, coil[1] - 2 * wall, rounding)
    else:
        sketch.box(core, 0, 0, length, width, dice.uniform(0.2, 1))
        sketch.frame(-core * 0.9, 0, 0, coil[0] + 0.3, coil[1] + 0.3, 0.15, rounding)
    sketch.frame(winding, 0, 0, *coil, wall, rounding)
    layers = dice.randint(0, 4)
    for layer in range(layers):
        inset = 2 * wall * layer / layers
        sketch.frame(-winding * 0.4, 0, 0, coil[0] - inset, coil[1] - inset, 0.05, rounding)
    tab = width * dice.uniform(0.4, 0.95)
    for end in (-1, 1):
        sketch.box(0.15 * m.copper, end * length * 0.39, 0, length * 0.22, tab)
        tail = [(0, end * (coil[1] - wall) / 2), (end * length * 0.46, end * width * 0.3)]
        sketch.strokes(wall * 0.5 * m.copper, [tail], wall * 0.4)


def toroid(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    outer = min(package.length, package.width) * 0.44
    inner, turns = outer * dice.uniform(0.45, 0.62), dice.randint(10, 30)
    sketch.ring(outer * 0.7 * m.ferrite, 0, 0, 2 * outer, outer - inner)
    wire = min(0.6, 4 * inner / turns)
    corners = [
        (radius * math.cos(angle), radius * math.sin(angle))
        for step in range(2 * turns)
        for radius, angle in [((inner - wire / 2, outer + wire / 2)[step % 2], step * 3 / turns)]
    ]
    sketch.strokes(wire * m.copper, [corners], wire)
    for x, y in corners:
        sketch.disc(outer * 0.5 * m.copper, x, y, wire)
