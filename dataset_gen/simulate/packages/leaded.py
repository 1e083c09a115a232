"""Packages on a lead frame with bent leads: SOT, DPAK, SOP, SOJ, QFP and PLCC."""

import re

import numpy as np

from dataset_gen.geometry import Point
from dataset_gen.simulate.package import Land, Package
from dataset_gen.simulate.packages.kit import Kit, facing_lands, gull_wings, sides
from dataset_gen.simulate.sketch import Sheet, Sketch


def frame_metal(kit: Kit) -> float:
    """A lead frame's thickness as copper: a copper alloy, or the paler iron-nickel."""
    m, dice, _ = kit
    return dice.uniform(0.1, 0.22) * (m.copper if dice.chance(0.7) else m.steel * 0.8)


def die(sketch: Sketch, w: float, h: float, kit: Kit) -> None:
    """Silicon hardly shows; the silver glue under it and its squeezed-out rim do."""
    m, dice, _ = kit
    glue = dice.uniform(0, 0.008) * m.silver
    sketch.box(0.3 * m.silicon + glue, 0, 0, w, h)
    sketch.frame(glue * dice.uniform(0, 2.5), 0, 0, w + 0.2, h + 0.2, 0.12, 0.1)


def bond_wires(sketch: Sketch, tips: list[Point], w: float, h: float, metal: float) -> None:
    """Wires from lead tips to the rim of a die of the given size."""
    wires = []
    for x, y in tips:
        inward = min(0.9, 0.45 / max(abs(x) / w, abs(y) / h, 1e-3))
        wires.append([(x * 1.04, y * 1.04), (x * inward, y * inward)])
    sketch.strokes(0.022 * metal, wires, 0.025)


def wire_metal(kit: Kit) -> float:
    return kit.materials.gold if kit.dice.chance(0.55) else kit.materials.copper


def _moulded_with_leads(sketch: Sketch, package: Package, kit: Kit) -> tuple[float, float]:
    """The body and all outside it. Gives the lead metal, and lead width per land width."""
    height = min(0.6 + 0.25 * min(package.length, package.width), kit.dice.uniform(1, 2.6))
    metal, mould = frame_metal(kit), kit.materials.mould * kit.dice.uniform(0.7, 1.6)
    sketch.pillow(height * mould, 0, 0, package.length, package.width, 0.12, 0.05)
    for land in filter(package.is_inner, package.lands):
        if not land.drill:
            kit.solder.film(sketch, land)
    if re.search("SOJ|PLCC", package.name, re.IGNORECASE):
        return metal, _j_leads(sketch, package, kit, metal * 1.4, height * 0.6)
    return metal, gull_wings(sketch, package, kit, metal, height * kit.dice.uniform(0.2, 0.5))


def _j_leads(sketch: Sketch, package: Package, kit: Kit, metal: float, drop: float) -> float:
    """Leads that run down the body's side and curl under it. Returns as `gull_wings` does."""
    slim, curl = kit.dice.uniform(0.6, 0.85), kit.dice.uniform(0.8, 1.2)
    for side, turned, lands in sides(sketch, package):
        for land in lands:
            wall, width = turned.length / 2 + 0.3, land.h * slim
            kit.solder.film(side, land, 0.5)
            side.box(metal * 1.5, wall - curl / 2, land.y, curl, width)
            for x, rise in ((wall, drop), (wall - curl, drop * 0.4)):
                side.pillow(metal * rise / 0.25, x, land.y, 0.24, width, 0.08)
                side.dome(kit.solder.amount(2), x, land.y, 0.7, land.h * kit.solder.spread)
    return slim


def small_outline_transistor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """One lead widens into the paddle; the others end in small posts around it."""
    dice = kit.dice
    sketch, package = facing_lands(sketch, package)
    metal, slim = _moulded_with_leads(sketch, package, kit)
    length, width = package.length, package.width
    paddle = (length * dice.uniform(0.5, 0.8), width * dice.uniform(0.33, 0.6))
    frame, tips = sketch.sheet(), []
    for land in package.lands:
        x = float(np.sign(land.x)) * length * 0.36
        frame.box(1, x * 1.2, land.y, length * 0.2, land.h * slim)
        post = max(land.h * slim * 1.2, width * 0.2)
        frame.box(1, x * 0.75, land.y * 0.92, length * 0.36, post, 0.3)
        tips.append((x, land.y * 0.9))
    rounding = dice.uniform(0, 0.8)
    frame.box(-1, 0, 0, paddle[0] + 0.26, paddle[1] + 0.26, rounding)
    frame.box(1, 0, 0, *paddle, rounding)
    if package.lands:
        carrier = min(package.lands, key=lambda land: abs(land.y) + land.x * 0.01)
        frame.strokes(1, [[(0, 0), (np.sign(carrier.x) * length * 0.4, carrier.y)]], carrier.h / 2)
    sketch.lay(metal, frame)
    size = min(paddle) * dice.uniform(0.4, 0.8)
    die(sketch, size, size, kit)
    bond_wires(sketch, tips, size, size, wire_metal(kit))


def power_transistor(sketch: Sketch, package: Package, kit: Kit) -> None:
    """DPAK, SOT-223 and SOT-89: a thick tab under the die, and a few leads opposite it."""
    m, dice, solder = kit
    tab = max(package.lands, key=lambda land: land.area)
    legs = Package("", "", package.length, package.width, tuple(set(package.lands) - {tab}))
    quarters = max(range(4), key=lambda q: len(legs.turned(q).right_lands()))
    solder.film(sketch, tab, 1)
    sketch, package, legs = sketch.turned(quarters), package.turned(quarters), legs.turned(quarters)
    tab, length, width = max(package.lands, key=lambda land: land.area), legs.length, legs.width
    heavy = tab.area > 0.4 * length * width
    metal = (dice.uniform(0.35, 0.9) if heavy and width > 5 else dice.uniform(0.2, 0.4)) * m.copper
    sketch.box(2 * m.mould, 0, 0, length, width, 0.05)
    slim = gull_wings(sketch, legs, kit, min(metal, 0.45), 0.3)
    frame, end = sketch.sheet(), tab.inner_x + 0.3
    frame.box(1, -length * 0.1, 0, length * 0.68, width * dice.uniform(0.6, 0.88), 0.15)
    frame.box(1, end / 2, 0, abs(end), min(tab.h * 0.88, width * 0.85), 0.15)
    for land in legs.lands:
        frame.box(1, length * 0.42, land.y, length * 0.18, land.h * slim)
        frame.box(1, length * 0.37, land.y, length * 0.13, land.h * 1.2, 0.3)
    frame.box(dice.chance(0.7), length * 0.4, 0, length * 0.5, 0.7)
    sketch.lay(metal, frame)
    if not heavy:
        sketch.pillow(solder.amount(3) + metal, -length / 2 - 0.5, 0, 0.5, tab.h * 0.85, 0.2)
    size = min(length, width) * dice.uniform(0.25, 0.5)
    solder.film(sketch, Land(-length * 0.1, 0, size, size * 1.2), dice.uniform(0.3, 0.9))


def small_outline(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Two rows. Leads beside the paddle run straight to it, the others turn in to its ends."""
    dice = kit.dice
    sketch, package = facing_lands(sketch, package)
    metal, slim = _moulded_with_leads(sketch, package, kit)
    length, width = package.length, package.width
    many = len(package.lands) > 14
    paddle_w = length * (dice.uniform(0.25, 0.6) if many else dice.uniform(0.45, 0.78))
    paddle_h = width * (dice.uniform(0.15, 0.6) if many else dice.uniform(0.35, 0.8))
    frame, tips = sketch.sheet(), []
    duty, chamfer = dice.uniform(0.45, 0.7), dice.uniform(0.15, 1)
    for side, turned, lands in sides(frame, package):
        inner = _fan_in_row(side, turned, lands, (paddle_w, paddle_h), slim, duty, chamfer)
        tips += [*inner, *((-x, y) for x, y in inner)]
    if not many or dice.chance(0.75):  # memories often hang the die from the leads instead
        frame.box(1, 0, 0, paddle_w, paddle_h, dice.uniform(0, 0.15))
        for x in dice.choice(((0.0,), (0.0,), (-paddle_w / 4, paddle_w / 4))):
            frame.box(1, x, 0, dice.uniform(0.15, 0.35), width)
        _punch_paddle(frame, paddle_w, paddle_h, kit)
    sketch.lay(metal, frame)
    share = dice.uniform(0.5, 0.88)
    die(sketch, paddle_w * share, paddle_h * share, kit)
    bond_wires(sketch, tips, paddle_w * share, paddle_h * share, wire_metal(kit))


def _fan_in_row(
    frame: Sketch,
    package: Package,
    lands: list[Land],
    paddle: tuple[float, float],
    slim: float,
    duty: float,
    chamfer: float,
) -> list[Point]:
    """One side's inner leads. Gives their tips."""
    edge, near_x, near_y = package.length / 2, paddle[0] / 2 + 0.22, paddle[1] / 2 + 0.22
    span = max(abs(land.y) for land in lands) + 1e-3
    pitch = 2 * span / max(len(lands) - 1, 1)
    beside = min(span, near_y + (edge - near_x) * 0.6)
    beyond = max(1, sum(land.y > beside for land in lands))
    lane = min(near_x + 0.3, edge * 0.8) / (beyond + 0.5)
    shoulder = edge - min(0.5, (edge - near_x) * 0.4)
    straight: list[list[Point]] = []
    turning: list[list[Point]] = []
    for land in lands:
        frame.box(1, (edge + shoulder) / 2, land.y, edge - shoulder + 0.1, land.h * slim * 1.15)
        if abs(land.y) <= beside:
            y = land.y * min(1, near_y / beside)
            straight.append([(shoulder, land.y), (near_x + 0.15, y), (near_x + 0.05, y)])
            continue
        sign = 1 if land.y > 0 else -1
        x = lane * (1 + round((span - abs(land.y)) / pitch))
        cut = chamfer * max(0.0, min(shoulder - x, abs(land.y) - near_y))
        corner = [(x + cut, land.y), (x, land.y - sign * cut)]
        turning.append([(shoulder, land.y), *corner, (x, sign * (near_y + 0.1))])
    frame.strokes(1, straight, min(pitch * duty * min(1, near_y / beside), 0.6))
    frame.strokes(1, turning, min(lane * duty, pitch * duty, 0.5))
    frame.strokes(1, [path[:2] for path in turning], min(pitch * duty * 0.8, 0.5))
    return [path[-1] for path in straight + turning]


def _punch_paddle(frame: Sheet, w: float, h: float, kit: Kit) -> None:
    """Slots and windows that let the mould grip a large paddle."""
    style = kit.dice.weighted({"plain": 5, "slots": 2, "windows": 1})
    if style == "plain" or min(w, h) < 2.5:
        return
    count = kit.dice.randint(3, 7)
    for quarters in range(4):
        side, (across, along) = frame.turned(quarters), (h, w) if quarters % 2 else (w, h)
        if style == "windows":
            side.box(-1, across / 4, along / 4, across * 0.3, along * 0.3, 0.5)
            continue
        for y in np.linspace(-0.42, 0.42, 2 * count + 1)[1::2] * along:
            side.box(-1, across / 2 - 0.35, y, 0.16, along * 0.65 / count, 1)


def quad_flat(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Four rows of leads taper towards the paddle, which tie bars hold from the corners."""
    dice = kit.dice
    metal, slim = _moulded_with_leads(sketch, package, kit)
    share, duty = dice.uniform(0.25, 0.6), dice.uniform(0.4, 0.7)
    reach = min(share + dice.uniform(0.04, 0.16), 0.7)
    bulge, knee = dice.uniform(0, 0.3), dice.uniform(0.03, 0.25)
    frame, wire = sketch.sheet(), wire_metal(kit)
    chip = share * dice.uniform(0.55, 0.9)
    for quarters in range(4):
        side, turned = frame.turned(quarters), package.turned(quarters)
        edge, half = turned.length / 2, turned.width / 2
        side.strokes(1, [[(0, 0), (edge * 0.97, half * 0.97)]], dice.uniform(0.2, 0.3))
        lands = turned.right_lands()
        if len(lands) < 2:
            continue
        span = max(abs(lands[0].y), lands[-1].y)
        pitch, squeeze = 2 * span / (len(lands) - 1), half * reach * 0.88 / span
        fingers, tips = [], []
        for land in lands:
            off_centre = abs(land.y) / span
            tip = (edge * reach * (1 + bulge * (1 - off_centre**2)), land.y * squeeze)
            bend = edge * max(1 - knee * (1.3 - off_centre), reach * (1 + bulge) + 0.02)
            spine = [(edge, land.y, land.h * slim), (bend, land.y, pitch * duty)]
            spine.append((*tip, pitch * duty * squeeze))
            trim = 0.5 / sketch.px_per_mm  # OpenCV fills half a pixel past each edge
            rim = [(x, y, max(w / 2 - trim, 0)) for x, y, w in spine]
            fingers.append([(x, y - r) for x, y, r in rim] + [(x, y + r) for x, y, r in rim[::-1]])
            tips.append(tip)
        side.polygons(1, fingers)
        bond_wires(sketch.turned(quarters), tips, turned.length * chip, turned.width * chip, wire)
    frame.box(1, 0, 0, package.length * share, package.width * share, 0.05)
    _punch_paddle(frame, package.length * share, package.width * share, kit)
    sketch.lay(metal, frame)
    die(sketch, package.length * chip, package.width * chip, kit)
