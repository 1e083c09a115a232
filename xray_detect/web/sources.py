"""Where scans and their labels come from: an index, or a plain folder."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.scans import walk_scans
from xray_detect.inference.archive.index import IndexedImage, Order, Query, open_index
from xray_detect.inference.labelling import Labelling, Status
from xray_detect.web.reviews import Key

_FIRST_BATCH, _LARGEST_BATCH = 64, 4096


@dataclass(frozen=True)
class Entry:
    """One page of a scan, as a list shows it."""

    name: str
    page: int = 0
    status: Status | Literal["refused", "unlabelled"] = "unlabelled"
    reason: str | None = None
    part_count: int = 0
    doubt: float | None = None

    @property
    def key(self) -> Key:
        return self.name, self.page


@dataclass(frozen=True)
class Result:
    """What a model or a design made of one page, with the parts of every score."""

    entry: Entry
    labelling: Labelling = field(default_factory=lambda: Labelling(Detections.of()))
    min_score: float = 0.0
    digest: str | None = None  # of the file that was labelled
    size_px: tuple[int, int] | None = None  # likewise
    extras: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class IndexSource:
    index_path: Path
    root: Path | None = None  # if given, its scans must lie in this folder

    def streams(self, text: str, order: Order) -> list[Iterator[Entry]]:
        """The matches, as lists that are each in order."""
        return [self._images(text, order), self._refused(text)]

    def count(self) -> int:
        with open_index(self.index_path) as index:
            return index.count() + sum(not index.pages(name) for name in index.failures())

    def path_of(self, name: str) -> Path | None:
        with open_index(self.index_path) as index:
            path = index.path_of(name)
        return confined(self.root, path) if path and self.root else path

    def result(self, key: Key) -> Result | None:
        with open_index(self.index_path) as index:
            image = next((each for each in index.pages(key[0]) if each.page == key[1]), None)
            if image is None:
                reason = index.failures().get(key[0])
                return Result(Entry(*key, "refused", reason)) if reason else None
            labelling = index.labelling(image, min_score=0)
        if not image.extras.get("model"):  # an index gives 1 to parts that have no score
            scores = np.where(labelling.parts.scores == 1, np.nan, labelling.parts.scores)
            labelling = replace(labelling, parts=replace(labelling.parts, scores=scores))
        labelled = image.digest, (image.width, image.height)
        return Result(
            _entry(image), labelling, index.min_score, *labelled, image.extras, image.columns
        )

    def class_names(self) -> list[str]:
        with open_index(self.index_path) as index:
            return list(index.categories)

    def designs(self) -> list[str]:
        with open_index(self.index_path) as index:
            return index.designs()

    def _images(self, text: str, order: Order) -> Iterator[Entry]:
        offset, limit = 0, _FIRST_BATCH
        while True:
            with open_index(self.index_path) as index:
                batch = index.images(Query(text=text or None), order, offset, limit)
            yield from map(_entry, batch)
            if len(batch) < limit:
                return
            offset, limit = offset + limit, min(2 * limit, _LARGEST_BATCH)

    def _refused(self, text: str) -> Iterator[Entry]:
        with open_index(self.index_path) as index:
            entries = [
                Entry(name, 0, "refused", reason)
                for name, reason in index.failures().items()
                if text.casefold() in name.casefold() and not index.pages(name)
            ]
        return iter(entries)


@dataclass(frozen=True)
class FolderSource:
    root: Path
    prefix: str = ""  # of its scans' names

    def streams(self, text: str, order: Order) -> list[Iterator[Entry]]:
        names = (self.prefix + scan.name for scan in walk_scans([self.root], (), lambda _: None))
        return [(Entry(name) for name in names if text.casefold() in name.casefold())]

    def count(self) -> int:
        return sum(1 for _ in self.streams("", "name")[0])

    def path_of(self, name: str) -> Path | None:
        if not name.startswith(self.prefix) or "\0" in name:
            return None
        name = name.removeprefix(self.prefix)
        place = Path(name)
        if "\N{REPLACEMENT CHARACTER}" in name:  # it stands for bytes that are no text
            scans = walk_scans([self.root], (), lambda _: None)
            place = next((scan.path for scan in scans if scan.name == name), place)
        path = confined(self.root, place)
        return path if path.is_file() else None


def confined(root: Path, place: Path) -> Path:
    """The file at `place` from `root`, unless the name or a link leads out of that folder."""
    path = (root / place).resolve()
    if not path.is_relative_to(root.resolve()):
        raise InputError(
            f"{place}: lies outside the folder that is served; copy it there, or drop it in"
        )
    return path


def _entry(image: IndexedImage) -> Entry:
    return Entry(
        image.name, image.page, image.status, image.unsuitable_reason, image.part_count, image.doubt
    )
