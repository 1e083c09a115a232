"""Analysts' overrulings of verdicts. The viewer stores them where no `inspect` run writes.

overrules = read_overrules(out)
for record in results.each_record():
    ruling = overrules.ruling(record, results.finding_fields(record))
    print(record.verdict, ruling.verdict, ruling.board, ruling.by_finding)
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from dataset_gen.errors import InputError
from dataset_gen.geometry import box_ious
from xray_detect.inspection.findings import Verdict, worst
from xray_detect.inspection.results import Outcome, Record

REVIEW_FOLDER = "xray-review"
CORRECTIONS_NAME = "corrections.sqlite"
CORRECTIONS_VERSION = 2  # 1 had neither overrulings nor strokes
_BUSY_WAIT_S = 30
_SAME_PLACE_IOU = 0.5


class Subject(BaseModel):
    """What tells a finding from the others, under the names that inspection.json has."""

    kind: str
    ref: str | None = None
    pin: str | None = None
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Overrule(BaseModel):
    kind: Literal["overrule"] = "overrule"
    id: Annotated[str, Field(min_length=1, max_length=100)]
    digest: str  # of the file that the analyst saw
    subject: Subject | None = None  # None for the board's verdict
    verdict: Verdict
    note: Annotated[str, Field(max_length=2000)] = ""
    made_at: Annotated[str, Field(max_length=40)] = ""  # ISO 8601


@dataclass(frozen=True)
class Ruling:
    """The overrulings that hold for one image, and the verdict that comes of them."""

    verdict: Outcome
    board: Overrule | None
    by_finding: dict[int, Overrule]  # by the finding's place in the list
    unmatched: list[Overrule]  # of findings that the latest run no longer has


@dataclass(frozen=True)
class Overrules:
    by_scan: Mapping[tuple[str, int], Sequence[Overrule]]  # by name and page

    def of(self, record: Record) -> list[Overrule]:
        """Those made on exactly the bytes that were judged. A changed scan inherits none."""
        stored = self.by_scan.get((record.name, record.page), ())
        return [each for each in stored if each.digest == record.stamp.digest]

    def ruling(self, record: Record, findings: Sequence[Mapping[str, Any]]) -> Ruling:
        """`findings` are all of the record's, as inspection.json has them.

        An overruling belongs to the finding of the same kind, reference and pin whose box overlaps
        its own the most, by an IoU of 0.5 or more; each finding takes one. So it outlasts a rerun
        with other limits or models, whatever the new value and verdict.

        The board has the verdict that the analyst gave it, or else the worst of its findings as
        overruled. A `fail` or `review` that has lost its finding still counts.
        """
        held = self.of(record)
        board = next((each for each in held if each.subject is None), None)
        by_finding = _matched(held, findings)
        placed = {each.id for each in by_finding.values()}
        unmatched = [each for each in held if each.subject and each.id not in placed]
        verdict = record.verdict
        if board:
            verdict = board.verdict
        elif held and verdict != "refused":
            verdicts = [
                by_finding[number].verdict if number in by_finding else finding["verdict"]
                for number, finding in enumerate(findings)
            ]
            verdict = worst([worst(verdicts), *(each.verdict for each in unmatched)])
        return Ruling(verdict, board, by_finding, unmatched)


def read_overrules(out: Path) -> Overrules:
    """All that were made in the viewer on this folder; none if it was never opened there."""
    path = out / REVIEW_FOLDER / CORRECTIONS_NAME
    by_scan = defaultdict(list)
    try:
        for name, page, text in _stored(path) if path.is_file() else ():
            by_scan[name, page].append(Overrule.model_validate_json(text))
    except (sqlite3.Error, ValidationError) as error:
        raise InputError(
            f"{path}: the overrulings cannot be read ({error}); restore a backup"
        ) from error
    return Overrules(dict(by_scan))


def corrections_version(database: sqlite3.Connection, path: Path) -> int:
    """0 for a file that has no tables yet. Refuses a later format."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > CORRECTIONS_VERSION:
        raise InputError(
            f"{path}: corrections of format {version}, and this release reads up to"
            f" format {CORRECTIONS_VERSION}; use the release that wrote them"
        )
    return version


def _stored(path: Path) -> list[tuple[str, int, str]]:
    with closing(sqlite3.connect(path, _BUSY_WAIT_S)) as database:
        if corrections_version(database, path) < 2:
            return []
        return database.execute(
            "SELECT name, page, json FROM items JOIN reviews ON review_id = reviews.id"
            " WHERE json_extract(json, '$.kind') = 'overrule'"
        ).fetchall()


def _matched(
    overrules: Iterable[Overrule], findings: Sequence[Mapping[str, Any]]
) -> dict[int, Overrule]:
    alike = defaultdict(list)
    for number, finding in enumerate(findings):
        alike[finding["kind"], finding["ref"], finding["pin"]].append(number)
    pairs = []
    for overrule in overrules:
        subject = overrule.subject
        if subject and (numbers := alike[subject.kind, subject.ref, subject.pin]):
            boxes = np.array([subject.box, *(findings[number]["box"] for number in numbers)], float)
            boxes[:, 2:] += 1  # a box without area must match itself
            ious = box_ious(boxes[:1], boxes[1:])[0]
            near = np.flatnonzero(ious >= _SAME_PLACE_IOU)
            pairs += [(ious[i], overrule.made_at, numbers[i], overrule) for i in near]
    matched: dict[int, Overrule] = {}
    placed = set()
    for *_, number, overrule in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if number not in matched and overrule.id not in placed:
            matched[number] = overrule
            placed.add(overrule.id)
    return matched
