"""Push buttons, DIP switches and slide switches."""

import math

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, facing_lands, gull_wings, lengthwise, solder_flat
from dataset_gen.simulate.packages.sheet_metal import punch, walls
from dataset_gen.simulate.sketch import Sketch


def tactile_switch(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A cover plate with a round hole, over a snap dome and its two contacts."""
    m, dice, _ = kit
    sketch, package = facing_lands(sketch, package)
    length, width = package.length, package.width
    short, brass = min(length, width), dice.uniform(0.1, 0.3) * m.copper
    slim = gull_wings(sketch, package, kit, brass * dice.uniform(1, 2), dice.uniform(0.2, 0.8))
    heap = dice.uniform(0, 4)  # wide lands hold much solder, which draws up to the foot
    along, across, outward = dice.uniform(0.4, 0.8), dice.uniform(0.65, 1), dice.uniform(0, 0.15)
    root, root_width = brass * dice.uniform(0, 3), dice.uniform(0.9, 1.5)
    for land in package.lands:
        way = math.copysign(1, land.x)
        foot = (land.x + way * land.w * outward, land.y, land.w * along, land.h * across)
        sketch.pillow(kit.solder.amount(heap), *foot, 0.2, 0.6)
        sketch.pillow(
            root, way * length * 0.44, land.y, short * 0.16, land.h * root_width, 0.2, 0.5
        )
    sketch.box(short * 0.45 * m.plastic, 0, 0, length, width, 0.1)
    hole, cover_metal = short * dice.uniform(0.42, 0.65), dice.uniform(0.1, 0.55) * m.steel
    cover = sketch.sheet()
    cover.box(1, 0, 0, length * 0.98, width * 0.98, dice.uniform(0.03, 0.3))
    cover.box(-1, 0, 0, hole * length / short, hole * width / short, 1)
    if dice.chance(0.6):
        for side in cover.mirror_pair():
            for end in (-1, 1):
                side.disc(-0.7, end * length * 0.37, width * 0.37, short * 0.12)
    sketch.lay(cover_metal, cover)
    if dice.chance(0.5):
        walls(sketch, 0, length * dice.uniform(0.4, 0.95), width, cover_metal * 4, 0.18)
    dome = short * dice.uniform(0.65, 0.88)
    sketch.disc(dice.uniform(0.04, 0.1) * m.steel, 0, 0, dome)
    sketch.ring(dice.uniform(0, 0.05) * m.steel, 0, 0, dome, 0.15)
    sketch.disc(short * 0.3 * m.plastic, 0, 0, hole * 0.95)
    contacts, centre = sketch.sheet(), short * dice.uniform(0.2, 0.36)
    for land in package.lands:
        contacts.box(1, land.x / 2, land.y, min(abs(land.x), length), land.h * slim)
    contacts.box(1, 0, 0, length * dice.uniform(0.6, 0.9), width * 0.8, dice.random())
    contacts.disc(-1, 0, 0, centre + short * dice.uniform(0.15, 0.32))
    stem = contacts.turned(dice.randrange(4))
    stem.box(-1, short * 0.25, 0, short * 0.3, centre * 1.3)
    stem.box(1, short * 0.25, 0, short * 0.5, centre * dice.uniform(0.45, 0.9))
    stem.box(dice.chance(0.4), -centre * 0.6, 0, centre * 0.6, centre * 0.3, 1)
    contacts.disc(1, 0, 0, centre)
    sketch.lay(brass * dice.uniform(0.6, 1.3), contacts)
    sketch.disc(brass * dice.uniform(0, 0.5), 0, 0, centre * 0.45)


def dip_switch(sketch: Sketch, package: Package, kit: Kit) -> None:
    """For each pole, two flat contacts and a slider over one of them."""
    m, dice, solder = kit
    sketch, package = facing_lands(sketch, package)
    length, brass = package.length, dice.uniform(0.12, 0.25) * m.copper
    slim = gull_wings(sketch, package, kit, brass, 0.4)
    sketch.box(2.2 * m.plastic, 0, 0, length, package.width, 0.03)
    rows = package.right_lands()
    plate = package.width / max(len(rows), 1) * dice.uniform(0.42, 0.62)
    gap, hole = length * dice.uniform(0.06, 0.2), plate * dice.uniform(0.3, 0.55) * dice.chance(0.7)
    contacts = sketch.sheet()
    for land in rows:
        for end in (-1, 1):
            contacts.box(1, end * length * 0.45, land.y, length * 0.12, land.h * slim)
            contacts.box(1, end * (gap + length * 0.45) / 2, land.y, length * 0.45 - gap, plate)
            contacts.disc(-1, end * length * 0.33, land.y, hole)
        contacts.box(1, 0, land.y, gap * 0.9, plate * 0.7)
        thrown = solder.dice.sign() * length * 0.12
        sketch.box(brass * dice.uniform(0.4, 0.7), thrown, land.y, length * 0.36, plate * 0.75, 0.2)
    sketch.lay(brass, contacts)


def slide_switch(sketch: Sketch, package: Package, kit: Kit) -> None:
    """A bent cover around a row of contacts, two of which a clip bridges."""
    m, dice, _ = kit
    solder_flat(sketch, package, kit, 1.3)
    sketch, package = lengthwise(sketch, package)
    length, width = package.length, package.width
    metal, cover = dice.uniform(0.12, 0.3) * m.steel, sketch.sheet()
    cover.box(1, 0, 0, length, width, 0.08)
    cover.box(-1, 0, 0, length * dice.uniform(0.3, 0.6), width * dice.uniform(0.3, 0.6), 0.2)
    punch(cover, length, width, dice, 1)
    sketch.lay(metal, cover)
    sketch.box(2 * m.plastic, 0, 0, length, width)
    sketch.frame(metal * dice.uniform(2, 7), 0, 0, length, width, 0.2)
    for land in package.lands:
        sketch.box(0.2 * m.copper, land.x, land.y / 2, land.w * 0.6, abs(land.y) + land.h * 0.6)
    sketch.frame(0.5 * m.copper, dice.sign() * length * 0.13, 0, length * 0.35, width * 0.35, 0.15)
