"""A part's body: from its assembly drawing, else its package name, else its pads."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dataset_gen.designs.curves import hull
from dataset_gen.designs.packages import body_size_mm
from dataset_gen.geometry import Polygon, as_polygon, placement, rectangle, transform

if TYPE_CHECKING:
    from dataset_gen.designs.draft import Footprint

# Bodies of these classes can reach far beyond the pads; those of the others follow from them.
_FREE_FORM = ("connector", "switch", "other", "polar_capacitor", "inductor", "crystal")
_MARK_MM = 0.7  # a closed stroke this small is a dot that marks pin 1
_MIN_DRAWN_SHARE = 0.25  # of the pads' span: less is a polarity mark, not an outline


def body_of(footprint: "Footprint", class_name: str) -> tuple[Polygon, bool]:
    """The body's outline, and whether its size is a guess."""
    to_board = placement(footprint.x_mm, footprint.y_mm, footprint.rotation_deg)
    to_local = np.linalg.inv(to_board)
    copper = transform(to_local, [p for pad in footprint.pads for p in pad.outline_mm()])
    if body := _drawn(footprint.assembly_mm, to_local, copper):
        return body, False
    centres = transform(to_local, [(pad.x_mm, pad.y_mm) for pad in footprint.pads])
    x, y = (copper.min(axis=0) + copper.max(axis=0)) / 2
    span = np.ptp(copper, axis=0)
    from_pads = _size_from_pads(class_name, span, centres)
    named = body_size_mm(footprint.name, class_name)
    if named and class_name != "connector" and 0.3 < max(named) / span.max() < 2:
        size = min(named, named[::-1], key=lambda turned: np.abs(from_pads - turned).sum())
        return as_polygon(transform(to_board, rectangle(x, y, *size))), False
    if class_name == "connector" and all(pad.hole for pad in footprint.pads):
        from_pads = np.ptp(centres, axis=0) + 1.5 * (span - np.ptp(centres, axis=0))  # a header
    free_form = class_name in _FREE_FORM
    if free_form and (traced := _drawn(footprint.silkscreen_mm, to_local, copper)):
        return traced, True
    return as_polygon(transform(to_board, rectangle(x, y, *from_pads))), free_form


def _drawn(strokes: Sequence[np.ndarray], to_local: np.ndarray, copper: np.ndarray) -> Polygon:
    """The hull of a drawing, if it can be the outline of a part on this copper."""
    strokes = [stroke for stroke in strokes if not _is_dot(stroke)]
    if not strokes:
        return ()
    points = np.vstack(strokes)
    local = transform(to_local, points)
    low, high = local.min(axis=0), local.max(axis=0)
    touches = (low < copper.max(axis=0)).all() and (high > copper.min(axis=0)).all()
    large_enough = (high - low > _MIN_DRAWN_SHARE * np.ptp(copper, axis=0)).all()
    return hull(points) if touches and large_enough else ()


def _is_dot(stroke: np.ndarray) -> bool:
    return len(stroke) > 6 and np.ptp(stroke, axis=0).max() < _MARK_MM


def _size_from_pads(class_name: str, span: np.ndarray, centres: np.ndarray) -> np.ndarray:
    spread = np.ptp(centres, axis=0)
    pad_size = span - spread
    if class_name == "bga":
        return spread + 2.2 * pad_size
    if class_name == "qfp":
        return np.maximum(spread - 1.1 * pad_size, span / 2)
    if class_name in ("sop", "sot"):
        columns, rows = (len(np.unique(centres[:, axis].round(1))) for axis in (0, 1))
        across = np.arange(2) == (0 if columns <= rows else 1)
        return np.where(across, np.maximum(spread - 0.8 * pad_size, span / 3), span + 0.5)
    if len(centres) == 2:  # a chip ends a little past the middle of its pads
        return np.where(spread > spread.max() / 2, spread + 0.3 * pad_size, 0.9 * span)
    return np.maximum(span - 0.4 * np.minimum(pad_size, 1.5), span / 2)
