"""Puts labels that no `label` job made into an index like its own, so one reader serves all."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from dataset_gen.atomic import replacing
from dataset_gen.coco import CocoDataset, CocoImage, read_coco
from dataset_gen.errors import InputError
from xray_detect.inference.archive.database import (
    open_database,
    read_setting,
    single_value,
    write_setting,
)
from xray_detect.inference.archive.index import ArchiveIndex
from xray_detect.inference.archive.messages import FileDone, Model, PageDone, Task
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inference.archive.store import Store
from xray_detect.inference.labeller import Labeller
from xray_detect.inference.labelling import Labelling
from xray_detect.web.cache import cached_path


def index_of_coco(coco_path: Path) -> Path:
    """Built once for each version of the file, after which its size no longer matters."""
    index_path = cached_path(coco_path, "index.sqlite")
    if index_path.exists():
        return index_path
    dataset = read_coco(coco_path)
    by_name = defaultdict(list)
    for image in dataset.images:
        by_name[image.file_name].append(image)
    with replacing(index_path) as scratch, open_database(scratch, create=True) as database:
        store = _store(database, index_path, dataset.categories)
        for name, images in by_name.items():
            try:
                place = _place(dataset, images[0])
                _add_file(database, store, name, place, map(_page, images), None)
            except (sqlite3.Error, ValueError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{coco_path}: {name} is listed twice, or has a faulty field ({error})"
                ) from error
        database.commit()
    return index_path


def add_result(
    index_path: Path, name: str, digest: str, page: PageDone, model: Model | None
) -> None:
    """Keep a page that was labelled in the viewer, by the model or else by a design."""
    with open_database(index_path, create=True) as database:
        index = ArchiveIndex(database, min_score=0)
        others = [
            PageDone(each.page, each.width, each.height, index.labelling(each), each.extras)
            for each in index.pages(name)
            if each.page != page.page and each.digest == digest
        ]
        if model:
            write_setting(database, "min_score", model.min_score)
        categories = model.categories if model else read_setting(database, "categories", {})
        store = _store(database, index_path, categories)
        database.execute("DELETE FROM files WHERE name = ?", (name,))
        _add_file(database, store, name, Path(name), [*others, page], digest)
        database.commit()


def _store(database: sqlite3.Connection, index_path: Path, categories: dict[str, int]) -> Store:
    return Store(database, index_path.parent, Model(Labeller, "", categories, min_score=0))


def _add_file(
    database: sqlite3.Connection,
    store: Store,
    name: str,
    place: Path,
    pages: Iterable[PageDone],
    digest: str | None,
) -> None:
    sql = "INSERT INTO files (name, key, path) VALUES (?, ?, ?)"
    database.execute(sql, (name, name, os.fsencode(place)))
    task = Task(single_value(database, "SELECT last_insert_rowid()"), name, place, recipe="")
    for page in pages:
        store.add_page(task, page)
    store.finish_file(task, FileDone(Stamp(0, 0, digest)))


def _place(dataset: CocoDataset, image: CocoImage) -> Path:
    try:
        return dataset.path_of(image)
    except InputError:  # opening that scan will say so, and the others can be seen
        return dataset.folder / "images" / image.file_name


def _page(image: CocoImage) -> PageDone:
    fields = image.extras
    labelling = Labelling(
        replace(image.parts, scores=np.nan_to_num(image.parts.scores, nan=1.0)),
        fields.get("pixel_size_mm"),
        fields.get("pixel_size_source") or "dataset",
        bool(fields.get("dense_is_bright")),
        fields.get("unsuitable_reason"),
    )
    return PageDone(int(fields.get("page") or 0), image.width, image.height, labelling, fields)
