"""Judges a part's move against the golden image, which is taken to have it squarely on its pads.

No design gives the pads, so their sizes are what land patterns usually allow for.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dataset_gen.geometry import BoxXYXY
from dataset_gen.terminals import CHIP_CLASSES
from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.findings import Finding, judged
from xray_detect.inspection.golden_moves import Move

_SCALE_ERROR = 1.3  # the factor by which an estimated scale may be off
_GOLDEN_PLAY = 1.4  # times a limit: what two good parts can differ by in turn or overhang
_LEADED_CLASSES = ("sop", "qfp", "qfn", "bga")
_CHIP_ELONGATION = 1.3  # a squarer box may hold a chip that lies either way, or aslant
_CHIP_TERMINAL_SHARE = 0.9  # of the box's width
_CHIP_PAD_SHARE, _CHIP_TOE_SHARE = 0.35, 0.16  # of the box's length
_LEAD_PAD_SHARE, _LEAD_SHARE = 0.55, 0.42  # of the pitch


class Scale(NamedTuple):
    pixel_size_mm: float | None
    is_estimate: bool


def move_findings(
    class_name: str,
    box: BoxXYXY,
    move: Move,
    pitches_px: Sequence[float | None],
    limits: PartLimits,
    scale: Scale,
) -> Iterator[Finding]:
    """`pitches_px` are those of the part's rows of leads along x and along y."""

    def measured(kind: str, value: float, limit: float | None, unit: str) -> Finding:
        return Finding(kind, judged(value, limit), box, float(value), limit, unit)

    def beyond_doubt(kind: str, value: float, limit: float | None, unit: str) -> Finding:
        finding = measured(kind, value, limit, unit)
        if finding.verdict == "fail" and judged(value / _GOLDEN_PLAY, limit) == "pass":
            reason = "near the limit, and the golden part may be a little off its pads itself"
            return replace(finding, verdict="review", reason=reason)
        return finding

    offset = measured(
        "offset",
        np.hypot(*move.shift_px) * (scale.pixel_size_mm or math.nan),
        limits.offset_mm,
        "mm",
    )
    yield _with_doubt(offset, scale)
    yield beyond_doubt("rotation", abs(move.turn_deg), limits.rotation_deg, "deg")

    sides_px = np.subtract(box[2:], box[:2])
    # Along x and y, of the terminals that a turn takes furthest.
    moves_px = abs(move.shift_px) + 0.4 * sides_px[::-1] * abs(
        math.sin(math.radians(move.turn_deg))
    )
    overhangs = []
    if class_name in CHIP_CLASSES and sides_px.max() > _CHIP_ELONGATION * sides_px.min():
        along = int(sides_px.argmax())
        length, width = sides_px[along], sides_px[1 - along]
        overhangs = [_overhang(moves_px[1 - along], width, _CHIP_TERMINAL_SHARE * width)]
        beyond = max(0.0, abs(move.shift_px[along]) - _CHIP_TOE_SHARE * length)
        share = 100 * beyond / (_CHIP_PAD_SHARE * length)
        yield measured("end_overhang", share, limits.end_overhang_percent, "%")
    elif class_name in _LEADED_CLASSES:
        overhangs = [
            _overhang(aside, _LEAD_PAD_SHARE * pitch, _LEAD_SHARE * pitch)
            for aside, pitch in zip(moves_px, pitches_px)
            if pitch
        ]
    if overhangs:
        yield beyond_doubt("side_overhang", max(overhangs), limits.side_overhang_percent, "%")


def _overhang(aside: float, pad_width: float, terminal_width: float) -> float:
    return 100 * max(0.0, aside - (pad_width - terminal_width) / 2) / terminal_width


def _with_doubt(offset: Finding, scale: Scale) -> Finding:
    if offset.limit is None or offset.value is None:
        return offset
    if not scale.pixel_size_mm:
        return replace(offset, value=None, reason="the scale is unknown; give --pixel-size")
    near = offset.limit / _SCALE_ERROR < offset.value < offset.limit * _SCALE_ERROR
    if scale.is_estimate and near:
        reason = "near the limit, and the scale is only an estimate; give --pixel-size"
        return replace(offset, verdict="review", reason=reason)
    return offset
