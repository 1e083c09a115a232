"""The results of `inspect`, with the analysts' overrulings laid over them."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from dataset_gen.errors import InputError
from dataset_gen.radiograph import read_radiograph
from xray_detect.inspection.overrules import Overrules, read_overrules
from xray_detect.inspection.results import (
    OUTCOMES,
    Outcome,
    Record,
    Results,
    holds_results,
    mask_path,
    open_results,
)
from xray_detect.inspection.wording import amount
from xray_detect.web.pyramid import Pyramid, mask_pyramid
from xray_detect.web.reviews import Key
from xray_detect.web.workspace import Workspace

# The live page asks many times a second, and a ruling reads thousands of findings.
_RULED: dict[tuple[Path, str, int], tuple[object, Outcome]] = {}


@dataclass(frozen=True)
class Standing:
    """A scan's verdict, as a list shows it."""

    name: str
    page: int
    sequence: int
    verdict: Outcome | Literal["changed"]
    measured: Outcome
    is_overruled: bool
    confidence: float | None
    reason: str
    inspected_at: str


class Verdicts:
    def __init__(self, results: Results, workspace: Workspace) -> None:
        self.results, self._out = results, workspace.folder
        self._overrules = _overrules(self._out, workspace.reviews.edit_count())
        records = (results.record(*key) for key in self._overrules.by_scan)
        self._overruled = [each for each in records if each and self._overrules.of(each)]

    def verdict_of(self, record: Record) -> Outcome:
        if not (held := self._overrules.of(record)):
            return record.verdict
        key, basis = (self._out, record.name, record.page), (record.sequence, held)
        known = _RULED.get(key)
        if not known or known[0] != basis:
            verdict = self._overrules.ruling(record, self.results.finding_fields(record)).verdict
            known = _RULED[key] = basis, verdict
        return known[1]

    def standing(self, record: Record) -> Standing:
        is_overruled = bool(self._overrules.of(record))
        return Standing(
            *(record.name, record.page, record.sequence, self.verdict_of(record), record.verdict),
            *(is_overruled, record.confidence, record.reason, record.inspected_at),
        )

    def counts(self) -> dict[Outcome, int]:
        counts = self.results.status().counts
        for record in self._overruled:
            counts[record.verdict] -= 1
            counts[self.verdict_of(record)] += 1
        return counts

    def worst_first(self) -> Iterator[Record]:
        def rank(record: Record) -> int:
            return -OUTCOMES.index(self.verdict_of(record))

        plain = (each for each in self.results.each_record("worst") if not self._overrules.of(each))
        return heapq.merge(plain, sorted(self._overruled, key=rank), key=rank)

    def findings_of(self, record: Record) -> list[dict[str, Any]]:
        """Each has the id of its overruling, or the id that one would get."""
        findings = self.results.finding_fields(record)
        ruling = self._overrules.ruling(record, findings)
        taken = {each.id for each in self._overrules.by_scan.get((record.name, record.page), ())}
        for number, finding in enumerate(findings):
            free = f"finding-{record.stamp.digest}-{number}"
            while free in taken:  # by an overruling from another run, of another finding
                free += "+"
            overrule = ruling.by_finding.get(number)
            finding["id"] = overrule.id if overrule else free
            for field in ("value", "limit"):
                finding[field] = amount(finding[field], finding["unit"])
        return findings


@contextmanager
def open_verdicts(workspace: Workspace) -> Iterator[Verdicts]:
    with open_results(workspace.folder) as results:
        yield Verdicts(results, workspace)


@lru_cache(maxsize=1)
def _overrules(out: Path, _edit_count: int) -> Overrules:
    return read_overrules(out)


def run_summary(workspace: Workspace) -> dict[str, Any] | None:
    """None for a folder that `inspect` did not write."""
    if not holds_results(workspace.folder):
        return None
    with open_verdicts(workspace) as verdicts:
        return {"counts": verdicts.counts(), "watched": verdicts.results.run().get("watched")}


def inspection_of(workspace: Workspace, key: Key, digest: str) -> dict[str, Any] | None:
    """For the scan's page, before any overruling. A file that has changed has no findings."""
    if not holds_results(workspace.folder):
        return None
    with open_verdicts(workspace) as verdicts:
        if not (record := verdicts.results.record(*key)):
            return None
        is_current = record.stamp.digest == digest
        return {
            "verdict": record.verdict if is_current else "changed",
            "reason": record.reason if is_current else "",
            "sequence": record.sequence,
            "findings": verdicts.findings_of(record) if is_current else [],
            "has_mask": is_current and mask_path(workspace.folder, *key).is_file(),
        }


def mask_of(out: Path, key: Key, sequence: int) -> Pyramid:
    """Only of the verdict that the page shows."""
    with open_results(out) as results:
        record = results.record(*key)
    if not record or record.sequence != sequence:
        raise InputError(f"{key[0]} has been inspected again; reload the page")
    return _mask(mask_path(out, record.name, record.page), sequence)


@lru_cache(maxsize=2)
def _mask(path: Path, _sequence: int) -> Pyramid:
    return mask_pyramid(read_radiograph(path).pixels)
