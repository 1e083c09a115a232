"""A set of fabrication files as one design: Gerber, drill, placement tables and job file."""

import json
from collections.abc import Sequence

import numpy as np

from dataset_gen.board import Hole, Side
from dataset_gen.designs import gerber
from dataset_gen.designs.artwork import Artwork, join_layers
from dataset_gen.designs.draft import Draft, Footprint
from dataset_gen.designs.excellon import read_holes
from dataset_gen.designs.gerber_layers import Role, role_of
from dataset_gen.designs.lands import hole_like, slot
from dataset_gen.designs.pad_owners import by_geometry, by_reference, line_up
from dataset_gen.designs.source import DesignError, DesignFile, check_total_size

Layers = list[tuple[Role, DesignFile]]


def read(
    gerbers: Sequence[DesignFile],
    drills: Sequence[DesignFile],
    jobs: Sequence[DesignFile],
    placements: list[Footprint],
) -> Draft:
    check_total_size([*gerbers, *drills])
    layers = [(role_of(file), file) for file in gerbers]
    draft = Draft()
    specs = json.loads(jobs[0].utf8()).get("GeneralSpecs", {}) if jobs else {}
    draft.thickness_mm = float(specs.get("BoardThickness") or draft.thickness_mm)
    copper = _read_copper(layers, draft, int(specs.get("LayerNumber", 0)))
    for _, file in _for(layers, "outline")[:1]:
        draft.edge_strokes_mm = gerber.read_artwork(file).outlines()
    x3_parts = [
        part
        for role, file in _for(layers, "components")
        for part in gerber.read_components(file, role.side or "top")
    ]
    centres = [(land.pad.x_mm, land.pad.y_mm) for art in copper.values() for land in art.lands]
    if not centres:
        draft.footprints = x3_parts or placements
        if not draft.footprints:
            raise DesignError(
                "it has no outer copper layer with pads, and no placement table. Give the folder "
                "or zip with all fabrication files; plain layers need names like .gtl and .gbl"
            )
        return draft
    paste: dict[Side, Artwork] = {
        role.side: gerber.read_artwork(file) for role, file in _for(layers, "paste") if role.side
    }
    # KiCad can write the same holes in both formats.
    holes = read_holes(drills, np.array(centres)) or _gerber_holes(layers)
    lands = join_layers(draft, copper, paste, holes)
    if any(land.owner for land in lands):
        listed = {part.ref for part in x3_parts}
        tabled = line_up([part for part in placements if part.ref not in listed], lands, placements)
        by_reference(draft, x3_parts + tabled, lands)
        if placed := listed | {part.ref for part in placements}:
            _mark_never_soldered(draft, placed, set(paste))
    elif x3_parts or placements:
        by_geometry(draft, x3_parts or line_up(placements, lands, placements), lands)
    else:
        raise DesignError(
            "these Gerber files do not say which pads belong to which part. "
            "Put the placement (pick-and-place) table in the same folder, and give the folder"
        )
    return draft


def _mark_never_soldered(draft: Draft, placed: set[str], pasted_sides: set[Side]) -> None:
    """Lands that get neither a part nor paste are a jumper, or a footprint left empty."""
    for part in draft.footprints:
        dry = part.side in pasted_sides and not any(pad.pasted or pad.hole for pad in part.pads)
        part.fitted &= part.ref in placed or not dry


def _for(layers: Layers, purpose: str) -> Layers:
    return [(role, file) for role, file in layers if role.purpose == purpose]


def _read_copper(layers: Layers, draft: Draft, stated_count: int) -> dict[int, Artwork]:
    copper = sorted(_for(layers, "copper"), key=lambda layer: layer[0].number)
    top, inner, bottom = (
        [file for role, file in copper if role.side == side] for side in ("top", None, "bottom")
    )
    if not top and not bottom and len(inner) > 1:  # only numbered
        top, inner, bottom = inner[:1], inner[1:-1], inner[-1:]
    for files in (top, bottom):
        if len({file.data() for file in files}) > 1:
            raise DesignError(
                f"{files[0].path} and {files[1].path} are the same copper layer. "
                "Give the files of one board"
            )
    numbered = [role.number for role, _ in copper if role.side == "bottom"]
    draft.copper_layers = max(len(inner) + 2, stated_count, *numbered)
    stack = [*((0, file) for file in top[:1]), *enumerate(inner, start=1)]
    stack += [(draft.copper_layers - 1, file) for file in bottom[:1]]
    return {index: gerber.read_artwork(file, is_copper=True) for index, file in stack}


def _gerber_holes(layers: Layers) -> list[Hole]:
    holes = []
    for role, file in _for(layers, "plated") + _for(layers, "unplated"):
        artwork, plated = gerber.read_artwork(file), role.purpose == "plated"
        holes += [hole_like(land.pad, plated) for land in artwork.lands]
        holes += [slot(path[0], path[-1], width, plated) for path, width, _ in artwork.strokes]
    return holes
