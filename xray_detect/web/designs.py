"""The designs that a folder knows, and their pads as the page draws them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dataset_gen.board import Board, Pad
from dataset_gen.designs import read_design
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.geometry import transform
from dataset_gen.scans import printable
from xray_detect.web.workspace import Workspace

DESIGNS_FOLDER = "designs"

Placement = Mapping[str, np.ndarray]  # for each side, the homography from mm to pixels
AS_DRAWN: Placement = {"top": np.eye(3), "bottom": np.eye(3)}


def known_designs(workspace: Workspace) -> dict[str, Path]:
    """Those dropped in, and those that the labels name. The page knows them only by these ids."""
    batches = sorted((workspace.own_folder / DESIGNS_FOLDER).glob("*"), key=os.path.getmtime)
    recorded = (design_path(workspace, text) for text in workspace.recorded_designs())
    paths = [*map(design_in, reversed(batches)), *recorded]
    return {design_id(path): path for path in paths if path.exists()}


def design_id(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]


def design_title(path: Path) -> str:
    if path.parent.name == DESIGNS_FOLDER and path.is_dir():  # files that were dropped together
        names = sorted(file.name for file in path.iterdir())
        return f"{names[0]} and {len(names) - 1} more" if names else "no files"
    return printable(path.name)


def design_in(batch: Path) -> Path:
    files = list(batch.glob("*"))
    return files[0] if len(files) == 1 else batch


def design_path(workspace: Workspace, recorded: str) -> Path:
    """Commands record absolute paths; the viewer and Python callers may record relative ones."""
    places = [start / recorded for start in (workspace.folder, Path.cwd(), workspace.folder.parent)]
    return next((place for place in places if place.exists()), Path(recorded))


def board_at(path: Path) -> Board:
    if not path.exists():
        raise InputError(f"{path}: the design is no longer there; drop it in to see its pads")
    return _board(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _board(path: Path, _version: int) -> Board:
    return read_design(path)


def placements_of(extras: Mapping[str, Any]) -> list[Placement]:
    """One for each copy of the board in the image."""
    try:
        copies = extras["registration"]["copies"]
        return [{side: np.reshape(copy[side], (3, 3)) for side in AS_DRAWN} for copy in copies]
    except (KeyError, TypeError, ValueError):  # none, or another program's field of that name
        return []


def drawing_of(board: Board, placements: Sequence[Placement]) -> dict[str, Any]:
    owned = [(part.ref, pad) for part in board.components for pad in part.pads]
    owned += [("", pad) for pad in board.loose_pads]
    footprints = Detections.joined(
        [
            Detections.of_components(board.components, [each[p.side] for p in board.components])
            for each in placements
        ]
    )
    columns = (footprints.boxes_xyxy_px.round(2).tolist(), footprints.class_names.tolist())
    return {
        "footprints": [
            {"box": box, "class_name": class_name, "attributes": attributes}
            for box, class_name, attributes in zip(*columns, footprints.attributes)
        ],
        "pads": [_pad(ref, pad, placement) for placement in placements for ref, pad in owned],
        "outline": [
            transform(placement["top"], ring).round(3).tolist()
            for placement in placements
            for ring in board.outline_mm
        ],
    }


def _pad(ref: str, pad: Pad, placement: Placement) -> dict[str, Any]:
    return {
        "ref": ref,
        "name": pad.name,
        "net": pad.net,
        "side": "both" if pad.hole else pad.side,
        "outline": transform(placement[pad.side], pad.outline_mm()).round(3).tolist(),
    }
