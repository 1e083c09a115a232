"""Copper that looks routed: escapes, buses, pours and stitching. It need not connect anything."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dataset_gen.board import Component, Track, Via, Zone
from dataset_gen.geometry import Point, as_polygon, rectangle
from dataset_gen.simulate.dice import Dice

GROUND = "GND"


@dataclass
class Router:
    width_mm: float
    height_mm: float
    layers: int
    dice: Dice
    tracks: list[Track] = field(default_factory=list)
    vias: list[Via] = field(default_factory=list)
    zones: list[Zone] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.track_mm = self.dice.log_uniform(0.09, 0.3)
        self.drill_mm = self.dice.choice((0.2, 0.25, 0.3, 0.3, 0.4, 0.5))
        self.via_mm = self.drill_mm + self.dice.uniform(0.15, 0.4)

    def route(self, parts: Sequence[Component]) -> None:
        dice, area = self.dice, self.width_mm * self.height_mm
        via_share = dice.uniform(0.1, 0.45)
        for part in parts:
            self._escape(part, via_share)
        for _ in range(int(area * self.layers / dice.log_uniform(150, 900))):
            self._bus()
        for _ in range(int(area / dice.log_uniform(8, 150))):
            self._via(self._anywhere(), GROUND if dice.chance(0.6) else "")
        for _ in range(dice.randint(0, 3)):
            self._via_array(self._anywhere(), dice.randint(1, 6), dice.randint(2, 12))
        for _ in range(dice.choice((0, 0, 0, 0, 1, 4))):
            self._key_contact()
        for layer in range(self.layers):
            self._pour(layer)

    def _anywhere(self) -> Point:
        return self.dice.uniform(1, self.width_mm - 1), self.dice.uniform(1, self.height_mm - 1)

    def _via(self, at: Point, net: str = "") -> None:
        if 0.6 < at[0] < self.width_mm - 0.6 and 0.6 < at[1] < self.height_mm - 0.6:
            self.vias.append(Via(*at, self.via_mm, self.drill_mm, net))

    def _via_array(self, centre: Point, columns: int, rows: int) -> None:
        pitch = self.via_mm + self.dice.uniform(0.15, 0.8)
        for column in range(columns):
            for row in range(rows):
                dx, dy = (column - (columns - 1) / 2) * pitch, (row - (rows - 1) / 2) * pitch
                self._via((centre[0] + dx, centre[1] + dy), GROUND)

    def _walk(self, start: Point, heading: float, legs: int, leg_mm: float) -> list[Point]:
        """A path that turns by 45 degrees at each corner."""
        path = [start]
        for _ in range(legs):
            run = leg_mm * self.dice.uniform(0.25, 1.6)
            x, y = path[-1]
            path.append((x + run * math.cos(heading), y + run * math.sin(heading)))
            heading += self.dice.sign() * math.pi / 4
        return path

    def _escape(self, part: Component, via_share: float) -> None:
        dice, layer = self.dice, 0 if part.side == "top" else self.layers - 1
        centre_x, centre_y = part.x_mm, part.y_mm
        for pad in part.pads:
            at, short = (pad.x_mm, pad.y_mm), min(pad.width_mm, pad.height_mm)
            dx, dy = pad.x_mm - centre_x, pad.y_mm - centre_y
            if part.class_name == "bga":
                if short > 0.3 and dice.chance(via_share * 2):  # a dog bone to the next gap
                    gap = (at[0] + math.copysign(short, dx), at[1] + math.copysign(short, dy))
                    self.tracks.append(Track(layer, (at, gap), 0.12))
                    self.vias.append(Via(*gap, short * 1.05, short * 0.5))
            elif abs(dx) + abs(dy) < 0.1 and short > 1.5 and not pad.hole:
                self._via_array(at, *[max(1, int(short / 1.3))] * 2)
            elif dice.chance(0.8):
                heading = round(math.atan2(dy, dx) / (math.pi / 2)) * math.pi / 2
                if len(part.pads) < 4:
                    heading += dice.choice((0, 0, 1, -1)) * math.pi / 2
                ends_in_via = dice.chance(via_share)
                legs, leg_mm = (2, 0.5 + short * 0.6) if ends_in_via else (dice.randint(2, 4), 2.2)
                path = self._walk(at, heading, legs, leg_mm + pad.width_mm / 4)
                width = min(short * 0.8, self.track_mm * dice.weighted({1: 6, 2: 2, 4: 1}))
                self.tracks.append(Track(layer, tuple(path), width))
                if ends_in_via:
                    self._via(path[-1], GROUND if dice.chance(0.3) else "")

    def _bus(self) -> None:
        dice = self.dice
        heading = dice.randrange(8) * math.pi / 4
        spine = np.array(self._walk(self._anywhere(), heading, dice.randint(2, 5), 8))
        steps = np.diff(spine, axis=0)
        normals = steps[:, ::-1] * (1, -1) / np.linalg.norm(steps, axis=1, keepdims=True)
        before, after = np.vstack([normals[:1], normals]), np.vstack([normals, normals[-1:]])
        mitres = (before + after) / (1 + (before * after).sum(axis=1, keepdims=True))
        power = dice.chance(0.15)
        width = dice.uniform(0.5, 1.8) if power else self.track_mm
        pitch, layer = width * dice.uniform(1.9, 3.2), dice.randrange(self.layers)
        for index in range(1 if power else dice.choice((1, 2, 2, 4, 6, 10, 16))):
            path = spine + mitres * pitch * index
            path[-1] += steps[-1] * dice.uniform(-0.4, 0.1)
            points = as_polygon(path)
            self.tracks.append(Track(layer, points, width))
            if dice.chance(0.5):
                self._via(points[-1])

    def _key_contact(self) -> None:
        """The concentric or interleaved copper under a rubber key, or a printed coil."""
        dice, (x, y) = self.dice, self._anywhere()
        radius, width = dice.uniform(2, 4.5), dice.uniform(0.2, 0.7)
        angles = np.linspace(0, 2 * math.pi, 33)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        radii = np.arange(radius, 0.3, -width * 2.2)
        combed = dice.chance(0.4)
        for ring in radii[:1] if combed else radii:
            self.tracks.append(Track(0, as_polygon(circle * ring + (x, y)), width))
        for dy in np.arange(-radius * 0.7, radius * 0.7, width * 2) if combed else ():
            finger = ((x - radius * 0.65, y + dy), (x + radius * 0.65, y + dy))
            self.tracks.append(Track(0, finger, width))

    def _pour(self, layer: int) -> None:
        dice = self.dice
        clearance = dice.log_uniform(0.12, 0.45)
        if dice.chance(0.7):
            size = (self.width_mm - dice.uniform(0.6, 2), self.height_mm - dice.uniform(0.6, 2))
            rings = [np.array(rectangle(self.width_mm / 2, self.height_mm / 2, *size))]
            rings += [self._patch() for _ in range(dice.choice((0, 0, 1, 2)))]
            self.zones.append(Zone(layer, tuple(rings), GROUND, clearance))
        else:
            for _ in range(dice.randint(0, 4)):
                self.zones.append(Zone(layer, (self._patch(),), GROUND, clearance))

    def _patch(self) -> np.ndarray:
        """A rectangle with cut corners."""
        w, h = self.dice.log_uniform(1, 12), self.dice.log_uniform(1, 12)
        cut = min(w, h) * self.dice.uniform(0, 0.6)
        half = [(w, h - cut), (w - cut, h), (cut - w, h), (-w, h - cut)]
        return np.vstack([half, np.negative(half)]) + self._anywhere()
