"""A board's parts as JSON and as text."""

import re
from typing import Any

from dataset_gen.board import Board, Component, Pad

FORMAT_VERSION = 1
_HEADINGS = ("ref", "class", "side", "x", "y", "rotation", "pads", "footprint", "value", "notes")


def as_json(board: Board) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "name": board.name,
        "components": [_component_json(part) for part in _in_order(board)],
    }


def as_table(board: Board) -> str:
    rows = [_HEADINGS, *(_row(part) for part in _in_order(board))]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def summary(board: Board) -> str:
    x0, y0, x1, y1 = board.box_xyxy_mm
    unfitted = sum(not part.fitted for part in board.components)
    guessed = sum(part.size_guessed for part in board.components)
    return (
        f"{_printable(board.name)}: {len(board.components)} components ({unfitted} not fitted, "
        f"{guessed} of guessed size), {len(board.pads)} pads, {x1 - x0:.1f} x {y1 - y0:.1f} mm"
    )


def _in_order(board: Board) -> list[Component]:
    """R2 before R10."""
    return sorted(
        board.components, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(9), part.ref)
    )


def _component_json(part: Component) -> dict[str, Any]:
    return {
        "ref": part.ref,
        "class": part.class_name,
        "footprint": part.footprint,
        "value": part.value,
        "side": part.side,
        "x": _rounded(part.centre_mm[0]),
        "y": _rounded(part.centre_mm[1]),
        "rotation": _rounded(part.rotation_deg),
        "fitted": part.fitted,
        "box": [_rounded(edge) for edge in part.box_xyxy_mm],
        "size_guessed": part.size_guessed,
        "pads": [_pad_json(pad) for pad in part.pads],
    }


def _pad_json(pad: Pad) -> dict[str, Any]:
    return {
        "name": pad.name,
        "net": pad.net,
        "x": _rounded(pad.x_mm),
        "y": _rounded(pad.y_mm),
        "width": _rounded(pad.width_mm),
        "height": _rounded(pad.height_mm),
        "rotation": _rounded(pad.rotation_deg),
    }


def _row(part: Component) -> tuple[str, ...]:
    notes = ["not fitted"] * (not part.fitted) + ["size guessed"] * part.size_guessed
    x, y = (f"{coordinate:.2f}" for coordinate in part.centre_mm)
    place = (part.ref, part.class_name, part.side, x, y, f"{_rounded(part.rotation_deg):g}")
    cells = (*place, str(len(part.pads)), part.footprint, part.value, ", ".join(notes))
    return tuple(map(_printable, cells))


def _printable(text: str) -> str:
    """A design's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _rounded(number: float) -> float:
    return round(float(number), 4) + 0.0  # never -0.0
