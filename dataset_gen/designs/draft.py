"""What a reader finds, and the steps from there to a `Board` that are the same for all formats."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dataset_gen.board import Board, Component, Hole, Pad, Side, Track, Via, Zone
from dataset_gen.designs.bodies import body_of
from dataset_gen.designs.curves import closed_outline
from dataset_gen.designs.land_patterns import generate
from dataset_gen.geometry import Point, Polygon, bounds
from dataset_gen.taxonomy import classify, is_marked_unfitted

_UNKNOWN_EDGE_MM = 6.0  # how far past its outermost pad or via a board may reach


@dataclass
class Footprint:
    """A placed footprint, which may or may not be a component. All is in board coordinates."""

    ref: str
    name: str
    x_mm: float
    y_mm: float
    rotation_deg: float = 0.0
    side: Side = "top"
    value: str = ""
    fitted: bool = True
    pads: list[Pad] = field(default_factory=list)
    assembly_mm: Sequence[np.ndarray] = ()  # strokes of the fabrication or assembly drawing
    silkscreen_mm: Sequence[np.ndarray] = ()
    description: str = ""  # free text that may name the kind of part or its package
    pads_unknown: bool = False  # only its place is known: pads come from the package's name
    pin_one_mm: Point | None = None  # where a placement table says that the first pad is
    pin_count: int = 0

    def class_name(self) -> str | None:
        if not self.pads and not self.pads_unknown:
            return None  # a logo or a note
        return classify(self.ref, self.name, self.value, self.pads, self.description)


@dataclass(frozen=True)
class BomLine:
    value: str
    package: str
    description: str
    fitted: bool


Bom = dict[str, BomLine]  # by reference


@dataclass
class Draft:
    footprints: list[Footprint] = field(default_factory=list)
    loose_pads: list[Pad] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    vias: list[Via] = field(default_factory=list)
    zones: list[Zone] = field(default_factory=list)
    holes: list[Hole] = field(default_factory=list)
    edge_strokes_mm: list[Polygon] = field(default_factory=list)
    copper_layers: int = 2
    thickness_mm: float = 1.6

    def apply_bom(self, lines: Bom) -> None:
        """Fills in what the design leaves open. A part that the list lacks may still be fitted."""
        for part in self.footprints:
            if line := lines.get(part.ref):
                part.value = part.value or line.value
                part.name = part.name or line.package
                part.description = f"{line.package} {line.description}".strip() or part.description
                part.fitted &= line.fitted

    def board(self, name: str) -> Board:
        components, loose_pads = [], list(self.loose_pads)
        for footprint in self.footprints:
            if component := _component(footprint):
                components.append(component)
            else:
                loose_pads += footprint.pads
        outline = closed_outline(self.edge_strokes_mm)
        board = Board(
            name=name,
            components=tuple(components),
            loose_pads=tuple(loose_pads),
            tracks=tuple(self.tracks),
            vias=tuple(self.vias),
            zones=tuple(self.zones),
            holes=tuple(self.holes),
            outline_mm=outline,
            copper_layers=max(self.copper_layers, 2),
            thickness_mm=self.thickness_mm,
        )
        return _without_title_blocks(board) if board.pads else board


def _without_title_blocks(board: Board) -> Board:
    """Films carry frames, notes and title blocks in copper, outside the board."""
    points = [(pad.x_mm, pad.y_mm) for part in board.components for pad in part.pads]
    points += [(via.x_mm, via.y_mm) for via in board.vias]
    points += [point for ring in board.outline_mm for point in ring]
    if not points:
        return board
    margin = 1.0 if board.outline_mm else _UNKNOWN_EDGE_MM
    x0, y0, x1, y1 = np.add(bounds(points), (-margin, -margin, margin, margin)).tolist()

    def reaches_board(path: Sequence[Point]) -> bool:
        return any(x0 <= x <= x1 and y0 <= y <= y1 for x, y in path)

    def overlaps_board(zone: Zone) -> bool:
        left, top, right, bottom = bounds(np.vstack(zone.rings_mm))
        return left <= x1 and right >= x0 and top <= y1 and bottom >= y0

    return replace(
        board,
        tracks=tuple(track for track in board.tracks if reaches_board(track.points_mm)),
        zones=tuple(filter(overlaps_board, board.zones)),
        loose_pads=tuple(pad for pad in board.loose_pads if reaches_board([(pad.x_mm, pad.y_mm)])),
    )


def _component(footprint: Footprint) -> Component | None:
    class_name = footprint.class_name()
    if not class_name:
        return None
    pads = footprint.pads
    if pads:
        body, guessed = body_of(footprint, class_name)
    else:
        pads, body, guessed = generate(footprint, class_name)
    return Component(
        ref=footprint.ref,
        class_name=class_name,
        footprint=footprint.name,
        x_mm=footprint.x_mm,
        y_mm=footprint.y_mm,
        rotation_deg=180 - (180 - footprint.rotation_deg) % 360,
        side=footprint.side,
        value=footprint.value,
        fitted=footprint.fitted and not is_marked_unfitted(footprint.value, footprint.name),
        pads=tuple(pads),
        body_mm=body,
        size_guessed=guessed,
    )
