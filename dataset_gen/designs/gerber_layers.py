"""Which layer of the board each Gerber file is: by its attributes, its comments, or its name."""

import re
from dataclasses import dataclass
from typing import Literal

from dataset_gen.board import Side
from dataset_gen.designs.source import DesignFile

Purpose = Literal["copper", "paste", "outline", "components", "plated", "unplated", "other"]


@dataclass(frozen=True)
class Role:
    purpose: Purpose
    side: Side | None = None
    number: int = 0  # of a copper layer, from 1 at the top; 0 if unknown


_FUNCTIONS: dict[str, Purpose] = {
    "copper": "copper",
    "paste": "paste",
    "profile": "outline",
    "component": "components",
    "plated": "plated",
    "mixedplating": "plated",
    "nonplated": "unplated",
}
_TOP = r"(?<![a-z])(top|front|f(?=[._]))"
_BOTTOM = r"(?<![a-z])(bot|back|b(?=[._]))"
# The first match counts. Extensions come first: a board's own name may hold any of the words.
_NAMES = (
    (r"\.(gtl|cmp|top)$", Role("copper", "top")),
    (r"\.(gbl|sol|bot)$", Role("copper", "bottom")),
    (r"\.(gtp|crc|spt|tsp)$", Role("paste", "top")),
    (r"\.(gbp|crs|spb|bsp)$", Role("paste", "bottom")),
    (r"\.(gko|gm1|gml|gm|dim|oln)$", Role("outline")),
    (r"\.(g[tb][osa]|gm\d+|g[dg]\d+|gp[tb])$", Role("other")),
    (r"\.(g|gl|gp|ly|in)(?P<number>\d+)l?$", Role("copper")),
    (rf"{_TOP}.{{0,8}}(paste|cream)|(paste|cream)\w{{0,5}}.?top", Role("paste", "top")),
    (rf"{_BOTTOM}.{{0,11}}(paste|cream)|(paste|cream)\w{{0,5}}.?bot", Role("paste", "bottom")),
    (r"mask|silk|legend|overlay|ass(y|em)|fab\b|courtyard|crtyd|adhes|drill|drl", Role("other")),
    (r"edge.?cuts|outline|profile|contour", Role("outline")),
    (rf"{_TOP}\W?_?(cu|copper|layer)?\.\w+$", Role("copper", "top")),
    (rf"{_BOTTOM}(tom)?\W?_?(cu|copper|layer)?\.\w+$", Role("copper", "bottom")),
    (r"(?<![a-z])(in|inner|l|lyr|layer)_?l?(?P<number>\d+)(.cu)?\.\w+$", Role("copper")),
)


def role_of(file: DesignFile) -> Role:
    head = file.head.decode("latin-1")
    if found := re.search(r"TF\.FileFunction,([^*]+)", head):
        function, *details = found[1].lower().split(",")
        numbers = [int(detail[1:]) for detail in details if re.fullmatch(r"l\d{1,3}", detail)]
        return Role(_FUNCTIONS.get(function, "other"), _side(",".join(details)), *numbers[:1])
    name = file.path.name.lower()
    if found := re.search(r"G04 Layer: +(ETCH/|(?:PIN|PACKAGE GEOMETRY)/PASTEMASK_)(\w+)", head):
        number = re.search(r"\d{1,3}", name + found[2])  # Allegro lists what is on each film
        if found[1] == "ETCH/":
            return Role("copper", _side(found[2].lower()), int(number[0]) if number else 0)
        return Role("paste", _side(found[2].lower()))
    for pattern, role in _NAMES:
        if found := re.search(pattern, name):
            return Role(role.purpose, role.side, int(found.groupdict().get("number", 0)))
    return Role("other")


def _side(text: str) -> Side | None:
    return "top" if re.search(r"\btop", text) else "bottom" if re.search(r"\bbot", text) else None
