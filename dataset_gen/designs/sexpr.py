"""KiCad's S-expressions, read one top-level item at a time so that a large board stays cheap."""

import re
from collections.abc import Iterator
from typing import Any

from dataset_gen.designs.source import MAX_DEPTH, too_deep

Node = list[Any]  # a keyword, then strings and nodes

# Most of a board is runs of points and flat lists: each is taken in one match.
_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<points>(?:\(xy\s[^()]*+\)\s*+)++)
      | \((?P<flat>[^()"]*+)\)
      | (?P<open>\()
      | (?P<close>\))
      | "(?P<quoted>(?:[^"\\]++|\\.)*+)"?
      | (?P<atom>[^\s()]++)
      | $
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'\\(["\\])')


def items(text: str) -> Iterator[Node]:
    """The lists inside the outermost list. A run of `(xy x y)` becomes `["xy", "x y x y ..."]`."""
    parents: list[Node] = []
    node: Node = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup
        if kind == "flat":
            node.append(match[kind].split() or [""])
        elif kind == "open":
            parents.append(node)
            node = []
            if len(parents) > MAX_DEPTH:
                raise too_deep()
        elif kind == "close":
            if len(parents) <= 1:
                return
            parents[-1].append(node or [""])
            node = parents.pop()
        elif kind == "atom":
            node.append(match[kind])
        elif kind == "quoted":
            token = match[kind]
            node.append(_ESCAPE.sub(r"\1", token) if "\\" in token else token)
        elif kind == "points":
            node.append(["xy", match[kind].replace("(xy", " ").replace(")", " ")])
        if len(parents) == 1 and node:
            last = node.pop()
            if isinstance(last, list):
                yield last
    raise ValueError("it ends before its last bracket closes")


def fields(node: Node) -> dict[str, Node]:
    """The arguments of a node's lists, by keyword."""
    return {child[0]: child[1:] for child in node if isinstance(child, list)}


def children(node: Node, keyword: str) -> list[Node]:
    return [child for child in node if isinstance(child, list) and child[0] == keyword]


def point(arguments: Node) -> tuple[float, float]:
    return float(arguments[0]), float(arguments[1])
