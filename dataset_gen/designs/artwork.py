"""Layers as fabrication formats draw them, and their joining into pads, vias and copper."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from dataset_gen.board import Hole, Pad, Side, Track, Via, Zone
from dataset_gen.designs import curves
from dataset_gen.designs.draft import Draft
from dataset_gen.designs.lands import covering, with_paste
from dataset_gen.geometry import Point, Polygon

_CONCENTRIC_MM = 0.06
_LARGEST_VIA_DRILL_MM = 0.62  # where a format does not say which holes are vias
_VIA_RING_MM = 0.1


@dataclass(frozen=True, slots=True)
class Land:
    """A flash of copper, and what the format says about it."""

    pad: Pad
    owner: Hashable = None  # the part whose pad it is
    is_via: bool | None = None


@dataclass
class Artwork:
    """One layer, in board coordinates. Clear shapes cut the areas that were drawn before them."""

    negative: bool = False  # the drawing shows where the copper is not
    lands: list[Land] = field(default_factory=list)
    strokes: list[tuple[Polygon, float, str]] = field(default_factory=list)  # points, width, net
    _areas: list[tuple[BaseGeometry, str, bool]] = field(default_factory=list)

    def add_land(self, land: Land, dark: bool = True) -> None:
        if dark and not self.negative:
            self.lands.append(land)
        else:
            self.add_area(curves.filled_area(land.pad.outline_mm()), land.pad.net, dark)

    def add_stroke(
        self, points: Polygon, width_mm: float, net: str = "", dark: bool = True
    ) -> None:
        if dark and not self.negative:
            self.strokes.append((points, width_mm, net))
        else:
            self.add_area(curves.stroke_area(points, width_mm), net, dark)

    def add_area(self, area: BaseGeometry, net: str = "", dark: bool = True) -> None:
        if not area.is_empty:
            self._areas.append((area, net, dark != self.negative))

    def areas(self, plane: BaseGeometry | None = None) -> list[tuple[BaseGeometry, str]]:
        """What is left of each area, and its net. A negative layer is cut out of `plane`."""
        drawn = [(plane, "", True), *self._areas] if self.negative and plane else self._areas
        order = np.array([i for i, (_, _, dark) in enumerate(drawn) if not dark], dtype=int)
        clears = shapely.STRtree([drawn[i][0] for i in order])
        left = []
        for i, (area, net, dark) in enumerate(drawn):
            if dark:
                hits = clears.query(area)
                later = clears.geometries[hits[order[hits] > i]]
                left.append((area - shapely.union_all(later) if len(later) else area, net))
        return [(area, net) for area, net in left if area.area > 0]

    def outlines(self) -> list[Polygon]:
        """The centre lines of strokes and the edges of areas."""
        edges = [ring for area, _ in self.areas() for ring in curves.rings(area)]
        return [points for points, _, _ in self.strokes] + [tuple(map(tuple, e)) for e in edges]

    def opening_centres(self) -> list[Point]:
        inside = [area.point_on_surface() for area, _ in self.areas()]
        return [
            *((land.pad.x_mm, land.pad.y_mm) for land in self.lands),
            *((point.x, point.y) for point in inside),
            *(points[0] for points, _, _ in self.strokes),
        ]


def join_layers(
    draft: Draft, copper: dict[int, Artwork], paste: dict[Side, Artwork], holes: Sequence[Hole]
) -> list[Land]:
    """Put tracks, zones, vias and free holes in the draft, and return the pads of both sides."""
    outer: dict[int, Side] = {0: "top", draft.copper_layers - 1: "bottom"}
    lands: list[Land] = []
    drilled_at = shapely.STRtree([shapely.Point(hole.x_mm, hole.y_mm) for hole in holes])
    plane = _plane(draft, holes)
    for layer, artwork in sorted(copper.items()):
        draft.tracks += _tracks(layer, artwork)
        draft.zones += [Zone(layer, curves.rings(a), net) for a, net in artwork.areas(plane)]
        if layer in outer:
            lands += _on_side(artwork.lands, outer[layer], paste.get(outer[layer]))
        elif artwork.lands:  # the rings of vias and pins are on every layer already
            centres = shapely.points([(land.pad.x_mm, land.pad.y_mm) for land in artwork.lands])
            ringed = set(drilled_at.query(centres, "dwithin", _CONCENTRIC_MM)[0].tolist())
            draft.zones += [
                Zone(layer, (np.array(land.pad.outline_mm()),), land.pad.net)
                for i, land in enumerate(artwork.lands)
                if i not in ringed
            ]
    return _drill(draft, lands, list(dict.fromkeys(holes)))


def _tracks(layer: int, artwork: Artwork) -> list[Track]:
    """Strokes that continue one another are one track."""
    chains: list[tuple[list[Point], float, str]] = []
    for points, width_mm, net in artwork.strokes:
        if chains and (chains[-1][0][-1], *chains[-1][1:]) == (points[0], width_mm, net):
            chains[-1][0].extend(points[1:])
        elif width_mm > 0:
            chains.append((list(points), width_mm, net))
    return [Track(layer, tuple(points), width_mm, net) for points, width_mm, net in chains]


def _plane(draft: Draft, holes: Sequence[Hole]) -> BaseGeometry:
    points = [point for stroke in draft.edge_strokes_mm for point in stroke]
    points = points or [(hole.x_mm, hole.y_mm) for hole in holes]
    return curves.filled_area(curves.hull(points) if points else ())


def _on_side(lands: list[Land], side: Side, paste: Artwork | None) -> list[Land]:
    pads = [replace(land.pad, side=side, pasted=paste is None) for land in lands]
    if paste:
        pads = with_paste(pads, paste.opening_centres())
    return [replace(land, pad=pad) for land, pad in zip(lands, pads)]


def _drill(draft: Draft, lands: list[Land], holes: list[Hole]) -> list[Land]:
    """Each hole joins the land around it on either side into one pad or via."""
    around = defaultdict(list)
    centres = [(hole.x_mm, hole.y_mm) for hole in holes]
    for hole_index, land_index in covering([land.pad for land in lands], centres).tolist():
        around[hole_index].append(land_index)
    used: set[int] = set()
    pins = []
    for hole_index, hole in enumerate(holes):
        rings: dict[Side, int] = {}
        for i in sorted(around[hole_index], key=lambda i: _misfit(lands[i].pad, hole)):
            if i not in used and _can_ring(lands[i].pad, hole):
                rings.setdefault(lands[i].pad.side, i)
        used.update(rings.values())
        # An exposed pad can be centred on a via: of the two sides, the smaller land is the ring.
        best = min(rings.values(), key=lambda i: _misfit(lands[i].pad, hole), default=None)
        land = None if best is None else lands[best]
        small = hole.plated and not hole.length_mm and hole.diameter_mm <= _LARGEST_VIA_DRILL_MM
        if land is None and small:
            diameter = hole.diameter_mm + 2 * _VIA_RING_MM
            draft.vias.append(Via(hole.x_mm, hole.y_mm, diameter, hole.diameter_mm))
        elif land is None or (land.pad.width_mm <= hole.diameter_mm + 0.01 and not hole.plated):
            draft.holes.append(hole)
        elif land.is_via or (land.is_via is None and land.owner is None and small):
            pad = land.pad
            draft.vias.append(Via(hole.x_mm, hole.y_mm, pad.width_mm, hole.diameter_mm, pad.net))
        else:
            pins.append(replace(land, pad=replace(land.pad, hole=hole, pasted=False)))
    undrilled = [land for i, land in enumerate(lands) if i not in used]
    draft.vias += [  # their drill file is missing, or they are buried
        Via(pad.x_mm, pad.y_mm, pad.width_mm, pad.width_mm / 2, pad.net)
        for pad in {
            (land.pad.x_mm, land.pad.y_mm): land.pad for land in undrilled if land.is_via
        }.values()
    ]
    return _without_doubles([land for land in undrilled if not land.is_via]) + pins


def _without_doubles(lands: list[Land]) -> list[Land]:
    """Of nameless lands drawn on one spot, the largest is the pad."""
    largest = {}
    for land in sorted(lands, key=lambda land: land.pad.width_mm * land.pad.height_mm):
        largest[land.pad.side, round(land.pad.x_mm + 1e-4, 2), round(land.pad.y_mm + 1e-4, 2)] = (
            land
        )
    kept = set(map(id, largest.values()))
    return [land for land in lands if land.owner or id(land) in kept]


def _offset_mm(pad: Pad, hole: Hole) -> float:
    return math.hypot(pad.x_mm - hole.x_mm, pad.y_mm - hole.y_mm)


def _misfit(pad: Pad, hole: Hole) -> tuple[bool, float]:
    return _offset_mm(pad, hole) > _CONCENTRIC_MM, pad.width_mm * pad.height_mm


def _can_ring(pad: Pad, hole: Hole) -> bool:
    """A small hole in a far larger or off-centre land is a via in a surface pad."""
    if hole.diameter_mm > _LARGEST_VIA_DRILL_MM or hole.length_mm:
        return True
    compact = max(pad.width_mm, pad.height_mm) < 5 * hole.diameter_mm
    return _offset_mm(pad, hole) <= _CONCENTRIC_MM and (compact or pad.shape == "oval")
