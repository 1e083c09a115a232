"""The cards of the front page: each scan with how far its review is, and its verdict."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace
from itertools import islice
from typing import Any, Literal

from xray_detect.inference.archive.index import Order
from xray_detect.inspection.results import Outcome, holds_results
from xray_detect.web.reviews import Key
from xray_detect.web.sources import Entry
from xray_detect.web.verdicts import Standing, Verdicts, open_verdicts
from xray_detect.web.workspace import Workspace

Ranking = Literal["worst", "latest"]
Only = Literal["all", "open", "reviewed"] | Outcome


def cards_of(
    workspace: Workspace, text: str, order: Order | Ranking, only: Only, shown: slice
) -> list[dict[str, Any]]:
    progress, folder = workspace.reviews.progress(), workspace.folder
    with open_verdicts(workspace) if holds_results(folder) else nullcontext() as verdicts:

        def is_wanted(entry: Entry) -> bool:
            if only in ("all", "open", "reviewed"):
                return only == "all" or (progress.get(entry.key) is None) == (only == "open")
            record = verdicts and verdicts.results.record(*entry.key)
            return bool(verdicts and record and verdicts.verdict_of(record) == only)

        entries = filter(is_wanted, _ordered(workspace, verdicts, text, order))
        return [
            asdict(entry)
            | {"edited": entry.key in progress, "reviewed_parts": progress.get(entry.key)}
            | {"standing": verdicts and _standing(verdicts, entry.key)}
            for entry in islice(entries, shown.start, shown.stop)
        ]


def _ordered(
    workspace: Workspace, verdicts: Verdicts | None, text: str, order: Order | Ranking
) -> Iterator[Entry]:
    if order == "name" or order == "doubt":
        yield from workspace.entries(text, order)
        return
    matches = {entry.key for entry in workspace.entries(text)} if text else None
    seen = set()
    if verdicts:
        records = (
            verdicts.worst_first() if order == "worst" else verdicts.results.each_record(order)
        )
        for key in ((record.name, record.page) for record in records):
            seen.add(key)
            if matches is None or key in matches:
                yield Entry(*key)  # its card shows the verdict, and nothing of the labels
    yield from (entry for entry in workspace.entries(text) if entry.key not in seen)


def _standing(verdicts: Verdicts, key: Key) -> Standing | None:
    """A verdict outlasts a file that is taken away, but not one that is changed."""
    if not (record := verdicts.results.record(*key)):
        return None
    standing = verdicts.standing(record)
    if record.stamp.digest and record.path.exists() and not record.stamp.describes(record.path):
        return replace(standing, verdict="changed", reason="", is_overruled=False)
    return standing
