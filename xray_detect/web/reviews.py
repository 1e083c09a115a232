"""People's corrections, in a database of their own that no `label` or `inspect` run touches."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from dataset_gen.errors import InputError
from dataset_gen.scans import mark_as_output
from xray_detect.inference.archive.database import single_value
from xray_detect.inspection.overrules import CORRECTIONS_VERSION, Overrule, corrections_version
from xray_detect.web.items import Edit, Item, Part, Stroke

Key = tuple[str, int]  # a scan's name, and the page

_BUSY_WAIT_S = 30
_ITEMS = TypeAdapter(list[Item])
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS reviews (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, page INTEGER NOT NULL,
    revision INTEGER NOT NULL, digest TEXT NOT NULL,
    reviewed_parts INTEGER,  -- NULL until it is marked as reviewed
    UNIQUE (name, page)
);
CREATE TABLE IF NOT EXISTS items (
    review_id INTEGER NOT NULL REFERENCES reviews, id TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (review_id, id)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS classes (name TEXT PRIMARY KEY);
PRAGMA user_version = {CORRECTIONS_VERSION};
COMMIT;
"""
_COUNT_REVIEWED_PARTS = """UPDATE reviews SET reviewed_parts = (
    SELECT (SELECT count(*) FROM items WHERE review_id = :id
        AND json_extract(json, '$.state') != 'deleted' AND NOT json_extract(json, '$.ignored'))
    FROM items WHERE review_id = :id AND items.id = 'reviewed'
) WHERE id = :id"""


class StaleEditError(InputError):
    """The review has changed since the editor read it."""


@dataclass(frozen=True)
class Review:
    revision: int = 0
    digest: str | None = None  # of the file at the last edit
    items: tuple[Item, ...] = ()


class Reviews:
    """Nothing is written before the first edit, so a read-only folder can be looked at."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, key: Key) -> Review:
        with self._opened() as database:
            database.execute("BEGIN")  # the revision must be that of the items
            sql = "SELECT id, revision, digest FROM reviews WHERE name = ? AND page = ?"
            if not (row := database.execute(sql, key).fetchone()):
                return Review()
            rows = database.execute("SELECT json FROM items WHERE review_id = ?", row[:1])
            items = _ITEMS.validate_json(f"[{','.join(text for (text,) in rows)}]")
            return Review(row[1], row[2], tuple(items))

    def revision(self, key: Key) -> int:
        with self._opened() as database:
            return _revision(database, key)

    def edit_count(self) -> int:
        """Of all scans together."""
        with self._opened() as database:
            return single_value(database, "SELECT coalesce(sum(revision), 0) FROM reviews")

    def apply(self, key: Key, edit: Edit) -> int:
        """Returns the new revision."""
        with self._opened(writing=True) as database:
            database.execute("BEGIN IMMEDIATE")
            if _revision(database, key) != edit.revision:
                raise StaleEditError(f"{key[0]} was edited in another tab or window")
            database.execute(
                "INSERT INTO reviews (name, page, revision, digest) VALUES (?, ?, ?, ?) ON CONFLICT"
                " (name, page) DO UPDATE SET revision = revision + 1, digest = excluded.digest",
                (*key, 1, edit.digest),
            )
            review_id = single_value(
                database, "SELECT id FROM reviews WHERE name = ? AND page = ?", key
            )
            parts = [item for item in edit.put if isinstance(item, Part)]
            # Undoing a part's first correction makes it a proposal again, and those are not kept.
            dropped = {*edit.remove, *(part.id for part in parts if part.state == "proposed")}
            database.executemany(
                "REPLACE INTO items VALUES (?, ?, ?)",
                ((review_id, item.id, item.model_dump_json()) for item in edit.put),
            )
            database.executemany(
                "DELETE FROM items WHERE review_id = ? AND id = ?",
                ((review_id, item_id) for item_id in dropped),
            )
            database.executemany(
                "INSERT OR IGNORE INTO classes VALUES (?)", {(part.class_name,) for part in parts}
            )
            database.execute(_COUNT_REVIEWED_PARTS, {"id": review_id})
            if any(isinstance(item, Stroke | Overrule) for item in edit.put):
                # Only now, so that a file of the first format stays open to the first release.
                database.execute(f"PRAGMA user_version = {CORRECTIONS_VERSION}")
            database.commit()
        return edit.revision + 1

    def progress(self) -> dict[Key, int | None]:
        """For each scan with corrections: its parts once it is reviewed, and None before."""
        with self._opened() as database:
            rows = database.execute(
                "SELECT name, page, reviewed_parts FROM reviews"
                " WHERE EXISTS (SELECT 1 FROM items WHERE review_id = reviews.id) ORDER BY 1, 2"
            )
            return {(name, page): count for name, page, count in rows}

    def mentioning(self, text: str) -> list[Key]:
        """The scans with the text in a note, or as the class, reference or value of a part."""
        with self._opened() as database:
            return database.execute(
                """SELECT name, page FROM reviews WHERE EXISTS (
                    SELECT 1 FROM items WHERE review_id = reviews.id AND (
                        instr(lower(json_extract(json, '$.text')), lower(:text))
                        OR instr(lower(json_extract(json, '$.note')), lower(:text))
                        OR json_extract(json, '$.state') != 'deleted' AND :text COLLATE NOCASE IN (
                            json_extract(json, '$.class_name'),
                            json_extract(json, '$.attributes.ref'),
                            json_extract(json, '$.attributes.value'))))""",
                {"text": text},
            ).fetchall()

    def strokes(self) -> dict[Key, list[Stroke]]:
        """Of all scans, in the order of painting."""
        strokes: dict[Key, list[Stroke]] = {}
        with self._opened() as database:
            for name, page, text in database.execute(
                """SELECT name, page, json FROM items JOIN reviews ON review_id = reviews.id
                WHERE json_extract(json, '$.kind') = 'stroke'
                ORDER BY reviews.id, json_extract(json, '$.order')"""
            ):
                strokes.setdefault((name, page), []).append(Stroke.model_validate_json(text))
        return strokes

    def class_names(self) -> list[str]:
        with self._opened() as database:
            return [name for (name,) in database.execute("SELECT name FROM classes ORDER BY 1")]

    @contextmanager
    def _opened(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        if writing:
            mark_as_output(self._path.parent)
        place = self._path if writing or self._path.exists() else ":memory:"
        try:
            with closing(sqlite3.connect(place, _BUSY_WAIT_S)) as database:
                if not corrections_version(database, self._path):
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise InputError(
                f"{self._path}: {error}; check the disk and your rights, or restore a backup"
            ) from error


def _revision(database: sqlite3.Connection, key: Key) -> int:
    sql = "SELECT revision FROM reviews WHERE name = ? AND page = ?"
    return single_value(database, sql, key) or 0
