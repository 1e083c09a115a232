"""Rows under a header, from text or a workbook, wherever the header is and whatever divides it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from python_calamine import CalamineError, CalamineWorkbook

from dataset_gen.designs.source import DesignError, DesignFile, is_workbook

Columns = dict[str, tuple[str, ...]]  # our name for a column: its headings, the best first
Grid = list[list[str]]

_DELIMITERS = ",;\t!|"
_HEADER_SEARCH_ROWS = 100
_WORD = re.compile(r'"([^"]*+)"(?!\S)|(\S+)')
_UNIT_IN_HEADING = re.compile(r"[(\[].*|[ _](mm|mils?|in|inch|deg)$")


@dataclass(frozen=True)
class Table:
    preamble: str  # all above the header
    header: list[str]
    columns: dict[str, int]
    rows: list[tuple[int, list[str]]]  # with their line numbers
    spaced: bool  # divided by spaces, so that a cell with spaces in it shifts the others

    def named(self, cells: list[str]) -> dict[str, str]:
        return {name: cells[i] if i < len(cells) else "" for name, i in self.columns.items()}


def grids(file: DesignFile) -> Iterator[tuple[Grid, bool]]:
    """Each way to see the file as cells, and whether it is the one that divides at spaces."""
    if is_workbook(file):
        try:
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data()))
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                yield [[_cell(value) for value in row] for row in rows], False
        except CalamineError as error:
            raise DesignError(f"{file.path.name} is a damaged workbook ({error})") from error
        return
    text = file.text()
    for delimiter in _DELIMITERS:
        if delimiter in text:
            lines = csv.reader(
                io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
            )
            try:
                yield [[_cell(value) for value in row] for row in lines], False
            except csv.Error:  # a stray quote swallowed the file: not this delimiter
                continue
    lines_of_text = re.sub(r"(?i)\b(Mid|Ref|Pad|Center) ([XY])\b", r"\1\2", text).splitlines()
    yield [[_cell(a or b) for a, b in _WORD.findall(line)] for line in lines_of_text], True


def find_table(
    grid: Grid, spaced: bool, columns: Columns, is_header: Callable[[dict[str, int]], bool]
) -> Table | None:
    for number, cells in enumerate(grid[:_HEADER_SEARCH_ROWS]):
        header = cells[1:] if spaced and cells[:1] == ["#"] else cells
        keys = [heading_key(cell) for cell in header]
        found = {
            name: keys.index(heading)
            for name, headings in columns.items()
            for heading in reversed(headings)
            if heading in keys
        }
        if is_header(found):
            rows = list(enumerate(grid[number + 1 :], start=number + 2))
            rows = [(line, row) for line, row in rows if any(row) and row != cells]
            preamble = "\n".join(" ".join(row) for row in grid[:number])
            return Table(preamble, header, found, rows, spaced)
    return None


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT_IN_HEADING.sub("", heading.lower()))


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value))
    return " ".join(re.sub("[\ufeff\u200b]", "", text).split())
