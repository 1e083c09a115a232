"""Crystals and oscillators."""

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, lengthwise, solder_ends, solder_flat
from dataset_gen.simulate.sketch import Sketch


def ceramic_crystal(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A ceramic tub under a metal lid, sealed along a dense ring."""
    m, dice, solder = kit
    solder_flat(sketch, package, kit, dice.uniform(0.5, 1.2))
    sketch, package = lengthwise(sketch, package)
    length, width = package.length, package.width
    sketch.box(0.6 * m.alumina, 0, 0, length, width, 0.15)
    sketch.box(dice.uniform(0.03, 0.1) * m.steel, 0, 0, length * 0.94, width * 0.92, 0.2)
    wall, seal = width * dice.uniform(0.08, 0.17), dice.log_uniform(0.05, 0.5)
    sketch.frame(seal, 0, 0, length * 0.95, width * 0.93, wall, dice.uniform(0.1, 0.35))
    castellation = solder.amount(dice.uniform(0, 4))
    for side in sketch.mirror_pair():
        for end in (-1, 1):
            side.dome(castellation, end * length * 0.47, width * 0.44, wall * 1.5, wall * 1.5)
        glue = width * dice.uniform(0.12, 0.2)
        side.dome(dice.uniform(0.02, 0.08) * m.silver, -length * 0.29, width * 0.18, glue, glue)
    sketch.box(0.1 * m.silicon, 0, 0, length * 0.68, width * 0.56)
    sketch.box(dice.uniform(0, 0.004) * m.gold, 0, 0, length * 0.4, width * 0.4, dice.random())
    if len(package.lands) > 2 and dice.chance(0.5):  # an oscillator's circuit and its tracks
        sketch.box(0.2 * m.silicon + 0.005 * m.silver, 0, 0, width * 0.3, width * 0.3)
        for land in package.lands:
            path = [(land.x * 0.8, land.y * 0.7), (land.x * 0.3, land.y * 0.7), (land.x * 0.25, 0)]
            sketch.strokes(dice.uniform(0.01, 0.06), [path], width * 0.07)
            sketch.disc(dice.uniform(0.05, 0.3), *path[dice.randint(0, 1)], width * 0.05)


def can_crystal(sketch: Sketch, package: Package, kit: Kit) -> None:
    """HC-49: an oval can, with the blank held between two pins."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit, 1.2)
    sketch, package = lengthwise(sketch, package)
    length, width = package.length * 0.97, package.width * 0.97
    sketch.box(dice.uniform(0.3, 0.6) * m.steel, 0, 0, length, width, 1)
    sketch.frame(dice.uniform(1.5, 3) * m.steel, 0, 0, length - 1, width - 1, 0.2, 1)
    for end in (-1, 1):
        x = end * length * 0.22
        sketch.disc(-0.2 * m.steel, x, 0, 1.5)
        sketch.disc(1.5 * m.steel, x, 0, 0.5)
        sketch.box(0.15 * m.steel, x * 1.35, 0, length * 0.16, width * 0.35)
        if not package.through_hole:
            sketch.box(0.25 * m.steel, end * length * 0.38, 0, length * 0.32, 0.7)


def tuning_fork_crystal(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A thin tube with a dense plug, bare or moulded over a lead frame."""
    m, dice, _ = kit
    if package.through_hole:
        solder_flat(sketch, package, kit)
    else:
        solder_ends(sketch, package, kit, 0.3)
    sketch, package = lengthwise(sketch, package)
    length, width = package.length, package.width
    tube = min(width * dice.uniform(0.5, 0.7), 3)
    sketch.box(2 * m.mould * (not package.through_hole), 0, 0, length, width, 0.1)
    for land in package.lands:
        sketch.box(0.15 * m.steel, land.x, land.y * 0.8, land.w * 0.6, land.h * 0.8)
    sketch = sketch.turned(dice.choice((0, 2)))
    sketch.rod(m.copper, length * 0.08, 0, length * 0.74, tube)
    sketch.rod(-m.copper, length * 0.07, 0, length * 0.72, tube - dice.uniform(0.16, 0.3))
    sketch.rod(m.steel * dice.uniform(0.3, 0.8), -length * 0.22, 0, length * 0.14, tube * 0.88)
    for side in sketch.mirror_pair():
        side.rod(m.steel * 1.5, -length * 0.27, tube * 0.18, length * 0.36, 0.22)
        side.box(0.3 * m.silicon, length * 0.1, tube * 0.14, length * 0.45, tube * 0.18)
