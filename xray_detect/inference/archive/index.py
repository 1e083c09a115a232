"""Reads a job's results, also while the job runs.

with open_index(Path("out")) as index:
    for image in index.images(Query(classes=("bga",)), order="doubt", limit=50):
        print(image.name, image.page, len(index.parts(image)))
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from xray_detect.inference.archive.database import open_database, read_setting, single_value
from xray_detect.inference.archive.folder import recorded_index
from xray_detect.inference.labelling import Labelling, Status

Order = Literal["name", "doubt"]

_BATCH_SIZE = 200
_STATUS = """CASE WHEN unsuitable_reason IS NOT NULL THEN 'unsuitable'
    WHEN best_score >= :min_score THEN 'labelled' ELSE 'no_parts' END"""
# CROSS JOIN keeps the order of the loops, so that a page is read off an index with no sorting.
_JOINS = {
    "name": "files CROSS JOIN images ON file_id = files.id",
    "doubt": "images CROSS JOIN files ON file_id = files.id",
}
_ORDERS = {"name": "name, page", "doubt": "doubt DESC, images.id"}
_SHOWN = "score >= :min_score AND NOT ignored"


@dataclass(frozen=True)
class Query:
    """Conditions that must all hold. Text is compared whatever its (ASCII) case."""

    classes: tuple[str, ...] = ()  # the image holds a part of each
    ref: str | None = None
    value: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # of the manifest
    name: str | None = None  # a piece of the file name
    text: str | None = None  # a piece of the name, or a class, reference, value or manifest cell
    status: Status | None = None


@dataclass(frozen=True)
class IndexedImage:
    """One page of one scan. `name` and `page` identify it for good; `id` until it is redone."""

    id: int
    name: str
    page: int
    path: Path  # where the scan was last seen
    digest: str  # of the file's bytes
    width: int
    height: int
    status: Status
    unsuitable_reason: str | None
    pixel_size_mm: float | None
    pixel_size_source: str | None
    dense_is_bright: bool
    part_count: int
    doubt: float  # the mistakes that the scores predict, for each part: 0 is certain
    columns: dict[str, str]  # from the manifest
    extras: dict[str, Any]  # `model`, or `design` and what registration adds


class ArchiveIndex:
    """Parts count from `min_score` up: by default, the threshold of the latest job."""

    def __init__(self, database: sqlite3.Connection, min_score: float | None = None) -> None:
        self._database = database
        self.min_score: float = (
            read_setting(database, "min_score", 0.0) if min_score is None else min_score
        )
        self.categories: dict[str, int] = read_setting(database, "categories", {})

    def count(self, query: Query | None = None) -> int:
        if query in (None, Query()):
            return single_value(self._database, "SELECT count(*) FROM images")
        where, values = self._conditions(query)
        sql = f"SELECT count(*) FROM {_JOINS['name']} WHERE {where}"
        return single_value(self._database, sql, values)

    def images(
        self, query: Query | None = None, order: Order = "name", offset: int = 0, limit: int = 100
    ) -> list[IndexedImage]:
        """One page of the matches. The order "doubt" puts the least certain first."""
        return self._select(*self._conditions(query), order, offset, limit)

    def each_image(self, query: Query | None = None) -> Iterator[IndexedImage]:
        """All matches by name, in constant memory, holding no lock while the caller works."""
        where, values = self._conditions(query)
        where += " AND name >= :last_name AND (name > :last_name OR page > :last_page)"
        last = {"last_name": "", "last_page": -1}
        while batch := self._select(where, values | last, limit=_BATCH_SIZE):
            yield from batch
            last = {"last_name": batch[-1].name, "last_page": batch[-1].page}

    def pages(self, name: str) -> list[IndexedImage]:
        """The images of one scan; none if the name is unknown."""
        return self._select("name = :name", {"name": name, "min_score": self.min_score})

    def parts(self, image: IndexedImage, min_score: float | None = None) -> Detections:
        cursor = self._database.execute(
            "SELECT x0, y0, x1, y1, class, score, ignored, attributes FROM parts"
            " WHERE image_id = ? AND score >= ? ORDER BY number",
            (image.id, self.min_score if min_score is None else min_score),
        )
        cursor.row_factory = None
        if not (rows := cursor.fetchall()):
            return Detections.of()
        *corners, names, scores, ignored, attributes = zip(*rows)
        decoded: list[dict[str, Any]] = [json.loads(text) if text else {} for text in attributes]
        return Detections.of(list(zip(*corners)), names, scores, ignored, decoded)

    def labelling(self, image: IndexedImage, min_score: float | None = None) -> Labelling:
        return Labelling(
            self.parts(image, min_score),
            image.pixel_size_mm,
            image.pixel_size_source,
            image.dense_is_bright,
            image.unsuitable_reason,
        )

    def class_counts(self, query: Query | None = None) -> dict[str, int]:
        """The parts on the matching images, the commonest class first."""
        where, values = self._conditions(query)
        counts = {
            name: single_value(
                self._database,
                f"""SELECT total((SELECT count(*) FROM parts
                    WHERE image_id = images.id AND class = :class AND {_SHOWN}))
                FROM {_JOINS["name"]} WHERE {where}""",
                values | {"class": name},
            )
            for name in self.categories
        }
        ranked = sorted(counts.items(), key=lambda item: -item[1])
        return {name: int(count) for name, count in ranked if count}

    def column_names(self) -> list[str]:
        """The manifest columns that any scan has."""
        sql = "SELECT DISTINCT cell.key FROM files, json_each(columns) AS cell ORDER BY 1"
        return [name for (name,) in self._database.execute(sql)]

    def path_of(self, name: str) -> Path | None:
        """Where a scan was last seen, even one that failed."""
        path = single_value(self._database, "SELECT path FROM files WHERE name = ?", (name,))
        return None if path is None else Path(os.fsdecode(path))

    def failures(self) -> dict[str, str]:
        """The reason for each scan that is set aside, by its name."""
        sql = "SELECT name, error FROM files WHERE error IS NOT NULL ORDER BY +name"
        return dict(self._database.execute(sql))

    def designs(self) -> list[str]:
        """The designs that any image was labelled with."""
        sql = """SELECT DISTINCT json_extract(extras, '$.design') FROM images
            WHERE json_type(extras, '$.design') = 'text'"""
        return [design for (design,) in self._database.execute(sql)]

    def _select(
        self,
        where: str,
        values: dict[str, Any],
        order: Order = "name",
        offset: int = 0,
        limit: int = -1,
    ) -> list[IndexedImage]:
        rows = self._database.execute(
            f"""SELECT images.id, name, page, path, digest, width, height, {_STATUS} AS status,
                unsuitable_reason, pixel_size_mm, pixel_size_source, dense_is_bright, doubt,
                (SELECT count(*) FROM parts WHERE image_id = images.id AND {_SHOWN}) AS part_count,
                columns, extras
            FROM {_JOINS[order]} WHERE {where}
            ORDER BY {_ORDERS[order]} LIMIT :limit OFFSET :offset""",
            values | {"limit": limit, "offset": offset},
        )
        return [_indexed_image(dict(row)) for row in rows]

    def _conditions(self, query: Query | None) -> tuple[str, dict[str, Any]]:
        query = query or Query()
        values: dict[str, Any] = {"min_score": self.min_score}

        def bound(text: str) -> str:
            values[name := f"v{len(values)}"] = text
            return f":{name}"

        def holds_class(name: str) -> str:
            return f"""EXISTS (SELECT 1 FROM parts
                WHERE image_id = images.id AND class = {bound(name)} AND {_SHOWN})"""

        def holds(column: str, text: str) -> str:
            where = f"{column} = {bound(text)} AND {_SHOWN}"
            return f"images.id IN (SELECT image_id FROM parts WHERE {where})"

        def has_cell(text: str, column: str | None = None) -> str:
            heading = f"AND cell.key = {bound(column)} COLLATE NOCASE" if column else ""
            return f"""EXISTS (SELECT 1 FROM json_each(columns) AS cell
                WHERE cell.value = {bound(text)} COLLATE NOCASE {heading})"""

        def named(text: str) -> str:
            return f"instr(lower(name), lower({bound(text)}))"

        conditions = [holds_class(name) for name in query.classes]
        conditions += [has_cell(text, column) for column, text in query.columns.items()]
        for column, text in (("ref", query.ref), ("value", query.value)):
            if text:
                conditions.append(holds(column, text))
        if query.name:
            conditions.append(named(query.name))
        if query.status:
            conditions.append(f"{_STATUS} = {bound(query.status)}")
        if text := query.text:
            ways = (named(text), has_cell(text), holds_class(text))
            conditions.append(" OR ".join([*ways, holds("ref", text), holds("value", text)]))
        return " AND ".join(f"({condition})" for condition in conditions) or "1", values


@contextmanager
def open_index(place: Path, min_score: float | None = None) -> Iterator[ArchiveIndex]:
    """Open an index file, or the index of a `label` output folder. Use one for each thread."""
    path = place if place.is_file() else recorded_index(place)
    if path is None:
        raise InputError(f"{place}: no results of `xray-detect label` are here")
    with open_database(path) as database:
        yield ArchiveIndex(database, min_score)


def _indexed_image(row: dict[str, Any]) -> IndexedImage:
    decoded = {
        "path": Path(os.fsdecode(row["path"])),
        "dense_is_bright": bool(row["dense_is_bright"]),
        "columns": json.loads(row["columns"]),
        "extras": json.loads(row["extras"]),
    }
    return IndexedImage(**row | decoded)
