"""Lengths and angles as people's tables spell them."""

import re
import unicodedata
from collections.abc import Iterable

MM_PER_UNIT = {
    **dict.fromkeys(("mm", "millimeter", "millimetre", "metric"), 1.0),
    **dict.fromkeys(("mil", "thou"), 0.0254),
    **dict.fromkeys(("in", "inch", "inche", '"'), 25.4),
    **dict.fromkeys(("um", "µm", "μm", "micron"), 0.001),
    **dict.fromkeys(("cm", "centimeter"), 10.0),
}
_LONGEST_QUANTITY = 40
_QUANTITY = re.compile(r"'?([-+]?) ?([.,]?\d[\d.,' ]*?(?:e[-+]?\d{1,3})?) ?([a-zµμ°\"]*)")


def unit_mm(name: str) -> float | None:
    return MM_PER_UNIT.get(name.lower().removesuffix("s"))


def split_quantity(cell: str) -> tuple[str, str] | None:
    """The number and the unit, if the cell is a quantity."""
    cell = re.sub(
        "[\u2212\u2013]", "-", unicodedata.normalize("NFKC", cell).lower().replace("\u2019", "'")
    )
    cell = re.sub(r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2", cell)  # as accountants write negatives
    found = _QUANTITY.fullmatch(cell) if len(cell) <= _LONGEST_QUANTITY else None
    if not found or not (found[3] in ("", "°", "deg") or unit_mm(found[3])):
        return None
    return found[1] + re.sub("[' ]", "", found[2]), found[3]


def decimal_mark(numbers: Iterable[str]) -> str | None:
    """The mark that a table's numbers use; None if they use both."""
    certain: set[str] = set()
    seen: set[str] = set()
    for number in numbers:
        marks = re.findall("[.,]", number)
        if len(marks) > 1 and len(set(marks)) == 1:  # 1,234,567
            certain.add("," if marks[0] == "." else ".")
        elif marks:
            could_group = re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", number)
            (seen if could_group else certain).add(marks[-1])
    candidates = certain or seen or {"."}
    return candidates.pop() if len(candidates) == 1 else None


def to_number(number: str, mark: str) -> float:
    return float(number.replace("," if mark == "." else ".", "").replace(",", "."))
