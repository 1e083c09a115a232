"""Placement (pick-and-place) tables of KiCad, Altium, Allegro, Eagle, EasyEDA and JLC."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from dataset_gen.board import Side
from dataset_gen.designs.bom import DETAIL_COLUMNS, says_unfitted
from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.quantities import decimal_mark, split_quantity, to_number, unit_mm
from dataset_gen.designs.source import DesignError, DesignFile
from dataset_gen.designs.tables import Columns, Grid, Table, find_table, grids

Row = dict[str, str]
_X_HEADINGS = (
    "midx centerx centrex centroidx posx positionx xpos xposition locationx "
    "xlocation xloc symx symbolx xcoord xcoordinate  x refx"
)
_COLUMNS: Columns = DETAIL_COLUMNS | {
    "x": tuple(_X_HEADINGS.split()),
    "y": tuple(_X_HEADINGS.replace("x", "y").split()),
    "pad_x": ("padx",),
    "pad_y": ("pady",),
    "pins": ("pins",),
    "rotation": ("rotation", "rot", "angle", "orientation", "orient", "symrotate", "rotate", "r"),
    "side": ("side", "layer", "tb", "boardside", "topbottom"),
    "mirror": ("mirror", "symmirror", "mirrored"),
}
_LENGTHS = ("x", "y", "pad_x", "pad_y")
_TOP = re.compile(r"t|f|1|(top|front)([ _]?(layer|side))?|f\.cu|component|primary")
_BOTTOM = re.compile(r"b|2|(bot|bottom|back)([ _]?(layer|side))?|b\.cu|copper|solder|secondary")
_STATED_UNIT = re.compile(r"(?i)units?(?: used)?\s*[=:]?\s*([a-zµ]+)")
# The usual distance between neighbouring parts, 0.5 to 12 mm, does not overlap between units.
_UNIT_BY_SPACING = ((0.45, 25.4), (18.0, 1.0), (480.0, 0.0254), (np.inf, 0.001))
_LARGEST_PANEL_MM = 2000.0


def read_placements(file: DesignFile) -> list[Footprint] | None:
    """The rows of a placement table; None if the file is not one."""
    headless = None
    for grid, spaced in grids(file):
        if table := find_table(
            grid, spaced, _COLUMNS, lambda found: {"ref", "x", "y"} <= set(found)
        ):
            return _parts(table, file)
        headless = headless or _headless_table(grid, spaced)
    return headless and _parts(headless, file)


def merge_tables(tables: Sequence[tuple[DesignFile, list[Footprint]]]) -> list[Footprint]:
    """One list from the tables of both sides. Of two exports of one side, the fuller counts."""
    merged: list[Footprint] = []
    fullest_first = sorted(tables, key=lambda t: (-sum(bool(p.name) for p in t[1]), -len(t[1])))
    for file, parts in fullest_first:
        seen = {(part.ref, part.side): part for part in reversed(merged)}
        own = {(part.ref, part.side): part for part in reversed(parts)}
        gaps = [seen[key].y_mm - part.y_mm for key, part in own.items() if key in seen]
        if gaps and np.median(np.abs(gaps - np.median(gaps))) > 1:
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


def _headless_table(grid: Grid, spaced: bool) -> Table | None:
    """Allegro and Eagle write reference, x, y and angle, then mirror or value, then package."""
    rows = [(n, row) for n, row in enumerate(grid, start=1) if any(row) and row[0][:1] != "#"]
    placed = [
        (n, row)
        for n, row in rows
        if len(row) > 4 and all(map(split_quantity, row[1:4])) and not split_quantity(row[0])
    ]
    if not placed or len(placed) < 0.8 * (len(rows) - 3):
        return None
    preamble = "\n".join(" ".join(row) for row in grid[: placed[0][0] - 1])
    fifth = "mirror" if "UUNITS" in preamble else "value"
    header = ["ref", "x", "y", "rotation", fifth, "package"]
    body = [(n, row) for n, row in rows if n >= placed[0][0]]
    if spaced:
        body = [(n, [*row[:4], " ".join(row[4:-1]), row[-1]]) for n, row in body]
    return Table(preamble, header, {name: i for i, name in enumerate(header)}, body, False)


def _parts(table: Table, file: DesignFile) -> list[Footprint]:
    rows = []
    for line, cells in table.rows:
        if cells[0].startswith("#") or (
            sum(map(bool, cells)) <= 2 and not _has_digits_at(table, cells)
        ):
            continue  # comments, totals and rulers
        row = table.named(_realigned(table, cells) if table.spaced else cells)
        if row["ref"] or row["x"] or row["y"]:
            row["where"] = f"{file.path.name}, line {line}"
            row["unfitted"] = "yes" if says_unfitted(row, cells) else ""
            rows.append(row)
    if not rows:
        return []
    numbers = _numbers(rows)
    scale = _default_unit_mm(table, numbers)
    lengths = {
        key: numbers[key] * [unit_mm(_quantity(row, key)[1]) or scale for row in rows]
        for key in _LENGTHS
        if key in numbers
    }
    span = max(np.ptp(lengths["x"]), np.ptp(lengths["y"]))
    if span > _LARGEST_PANEL_MM or (len(rows) > 3 and span < 1):
        raise DesignError(
            f"the parts of {file.path.name} span {span:g} mm. State the right unit in the "
            "headings, as in 'X (mil)', and write numbers without thousands separators"
        )
    parts = []
    for i, row in enumerate(rows):
        side = _side(row, table, file)
        rotation = float(numbers["rotation"][i]) if "rotation" in numbers else 0.0
        if side == "bottom" and "side" not in row and "Side" not in table.preamble:
            rotation = 180 - rotation if "mirror" not in row else 180 + rotation  # Eagle, Allegro
        x, y, *pin = (float(lengths[key][i]) for key in lengths)
        part = Footprint(row["ref"], row.get("package", ""), x, -y, rotation, side)
        part.value, part.description = row.get("value", ""), row.get("description", "")
        part.fitted, part.pads_unknown = not row["unfitted"], True
        part.pin_one_mm = (pin[0], -pin[1]) if len(pin) == 2 else None
        part.pin_count = int(row["pins"]) if re.fullmatch(r"\d{1,4}", row.get("pins", "")) else 0
        parts.append(part)
    return parts


def _has_digits_at(table: Table, cells: list[str]) -> bool:
    """Whether a nearly empty row starts like a part's, as the last of a cut-off file does."""
    return bool(re.fullmatch(r"[A-Za-z]{1,4}\d+", table.named(cells)["ref"]))


def _realigned(table: Table, words: list[str]) -> list[str]:
    """Words as cells. A surplus before the numbers is the second column's, after it the last's."""
    numeric = [table.columns[key] for key in ("x", "y", "rotation") if key in table.columns]
    width = len(table.header)
    for surplus in (0, -1, *range(1, len(words) - max(numeric))):
        cells = [words[0], " ".join(words[1 : 2 + surplus]), *words[2 + surplus :]]
        if len(cells) > max(numeric) and all(split_quantity(cells[i]) for i in numeric):
            side = table.named(cells).get("side", "top").lower()
            if _TOP.fullmatch(side) or _BOTTOM.fullmatch(side):
                return [*cells[: width - 1], " ".join(cells[width - 1 :])]
    return words


def _quantity(row: Row, key: str) -> tuple[str, str]:
    if quantity := split_quantity(row[key]):
        return quantity
    raise DesignError(
        f"{row['where']}: the {key} of {row['ref'] or 'a part'} is {row[key]!r}, not a number. "
        "Correct the row or remove it"
    )


def _numbers(rows: list[Row]) -> dict[str, np.ndarray]:
    keys = [key for key in (*_LENGTHS, "rotation") if key in rows[0]]
    keys = [k for k in keys if "pad" not in k or all(split_quantity(row[k]) for row in rows)]
    spelled = {key: [_quantity(row, key)[0] for row in rows] for key in keys}
    shared_mark = decimal_mark(number for column in spelled.values() for number in column)
    numbers = {}
    for key, column in spelled.items():
        if not (mark := shared_mark or decimal_mark(column)):
            row = next(row for row in rows if "," in row[key])
            raise DesignError(
                f"{row['where']}: {row[key]!r} has a comma, and other numbers a decimal point. "
                "Use one decimal mark throughout"
            )
        numbers[key] = np.array([to_number(number, mark) for number in column])
    return numbers


def _default_unit_mm(table: Table, numbers: dict[str, np.ndarray]) -> float:
    """The unit in the heading or above it; else the one that spaces parts as boards do."""
    named = re.findall(r"[a-zµ]+", table.header[table.columns["x"]].lower())
    for name in named[1:] + _STATED_UNIT.findall(table.preamble):
        if scale := unit_mm(name):
            return scale
    places = np.unique(np.column_stack([numbers["x"], numbers["y"]]), axis=0)
    if len(places) < 2:
        return 1.0
    spacing = np.median(KDTree(places).query(places, 2)[0][:, 1])
    if spacing > 18 and np.ptp(places, axis=0).max() < 300:  # few parts, far apart
        return 1.0
    return next(scale for limit, scale in _UNIT_BY_SPACING if spacing < limit)


def _side(row: Row, table: Table, file: DesignFile) -> Side:
    if "side" in row:
        text = row["side"].lower()
        if not _TOP.fullmatch(text) and not _BOTTOM.fullmatch(text):
            raise DesignError(
                f"{row['where']}: the side of {row['ref']} is {row['side']!r}. Write top or bottom"
            )
        return "top" if _TOP.fullmatch(text) else "bottom"
    if "mirror" in row:
        return "bottom" if row["mirror"].lower()[:1] in ("m", "y", "t", "1") else "top"
    bottom_file = re.search(r"\.mnb$|(?<![a-z])(bot|bottom|back)(?![a-z])", file.path.name.lower())
    return "bottom" if bottom_file or re.search(r"(?i)side\s*:\s*b", table.preamble) else "top"
