"""The folder on view: its scans and labels, those dropped in, and the corrections to both."""

import heapq
import itertools
import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from dataset_gen.coco import ANNOTATIONS_NAME
from dataset_gen.errors import InputError
from dataset_gen.scans import mark_as_output
from dataset_gen.taxonomy import CLASS_NAMES
from xray_detect.inference.archive.folder import recorded_index
from xray_detect.inference.archive.index import Order
from xray_detect.inspection.overrules import CORRECTIONS_NAME, REVIEW_FOLDER
from xray_detect.inspection.results import DATABASE_NAME, holds_results
from xray_detect.web.indexing import index_of_coco
from xray_detect.web.items import Calibration
from xray_detect.web.reviews import Key, Reviews
from xray_detect.web.sources import Entry, FolderSource, IndexSource, Result

DROPPED_FOLDER = "dropped-in"


class UnknownScanError(InputError):
    pass


class Workspace:
    """All that the viewer writes lies in one subfolder. A `label` job may run meanwhile."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(
                f"{folder}: no such folder; name one with images, or with the results of"
                " `label`, `annotate` or `inspect`"
            )
        self.folder = folder.resolve()
        self.own_folder = self.folder / REVIEW_FOLDER
        self.own_index = self.own_folder / "labels.sqlite"  # of scans labelled in the viewer
        self.reviews = Reviews(self.own_folder / CORRECTIONS_NAME)
        self.dropped = FolderSource(self.own_folder / DROPPED_FOLDER, f"{DROPPED_FOLDER}/")
        self._indexing = threading.Lock()

    def prepare_to_write(self) -> None:
        """Make the subfolder, marked so that `label` does not take what is in it for scans."""
        mark_as_output(self.own_folder)

    def next_folder(self, kind: str) -> Path:
        """An unused place for something that is saved, named by the day."""
        start = self.own_folder / kind
        folders = (start / f"{date.today()}-{number}" for number in itertools.count(1))
        return next(folder for folder in folders if not folder.exists())

    def count(self) -> int:
        return self._given().count() + self.dropped.count()

    def entries(self, text: str = "", order: Order = "name") -> Iterator[Entry]:
        """The scans that match, read only as far as they are asked for."""

        def rank(entry: Entry) -> tuple[float, str]:
            if order == "name":
                return not entry.name.startswith(self.dropped.prefix), entry.name.lower()
            if entry.status == "refused":
                return -math.inf, ""
            return math.inf if entry.doubt is None else -entry.doubt, ""

        own, own_matches = {}, []
        for source in self._own():
            own = {entry.key: entry for entry in source.streams("", order)[0]}
            own_matches = list(source.streams(text, order)[0])
        noted = [self.result(key).entry for key in self.reviews.mentioning(text)] if text else []
        streams = [*self.dropped.streams(text, order), *self._given().streams(text, order)]
        by_others = ((entry for entry in stream if entry.key not in own) for stream in streams)
        seen = set()
        for entry in heapq.merge(sorted(own_matches + noted, key=rank), *by_others, key=rank):
            if entry.key not in seen:
                seen.add(entry.key)
                yield entry

    def path_of(self, name: str) -> Path:
        for source in (self.dropped, self._given(), *self._inspected()):
            if path := source.path_of(name):
                return path
        raise UnknownScanError(f"{name}: no scan of that name is in {self.folder}")

    def result(self, key: Key) -> Result:
        """Labels made in the viewer outrank the folder's, whose manifest columns still hold."""
        results = [result for source in self._indexes() if (result := source.result(key))]
        return replace(results[0], columns=results[-1].columns) if results else Result(Entry(*key))

    def stated_pixel_size_mm(self, key: Key) -> float | None:
        """What a person has said: by calibrating the scan, or to the command that labelled it."""
        for item in self.reviews.read(key).items:
            if isinstance(item, Calibration):
                return item.pixel_size_mm
        labelling = self.result(key).labelling
        return labelling.pixel_size_mm if labelling.pixel_size_source == "user" else None

    def class_names(self) -> list[str]:
        """Those of the folder's model or dataset."""
        given = self._given()
        names = given.class_names() if isinstance(given, IndexSource) else []
        own_names = [name for source in self._own() for name in source.class_names()]
        return list(dict.fromkeys([*(names or CLASS_NAMES), *own_names]))

    def recorded_designs(self) -> list[str]:
        return [design for source in self._indexes() for design in source.designs()]

    def _given(self) -> IndexSource | FolderSource:
        if index_path := recorded_index(self.folder):
            return IndexSource(index_path)
        if (self.folder / ANNOTATIONS_NAME).is_file():
            with self._indexing:
                return IndexSource(index_of_coco(self.folder / ANNOTATIONS_NAME), self.folder)
        return FolderSource(self.folder)

    def _own(self) -> list[IndexSource]:
        return [IndexSource(self.own_index)] if self.own_index.exists() else []

    def _inspected(self) -> list[IndexSource]:
        """`inspect` may have written beside the results of another command."""
        return [IndexSource(self.folder / DATABASE_NAME)] if holds_results(self.folder) else []

    def _indexes(self) -> list[IndexSource]:
        given = self._given()
        return [*self._own(), *([given] if isinstance(given, IndexSource) else [])]
