"""Bills of materials: values, packages and which parts are left off."""

import re
from collections.abc import Sequence

from dataset_gen.designs.draft import Bom, BomLine
from dataset_gen.designs.source import DesignFile
from dataset_gen.designs.tables import Columns, find_table, grids
from dataset_gen.taxonomy import is_marked_unfitted

DETAIL_COLUMNS: Columns = {
    name: tuple(headings.split())
    for name, headings in {
        "ref": "designator designators refdes reference references referencedesignator "
        "referencedesignators ref refs partreference parts part name",
        "value": "value val compvalue comment partvalue name",
        "package": "footprint package comppackage pcbfootprint symbolname symname pattern decal",
        "description": "description partdescription desc compdevicetype",
        "dnp": "dnp dnf dni donotpopulate donotplace",
        "fitted": "fitted populate populated",
    }.items()
}
_COLUMNS = DETAIL_COLUMNS | {"quantity": ("quantity", "qty", "quantityperpcb", "count")}
_NO = ("no", "n", "false", "0")
_RANGE = re.compile(r"([A-Za-z]+)(\d{1,4})(?:-|\u2013|\.\.)\1?(\d{1,4})")


def read_bom(file: DesignFile) -> Bom | None:
    """The lines by reference; None if the file is not a bill of materials."""
    for grid, spaced in grids(file):
        table = not spaced and find_table(grid, spaced, _COLUMNS, _is_header)
        if table:
            lines: Bom = {}
            for _, cells in table.rows:
                row = table.named(cells)
                value, package, description = (
                    row.get(key, "") for key in ("value", "package", "description")
                )
                package = "" if ", " in package else package  # a line of several packages
                fitted = not says_unfitted(row, cells) and row.get("quantity") != "0"
                lines |= dict.fromkeys(
                    _references(row["ref"]), BomLine(value, package, description, fitted)
                )
            return lines
    return None


def says_unfitted(row: dict[str, str], cells: Sequence[str]) -> bool:
    if row.get("dnp", "").lower() not in ("", *_NO) or row.get("fitted", "").lower() in _NO:
        return True
    return any(len(cell) in range(3, 17) and is_marked_unfitted(cell) for cell in cells)


def _is_header(found: dict[str, int]) -> bool:
    return "ref" in found and len(set(found.values())) > 1


def _references(cell: str) -> list[str]:
    references = []
    for word in filter(None, re.split(r"[,;\s]+", cell)):
        references.append(word)
        if run := _RANGE.fullmatch(word):
            references += [f"{run[1]}{n}" for n in range(int(run[2]), int(run[3]) + 1)]
    return references
