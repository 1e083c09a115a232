"""Matches the scans on disk with those in the index, and decides what each one needs.

The lists are temporary tables, which SQLite keeps on disk, so memory stays flat. Nothing here
commits: a dry run is a plan that is dropped.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

from dataset_gen.errors import InputError
from dataset_gen.overlay import overlay_path
from dataset_gen.scans import OnError, Scan, longer_names
from xray_detect.inference.archive.database import single_value
from xray_detect.inference.archive.index import ArchiveIndex
from xray_detect.inference.archive.messages import Task
from xray_detect.inference.archive.sources import Source
from xray_detect.inference.archive.stamp import Stamp, digest_of
from xray_detect.inference.labelling import SCORE_FLOOR

Action = Literal["label", "redraw", "keep", "set aside"]

_BATCH_SIZE = 200
_VOTES_ON_A_MOVE = 20
_FOUND = """
CREATE TEMP TABLE found (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, key TEXT, folded_key TEXT, size INTEGER,
    mtime_ns INTEGER, recipe TEXT, design BLOB, pixel_size_mm REAL, columns TEXT,
    points TEXT, file_id INTEGER UNIQUE, action TEXT
);
CREATE INDEX found_by_key ON found (folded_key);
"""
_UNSEEN = "NOT EXISTS (SELECT 1 FROM found WHERE file_id = files.id)"


class Plan:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_FOUND)

    def take_stock(self, sources: Iterable[Source], fingerprint: str, on_error: OnError) -> None:
        """Give every scan its row in the index: the one that it had, or a new one."""
        design_digest = lru_cache(maxsize=1000)(digest_of)
        for source in sources:
            scan, design = source.scan, source.design
            try:
                status = scan.path.stat()
                basis = f"design {design_digest(design)}" if design else f"model {fingerprint}"
            except OSError as error:
                culprit = "" if error.filename == str(scan.path) else f"{error.filename}: "
                on_error(InputError(f"{scan.path}: {culprit}{error.strerror}"))
                continue
            points = source.columns.get("points", "") if design else ""
            row = {
                "path": os.fsencode(scan.path),
                "key": scan.name,
                "folded_key": scan.name.casefold(),
                "size": status.st_size,
                "mtime_ns": status.st_mtime_ns,
                "recipe": json.dumps([basis, source.pixel_size_mm, points]),
                "design": design and os.fsencode(design.resolve()),
                "pixel_size_mm": source.pixel_size_mm,
                "points": points,
                # Without a manifest, the cells of an earlier one stay.
                "columns": json.dumps(source.columns) if source.in_manifest else None,
            }
            sql = f"INSERT OR IGNORE INTO found ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            self._database.execute(sql, row)
        self._database.execute(
            "UPDATE found SET file_id = (SELECT id FROM files WHERE path = found.path)"
        )
        self._database.execute(f"DELETE FROM files WHERE recipe IS NULL AND {_UNSEEN}")
        self._follow_moves()
        for found in self._found("file_id IS NULL"):
            self._add(found)

    def decide(self, out: Path, overlay_score: float | None, retry_failed: bool) -> None:
        for found in self._found("1"):
            sql = "SELECT * FROM files WHERE id = ?"
            (file,) = self._database.execute(sql, (found["file_id"],))
            action: Action = "keep"
            stale = file["recipe"] != found["recipe"] or not _same_content(file, found)
            if stale or (file["error"] and retry_failed):
                action = "label"
            elif overlay_score is not None and not self._is_drawn(file, out, overlay_score):
                action = "redraw"
            elif file["error"]:
                action = "set aside"
            self._database.execute(
                "UPDATE found SET action = ? WHERE id = ?", (action, found["id"])
            )
            changes = {"columns": found["columns"] or file["columns"]}
            if not stale:
                changes["mtime_ns"] = found["mtime_ns"]
            if action in ("label", "redraw"):
                changes["overlay_score"] = None  # a kill may leave either picture
            for column, value in changes.items():
                if file[column] != value:
                    sql = f"UPDATE files SET {column} = ? WHERE id = ?"
                    self._database.execute(sql, (value, file["id"]))

    def counts(self) -> dict[Action, int]:
        return dict(self._database.execute("SELECT action, count(*) FROM found GROUP BY action"))

    def work(self) -> Iterator[tuple[Action, str]]:
        """What will be done, with the name of each scan."""
        for found in self._found("action IN ('label', 'redraw')"):
            yield found["action"], self._name(found)

    def tasks(self, overlay_score: float | None) -> Iterator[Task]:
        index = ArchiveIndex(self._database, SCORE_FLOOR)
        for found in self._found("action IN ('label', 'redraw')"):
            name = self._name(found)
            pages = index.pages(name) if found["action"] == "redraw" else []
            yield Task(
                file_id=found["file_id"],
                name=name,
                path=_path(found),
                recipe=found["recipe"],
                design=found["design"] and Path(os.fsdecode(found["design"])),
                pixel_size_mm=found["pixel_size_mm"],
                overlay_score=overlay_score,
                known={image.page: index.labelling(image) for image in pages},
                points=found["points"],
            )

    def failures(self, earlier_only: bool = False) -> Iterator[tuple[str, str]]:
        """The path and the reason of each scan among the inputs that is set aside."""
        for file in self._database.execute(
            "SELECT files.path, error FROM found CROSS JOIN files ON files.id = file_id"
            " WHERE error IS NOT NULL AND NOT (? AND action = 'label') ORDER BY found.id",
            (earlier_only,),
        ):
            yield os.fsdecode(file["path"]), file["error"]

    def absent_count(self) -> int:
        """Of the scans with results that are not among the inputs."""
        has_results = "EXISTS (SELECT 1 FROM images WHERE file_id = files.id)"
        sql = f"SELECT count(*) FROM files WHERE {_UNSEEN} AND {has_results}"
        return single_value(self._database, sql)

    def absent(self) -> Iterator[tuple[int, str]]:
        """The id and name of each file not among the inputs. The caller may delete them."""
        sql = f"SELECT id, name FROM files WHERE id > ? AND {_UNSEEN} ORDER BY id"
        return ((file["id"], file["name"]) for file in self._batched(sql))

    def _follow_moves(self) -> None:
        """Find the rows of scans whose folder has moved, or is mounted elsewhere.

        Scans of equal name vote by their content, so that one that also changed moves with the
        rest, and another lot that shares a calibration image is not taken for the same.
        """
        votes: defaultdict[tuple[Path, Path], list[bool]] = defaultdict(list)
        for found in self._found("file_id IS NULL"):
            for move, file in self._namesakes(found):
                if len(votes[move]) < _VOTES_ON_A_MOVE:
                    votes[move].append(_is_gone(file) and _same_content(file, found))
        moves = {move for move, cast in votes.items() if 2 * sum(cast) >= len(cast)}
        for found in self._found("file_id IS NULL") if moves else ():
            for move, file in self._namesakes(found):
                if move in moves and _is_gone(file):
                    sql = "UPDATE files SET path = ? WHERE id = ?"
                    self._database.execute(sql, (found["path"], file["id"]))
                    self._link(found, file["id"])
                    break

    def _namesakes(self, found: sqlite3.Row) -> Iterator[tuple[tuple[Path, Path], sqlite3.Row]]:
        """Files that were not found and have the same key, each with its old and new folder."""
        depth = found["key"].count("/")
        sql = f"SELECT * FROM files WHERE key = ? AND {_UNSEEN}"
        for file in self._database.execute(sql, (found["key"],)).fetchall():
            yield (_path(file).parents[depth], _path(found).parents[depth]), file

    def _add(self, found: sqlite3.Row) -> None:
        def uses(name: str) -> int:
            return single_value(
                self._database,
                "SELECT (SELECT count(*) FROM files WHERE name = ?) + (SELECT count(*) FROM"
                " (SELECT 1 FROM found WHERE folded_key = ? LIMIT 2))",
                (name, name.casefold()),
            )

        name = found["key"]
        if uses(name) > 1:
            name = next(name for name in longer_names(Scan(_path(found), name)) if not uses(name))
        added = self._database.execute(
            "INSERT INTO files (name, key, path) VALUES (?, ?, ?)",
            (name, found["key"], found["path"]),
        )
        self._link(found, added.lastrowid)

    def _link(self, found: sqlite3.Row, file_id: int | None) -> None:
        self._database.execute("UPDATE found SET file_id = ? WHERE id = ?", (file_id, found["id"]))

    def _is_drawn(self, file: sqlite3.Row, out: Path, overlay_score: float) -> bool:
        sql = "SELECT page FROM images WHERE file_id = ?"
        return all(
            file["overlay_score"] == overlay_score
            and overlay_path(out, file["name"], page).exists()
            for (page,) in self._database.execute(sql, (file["id"],)).fetchall()
        )

    def _name(self, found: sqlite3.Row) -> str:
        sql = "SELECT name FROM files WHERE id = ?"
        return single_value(self._database, sql, (found["file_id"],))

    def _found(self, condition: str) -> Iterator[sqlite3.Row]:
        sql = f"SELECT * FROM found NOT INDEXED WHERE id > ? AND {condition} ORDER BY id"
        return self._batched(sql)

    def _batched(self, sql: str) -> Iterator[sqlite3.Row]:
        """Rows by id, with no cursor left open on a table that the caller changes."""
        last = 0
        while rows := self._database.execute(f"{sql} LIMIT {_BATCH_SIZE}", (last,)).fetchall():
            yield from rows
            last = rows[-1]["id"]


def _path(row: sqlite3.Row) -> Path:
    return Path(os.fsdecode(row["path"]))


def _is_gone(file: sqlite3.Row) -> bool:
    return not os.path.lexists(file["path"])


def _same_content(file: sqlite3.Row, found: sqlite3.Row) -> bool:
    before = Stamp(file["size"], file["mtime_ns"], file["digest"])
    return before.describes(_path(found), Stamp(found["size"], found["mtime_ns"]))
