"""Draws one part and its solder as a `PartTruth` says that they came out of the oven."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from dataset_gen.geometry import placement, transform
from dataset_gen.simulate.canvas import warp
from dataset_gen.simulate.defects import PartTruth
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land, Package
from dataset_gen.simulate.packages import painter_for
from dataset_gen.simulate.packages.kit import Kit
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.sketch import Sketch
from dataset_gen.simulate.solder import Solder

VOID_MARK = 64.0  # in a map of marks, where solder counts 1
_MARGIN_MM = 0.75  # room for stray balls
_OTHER_SIZE_SHARE = 0.3  # of the kinds of part: not quite the size that the design draws
_THERMAL_PRINT_SHARE = 0.65  # their stencil is a window pane
_THINNEST_SEEN = 0.08  # of the print: less than this is no part of a solder mask


@dataclass(frozen=True, eq=False)
class Stencil:
    """What like parts share: the part alone, and the shapes of a well-made set of joints."""

    body: Sketch
    joints: np.ndarray
    drops: np.ndarray  # the shapes that solder takes with no terminal on it
    wetted: np.ndarray
    owners: np.ndarray  # the joint of each pixel, counted from 1
    volumes: np.ndarray  # of each joint, as a sum over pixels
    ball_mm: float

    @classmethod
    def of(
        cls,
        package: Package,
        roles: np.ndarray,
        px_per_mm: float,
        materials: Materials,
        solder: Solder,
        style: str,
    ) -> Self:
        body = Sketch(package.reach[0] + _MARGIN_MM, package.reach[1] + _MARGIN_MM, px_per_mm)
        whole, wetted, drops = body.filled(), body.filled(), body.filled()
        seed, dice = solder.dice.random(), Dice(f"{style} maker")
        if dice.chance(_OTHER_SIZE_SHARE):
            length, width = (
                side * dice.uniform(0.85, 1.08) for side in (package.length, package.width)
            )
            package = replace(package, length=length, width=width)
        # Painted with and without solder, and by the same dice, the part differs by its joints.
        for sketch, per_mm in ((body, 0.0), (whole, solder.per_mm)):
            plain = replace(solder, per_mm=per_mm, voiding=None, dice=Dice(seed))
            painter_for(package)(sketch, package, Kit(materials, Dice(style), plain))
        owners = np.zeros(body.values.shape, np.intp)
        for number, land in enumerate(package.lands, 1):
            rounding = {"oval": 1, "rect": 0.1}.get(land.shape, 0.4)
            wetted.box(1, land.x, land.y, land.w + 0.03, land.h + 0.03, rounding)
            drops.dome(1, land.x, land.y, land.w, land.h, 1 if land.shape == "oval" else 0.15)
            owners[body.grid(land.x, land.y, land.w, land.h)[0]] = number
        added, cover = (whole.values - body.values).clip(0), wetted.values.clip(0, 1)
        body.values = body.values.clip(0) * np.float32(dice.log_uniform(0.8, 1.55))
        if package.class_name != "bga":
            body.values += added * (1 - cover)  # such as the solder under a die
        joints = added * cover + np.float32(1e-5) * cover
        printed = _sums(owners, cover, len(roles)) * solder.per_mm * solder.print_mm
        printed *= np.where(roles == "thermal", _THERMAL_PRINT_SHARE, 1)
        printed *= dice.log_uniform(0.8, 1.5)
        painted = _sums(owners, joints, len(roles))
        volumes = np.where(roles == "pin", painted, printed)
        ball_mm = _ball_mm(package.lands, dice) if "ball" in roles else 0.0
        return cls(body, joints, drops.values, cover, owners, volumes, ball_mm)


def _sums(owners: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(owners.ravel(), values.ravel(), count + 1)[1:] + 1e-9


def _ball_mm(lands: tuple[Land, ...], dice: Dice) -> float:
    centres = np.array([complex(land.x, land.y) for land in lands])
    gaps = abs(centres - centres[len(centres) // 2])
    pitch = float(min(gaps[gaps > 0.1], default=0.5))
    return min(pitch * dice.uniform(0.5, 0.68), lands[0].w * 1.6)


def reflowed(
    stencil: Stencil,
    package: Package,
    truth: PartTruth,
    to_package: np.ndarray,
    rested: np.ndarray,
    attached: np.ndarray,
    solder: Solder,
) -> tuple[Sketch, Sketch]:
    """The solder, and its marks. `rested` moves the package; `attached` is for each joint."""
    metal, marks, dice = stencil.body.filled(), stencil.body.filled(), solder.dice
    if stencil.ball_mm:
        _balls(metal, marks, stencil, package, truth, rested, attached, solder)
    else:
        metal.values += _joints(stencil, truth, rested, attached, dice)
        _flat_voids(metal, marks, package, truth, attached, dice)
    for first, second in truth.bridges:
        _bridge(metal, package.lands[first], package.lands[second], stencil.ball_mm, solder)
    for place, diameter in truth.stray_balls_mm:
        x, y = transform(to_package, (place.real, place.imag))
        metal.ball(solder.per_mm, x, y, diameter)
    seen = metal.values > _THINNEST_SEEN * solder.per_mm * solder.print_mm
    marks.values = np.where(marks.values > 0.5, np.float32(VOID_MARK), seen)
    return metal, marks


def _joints(
    stencil: Stencil, truth: PartTruth, rested: np.ndarray, attached: np.ndarray, dice: Dice
) -> np.ndarray:
    """A fillet goes along with its terminal as far as the pad reaches; the rest forms a drop."""
    rows, columns = stencil.joints.shape
    to_px = placement(columns / 2, rows / 2, scale=stencil.body.px_per_mm)
    slump = dice.uniform(0.6, 1)  # the share of the solder that follows the terminal
    moved = warp(stencil.joints, to_px @ rested @ np.linalg.inv(to_px), (columns, rows))
    moved = cv2.addWeighted(moved, slump, stencil.joints, 1 - slump, 0) * stencil.wetted
    cells = (int(side / stencil.body.px_per_mm / 0.35) + 2 for side in (rows, columns))
    ripples = dice.arrays.normal(1, dice.uniform(0.03, 0.25), tuple(cells)).clip(0.3)
    ripples = cv2.resize(ripples.astype(np.float32), (columns, rows), interpolation=cv2.INTER_CUBIC)
    moved, drops = moved * ripples, stencil.drops * (0.5 + ripples / 2)

    count, factors = len(attached), truth.measures["solder_factor"]
    on_pad = _sums(stencil.owners, moved, count)
    stayed = (on_pad / _sums(stencil.owners, stencil.joints, count)).clip(0, 1)
    in_fillet = np.minimum(factors, 1 + (factors - 1) * dice.uniform(0.2, 0.8)) * stayed * attached
    in_drop = factors - in_fillet
    if truth.defect == "missing":  # it may not even have had paste, and no pin draws solder in
        in_drop = in_drop * dice.choice((1, 1, 1, 1.5, 0.2, 0)) * (truth.terminals.roles != "pin")
    gains = (in_fillet / on_pad, in_drop / _sums(stencil.owners, drops, count))
    fillet, drop = (np.append(0, gain * stencil.volumes).astype(np.float32) for gain in gains)
    return moved * fillet[stencil.owners] + drops * drop[stencil.owners]


def _flat_voids(
    metal: Sketch,
    marks: Sketch,
    package: Package,
    truth: PartTruth,
    attached: np.ndarray,
    dice: Dice,
) -> None:
    """Also sets a thermal pad's label to the share that was drawn."""
    shares, roles = truth.measures["void_percent"], truth.terminals.roles
    for index, land in enumerate(package.lands):
        thermal = roles[index] == "thermal"
        if not attached[index] or land.drill:
            shares[index] = np.nan
        elif thermal or (min(land.w, land.h) > 0.4 and dice.chance(0.4)):
            window = metal.grid(land.x, land.y, land.w, land.h)[0]
            percent = shares[index] if thermal else dice.uniform(2, 18)
            area_px = land.area * metal.px_per_mm**2
            voids = _bubbles(metal.values[window].shape, area_px * percent / 100, dice)
            metal.values[window] *= 1 - cv2.blur(voids, (2, 2)) * (0.95 if thermal else 0.6)
            marks.values[window] += voids
            shares[index] = 100 * voids.sum() / area_px if thermal else np.nan


def _bubbles(shape: tuple[int, ...], area_px: float, dice: Dice) -> np.ndarray:
    """Round voids that cover so many pixels, and run together where they meet."""
    rows, columns = shape
    heights, spent = np.zeros(shape, np.float32), 0.0
    largest = min(min(shape) * 0.3, math.sqrt(area_px / math.pi) * dice.uniform(0.3, 1))
    ys, xs = np.ogrid[:rows, :columns]
    while spent < area_px * 1.2:
        radius = max(1.2, largest * dice.log_uniform(0.3, 1))
        x, y = (dice.uniform(radius + 1.5, side - radius - 2.5) for side in (columns, rows))
        reach = int(2 * radius) + 1
        near = tuple(slice(max(0, int(at) - reach), int(at) + reach + 1) for at in (y, x))
        spread = ((xs[:, near[1]] - x) ** 2 + (ys[near[0]] - y) ** 2) / radius**2
        heights[near] += np.exp(-(spread**1.5))
        spent += math.pi * radius**2
    return (heights > np.quantile(heights, max(0, 1 - area_px / heights.size))).astype(np.float32)


def _balls(
    metal: Sketch,
    marks: Sketch,
    stencil: Stencil,
    package: Package,
    truth: PartTruth,
    rested: np.ndarray,
    attached: np.ndarray,
    solder: Solder,
) -> None:
    dice, measures = solder.dice, truth.measures
    places = transform(rested, [(land.x, land.y) for land in package.lands]).tolist()
    collapse = dice.uniform(0.6, 0.9)
    for index, (land, (x, y)) in enumerate(zip(package.lands, places)):
        if not attached[index]:
            metal.dome(solder.amount(dice.uniform(0, 1.7)), land.x, land.y, land.w, land.h)
            for name in ("void_percent", "ball_size_percent", "ball_ovality_percent"):
                measures[name][index] = np.nan
            continue
        diameter = stencil.ball_mm * (1 + measures["ball_size_percent"][index] / 100)
        stretch = (1 - measures["ball_ovality_percent"][index] / 100) ** -0.5
        window, dx, dy = metal.grid(x, y, diameter * stretch, diameter * stretch)
        turned = (dx + 1j * dy) * (2 / diameter * np.exp(1j * dice.uniform(0, math.pi)))
        unit = turned.real / stretch + 1j * turned.imag * stretch  # the ball is its unit circle
        void = math.sqrt(measures["void_percent"][index] / 100)
        off_centre = (1 - void) * dice.uniform(0, 0.75) * np.exp(1j * dice.uniform(0, 2 * math.pi))
        hollow = np.sqrt((void**2 - abs(unit - off_centre) ** 2).clip(0))
        height = solder.per_mm * collapse * min(diameter, stencil.ball_mm)
        metal.add(window, height * (np.sqrt((1 - abs(unit) ** 2).clip(0)) - hollow).clip(0))
        marks.add(window, hollow > 0)


def _bridge(metal: Sketch, first: Land, second: Land, ball_mm: float, solder: Solder) -> None:
    dice, across_x = solder.dice, abs(first.x - second.x) > abs(first.y - second.y)
    span = math.hypot(first.x - second.x, first.y - second.y)
    room = first.h if across_x else first.w
    waist = (ball_mm or min(room, 1.2)) * dice.uniform(0.35, 0.9)
    aside = 0 if ball_mm else dice.within((room - waist) / 2)
    amount = solder.per_mm * waist * 0.7 if ball_mm else solder.amount(dice.uniform(1, 3))
    x, y = (first.x + second.x) / 2, (first.y + second.y) / 2
    if across_x:
        metal.pillow(amount, x, y + aside, span * 1.15, waist, waist / 2, 0.8)
    else:
        metal.pillow(amount, x + aside, y, waist, span * 1.15, waist / 2, 0.8)
