"""Reads the results of `inspect`, also while it runs. Needs no torch.

They lie in `DIR/inspection.sqlite`; the JSON, the table and the page are written from there. The
same file is an index like that of `label`, which is how the viewer finds the scans and their parts.

if holds_results(out):
    with open_results(out) as results:
        status = results.status()
        if status.latest:
            print(status.counts, status.latest.verdict, results.findings(status.latest)[:3])
"""

import json
import math
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dataset_gen.errors import InputError
from dataset_gen.overlay import OVERLAYS_FOLDER, overlay_path
from xray_detect.inference.archive.database import open_database, read_setting, single_value
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inspection.findings import Finding, Verdict

FORMAT_VERSION = 1
DATABASE_NAME = "inspection.sqlite"
MASKS_FOLDER = "voids"
REPORT_NAMES = ("inspection.json", "inspection.csv", "boards.csv", "inspection.html")
OVERVIEW = -1  # the number of the crop that shows the whole image

Outcome = Verdict | Literal["refused"]  # refused: unreadable, or not the board that was expected
OUTCOMES: tuple[Outcome, ...] = ("pass", "review", "fail", "refused")
Order = Literal["name", "worst", "latest"]

_ORDERS = {
    "name": "name, page",
    "worst": "rank DESC, severity DESC, sequence DESC",
    "latest": "sequence DESC",
}


@dataclass(frozen=True)
class Record:
    """One page of one scan, without its findings. `name` and `page` identify it for good."""

    name: str  # `file_name`: the path below the folder given
    page: int
    sequence: int  # greater for each later verdict, also for a scan that is judged again
    path: Path
    stamp: Stamp  # of the file as it was judged; its `digest` tells one version from another
    verdict: Outcome
    confidence: float | None  # in the verdict, where a model gives one
    reason: str  # why it was refused, or else its worst finding in words; empty for a pass
    counts: dict[Verdict, int]  # of its findings
    inspected_at: str  # ISO 8601, with the time zone
    width: int | None  # None if it could not be read
    height: int | None
    pixel_size_mm: float | None
    pixel_size_source: str | None


@dataclass(frozen=True)
class Status:
    counts: dict[Outcome, int]  # of images, with every outcome as a key
    latest: Record | None


class Results:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def status(self) -> Status:
        """Takes the same short time for any number of images, so it can be polled."""
        counts = dict(self._database.execute("SELECT verdict, count FROM tallies").fetchall())
        latest = self.records("latest", limit=1)
        return Status({name: counts.get(name, 0) for name in OUTCOMES}, next(iter(latest), None))

    def run(self) -> dict[str, Any]:
        """Of the latest run: `design`, `golden`, `models`, `limits`, `watched`, `warnings`."""
        return read_setting(self._database, "inspection", {})

    def record(self, name: str, page: int = 0) -> Record | None:
        return next((each for each in self.pages(name) if each.page == page), None)

    def pages(self, name: str) -> list[Record]:
        return self._select("WHERE name = ? ORDER BY page", name)

    def records(self, order: Order = "name", limit: int = 100, offset: int = 0) -> list[Record]:
        return self._select(f"ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?", limit, offset)

    def each_record(self, order: Order = "name") -> Iterator[Record]:
        """Holds no lock while the caller works. A record replaced meanwhile is left out."""
        sql = f"SELECT sequence FROM verdicts ORDER BY {_ORDERS[order]}"
        for sequence in [row[0] for row in self._database.execute(sql)]:
            yield from self._select("WHERE sequence = ?", sequence)

    def finding_fields(self, record: Record) -> list[dict[str, Any]]:
        """As inspection.json has them: passes too, and the worst first."""
        return self._unpacked("findings", record) or []

    def findings(self, record: Record) -> list[Finding]:
        """Passes too, and the worst first."""
        return [finding_of(fields) for fields in self.finding_fields(record)]

    def extras(self, record: Record) -> dict[str, Any]:
        """What else the inspector recorded, such as where the design lies."""
        return self._unpacked("extras", record) or {}

    def crop(self, record: Record, number: int) -> bytes | None:
        """A JPEG of the finding at that place in the list, or the `OVERVIEW`. Passes have none."""
        sql = "SELECT jpeg FROM crops WHERE sequence = ? AND number = ?"
        return single_value(self._database, sql, (record.sequence, number))

    def _unpacked(self, column: str, record: Record) -> Any:
        sql = f"SELECT {column} FROM contents WHERE sequence = ?"
        packed = single_value(self._database, sql, (record.sequence,))
        return packed and json.loads(zlib.decompress(packed))

    def _select(self, clauses: str, *values: object) -> list[Record]:
        rows = self._database.execute(f"SELECT * FROM verdicts {clauses}", values).fetchall()
        return [
            Record(
                *(row["name"], row["page"], row["sequence"], Path(os.fsdecode(row["path"]))),
                *(Stamp(row["size"], row["mtime_ns"], row["digest"]), row["verdict"]),
                **json.loads(row["fields"]),
            )
            for row in rows
        ]


def holds_results(out: Path) -> bool:
    """Whether `inspect` has written to this folder, or has begun to."""
    return (out / DATABASE_NAME).is_file()


@contextmanager
def open_results(out: Path) -> Iterator[Results]:
    """Opening is cheap. Use one for each thread."""
    if not holds_results(out):
        raise InputError(f"{out}: no results of `xray-detect inspect` are here")
    with open_database(out / DATABASE_NAME) as database:
        if read_setting(database, "inspection_format") != FORMAT_VERSION:
            raise InputError(
                f"{out / DATABASE_NAME}: not results that this release of `inspect` wrote;"
                " use the release that did, or another folder"
            )
        yield Results(database)


def mask_path(out: Path, name: str, page: int = 0) -> Path:
    """The PNG, at the image's size, with 0 for background, 1 for solder and 2 for a void."""
    below = overlay_path(out, name, page).relative_to(out / OVERLAYS_FOLDER)
    return out / MASKS_FOLDER / below.with_suffix(".png")


def fields_of(finding: Finding) -> dict[str, Any]:
    """A finding as inspection.json has it. `box` is [x0, y0, x1, y1] in pixels."""
    fields: dict[str, Any] = {
        "ref": finding.ref,
        "pin": finding.pin,
        "net": finding.net,
        "box": [round(float(edge), 2) for edge in finding.box_xyxy_px],
        "kind": finding.kind,
        "value": rounded(finding.value),
        "limit": rounded(finding.limit),
        "verdict": finding.verdict,
        "unit": finding.unit,
        "class": finding.class_name,
    }
    if finding.reason:
        fields["reason"] = finding.reason
    if finding.confidence is not None:
        fields["confidence"] = rounded(finding.confidence)
    if finding.details:
        fields["details"] = finding.details
    if finding.cause:
        fields["cause"] = finding.cause
    return fields


def finding_of(fields: dict[str, Any]) -> Finding:
    same = {key: value for key, value in fields.items() if key not in ("box", "class")}
    return Finding(**same, box_xyxy_px=tuple(fields["box"]), class_name=fields["class"])


def rounded(value: float | None) -> float | None:
    """To five digits. JSON has no word for what is not a finite number."""
    return float(f"{value:.5g}") if value is not None and math.isfinite(value) else None
