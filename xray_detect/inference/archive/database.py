"""The SQLite file that holds a job's results: its tables, and opening it.

It keeps SQLite's rollback journal, since a write-ahead log cannot lie on a network share. So a
reader and the writer wait for each other, and both keep their transactions short.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from dataset_gen.errors import InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"xray")
_BUSY_WAIT_S = 600

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,  -- COCO's file_name
    key TEXT NOT NULL,                         -- below the folder given; finds it after a move
    path BLOB NOT NULL UNIQUE,                 -- where it was last seen; not always valid text
    columns TEXT NOT NULL DEFAULT '{{}}',      -- from the manifest
    size INTEGER, mtime_ns INTEGER, digest TEXT,
    recipe TEXT,                               -- the model or design, and the pixel size given
    overlay_score REAL,                        -- the threshold that its overlays show
    error TEXT
);
CREATE INDEX files_by_key ON files (key);
CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    page INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    pixel_size_mm REAL, pixel_size_source TEXT, dense_is_bright INTEGER NOT NULL,
    unsuitable_reason TEXT, extras TEXT NOT NULL,
    best_score REAL NOT NULL, doubt REAL NOT NULL,
    UNIQUE (file_id, page)
);
CREATE INDEX images_by_doubt ON images (doubt DESC);
CREATE TABLE parts (
    image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    class TEXT NOT NULL COLLATE NOCASE, number INTEGER NOT NULL,
    score REAL NOT NULL, x0 REAL NOT NULL, y0 REAL NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL,
    ignored INTEGER NOT NULL, ref TEXT COLLATE NOCASE, value TEXT COLLATE NOCASE, attributes TEXT,
    PRIMARY KEY (image_id, class, number)
) WITHOUT ROWID;
CREATE INDEX parts_by_ref ON parts (ref) WHERE ref IS NOT NULL;
CREATE INDEX parts_by_value ON parts (value) WHERE value IS NOT NULL;
CREATE TRIGGER file_changed AFTER UPDATE OF path, columns, recipe ON files
    BEGIN DELETE FROM settings WHERE name = 'exported'; END;
CREATE TRIGGER file_removed AFTER DELETE ON files
    BEGIN DELETE FROM settings WHERE name = 'exported'; END;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@contextmanager
def open_database(path: Path | None, create: bool = False) -> Iterator[sqlite3.Connection]:
    """What is not committed by the end is dropped. With no path, an empty one that is not kept."""
    if path and not create and not path.is_file():
        raise InputError(f"{path}: the index is missing; run `xray-detect label` again")
    try:
        with closing(
            sqlite3.connect(path or "", _BUSY_WAIT_S, check_same_thread=False)
        ) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            if not single_value(database, "SELECT count(*) FROM sqlite_master"):
                database.executescript(_SCHEMA)
            if single_value(database, "PRAGMA application_id") != _APPLICATION_ID:
                raise InputError(f"{path}: another program's database; name another index")
            if (version := single_value(database, "PRAGMA user_version")) != FORMAT_VERSION:
                raise InputError(
                    f"{path}: an index of format {version}, and this release reads format"
                    f" {FORMAT_VERSION}; use the release that wrote it, or another output folder"
                )
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{path}: {error}; if the disk is full, free some space and run the command again"
        ) from error
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        raise InputError(f"{path}: {error}; move it away, and `label` builds a new one") from error


def single_value(database: sqlite3.Connection, sql: str, parameters: Any = ()) -> Any:
    """The first column of the first row, or None."""
    rows = database.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def read_setting(database: sqlite3.Connection, name: str, default: Any = None) -> Any:
    text = single_value(database, "SELECT json FROM settings WHERE name = ?", (name,))
    return default if text is None else json.loads(text)


def write_setting(database: sqlite3.Connection, name: str, value: Any) -> None:
    database.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
