"""The results as JSON, as tables and as one page, streamed from the database."""

import base64
import json
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from dataset_gen.atomic import replacing
from dataset_gen.scans import printable
from xray_detect.inference.archive.exports import as_text, csv_table
from xray_detect.inspection import wording
from xray_detect.inspection.findings import VERDICTS, worst
from xray_detect.inspection.overrules import Overrule, read_overrules
from xray_detect.inspection.results import (
    FORMAT_VERSION,
    OVERVIEW,
    REPORT_NAMES,
    Order,
    Record,
    Results,
    open_results,
)

Fields = dict[str, Any]

_DETAILED_BOARDS = 500  # beyond the worst so many, a browser would choke on the pictures
_FINDING_COLUMNS = (
    *("ref", "pin", "net", "class", "kind", "value", "limit", "unit", "verdict", "confidence"),
    *("reason", "analyst_verdict", "analyst_note"),
)
_BOARD_COLUMNS = (
    *("file_name", "page", "verdict", "confidence", "reason", "analyst_verdict", "analyst_note"),
    *("inspected_at", "pixel_size_mm", "pixel_size_source", "path"),
)


@dataclass
class _Passes:
    """Those of one kind on one board."""

    unit: str
    count: int = 0
    values: list[float] = field(default_factory=list)
    limits: set[float] = field(default_factory=set)


def write_reports(out: Path) -> Path:
    """Write them anew from the verdicts in the folder, and give the page."""
    for _ in report_steps(out):
        pass
    return out / REPORT_NAMES[-1]


def report_steps(out: Path) -> Generator[None]:
    """Does the work of `write_reports`, pausing after each image."""
    json_path, findings_path, boards_path, page_path = (out / name for name in REPORT_NAMES)
    with open_results(out) as results:
        report = _Report(results, out)
        yield from _write(json_path, report.json())
        yield from _write(page_path, report.page())
        with (
            csv_table(
                boards_path, (*_BOARD_COLUMNS, *(f"findings_{v}" for v in VERDICTS))
            ) as boards,
            csv_table(
                findings_path, ("file_name", "page", *_FINDING_COLUMNS, "x0", "y0", "x1", "y1")
            ) as findings,
        ):
            for _, image in report.images("name"):
                boards([[*_cells(image, _BOARD_COLUMNS), *image["counts"].values()]])
                start = _cells(image, _BOARD_COLUMNS[:2])
                findings(
                    [*start, *_cells(each, _FINDING_COLUMNS), *each["box"]]
                    for each in image["findings"]
                )
                yield


class _Report:
    def __init__(self, results: Results, out: Path) -> None:
        self._results, self._overrules = results, read_overrules(out)
        self._run, status = results.run(), results.status()
        self._last_sequence = status.latest.sequence if status.latest else 0
        counts = status.counts | {"refused": status.counts["refused"] + len(self._missing)}
        verdicts = [verdict for verdict in VERDICTS if counts[verdict]]
        if counts["refused"] or not self._run.get("complete"):
            verdicts.append("review")
        self._head = {
            "format_version": FORMAT_VERSION,
            "written_at": datetime.now().astimezone().isoformat(timespec="seconds"),
            "verdict": worst(verdicts),
            "counts": counts,
            **{key: value for key, value in self._run.items() if key != "missing"},
        }

    @property
    def _missing(self) -> list[str]:
        return self._run.get("missing", [])

    def images(self, order: Order) -> Iterator[tuple[Record, Fields]]:
        for record in self._records(order):
            yield record, self._image(record)

    def json(self) -> Iterator[str]:
        """A refused image stands apart: among the others, its lack of findings would look good."""
        yield json.dumps(self._head, indent=1)[:-2] + ',\n "images": ['
        yield from _items(
            self._results.extras(record) | image
            for record, image in self.images("name")
            if record.verdict != "refused"
        )
        yield '],\n "refused": ['
        yield from _items(self._refusals())
        yield "]\n}\n"

    def page(self) -> Iterator[str]:
        templates = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
        )
        templates.filters |= {"amount": wording.amount, "place": wording.place}
        return templates.get_template("report.html").generate(
            run=self._head, missing=self._missing, boards=self._boards(), most=_DETAILED_BOARDS
        )

    def _records(self, order: Order) -> Iterator[Record]:
        """Those that the counts at the top include."""
        return (r for r in self._results.each_record(order) if r.sequence <= self._last_sequence)

    def _image(self, record: Record) -> Fields:
        findings, overruled = self._results.finding_fields(record), {}
        if self._overrules.of(record):
            ruling = self._overrules.ruling(record, findings)
            overruled = _analyst_fields(ruling.board) | {"analyst_verdict": ruling.verdict}
            for number, overrule in ruling.by_finding.items():
                findings[number] |= _analyst_fields(overrule)
        return {
            "file_name": record.name,
            "page": record.page,
            "path": printable(str(record.path)),
            "width": record.width,
            "height": record.height,
            "pixel_size_mm": record.pixel_size_mm,
            "pixel_size_source": record.pixel_size_source,
            "inspected_at": record.inspected_at,
            "verdict": record.verdict,
            **overruled,
            "confidence": record.confidence,
            "reason": record.reason,
            "counts": record.counts,
            "findings": findings,
        }

    def _refusals(self) -> Iterator[Fields]:
        for message in self._missing:
            path, _, reason = message.partition(": ")
            yield {"file_name": None, "page": None, "path": path, "reason": reason}
        for record in self._records("name"):
            if record.verdict == "refused":
                image = self._image(record)
                yield {key: image[key] for key in ("file_name", "page", "path", "reason")}

    def _boards(self) -> Iterator[Fields]:
        for rank, (record, image) in enumerate(self.images("worst")):
            findings = list(enumerate(image.pop("findings"))) if rank < _DETAILED_BOARDS else []
            marked = _distinct(
                [(n, f) for n, f in findings if f["verdict"] != "pass" or "analyst_verdict" in f]
            )
            yield image | {
                "overview": self._picture(record, OVERVIEW) if marked else None,
                "kinds": Counter((each["verdict"], each["kind"]) for _, each in marked),
                "marked": ((each, self._picture(record, number)) for number, each in marked),
                "passes": _summarised([each for _, each in findings if each["verdict"] == "pass"]),
            }

    def _picture(self, record: Record, number: int) -> str | None:
        jpeg = self._results.crop(record, number)
        return base64.b64encode(jpeg).decode() if jpeg else None


def _analyst_fields(overrule: Overrule | None) -> Fields:
    return {"analyst_verdict": overrule.verdict, "analyst_note": overrule.note} if overrule else {}


def _distinct(numbered: list[tuple[int, Fields]]) -> list[tuple[int, Fields]]:
    """Without the findings that only repeat the verdicts of their cause."""

    def key(finding: Fields, kind: str | None) -> tuple:
        verdicts = finding["verdict"], finding.get("analyst_verdict")
        return kind, finding["ref"], finding["pin"], *finding["box"], *verdicts

    present = {key(each, each["kind"]) for _, each in numbered}
    return [(n, each) for n, each in numbered if key(each, each.get("cause")) not in present]


def _summarised(passes: list[Fields]) -> dict[str, _Passes]:
    by_kind: dict[str, _Passes] = {}
    for finding in passes:
        summary = by_kind.setdefault(finding["kind"], _Passes(finding["unit"]))
        summary.count += 1
        if finding["value"] is not None:
            summary.values.append(finding["value"])
        if finding["limit"] is not None:
            summary.limits.add(finding["limit"])
    return by_kind


def _items(entries: Iterator[Fields]) -> Iterator[str]:
    for number, entry in enumerate(entries):
        yield ("," if number else "") + "\n" + json.dumps(entry)


def _cells(fields: Fields, columns: tuple[str, ...]) -> list[object]:
    values = map(fields.get, columns)
    return [as_text(value) if isinstance(value, str) else value for value in values]


def _write(path: Path, pieces: Iterator[str]) -> Iterator[None]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for piece in pieces:
            file.write(piece)
            yield
