"""A YAML file as entries that know their line, with every value still the text that was typed.

YAML's own typing would make the class `no` false and the reference `010` eight, and would let the
second of two equal keys win in silence.
"""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import charset_normalizer
import yaml

from dataset_gen.errors import InputError

_MAX_BYTES = 1_000_000
_NUMBER = re.compile(r"(\+?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*(\D.*)?")
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off", "null", "none", "~")


@dataclass(frozen=True)
class Entry:
    path: Path
    key: str
    line: int
    node: yaml.Node

    @classmethod
    def of_file(cls, path: Path) -> Self:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path}: over {_MAX_BYTES // 10**6} MB, so it is no file of limits")
        text = str(charset_normalizer.from_bytes(path.read_bytes()).best() or "")
        try:
            node = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{path}, line {line}: not YAML: {error.problem}. Indent with spaces, put one after"
                " each colon, and quote a name that starts with * or ["
            ) from error
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{path}: not YAML; save it as plain text") from error
        if node is None:
            raise InputError(f"{path}: empty, or not text")
        return cls(path, "the file", 1, node)

    @property
    def word(self) -> str | None:
        """The value in lower case, unless it is a list or has keys."""
        return self.node.value.strip().lower() if isinstance(self.node, yaml.ScalarNode) else None

    @property
    def is_off(self) -> bool:
        return self.word in _NO

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {message}")

    def children(self, known: Collection[str] | None = None) -> dict[str, Self]:
        """By their keys in lower case."""
        if self.word == "":
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error(f"{self.key} takes lines of the form `name: value`")
        found: dict[str, Self] = {}
        for key, node in self.node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(f"a name under {self.key} is a list; put it in quotes")
            child = type(self)(self.path, key.value.strip(), key.start_mark.line + 1, node)
            name = child.key.casefold()
            if name in found:
                raise child.error(f"{child.key} stands in line {found[name].line} too; keep one")
            if known is not None and name not in known:
                raise child.error(f"{child.key} is unknown; {suggestion(name, known)}")
            found[name] = child
        return found

    def names(self) -> list[str]:
        """A list, or names with commas between."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        if not all(isinstance(node, yaml.ScalarNode) for node in nodes):
            raise self.error(f"{self.key} is a list of names, such as [good, ok]")
        return [name.strip() for node in nodes for name in node.value.split(",") if name.strip()]

    def flag(self) -> bool:
        if self.word not in (*_YES, *_NO):
            raise self.error(f"{self.key} is true or false")
        return self.word in _YES

    def number(self, units: tuple[str, ...], least: float, most: float) -> float:
        """May be followed by one of `units`, which are spellings of the same unit."""
        typed = self.word or ""
        if re.match(r"\d+,\d", typed):
            raise self.error(f"{self.key} is {typed}; write it with a decimal point, and no comma")
        parsed = _NUMBER.fullmatch(typed)
        if parsed and parsed[2] and parsed[2] not in units:
            wanted = f"in {units[0]}" if units else "a plain number"
            raise self.error(f"{self.key} is {wanted}, not in {parsed[2]}; convert it")
        if not parsed or not least <= float(parsed[1]) <= most:
            span = " ".join([f"from {least:g} to {most:g}", *units[:1]])
            raise self.error(f"{self.key} takes a number {span}, not `{typed}`")
        return float(parsed[1])


def suggestion(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
