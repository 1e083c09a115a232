"""A flat layer of solder under a terminal, and the voids that gas leaves in it."""

import math

import cv2
import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.sketch import SUBPIXEL_BITS, Sheet
from dataset_gen.simulate.solder_close_ups.specimen import Specimen, ripples

_FIELD_PX = 56  # large voids are smooth, so they are shaped on a coarse grid
_ANGLES = np.linspace(0, 2 * math.pi, 28, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_HARMONICS = np.array([wave(n * _ANGLES) / n for n in (2, 3, 4) for wave in (np.cos, np.sin)])


def lay_film(specimen: Specimen, wetted: Sheet, dice: Dice, voided: bool = False) -> float:
    """Gives the film's thickness. With `voided`, it is sure to have voids."""
    shape, px = wetted.values.shape, wetted.px_per_mm
    inside = (wetted.values > 0.5).astype(np.uint8)
    depth_px = cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(0, max(shape) / 2)
    voids = np.zeros(shape, np.float32)
    if voided or dice.chance(0.97):
        voids = _large_voids(depth_px, dice)
        _add_bubbles(voids, depth_px, dice)
    amount = dice.log_uniform(0.05, 0.28)
    film = 1 + ripples(shape, dice.randint(2, 4), dice) * dice.log_uniform(0.02, 0.2)
    if dice.chance(0.3):  # the grain of the alloy
        film += ripples(shape, dice.randint(30, 120), dice) * dice.uniform(0.01, 0.06)
    # Solder is squeezed out into a bead at the rim, or thins out towards it.
    rim = dice.weighted({0.0: 2, dice.uniform(0.2, 1.3): 2, dice.uniform(-0.7, 0): 1.5})
    film *= 1 + rim * np.exp(depth_px / (-px * dice.log_uniform(0.06, 0.5)))
    hollow = cv2.GaussianBlur(voids, (0, 0), dice.log_uniform(0.45, 1.3)) * dice.uniform(0.7, 1)
    specimen.solder.values += amount * wetted.values * film.clip(0.3) * (1 - hollow)
    specimen.subject.lay(1, wetted)
    specimen.voids.add(np.s_[:, :], voids > 0)
    return amount


def _large_voids(depth_px: np.ndarray, dice: Dice) -> np.ndarray:
    """Each kind gives a field that is positive in voids, in units of the coarse grid."""
    kind = dice.weighted({None: 3, _lakes: 3, _cells: 2, _channels: 1.2, _over_vias: 1})
    if kind is None:
        return np.zeros(depth_px.shape, np.float32)
    room = cv2.resize(depth_px, (_FIELD_PX, _FIELD_PX)) * (_FIELD_PX / math.sqrt(depth_px.size))
    ys, xs = np.indices(room.shape, np.float32)
    wobble, cells = (
        dice.log_uniform(0.2, 2.2) * (0.2 if kind is _over_vias else 1),
        dice.randint(4, 10),
    )
    xs, ys = (axis + wobble * ripples(room.shape, cells, dice) for axis in (xs, ys))
    field = np.minimum(kind(xs, ys, room, dice), room - dice.log_uniform(0.4, 4)).clip(-2.5, 2.5)
    field = cv2.GaussianBlur(field.astype(np.float32), (0, 0), dice.uniform(0.6, 1.4))  # tension
    field = cv2.resize(field, depth_px.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if dice.chance(0.3):  # edges that catch on the surface finish
        field += ripples(field.shape, dice.randint(20, 50), dice) * dice.uniform(0.05, 0.25)
    return ((field > 0) & (depth_px > 1)).astype(np.float32)


def _places(room: np.ndarray, count: int, dice: Dice) -> np.ndarray:
    """As (x, y), well within the solder."""
    candidates = np.argwhere(room >= room.max() * 0.25)
    return candidates[dice.arrays.integers(len(candidates), size=count), ::-1].astype(np.float32)


def _lakes(xs: np.ndarray, ys: np.ndarray, room: np.ndarray, dice: Dice) -> np.ndarray:
    """Bubbles that met and merged, along a wandering line."""
    field = np.full(room.shape, -9, np.float32)
    for x, y in _places(room, dice.randint(1, 6), dice).tolist():
        radius, heading = min(room.max(), 20) * dice.log_uniform(0.15, 0.7), dice.uniform(0, 7)
        lake = np.full(room.shape, -9, np.float32)
        for _ in range(dice.choice((1, 1, 2, 3, 5, 8))):
            lake = np.maximum(lake, radius - np.hypot(xs - x, ys - y))
            heading += dice.gauss(0, 0.6)
            x, y = x + radius * math.cos(heading), y + radius * math.sin(heading)
            radius *= dice.uniform(0.65, 1.2)
        field = np.maximum(field, np.minimum(lake, -field - dice.uniform(0.8, 3)))
    return field


def _cells(xs: np.ndarray, ys: np.ndarray, room: np.ndarray, dice: Dice) -> np.ndarray:
    """A foam: voids that grew until only walls of solder part them."""
    count = int(dice.log_uniform(3, 40))
    seeds = _places(room, count, dice)[..., None, None]
    distances = np.hypot(xs - seeds[:, 0], ys - seeds[:, 1])
    nearest, second = np.partition(distances, 1, axis=0)[:2]
    reaches = dice.arrays.uniform(0.3, 1.2, count) * math.sqrt((room > 0).sum() / count)
    walls = (second - nearest) / 2 - dice.uniform(0.6, 1.8)
    return np.minimum(walls, reaches[distances.argmin(axis=0)] * dice.uniform(0.5, 1) - nearest)


def _channels(xs: np.ndarray, ys: np.ndarray, room: np.ndarray, dice: Dice) -> np.ndarray:
    """The winding paths by which flux tried to escape."""
    cells = dice.randint(5, 12)
    return (ripples(room.shape, cells, dice) - dice.uniform(0.1, 1)) * (30 / cells)


def _over_vias(xs: np.ndarray, ys: np.ndarray, room: np.ndarray, dice: Dice) -> np.ndarray:
    """A grid of vias, or the gaps of a windowpane stencil; some neighbours merge into squares."""
    pitch, field = dice.uniform(5, 12), np.full(room.shape, -9, np.float32)
    start, largest = dice.uniform(0, pitch), pitch * dice.uniform(0.25, 0.48)
    for y in np.arange(start, _FIELD_PX, pitch).tolist():
        for x in np.arange(start, _FIELD_PX, pitch).tolist():
            radius = largest * dice.uniform(0.2, 1)
            span_x, span_y = (
                (pitch / 2 * dice.chance(0.6) for _ in "xy") if dice.chance(0.1) else (0, 0)
            )
            dx, dy = np.abs(xs - x - span_x) - span_x, np.abs(ys - y - span_y) - span_y
            field = np.maximum(field, radius - np.hypot(np.maximum(dx, 0), np.maximum(dy, 0)))
    return field


def _add_bubbles(voids: np.ndarray, depth_px: np.ndarray, dice: Dice) -> None:
    """Largest first, each as large as its neighbours let it be. Pinholes do not span the film."""
    free = cv2.distanceTransform(((voids == 0) & (depth_px > 0)).view(np.uint8), cv2.DIST_L2, 3)
    candidates = np.argwhere(free[::2, ::2] > 2) * 2
    if not len(candidates):
        return
    count = int(dice.log_uniform(5, 450) * min(1, 0.2 + len(candidates) / 9000)) + 2
    largest = min(float(depth_px.max()) * 0.7, dice.log_uniform(6, 36))
    radii = largest * np.arange(1, count + 1) ** -dice.uniform(0.25, 0.75)
    places = candidates[dice.arrays.integers(len(candidates), size=count)]
    outlines = 1 + dice.arrays.normal(0, dice.log_uniform(0.03, 0.2), (count, 6)) @ _HARMONICS
    gap, full_depth_px = dice.uniform(0.3, 3), dice.log_uniform(1.5, 7)
    room = free[tuple(places.T)] - gap * dice.choice((1, 1, -1))
    for index, place in enumerate(places):
        radius = float(min(radii[index], room[index]))
        if radius < 0.9:
            continue
        room = np.minimum(room, np.hypot(*(places - place).T) - radius * 1.08 - gap)
        outline = (
            place[::-1] + _CIRCLE * (radius - 0.4) * outlines[index, :, None]
        ) * 2**SUBPIXEL_BITS
        share = min(1.0, 0.25 + radius / full_depth_px)
        cv2.fillPoly(voids, [outline.astype(np.int32)], share, cv2.LINE_8, SUBPIXEL_BITS)
