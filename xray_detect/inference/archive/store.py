"""The one writer of results: overlays to their folder first, then rows to the index.

A file's rows go in together. Whatever a kill leaves without rows is done again.
"""

import json
import sqlite3
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

import numpy as np

from dataset_gen.atomic import write_atomically
from dataset_gen.detections import Detections
from dataset_gen.overlay import OVERLAYS_FOLDER, overlay_path
from dataset_gen.scans import mark_as_output, printable
from xray_detect.inference.archive.database import read_setting, single_value, write_setting
from xray_detect.inference.archive.messages import FileDone, Model, PageDone, Task


class Store:
    def __init__(self, database: sqlite3.Connection, out: Path, model: Model) -> None:
        self._database, self._out, self._fingerprint = database, out, model.fingerprint
        self._pages: dict[int, dict[int, PageDone]] = {}  # of the files under way
        self._marked = False
        # Results of an earlier model may stay, so its classes stay too, after this model's.
        self._categories = dict(model.categories)
        earlier = read_setting(database, "categories", {}).keys() - self._categories.keys()
        sql = """SELECT 1 FROM images WHERE EXISTS
            (SELECT 1 FROM parts WHERE image_id = images.id AND class = ?) LIMIT 1"""
        self._name_classes({name for name in earlier if single_value(database, sql, (name,))})

    def add_page(self, task: Task, page: PageDone) -> None:
        if page.overlay_jpeg is not None:
            if not self._marked:
                mark_as_output(self._out / OVERLAYS_FOLDER)
                self._marked = True
            write_atomically(overlay_path(self._out, task.name, page.page), page.overlay_jpeg)
        self._pages.setdefault(task.file_id, {})[page.page] = replace(page, overlay_jpeg=None)

    def finish_file(self, task: Task, done: FileDone) -> str | None:
        """Keeps the pages before a fault, and sets the file aside.

        A file that could not be reached or redrawn keeps what it had; its error is returned.
        """
        pages = self._pages.pop(task.file_id, {})
        if task.known and len(pages) == len(task.known):
            self._update(task, overlay_score=task.overlay_score)
            return None
        if task.known or done.unreachable:
            return done.error
        self._remove_overlays(task.file_id, task.name, () if task.overlay_score is None else pages)
        self._database.execute("DELETE FROM images WHERE file_id = ?", (task.file_id,))
        for page in pages.values():
            self._insert(task, page)
        if done.stamp:
            self._update(task, **done.stamp._asdict())
        else:  # its worker is gone, and reading the file here might hang the job too
            self._database.execute(
                "UPDATE files SET (size, mtime_ns, digest) ="
                " (SELECT size, mtime_ns, NULL FROM found WHERE file_id = files.id) WHERE id = ?",
                (task.file_id,),
            )
        error = done.error and printable(done.error)
        self._update(task, recipe=task.recipe, overlay_score=task.overlay_score, error=error)
        return None

    def remove_file(self, file_id: int, name: str) -> None:
        self._remove_overlays(file_id, name)
        self._database.execute("DELETE FROM files WHERE id = ?", (file_id,))

    def _update(self, task: Task, **values: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in values)
        sql = f"UPDATE files SET {assignments} WHERE id = ?"
        self._database.execute(sql, (*values.values(), task.file_id))

    def _insert(self, task: Task, page: PageDone) -> None:
        labelling, parts = page.labelling, page.labelling.parts
        scores = parts.scores[~parts.ignored]
        doubt = np.minimum(scores, 1 - scores).sum() / max(1.0, scores.sum())
        basis = {} if task.design else {"model": self._fingerprint}
        image = self._database.execute(
            "INSERT INTO images VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(task.file_id, page.page, page.width, page.height),
                labelling.pixel_size_mm and float(labelling.pixel_size_mm),
                *(labelling.pixel_size_source, bool(labelling.dense_is_bright)),
                *(labelling.unsuitable_reason, json.dumps(basis | page.extras)),
                *(float(scores.max(initial=0)), float(doubt)),
            ),
        )
        if new_names := set(parts.class_names.tolist()) - self._categories.keys():
            self._name_classes(new_names)
        self._database.executemany(
            "INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            _part_rows(image.lastrowid, parts),
        )

    def _name_classes(self, names: set[str]) -> None:
        for name in sorted(names):
            self._categories[name] = max(self._categories.values(), default=0) + 1
        write_setting(self._database, "categories", self._categories)

    def _remove_overlays(self, file_id: int, name: str, but: Container[int] = ()) -> None:
        sql = "SELECT page FROM images WHERE file_id = ?"
        for (page,) in self._database.execute(sql, (file_id,)).fetchall():
            if page not in but:
                overlay_path(self._out, name, page).unlink(missing_ok=True)


def _part_rows(image_id: int | None, parts: Detections) -> list[tuple[object, ...]]:
    columns = (
        parts.class_names,
        parts.scores,
        parts.boxes_xyxy_px,
        parts.ignored,
        parts.attributes,
    )
    return [
        (
            *(image_id, name, number, score, *box, ignored),
            *(attributes.get("ref"), attributes.get("value")),
            json.dumps(attributes) if attributes else None,
        )
        for number, (name, score, box, ignored, attributes) in enumerate(
            zip(*(column.tolist() for column in columns))
        )
    ]
