"""The one writer of `inspect`'s results: masks to their folder first, then rows to the database.

A file's rows go in together. Whatever a kill leaves without rows is done again.
"""

import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from dataset_gen.atomic import replacing, write_atomically
from dataset_gen.coco import ANNOTATIONS_NAME
from dataset_gen.errors import InputError
from dataset_gen.scans import OUTPUT_MARKER, Scan, mark_as_output, printable
from xray_detect.inference.archive import folder
from xray_detect.inference.archive.database import open_database, single_value, write_setting
from xray_detect.inference.archive.messages import FileDone, Model, PageDone, Task
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inference.archive.store import Store
from xray_detect.inference.labeller import Labeller
from xray_detect.inference.labelling import Labelling
from xray_detect.inspection import results
from xray_detect.inspection.findings import VERDICTS, Inspection
from xray_detect.inspection.results import OUTCOMES, Outcome, Record, Results, mask_path
from xray_detect.inspection.wording import in_words

_TABLES = """
CREATE TABLE verdicts (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL COLLATE NOCASE, page INTEGER NOT NULL, path BLOB NOT NULL,
    size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, digest TEXT,
    recipe TEXT NOT NULL,                      -- of the models, design and limits that judged it
    verdict TEXT NOT NULL, rank INTEGER NOT NULL, severity REAL NOT NULL, fields TEXT NOT NULL,
    UNIQUE (name, page)
);
CREATE INDEX verdicts_by_digest ON verdicts (digest);
CREATE TABLE contents (                        -- deflated JSON
    sequence INTEGER PRIMARY KEY REFERENCES verdicts ON DELETE CASCADE,
    extras BLOB NOT NULL, findings BLOB NOT NULL
);
CREATE TABLE crops (
    sequence INTEGER NOT NULL REFERENCES verdicts ON DELETE CASCADE,
    number INTEGER NOT NULL, jpeg BLOB NOT NULL,
    PRIMARY KEY (sequence, number)
);
CREATE TABLE tallies (verdict TEXT PRIMARY KEY, count INTEGER NOT NULL);
CREATE TRIGGER verdict_added AFTER INSERT ON verdicts BEGIN
    INSERT INTO tallies VALUES (new.verdict, 1)
        ON CONFLICT (verdict) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER verdict_removed AFTER DELETE ON verdicts BEGIN
    UPDATE tallies SET count = count - 1 WHERE verdict = old.verdict;
END;
"""
_NO_STAMP = Stamp(-1, -1)


@dataclass(frozen=True)
class JudgedPage:
    """Holds no pixels, so that a file of many pages needs no more memory than one."""

    page: int
    inspection: Inspection  # with its findings from worst to best
    size_px: tuple[int, int] | tuple[None, None] = (None, None)
    mask_png: bytes | None = None
    crops: Mapping[int, bytes] = field(default_factory=dict)  # see `Results.crop`
    refusal: str | None = None


class Recorder:
    def __init__(self, database: sqlite3.Connection, out: Path) -> None:
        self._database, self._out = database, out
        self._recipe = ""
        self._parts = Store(database, out, Model(Labeller, "", {}, min_score=0))
        self.results = Results(database)
        database.commit()

    def begin(self, recipe: str, run: dict[str, Any]) -> None:
        """The recipe stands for all that a verdict depends on, besides the image."""
        self._recipe = recipe
        self.note(run)

    def note(self, run: dict[str, Any]) -> None:
        write_setting(self._database, "inspection", self.results.run() | run)
        self._database.commit()

    def judged_as(self, scan: Scan) -> Stamp | None:
        """The version of the file for which this run would give the recorded verdicts again."""
        sql = """SELECT min(verdicts.recipe = ? AND verdict != 'refused' AND verdicts.path = ?)
            FROM verdicts JOIN files USING (name) WHERE name = ?"""
        if not single_value(self._database, sql, (self._recipe, os.fsencode(scan.path), scan.name)):
            return None
        pages = self.results.pages(scan.name)
        masks = (mask_path(self._out, scan.name, each.page) for each in pages)
        return (
            pages[0].stamp if pages[0].name == scan.name and all(map(Path.exists, masks)) else None
        )

    def by_other_recipes(self) -> list[Scan]:
        sql = "SELECT DISTINCT path, name FROM verdicts WHERE recipe != ?"
        rows = self._database.execute(sql, (self._recipe,))
        return [Scan(Path(os.fsdecode(path)), name) for path, name in rows]

    def add(self, scan: Scan, stamp: Stamp | None, pages: Sequence[JudgedPage]) -> list[Record]:
        """Takes the place of what was recorded under the name."""
        self.remove(scan.name)
        for page in pages:
            if page.mask_png:
                write_atomically(mask_path(self._out, scan.name, page.page), page.mask_png)
        for page in pages:
            self._add_verdict(scan, stamp or _NO_STAMP, page)
        self._add_parts(scan, stamp or _NO_STAMP, pages)
        self._database.commit()
        return self.results.pages(scan.name)

    def remove(self, *names: str) -> None:
        for name in names:
            for record in self.results.pages(name):
                mask_path(self._out, record.name, record.page).unlink(missing_ok=True)
            self._database.execute("DELETE FROM verdicts WHERE name = ?", (name,))
            self._database.execute("DELETE FROM files WHERE name = ?", (name,))
        self._database.commit()

    def remove_former_names(self, stamp: Stamp) -> None:
        """A file that was judged, and then renamed, is one board and not two."""
        sql = "SELECT name, path FROM verdicts WHERE digest = ? AND mtime_ns = ?"
        for name, path in self._database.execute(sql, (stamp.digest, stamp.mtime_ns)).fetchall():
            if not Path(os.fsdecode(path)).exists():
                self.remove(name)

    def _add_verdict(self, scan: Scan, stamp: Stamp, page: JudgedPage) -> None:
        inspection = page.inspection
        findings = [results.fields_of(finding) for finding in inspection.findings]
        counts = Counter(finding.verdict for finding in inspection.findings)
        verdict: Outcome = "refused" if page.refusal else inspection.verdict
        worst = in_words(findings[0]) if findings else "nothing could be measured"
        fields = {
            "confidence": results.rounded(_confidence(inspection)),
            "reason": printable(page.refusal or ("" if verdict == "pass" else worst)),
            "counts": {name: counts[name] for name in VERDICTS},
            "inspected_at": datetime.now().astimezone().isoformat(timespec="seconds"),
            "width": page.size_px[0],
            "height": page.size_px[1],
            "pixel_size_mm": results.rounded(inspection.pixel_size_mm),
            "pixel_size_source": inspection.pixel_size_source,
        }
        severity = float(inspection.findings[0].severity[1]) if findings else 0.0
        sequence = self._database.execute(
            "INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(scan.name, page.page, os.fsencode(scan.path), *stamp, self._recipe, verdict),
                *(OUTCOMES.index(verdict), float(np.nan_to_num(severity)), json.dumps(fields)),
            ),
        ).lastrowid
        packed = (zlib.compress(_json(each).encode(), 1) for each in (inspection.extras, findings))
        self._database.execute("INSERT INTO contents VALUES (?, ?, ?)", (sequence, *packed))
        self._database.executemany(
            "INSERT INTO crops VALUES (?, ?, ?)",
            ((sequence, number, jpeg) for number, jpeg in page.crops.items()),
        )

    def _add_parts(self, scan: Scan, stamp: Stamp, pages: Sequence[JudgedPage]) -> None:
        """The rows that `label` would write, by which the viewer and `search` know the scan."""
        path = os.fsencode(scan.path)
        self._database.execute("DELETE FROM files WHERE name = ? OR path = ?", (scan.name, path))
        sql = "INSERT INTO files (name, key, path) VALUES (?1, ?1, ?2)"
        file_id = self._database.execute(sql, (scan.name, path)).lastrowid or 0
        task = Task(file_id, scan.name, scan.path, recipe="")
        for page in pages:
            found, (width, height) = page.inspection, page.size_px
            if width and height:
                parts = replace(found.parts, scores=np.nan_to_num(found.parts.scores, nan=1.0))
                labelling = Labelling(
                    parts, found.pixel_size_mm, found.pixel_size_source, False, page.refusal
                )
                extras = json.loads(_json(found.extras))
                self._parts.add_page(task, PageDone(page.page, width, height, labelling, extras))
        refusal = next((page.refusal for page in pages if page.refusal), None)
        self._parts.finish_file(task, FileDone(stamp, refusal))


@contextmanager
def open_recorder(out: Path) -> Iterator[Recorder]:
    """Takes the folder for one job. Refuses a folder in which it would overwrite other work."""
    path, masks = out / results.DATABASE_NAME, out / results.MASKS_FOLDER
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: a file, where a folder for the results is needed")
    others = (
        []
        if path.exists()
        else [out / name for name in results.REPORT_NAMES if (out / name).exists()]
    )
    if not (masks / OUTPUT_MARKER).exists() and not path.exists():
        others += list(masks.glob("*"))[:1]
    if others:
        raise InputError(
            f"{others[0]}: would be overwritten, and {path.name} is not beside it to show that"
            " `inspect` wrote it; name another output folder"
        )
    with folder.locked(out, path):
        folder.remove_partial_files(out, among_overlays=False)
        mark_as_output(masks)
        if not path.exists():  # a reader must never see it without its tables
            with replacing(path) as scratch, open_database(scratch, create=True) as database:
                database.executescript(f"BEGIN; {_TABLES}")
                write_setting(database, "inspection_format", results.FORMAT_VERSION)
                database.commit()
        if not folder.recorded_index(out) and not (out / ANNOTATIONS_NAME).exists():
            folder.record_index(out, path)
        with results.open_results(out), open_database(path) as database:
            yield Recorder(database, out)


def _confidence(inspection: Inspection) -> float | None:
    """A pass is as sure as its least sure finding; one sure finding is enough to fail."""
    verdict = inspection.verdict
    stated = [
        finding.confidence
        for finding in inspection.findings
        if finding.verdict == verdict and finding.confidence is not None
    ]
    return (max if verdict == "fail" else min)(stated, default=None)


def _json(content: Any) -> str:
    """NumPy's numbers become plain ones, and what is not finite becomes null."""
    text = json.dumps(content, default=lambda each: each.tolist())
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text
