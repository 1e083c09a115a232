"""Packages with their joints underneath: QFN, DFN, LGA and ball arrays."""

import math

import numpy as np

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages.kit import Kit, sides
from dataset_gen.simulate.packages.leaded import bond_wires, die, frame_metal, wire_metal
from dataset_gen.simulate.sketch import Sketch


def flat_no_lead(sketch: Sketch, package: Package, kit: Kit) -> None:
    m, dice, solder = kit
    length, width = package.length, package.width
    on_laminate = "LGA" in package.name.upper()
    metal = 0.04 * m.copper if on_laminate else frame_metal(kit)
    sketch.box(0.85 * m.mould * dice.uniform(0.8, 1.6), 0, 0, length, width)
    inner = [land for land in package.lands if package.is_inner(land) and not land.drill]
    for land in inner:
        solder.film(sketch, land, dice.uniform(0.4, 1))
    share = dice.uniform(0.4, 0.65)
    paddle_w = max((land.w + 0.2 for land in inner), default=length * share)
    paddle_h = max((land.h + 0.2 for land in inner), default=width * share)
    chip, wire, toe = dice.uniform(0.5, 0.88), wire_metal(kit), dice.uniform(0.03, 0.2)
    joint, rows = dice.uniform(0.6, 1.2), 0
    for side, turned, lands in sides(sketch, package):
        rows += 1
        edge, tips = turned.length / 2, []
        for land in lands:
            solder.film(side, land, joint)
            solder.fillet(side, edge, max(land.outer_x, edge), land.y, land.h, toe)
            root = min(land.inner_x, edge - 0.25)
            side.box(metal, (root + edge) / 2, land.y, edge - root, land.h * 0.85, 0.6)
            tips.append((root + 0.08, land.y))
        size = (paddle_w, paddle_h) if turned.length == length else (paddle_h, paddle_w)
        bond_wires(side, tips, size[0] * chip, size[1] * chip, wire)
    if inner or dice.chance(0.5):
        sketch.box(metal, 0, 0, paddle_w, paddle_h, 0.08)
        if rows == 4:
            corners = [(x, y) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
            ties = [[(x * paddle_w, y * paddle_h), (x * length, y * width)] for x, y in corners]
            sketch.strokes(metal * dice.uniform(0.5, 1), ties, 0.16)
    die(sketch, paddle_w * chip, paddle_h * chip, kit)


def ball_array(sketch: Sketch, package: Package, kit: Kit) -> None:
    """Balls under bare silicon, or under a routed substrate with a wired or flipped die."""
    m, dice, solder = kit
    length, width = package.length, package.width
    centres = np.array([(land.x, land.y) for land in package.lands])
    gaps = np.linalg.norm(centres - centres[len(centres) // 2], axis=1)
    pitch = float(min(gaps[gaps > 0.1], default=0.5))
    diameter = pitch * dice.uniform(0.48, 0.72)
    for land in package.lands:
        solder.ball(sketch, land.x, land.y, diameter)
    if pitch < 0.55 and max(length, width) < 6:
        sketch.box(0.35 * m.silicon + dice.uniform(0, 0.01), 0, 0, length, width)
        return
    planes = dice.uniform(0, 0.09) * m.copper
    sketch.box(0.4 * m.laminate + dice.uniform(0.5, 1.4) * m.mould, 0, 0, length, width, 0.02)
    sketch.box(planes, 0, 0, length - 0.3, width - 0.3, 0.02)
    share = dice.uniform(0.3, 0.7)
    w, h = length * share, width * share * dice.uniform(0.8, 1.2)
    die(sketch, w, h, kit)
    _substrate_routing(sketch, package, pitch, (w, h), kit)
    style = dice.weighted({"wired": 6, "flipped": 2, "lidded": 1})
    if style == "wired":
        angles = np.linspace(0, 2 * math.pi, min(240, len(centres)), endpoint=False)
        rim = np.column_stack([np.cos(angles), np.sin(angles)])
        rim *= 0.65 / np.abs(rim).max(axis=1, keepdims=True) ** 0.7 * np.array([w, h])
        bond_wires(sketch, rim.tolist(), w, h, wire_metal(kit))
        sketch.frame(dice.uniform(0, 0.03), 0, 0, w * 1.25, h * 1.25, 0.3)
        return
    window, dx, dy = sketch.grid(0, 0, w, h)
    bumps = (np.cos(dx * 28).clip(0) * np.cos(dy * 28).clip(0)) ** 2
    sketch.add(window, 0.07 * solder.per_mm * bumps)
    if style == "lidded":
        sketch.box(dice.uniform(0.2, 0.5) * m.copper, 0, 0, length * 0.96, width * 0.96, 0.05)
        sketch.frame(0.3 * m.copper, 0, 0, length * 0.96, width * 0.96, length * 0.09, 0.05)


def _substrate_routing(
    sketch: Sketch, package: Package, pitch: float, die_size: tuple[float, float], kit: Kit
) -> None:
    dice, copper = kit.dice, kit.dice.uniform(0.012, 0.035)
    via_share, via_amount, tracks = dice.uniform(0, 0.8), dice.uniform(0.04, 0.2), []
    for land in package.lands[:: 1 + len(package.lands) // 400]:
        x, y = land.x + math.copysign(pitch / 2, land.x), land.y + math.copysign(pitch / 2, land.y)
        if dice.chance(via_share) and abs(x) < package.length / 2 and abs(y) < package.width / 2:
            sketch.ring(via_amount, x, y, pitch * 0.36, pitch * 0.1)
        inward = min(1.0, 0.6 / max(abs(x) / die_size[0], abs(y) / die_size[1], 1e-3))
        tracks.append([(land.x, land.y), (x, y), (x * inward, y * inward)])
        if abs(x) * package.width > abs(y) * package.length:  # plating tails run to the edge
            tracks.append([(x, y), (math.copysign(package.length / 2, x), y)])
        else:
            tracks.append([(x, y), (x, math.copysign(package.width / 2, y))])
    sketch.strokes(copper, tracks, pitch * 0.07)
