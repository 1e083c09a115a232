"""The rows of a board's placement tables as one list, with both sides seen from the top."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.source import DesignError, DesignFile


def merge_tables(tables: Sequence[tuple[DesignFile, list[Footprint]]]) -> list[Footprint]:
    """One list from the tables of both sides. Of two exports of one side, the fuller counts."""
    merged: list[Footprint] = []
    fullest_first = sorted(tables, key=lambda t: (-sum(bool(p.name) for p in t[1]), -len(t[1])))
    for file, parts in fullest_first:
        seen = {(part.ref, part.side): part for part in reversed(merged)}
        own = {(part.ref, part.side): part for part in reversed(parts)}
        gaps = [seen[key].y_mm - part.y_mm for key, part in own.items() if key in seen]
        if gaps and np.median(np.abs(np.subtract(gaps, np.median(gaps)))) > 1:
            raise DesignError(
                f"{file.path} places the same parts elsewhere than another table does. "
                "Give the tables of one board"
            )
        covered = {side for _, side in seen.keys() & own.keys()}
        merged += [part for part in parts if part.side not in covered]
    return merged


def unmirror_bottom(parts: list[Footprint]) -> list[Footprint]:
    """Some exports negate x on the bottom, which puts the two sides on either side of x = 0."""
    top, bottom = (np.array([p.x_mm for p in parts if p.side == s]) for s in ("top", "bottom"))
    if not len(bottom):
        return parts
    if len(top):
        kept, negated = (np.abs(x - x.clip(top.min(), top.max())).mean() for x in (bottom, -bottom))
        mirrored = np.median(top) * np.median(bottom) < 0 and kept > 2 * negated + 1
    else:
        mirrored = bottom.max() <= 0
    return [
        replace(p, x_mm=-p.x_mm, pin_one_mm=p.pin_one_mm and (-p.pin_one_mm[0], p.pin_one_mm[1]))
        if mirrored and p.side == "bottom"
        else p
        for p in parts
    ]
