"""Diodes and LEDs."""

from itertools import pairwise, product

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, facing_lands, sides, solder_ends, solder_flat
from dataset_gen.simulate.packages.passives import axial_leads
from dataset_gen.simulate.sketch import Sketch


def small_outline_diode(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Two narrow leads widen in the mould: one carries the die, the other a wire or clip."""
    m, dice, solder = kit
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    metal = dice.uniform(0.08, 0.2) * dice.choice((m.copper, m.steel))
    sketch.box(width * 0.75 * m.mould, 0, 0, length, width, 0.1)
    flat = dice.chance(0.4)
    lead = width * (dice.uniform(0.35, 0.7) if flat else dice.uniform(0.22, 0.4))
    overhang = length * dice.uniform(0.15, 0.27)
    for side, _, lands in sides(sketch, package):
        land = lands[0]
        toe = min(length / 2 + overhang, land.outer_x - 0.05)
        solder.film(side, land, dice.uniform(0.45, 0.8))
        side.box(metal, (length * 0.4 + toe) / 2, 0, toe - length * 0.4, lead)
        heap = min(land.w, overhang * 2.2), min(land.h, lead * 2.2)
        side.dome(solder.amount(dice.uniform(0.8, 2)), toe - overhang / 2, 0, *heap)
        if not flat:
            side.box(metal * 2, length / 2 + 0.05, 0, 0.14, lead)
    sketch = sketch.turned(dice.choice((0, 2)))
    split, gap = length * dice.uniform(-0.25, -0.05), dice.uniform(0.1, 0.25)
    plate, end = width * dice.uniform(0.5, 0.8), length * dice.uniform(0.33, 0.43)
    sketch.box(metal, (split + end) / 2, 0, end - split, plate, dice.uniform(0, 0.5))
    post = max(split - gap + end, 0.12)
    sketch.box(metal, post / 2 - end, 0, post, plate * dice.uniform(0.7, 1), dice.uniform(0, 0.6))
    die, die_x = plate * dice.uniform(0.35, 0.75), (split + end) / 2 - length * 0.04
    sketch.box(dice.uniform(0, 0.025) * m.tin, die_x, 0, die, die, 0.3)
    if dice.chance(0.4):
        sketch.box(metal, (die_x - end) / 2 + die / 4, 0, die_x + end, plate * 0.7, 0.3)
    else:
        sketch.strokes(0.02 * m.gold, [[(die_x, 0), (post / 2 - end, 0)]], 0.025)


def moulded_diode(sketch: Sketch, package: Package, kit: Kit) -> None:
    """SMA to SMC: two straps overlap on the die and fold under the ends."""
    m, dice, _ = kit
    solder_ends(sketch, package, kit, dice.uniform(0.1, 0.4))
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    metal, strap = dice.uniform(0.1, 0.22) * m.copper, width * dice.uniform(0.45, 0.62)
    die = width * dice.uniform(0.35, 0.65)
    sketch.box(width * 0.7 * m.mould, 0, 0, length, width, 0.1)
    sketch.box(dice.uniform(0.01, 0.06) * m.leaded_solder, 0, 0, die, die, dice.uniform(0, 0.5))
    sketch.box(dice.uniform(0, 0.04) * m.leaded_solder, 0, 0, die / 2, die / 2, dice.random())
    reach = min(length / 2 + dice.uniform(0.1, 0.45), package.reach[0] - 0.1)
    for side in (sketch, sketch.turned(2)):
        strip = side.sheet()
        strip.box(1, (reach - die / 2) / 2, 0, reach + die / 2, strap)
        strip.box(1, 0, 0, die * 1.3, max(strap, die * dice.uniform(0.8, 1.25)), dice.random())
        side.lay(metal, strip)
        side.box(metal * 0.9, reach - length * 0.11, 0, length * 0.22, strap)
        side.box(metal * 3.5, reach - 0.1, 0, 0.2, strap)
        side.box(metal * dice.uniform(0.3, 1.5), die * 0.85, 0, 0.2, strap)


def glass_diode(sketch: Sketch, package: Package, kit: Kit) -> None:
    """MELF and axial: two metal slugs press on the die inside a tube."""
    m, dice, _ = kit
    if package.through_hole:
        axial_leads(sketch, package, kit)
    else:
        solder_ends(sketch, package, kit, 0.5)
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    slug, gap = width * dice.uniform(0.45, 0.65), dice.uniform(0.1, 0.3)
    sketch.rod(dice.uniform(0.05, 0.6) * m.copper, 0, 0, length * 0.82, width * 0.92)
    for end in (-1, 1):
        sketch.rod(m.steel, end * (length + gap) / 4, 0, (length - gap) / 2, slug)
        if not package.through_hole:
            sketch.rod(m.copper, end * length * 0.45, 0, length * 0.1, width)


def chip_led(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A scrap of circuit board: plated ends, tongues of copper, and a die in silver glue."""
    m, dice, _ = kit
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    castellated = dice.chance(0.5)  # the solder then climbs in a notch, and hardly beside it
    solder_ends(sketch, package, kit, dice.uniform(0.02, 0.12 if castellated else 0.25))
    sketch.box(0.3 * m.laminate + 0.5 * m.plastic, 0, 0, length, width)
    plating, band = dice.uniform(0.025, 0.09) * m.copper, length * dice.uniform(0.17, 0.3)
    wall = dice.uniform(0, 0.2) * m.copper * (not castellated)  # the plated end face
    pool = max(0.0, dice.uniform(-0.4, 2.2))  # solder stays under the wide terminals
    notch, climb = width * dice.uniform(0.3, 0.55), dice.uniform(0.08, 0.3) * castellated
    for end in (-1, 1):
        sketch.box(plating * 1.8, end * (length - band) / 2, 0, band, width, 0.3)
        under = (end * (length - band * 0.8) / 2, 0, band * 1.3, width * 1.08)
        sketch.pillow(kit.solder.amount(pool), *under, band / 2, 0.7)
        sketch.box(wall, end * length / 2, 0, 0.08, width)
        sketch.dome(kit.solder.per_mm * climb, end * length * 0.48, 0, notch, notch * 1.3)
    sketch = sketch.turned(dice.choice((0, 2)))
    island, x = width * dice.uniform(0.35, 0.75), length * dice.uniform(-0.03, 0.1)
    tongue = sketch.sheet()
    tongue.box(1, x, 0, min(island, length * 0.3), island, dice.random())
    tongue.box(1, length * 0.2, 0, length * 0.3, island * dice.uniform(0.3, 1))
    post_y, post = dice.within(width * 0.2), length * dice.uniform(0.05, 0.24)
    tongue.box(1, -length * 0.26, post_y, post, island * dice.uniform(0.5, 1.1))
    sketch.lay(plating * dice.uniform(0.3, 1), tongue)
    mark = [(x - island / 2, -island / 2), (x - island / 2, island / 2), (x + island / 2, 0)]
    sketch.polygons(plating * dice.chance(0.3) * 0.6, [mark])  # of polarity, on the underside
    die = dice.uniform(0.2, 0.33)
    sketch.box(dice.log_uniform(0.008, 0.1) * m.copper, x, 0, die, die)
    sketch.dome(dice.log_uniform(0.002, 0.04) * m.silver, x, 0, die * 2, die * 2)
    sketch.strokes(0.025 * m.gold, [[(x, 0), (-length * 0.26, post_y)]], 0.025)


def lead_frame_led(sketch: Sketch, package: Package, kit: Kit) -> None:
    """PLCC: flat plates, split by narrow gaps, under a round cup."""
    m, dice, _ = kit
    solder_ends(sketch, package, kit, 0.3)
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    metal, cup = dice.uniform(0.12, 0.22) * m.copper, min(length, width) * 0.8
    sketch.box(1.6 * m.mould, 0, 0, length, width, 0.1)
    sketch.disc(-0.6 * m.mould, 0, 0, cup)
    plates = sketch.sheet()
    plates.box(1, 0, 0, length * 0.8, width * dice.uniform(0.65, 0.85), dice.uniform(0.1, 1))
    rows = [land.y for land in package.right_lands()]
    for land in package.lands:
        plates.box(1, land.x / 2, land.y, abs(land.x), min(land.h * 0.85, width * 0.8))
        edge = (length / 2 - 0.08) * (1 if land.x > 0 else -1)
        sketch.box(metal * 3, edge, land.y, 0.16, min(land.h * 0.85, width * 0.8))
    split = length * dice.uniform(0.1, 0.24)
    plates.box(-1, split, 0, 0.22, width)
    for upper, lower in pairwise(rows):
        y = (upper + lower) / 2
        plates.strokes(-1, [[(-length, y), (-split, y), (0, y + 0.4), (length, y + 0.4)]], 0.22)
    sketch.lay(metal, plates)
    for y in rows:
        sketch.dome(0.03 * m.silver, -length * 0.05, y * 0.5, 0.55, 0.55)
        sketch.strokes(0.025 * m.gold, [[(-length * 0.05, y * 0.5), (split + 0.4, y * 0.6)]], 0.03)


def ceramic_led(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A power LED: thick copper on both faces of a tile, joined by filled vias, under the die."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    plating, via = dice.uniform(0.04, 0.09) * m.copper, dice.uniform(0.09, 0.18)
    sketch.box(0.6 * m.aluminium, 0, 0, length, width)
    face = sketch.sheet()
    face.box(1, 0, 0, length * 0.9, width * 0.9, dice.uniform(0, 0.4))
    face.box(-1, length * dice.within(0.25), 0, dice.uniform(0.08, 0.2), width)
    sketch.lay(plating, face)
    via_ys = dice.choice(((0.35,), (0.25, 0.37), (-0.35, 0.35)))
    for land in package.lands:
        sketch.box(plating, land.x, land.y, land.w * 0.9, land.h * 0.95, 0.1)
        for y in () if package.is_inner(land) else via_ys:
            sketch.disc(0.4 * m.copper, land.x, y * width, via)
    die = min(length, width) * dice.uniform(0.35, 0.65)
    sketch.box(dice.uniform(0.001, 0.006) * m.gold, 0, 0, die, die)
    bumps = dice.choice((0, 4, 6))  # of a die that lies face down
    for column, row in product(range(bumps), repeat=2):
        x, y = ((each + 0.5 - bumps / 2) * die / bumps for each in (column, row))
        sketch.disc(0.015 * m.gold, x, y, die / bumps * 0.55)


def side_view_led(sketch: Sketch, package: Package, kit: Kit) -> None:
    """The lead frame stands on edge, so it is a dark line with a foot at each end."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit)
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    y, split = -width * dice.uniform(0, 0.25), length * dice.uniform(0.1, 0.25)
    sketch.box(0.8 * m.mould, 0, 0, length * 0.9, width, 0.2)
    plate = sketch.sheet()
    plate.box(1, 0, y, length * 0.85, dice.uniform(0.11, 0.2))
    plate.box(-1, split, y, 0.15, 0.4)
    sketch.lay(dice.uniform(0.4, 0.9) * m.copper, plate)
    loop = [(-split * 1.5, y), (-split * 1.3, y - 0.2), (split * 1.3, y - 0.2), (split * 1.5, y)]
    sketch.strokes(0.025 * m.gold, [loop], 0.025)
    for end in (-1, 1):
        sketch.box(0.2 * m.copper, end * length * 0.4, width * 0.15, length * 0.2, width * 0.6, 0.4)


def lamp_led(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A 3 or 5 mm lamp from above: post and anvil on edge in a plastic dome."""
    m = kit.materials
    solder_flat(sketch, package, kit)
    sketch, package = facing_lands(sketch, package)
    diameter = min(package.length, package.width)
    sketch.pillow(7 * m.plastic, 0, 0, diameter, diameter, diameter / 3, 1)
    sketch.box(2.5 * m.steel, -0.45, 0, 2.1, 0.5)
    sketch.box(2.5 * m.steel, 1.2, 0, 0.7, 0.5)
    sketch.disc(0.5 * m.steel, 0, 0, 1.2)
