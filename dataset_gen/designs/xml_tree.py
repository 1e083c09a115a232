"""XML as a tree without namespaces, within the limits on depth and size."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from dataset_gen.designs.source import MAX_DEPTH, DesignError, DesignFile, too_deep


def parse(file: DesignFile) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise too_deep()
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def refuse_entity(*_: object) -> None:
        raise DesignError(
            "it declares XML entities, which can expand without limit and which no design needs. "
            "Export it again"
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(file.data(), True)
    except expat.ExpatError as error:
        raise ValueError(error) from error
    return builder.close()


def number(element: Element, name: str, default: float | None = None) -> float:
    return float(element.attrib[name] if default is None else element.get(name) or default)


def pair(element: Element, x: str = "x", y: str = "y") -> tuple[float, float]:
    return number(element, x), number(element, y)
