"""Parts of the class `other`: sounders, trimmers, relays, fuses and modules."""

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, lengthwise, solder_flat
from dataset_gen.simulate.sketch import Sketch


def sounder(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    size = min(package.length, package.width)
    sketch.box(3 * m.plastic, 0, 0, package.length, package.width, dice.choice((0.1, 1)))
    sketch.disc(dice.uniform(0.15, 0.5) * m.steel, 0, 0, size * 0.88)
    sketch.ring(dice.uniform(0.3, 1) * m.ferrite, 0, 0, size * 0.8, size * 0.12)
    sketch.ring(dice.uniform(0.3, 1) * m.copper, 0, 0, size * 0.45, size * 0.12)
    sketch.disc(1.5 * m.steel, 0, 0, size * 0.16)


def trimmer(sketch: Sketch, package: Package, kit: Kit) -> None:
    m = kit.materials
    solder_flat(sketch, package, kit, 1.3)
    size, rotor = min(package.length, package.width), sketch.sheet()
    sketch.box(0.8 * m.alumina, 0, 0, package.length, package.width, 0.1)
    rotor.disc(1, 0, 0, size * 0.85)
    rotor.box(-1, 0, 0, size * 0.6, size * 0.14)
    rotor.box(-1, 0, 0, size * 0.14, size * 0.6)
    sketch.lay(0.25 * m.steel, rotor)
    sketch.ring(0.7 * m.steel, 0, 0, size * 0.3, 0.15)


def relay(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    sketch, package = lengthwise(sketch, package)
    length, width = package.length, package.width
    sketch.frame(7 * m.plastic, 0, 0, length, width, 0.6)
    sketch.rod(0.5 * m.copper, -length * 0.08, 0, length * 0.52, width * dice.uniform(0.5, 0.7))
    sketch.box(m.steel, -length * 0.05, 0, length * 0.72, width * 0.3)
    for side in sketch.mirror_pair():
        side.box(0.15 * m.copper, 0, width * 0.38, length * 0.85, width * 0.1)
        side.disc(0.5 * m.silver, length * 0.38, width * 0.36, width * 0.13)


def plain_body(sketch: Sketch, package: Package, kit: Kit) -> None:
    """For a part of which nothing is known but its outline and lands."""
    m = kit.materials
    solder_flat(sketch, package, kit)
    sketch.box(1.5 * m.mould + 0.04 * m.copper, 0, 0, package.length, package.width, 0.05)
