"""Resistors and capacitors."""

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, facing_lands, sides, solder_ends, solder_flat
from dataset_gen.simulate.sketch import Sketch


def chip_resistor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Alumina is all but invisible: what shows is the plated ends and their solder."""
    m, dice, _ = kit
    height = min(0.6, 0.15 + 0.4 * min(package.length, package.width))
    sketch.box(height * m.alumina, 0, 0, package.length, package.width)
    sketch.box(dice.uniform(0, 0.004) * m.silver, 0, 0, package.length * 0.7, package.width * 0.75)
    solder_ends(sketch, package, kit, height * dice.uniform(0.5, 1))
    band_share, plating = dice.uniform(0.13, 0.24), dice.uniform(0.006, 0.022) * m.tin
    for side, turned, lands in sides(sketch, package):
        band = min(turned.length * band_share, 0.65)
        for land in lands:
            width = turned.width if len(lands) == 1 else land.h * 0.85
            side.box(plating, (turned.length - band) / 2, land.y, band, width)
            side.box(height * m.tin * 0.5, turned.length / 2, land.y, 0.025, width)


def shunt_resistor(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, _ = kit
    chip_resistor(sketch, package, kit)
    sketch, package = facing_lands(sketch, package)
    strip = sketch.sheet()
    strip.box(1, 0, 0, package.length, package.width * 0.95)
    for cut in range(dice.randint(0, 3)):
        x, y = (cut - 1) * package.length / 6, (-1) ** cut * package.width / 3
        strip.box(-1, x, y, 0.15, package.width * 0.6, 1)
    sketch.lay(dice.uniform(0.06, 0.3) * m.copper, strip)


def axial_leads(sketch: Sketch, package: Package, kit: Kit) -> None:
    solder_flat(sketch, package, kit)
    wire = kit.dice.uniform(0.45, 0.7)
    for side, turned, lands in sides(sketch, package):
        land, edge = lands[0], turned.length / 2
        side.rod(kit.materials.copper, (edge + land.x) / 2, land.y, abs(land.x - edge), wire)


def axial_resistor(sketch: Sketch, package: Package, kit: Kit) -> None:
    m = kit.materials
    axial_leads(sketch, package, kit)
    sketch, package = facing_lands(sketch, package)
    sketch.rod(m.alumina, 0, 0, package.length * 0.9, package.width * 0.75)
    for end in (-1, 1):
        x, length = end * package.length * 0.38, package.length * 0.2
        sketch.rod(m.steel, x, 0, length, package.width * 0.9)
        sketch.rod(-m.steel * 0.9, x - end * 0.2, 0, length - 0.2, package.width * 0.7)


def ceramic_capacitor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Barium titanate is nearly black; the zirconate of small values is grey."""
    m, dice, _ = kit
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    height = min(length, width, 2.0) * dice.uniform(0.55, 1.05)
    faint = dice.chance(0.22) and not package.surely_dense
    ceramic = m.titanate * (dice.uniform(0.25, 0.6) if faint else dice.uniform(0.8, 1))
    slim = dice.uniform(0.88, 0.98)
    sketch.pillow(height * ceramic, 0, 0, length * 0.96, width * slim, width * 0.08, 0.15)
    sketch.box(height * 0.1 * m.copper, 0, 0, length * 0.8, width * 0.7)
    band = length * dice.uniform(0.18, 0.3)
    for end in (-1, 1):
        x = end * (length - band) / 2
        sketch.pillow(dice.uniform(0.02, 0.05) * m.tin, x, 0, band, width, 0.05, 0.5)
        sketch.frame(height * 0.4 * m.tin, x, 0, band, width, 0.02, 0.5)
    solder_ends(sketch, package, kit, height * dice.uniform(0.5, 1))


def leaded_capacitor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A disc or film capacitor that stands on its leads."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    sketch.pillow(5 * m.plastic, 0, 0, length, width, width / 2, dice.random())
    if dice.chance(0.5):
        sketch.box(2 * m.titanate, 0, 0, length * dice.uniform(0.4, 0.85), width * 0.3, 0.3)
    else:
        for end in (-1, 1):
            sketch.box(2 * m.tin, end * length * 0.4, 0, 0.35, width * 0.8, 1)


def tantalum_capacitor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A black slug towards the cathode, with a wire welded to the anode's lead."""
    m, dice, _ = kit
    solder_ends(sketch, package, kit, 0.4)
    sketch, package = facing_lands(sketch, package)
    sketch = sketch.turned(dice.choice((0, 2)))
    length, width = package.length, package.width
    sketch.box(width * 0.7 * m.mould, 0, 0, length, width)
    slug, slug_end = length * dice.uniform(0.42, 0.66), length * dice.uniform(0.33, 0.42)
    amount = width * dice.uniform(0.25, 0.5) * m.tantalum * (0.25 if dice.chance(0.12) else 1)
    slug_width = width * dice.uniform(0.6, 0.85)
    sketch.pillow(amount, slug_end - slug / 2, 0, slug, slug_width, 0.1, dice.uniform(0.05, 0.4))
    wire = slug_end - slug + length * 0.42
    sketch.rod(m.tantalum * 2.7, wire / 2 - length * 0.42, 0, wire, 0.12 + width * 0.05)
    metal, tab = dice.uniform(0.07, 0.14) * m.copper, min(width * dice.uniform(0.6, 0.8), 2.4)
    sketch.box(metal, length * 0.25, 0, length * 0.5, tab * 0.9)
    for end in (-1, 1):
        sketch.box(metal * 1.7, end * length * 0.4, 0, length * 0.2, tab)
        sketch.box(metal * 7, end * (length / 2 - 0.05), 0, 0.1, tab)


def can_capacitor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A faint aluminium can with a roll of foil, over two dense leads."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit, 1.2)
    diameter = min(package.length, package.width) * 0.95
    height = diameter * dice.uniform(0.9, 1.8)
    sketch.ring(height * m.aluminium * dice.uniform(0.8, 1.6), 0, 0, diameter, 0.3)
    sketch.disc(0.5 * m.aluminium + 2 * m.plastic, 0, 0, diameter)
    roll = diameter * dice.uniform(0.65, 0.88)
    sketch.ring(height * m.aluminium * dice.uniform(0.3, 0.7), 0, 0, roll, roll * 0.4)
    for turn in range(dice.choice((0, 4, 7))):
        sketch.ring(height * m.aluminium * 0.2, 0, 0, roll * (1 - turn / 9), 0.08)
    if package.through_hole:
        return
    sketch.box(1.2 * m.plastic, 0, 0, package.length, package.width, 0.25)
    foot, root = dice.uniform(0.5, 0.9), diameter * dice.uniform(0.12, 0.22)
    for side, _, lands in sides(sketch, package):
        toe = lands[0].outer_x - 0.4
        side.box(0.22 * m.steel + 0.04 * m.tin, (root + toe) / 2, 0, toe - root, foot, 0.5)
        side.pillow(2 * m.steel, root, 0, 0.7, 0.7, 0.3, 1)
        side.disc(2 * m.aluminium, root, 0, 1.3)
