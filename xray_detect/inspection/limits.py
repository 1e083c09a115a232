"""The limits that `inspect` judges by: two built-in sets, and a lab's own YAML file."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dataset_gen.errors import InputError, UsageError
from dataset_gen.workmanship import PartLimits

if TYPE_CHECKING:
    from xray_detect.inspection.yaml_entries import Entry

FORMAT_VERSION = 1
BASES = {"default": PartLimits(), "strict": PartLimits(side_overhang_percent=25.0)}
USUAL_GOOD_CLASSES = ("good", "ok", "pass", "normal", "background")

Changes = Mapping[str, Any]  # to the fields of `PartLimits`, and to "skip"

_FLAGS = {"skip", *(each.name for each in fields(PartLimits) if isinstance(each.default, bool))}
_PART_KEYS = (*(each.name for each in fields(PartLimits)), "skip")
_ALL_OFF: Changes = {
    each.name: False if each.name in _FLAGS else None for each in fields(PartLimits)
}
_FILE_KEYS = (
    *("version", "base", "all", "classes", "refs"),
    *("blobs", "good_classes", "defect_classes", "min_confidence"),
)
# By the last word of a key: the spellings of its unit, and its range.
_QUANTITIES: dict[str, tuple[tuple[str, ...], float, float]] = {
    "mm": (("mm",), 0, 1000),
    "mm2": (("mm2", "mm²", "mm^2"), 0, 1e6),
    "deg": (("degrees", "deg", "°"), 0, 180),
    "percent": (("percent", "%"), 0, 100),
    "factor": ((), 1, 1000),
}
_SHARE = ((), 0, 1)


@dataclass(frozen=True)
class BlobLimits:
    """For the blobs of one painted class. A value above its limit fails; None sets no limit."""

    largest_mm: float | None = None  # the length of the longest blob
    largest_mm2: float | None = None
    total_mm2: float | None = None


@dataclass(frozen=True)
class Limits:
    """Names are kept in lower case, and looked up in any case."""

    base: PartLimits = BASES["default"]
    all_parts: Changes = field(default_factory=dict)
    classes: Mapping[str, Changes] = field(default_factory=dict)
    refs: tuple[tuple[str, Changes], ...] = ()  # patterns; a later one outranks an earlier
    blobs: Mapping[str, BlobLimits | None] = field(default_factory=dict)  # None: no defect
    good_classes: tuple[str, ...] = ()  # if empty, the usual ones
    defect_classes: tuple[str, ...] = ()  # needed only for a model that has no good class
    min_confidence: float = 0.7  # a classifier that is less sure leaves the image to review
    name: str = field(default="default", repr=False, compare=False)  # of the set, or its file
    _known: dict[tuple[str | None, str | None], tuple[PartLimits, bool]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def for_part(self, class_name: str | None, ref: str | None) -> PartLimits:
        """For a part that is skipped, every check is off."""
        return self._resolved(class_name, ref)[0]

    def skips(self, class_name: str | None, ref: str | None) -> bool:
        """Whether the part is to have no findings at all."""
        return self._resolved(class_name, ref)[1]

    def is_good(self, class_name: str) -> bool:
        """Whether a class of a lab's own model, painted or trained, is no defect."""
        name = class_name.casefold()
        if name in self.blobs:
            return self.blobs[name] is None
        return name in (self.good_classes or USUAL_GOOD_CLASSES) and name not in self.defect_classes

    def for_blobs(self, class_name: str) -> BlobLimits | None:
        """None for a class that is no defect. A defect that the file omits has no limits."""
        if self.is_good(class_name):
            return None
        return self.blobs.get(class_name.casefold(), BlobLimits())

    def with_min_normality(self, min_normality: float) -> "Limits":
        """Replaces what `all` says; classes and references keep their own."""
        if not 0 <= min_normality <= 1:
            raise UsageError("--min-normality lies between 0 and 1")
        return replace(self, all_parts={**self.all_parts, "abnormality": 1 - min_normality})

    def check_names(
        self, part_classes: Collection[str], refs: Iterable[str], own_classes: Collection[str]
    ) -> list[str]:
        """Refuses a name that must be mistyped. Returns a warning for each that has no effect.

        `refs` are the design's, and `own_classes` those of the lab's models of defects.
        """
        notes = []
        known_refs = sorted({ref.casefold() for ref in refs})
        sections = (
            ("classes", list(self.classes), part_classes, "the model names no parts"),
            ("blobs", list(self.blobs), own_classes, "no painted model is given"),
            ("good_classes", self.good_classes, own_classes, "no model of defects is given"),
            ("defect_classes", self.defect_classes, own_classes, "no model of defects is given"),
            ("refs", [ref for ref, _ in self.refs], known_refs, "no design is given"),
        )
        for section, names, known, cause in sections:
            folded = [each.casefold() for each in known]
            if names and not known:
                notes.append(f"{self.name}: `{section}` has no effect, since {cause}")
                continue
            for name in names:
                if section == "refs" and _is_pattern(name):
                    if not any(fnmatchcase(ref, name) for ref in folded):
                        notes.append(f"{self.name}: {name.upper()} matches no part of the design")
                elif name not in folded:
                    raise self._unknown(section, name, folded)
        return notes

    def _unknown(self, section: str, name: str, known: list[str]) -> InputError:
        from xray_detect.inspection.yaml_entries import suggestion

        if section == "refs":
            return InputError(
                f"{self.name}: the design has no part {name.upper()}; correct or remove its limits"
            )
        return InputError(
            f"{self.name}: `{section}` names {name}, which is no class; {suggestion(name, known)}"
        )

    def _resolved(self, class_name: str | None, ref: str | None) -> tuple[PartLimits, bool]:
        if (class_name, ref) not in self._known:
            changes = {**self.all_parts, **self.classes.get((class_name or "").casefold(), {})}
            for pattern, own in self.refs if ref else ():
                if fnmatchcase((ref or "").casefold(), pattern):
                    changes |= own
            skipped = changes.pop("skip", False)
            limits = replace(self.base, **(_ALL_OFF if skipped else changes))
            self._known[class_name, ref] = limits, skipped
        return self._known[class_name, ref]


def read_limits(source: Path | str = "default") -> Limits:
    """The built-in set "default" or "strict", or a YAML file."""
    if isinstance(source, str) and source in BASES:
        return Limits(BASES[source], name=source)
    if not Path(source).is_file():
        raise InputError(f"{source}: no such file of limits, and not one of {', '.join(BASES)}")
    from xray_detect.inspection.yaml_entries import Entry  # most runs need no YAML

    return _limits(Entry.of_file(Path(source)))


def _limits(file: "Entry") -> Limits:
    entries = file.children()
    if "version" not in entries:
        raise file.error(
            f"`version: {FORMAT_VERSION}` is missing; `inspect --print-limits` gives a whole file"
        )
    if entries["version"].number((), 1, 1000) != FORMAT_VERSION:
        raise entries["version"].error("written for another release of xray-detect; upgrade")
    given: dict[str, Any] = {}
    for key, entry in file.children(_FILE_KEYS).items():
        match key:
            case "base":
                if entry.word not in BASES:
                    raise entry.error(f"base is {' or '.join(BASES)}")
                given[key] = BASES[entry.word]
            case "all":
                given["all_parts"] = _changes(entry)
            case "classes":
                given[key] = {name: _changes(each) for name, each in _by_name(entry).items()}
            case "refs":
                rules = [(name, _changes(each)) for name, each in _by_name(entry).items()]
                given[key] = tuple(sorted(rules, key=lambda rule: not _is_pattern(rule[0])))
            case "blobs":
                given[key] = {name: _blob_limits(each) for name, each in _by_name(entry).items()}
            case "good_classes" | "defect_classes":
                given[key] = tuple(name.casefold() for name in entry.names())
            case "min_confidence":
                given[key] = entry.number(*_SHARE)
    for name in given.get("good_classes", ()):
        if given.get("blobs", {}).get(name) or name in given.get("defect_classes", ()):
            raise entries["good_classes"].error(f"{name} is good here, and a defect elsewhere")
    return Limits(**given, name=str(file.path))


def _by_name(section: "Entry") -> dict[str, "Entry"]:
    """One key may list several names, with commas between."""
    found: dict[str, Entry] = {}
    for key, entry in section.children().items():
        for name in filter(None, map(str.strip, key.split(","))):
            if name in found:
                raise entry.error(f"{name} stands in line {found[name].line} too; keep one")
            found[name] = entry
    return found


def _changes(entry: "Entry") -> Changes:
    if entry.word == "skip":
        return {"skip": True}
    return {key: _value(key, each) for key, each in entry.children(_PART_KEYS).items()}


def _blob_limits(entry: "Entry") -> BlobLimits | None:
    if entry.word in ("good", "skip"):
        return None
    keys = [each.name for each in fields(BlobLimits)]
    return BlobLimits(**{key: _value(key, each) for key, each in entry.children(keys).items()})


def _value(key: str, entry: "Entry") -> Any:
    if key in _FLAGS:
        return entry.flag()
    return None if entry.is_off else entry.number(*_QUANTITIES.get(key.split("_")[-1], _SHARE))


def _is_pattern(ref: str) -> bool:
    return any(sign in ref for sign in "*?[")
