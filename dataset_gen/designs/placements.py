"""Placement (pick-and-place) tables of KiCad, Altium, Allegro, Eagle, EasyEDA and JLC."""

import re
import unicodedata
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
    "rotation": (
        "rotation",
        "rot",
        "angle",
        "orientation",
        "orient",
        "symrotate",
        "rotate",
        "theta",
        "r",
    ),
    "side": ("side", "layer", "tb", "boardside", "topbottom"),
    "mirror": ("mirror", "symmirror", "mirrored"),
}
_LENGTHS = ("x", "y", "pad_x", "pad_y")
_TOP = re.compile(r"t|f|1|(top|front)([ _]?(layer|side))?|f\.cu|component|primary")
_BOTTOM = re.compile(r"b|2|(bot|bottom|back)([ _]?(layer|side))?|b\.cu|copper|solder|secondary")
_SUMMARY = re.compile(r"(?i)(sub|grand )?totals?:?|sum:?")
_STATED_UNIT = re.compile(r"(?i)units?(?: used)?\s*[=:]?\s*([a-zµ]+)")
# The usual distance between neighbouring parts, 0.5 to 12 mm, does not overlap between units.
_UNIT_BY_SPACING = ((0.45, 25.4), (18.0, 1.0), (480.0, 0.0254), (np.inf, 0.001))
_LARGEST_PANEL_MM = 2000.0


def read_placements(file: DesignFile) -> list[Footprint] | None:
    """The rows of a placement table; None if the file is not one."""
    headless = None
    for grid, spaced in grids(file):
        if table := find_table(grid, spaced, _COLUMNS, _is_header):
            return _parts(_completed(table, file), file)
        headless = headless or _headless_table(grid, spaced)
    return _parts(headless, file) if headless else None


def _is_header(found: dict[str, int]) -> bool:
    return {"x", "y"} <= set(found) and bool({"ref", "rotation"} & set(found))


def _completed(table: Table, file: DesignFile) -> Table:
    """Checks the columns, and finds a side column under an unfamiliar heading."""
    for key, heading in (("ref", "Designator"), ("rotation", "Rotation")):
        if key not in table.columns:
            raise DesignError(
                f"{file.path.name}, the header: no column is named {heading}. Add or rename one"
            )
    if "side" not in table.columns and "mirror" not in table.columns:
        for index, column in enumerate(zip(*(cells for _, cells in table.rows))):
            if all(cell.isalpha() and _named_side(cell) for cell in column):
                return replace(table, columns=table.columns | {"side": index})
    return table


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
    rows: list[Row] = []
    for line, cells in table.rows:
        if cells[0].startswith("#") or (
            sum(map(bool, cells)) <= 2 and not _starts_like_part(table, cells)
        ):
            continue  # comments, totals and rulers
        row = table.named(_realigned(table, cells) if table.spaced else cells)
        row["where"] = f"{file.path.name}, line {line}"
        row["unfitted"] = "yes" if says_unfitted(row, cells) else ""
        if (
            not rows
            and not re.search(r"\d", row["x"] + row["y"])
            and not re.search(r"\w", row["ref"])
        ):
            table = replace(
                table, preamble=f"unit {row['x'].strip('([')}\n{table.preamble}"
            )  # a row of units
        elif not row["ref"] and (row["x"] or row["y"]):
            raise DesignError(
                f"{row['where']}: the part has no designator. Name it or remove the row"
            )
        elif row["ref"] and not _SUMMARY.fullmatch(row["ref"]):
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


def _starts_like_part(table: Table, cells: list[str]) -> bool:
    """Whether a nearly empty row starts like a part's, as the last of a cut-off file does."""
    return bool(re.fullmatch(r"[A-Za-z]{1,4}\d+", table.named(cells)["ref"]))


def _realigned(table: Table, words: list[str]) -> list[str]:
    """Words as cells. A surplus before the numbers is the second column's, after it the last's."""
    numeric = [table.columns[key] for key in ("x", "y", "rotation") if key in table.columns]
    width = len(table.header)
    for surplus in (0, -1, *range(1, len(words) - max(numeric))):
        cells = [words[0], " ".join(words[1 : 2 + surplus]), *words[2 + surplus :]]
        numbers_fit = len(cells) > max(numeric) and all(split_quantity(cells[i]) for i in numeric)
        if numbers_fit and _named_side(table.named(cells).get("side", "top")):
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


def _named_side(cell: str) -> Side | None:
    text = unicodedata.normalize("NFKC", cell).lower().rstrip(".")
    return "top" if _TOP.fullmatch(text) else "bottom" if _BOTTOM.fullmatch(text) else None


def _side(row: Row, table: Table, file: DesignFile) -> Side:
    if "side" in row:
        if not (side := _named_side(row["side"])):
            raise DesignError(
                f"{row['where']}: the side of {row['ref']} is {row['side']!r}. Write top or bottom"
            )
        return side
    if "mirror" in row:
        return "bottom" if row["mirror"].lower()[:1] in ("m", "y", "t", "1") else "top"
    bottom_file = re.search(r"\.mnb$|(?<![a-z])(bot|bottom|back)(?![a-z])", file.path.name.lower())
    return "bottom" if bottom_file or re.search(r"(?i)side\s*:\s*b", table.preamble) else "top"
