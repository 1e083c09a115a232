"""gerbonara's Gerber parser, with what version 1.5 lacks for reading parts."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from gerbonara import GerberFile
from gerbonara.rs274x import GerberParser

from dataset_gen.designs.source import DesignError, DesignFile

_MAX_REPEATED_OBJECTS = 5_000_000
_COMMAND = re.compile(r"\s*+(?:(G0?4[^*]*+)\*?|%([^%]*+)%?|([^*%]*+)\*?)")
_ATTRIBUTE_COMMENT = re.compile(r"^G04 #@! (?=T[FAOD])")
_UNSUPPORTED = re.compile(r"AB|LM(?!N)|LR(?![0.]+$)|LS(?!1\.?0*$)")


def parse(file: DesignFile) -> GerberFile:
    """The file's objects. Each has `attrs`; those of a region include its aperture attributes."""
    text = file.utf8()
    if not re.search(r"M0?[02]\*", text[-4096:]):
        raise DesignError(f"{file.path.name} is cut off before its end mark M02. Export it again")
    gerber = GerberFile()
    _Parser(gerber).parse(text, filename=file.path.name)
    return gerber


class _Parser(GerberParser):
    STATEMENT_REGEXES: ClassVar = {  # a macro's name may be a single letter
        name: pattern.replace(GerberParser.NAME, r"[a-zA-Z_$.][\w$.+\-]*")
        for name, pattern in GerberParser.STATEMENT_REGEXES.items()
    }

    def __init__(self, target: GerberFile) -> None:
        super().__init__(target)
        self.generator_hints.append("siemens")  # lets coordinates repeat the last operation
        self.block_start = 0
        self.block_steps: list[tuple[float, float]] = []

    def warn(self, msg: str, kls: type = SyntaxWarning) -> None:
        """Legacy syntax reads well, but an unreadable coordinate is lost copper."""
        if msg.startswith("Unknown statement") and self.line.startswith(("X", "Y")):
            raise SyntaxError(f"{self.filename}:{self.lineno}: {msg.partition(',')[0]}")

    def _split_commands(self, data: str) -> Iterator[str]:
        for match in _COMMAND.finditer(data):
            comment, extended, plain = match.groups()
            command = (comment or extended or plain or "").replace("\r", "").replace("\n", "")
            is_macro = bool(extended) and command.startswith("AM")
            for word in [command.rstrip("*")] if is_macro else filter(None, command.split("*")):
                self.line = word
                if extended and _UNSUPPORTED.match(word):
                    raise DesignError(
                        f"{self.filename} uses the Gerber command {word[:2]}, which is not "
                        "supported. Export it without block apertures and aperture transforms"
                    )
                if plain and word.startswith("G"):
                    word = re.sub(r"^G([123])(?!\d)", r"G0\1", word)
                # Old gerbonara takes a thermal's first parameter for an exposure.
                yield (
                    re.sub(r"\*\s*7,", "*7,1,", word)
                    if is_macro
                    else _ATTRIBUTE_COMMENT.sub("", word)
                )
            self.lineno += match[0].count("\n")

    def _parse_attribute(self, match: re.Match[str]) -> None:
        kind, name = match["type"], match["name"]
        objects = self.graphics_state.object_attrs
        if kind != "TD":
            target = {"TF": self.file_attrs, "TA": self.aperture_attrs, "TO": objects}[kind]
            target[name] = tuple(_unescaped(field) for field in (match["value"] or "").split(","))
            return
        for attributes in (objects, self.aperture_attrs):
            attributes.pop(name, None) if name else attributes.clear()

    def _parse_region_end(self, match: re.Match[str]) -> None:
        super()._parse_region_end(match)
        for region in self.target.objects[self.region_start :]:
            region.attrs = self.aperture_attrs | self.graphics_state.object_attrs

    def _parse_region_start(self, match: re.Match[str]) -> None:
        super()._parse_region_start(match)
        self.region_start = len(self.target.objects)

    def _parse_step_repeat(self, match: Any) -> None:
        objects = self.target.objects
        block = objects[self.block_start :] if self.block_steps else []
        for dx, dy in self.block_steps[1:]:
            for original in block:
                objects.append(copy := original.converted(original.unit))
                copy.attrs = original.attrs
                copy.offset(dx, dy, original.unit)
            if len(objects) > _MAX_REPEATED_OBJECTS:
                break
        self.block_start, self.block_steps = len(objects), []
        columns, rows = (int(match[axis]) for axis in "XY") if match and match["coords"] else (0, 0)
        if max(len(objects), columns * rows) > _MAX_REPEATED_OBJECTS:
            raise ValueError(f"it repeats to over the limit of {_MAX_REPEATED_OBJECTS:,} objects")
        self.block_steps = [
            (column * float(match["I"]), row * float(match["J"]))
            for column in range(columns)
            for row in range(rows)
        ]

    def _parse_eof(self, match: re.Match[str]) -> None:
        self._parse_step_repeat(None)
        super()._parse_eof(match)


def _unescaped(field: str) -> str:
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), field).strip('"')
