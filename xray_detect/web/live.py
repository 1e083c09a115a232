"""What the live page shows of `inspect --watch`.

The viewer looks at the watched folder too. So the last verdict leaves the screen as soon as another
image is there, even if `inspect` cannot read that one, hangs or has ended.
"""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from dataset_gen.scans import printable
from xray_detect.inspection.arrivals import Arrival, Arrivals
from xray_detect.inspection.results import OUTCOMES, Record, Results
from xray_detect.web.verdicts import open_verdicts
from xray_detect.web.workspace import Workspace

_RECENT = 12


class Live:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._turn = threading.Lock()
        self._watched: Path | None = None
        self._arrivals: Arrivals | None = None
        self._newest: Arrival | None = None

    def state(self) -> dict[str, Any]:
        with self._turn, open_verdicts(self._workspace) as verdicts:
            results = verdicts.results
            watched = results.run().get("watched")
            # Before the records are read: a verdict that comes between must not uncover an old one.
            awaited = self._awaited(Path(watched), results) if watched else None
            recent = results.records("latest", _RECENT)
            pages = results.pages(self._latest_name(recent[0], results)) if recent else []
            latest = max(
                pages, key=lambda page: OUTCOMES.index(verdicts.verdict_of(page)), default=None
            )
            return {
                "watched": watched,
                "is_reachable": not watched or Path(watched).is_dir(),
                "awaited": awaited,
                "latest": latest and verdicts.standing(latest),
                "recent": [verdicts.standing(record) for record in recent],
                "counts": verdicts.counts(),
            }

    def _latest_name(self, judged_last: Record, results: Results) -> str:
        """Images that were there before the watch began are judged from the newest back."""
        newest = self._newest
        if newest and newest.was_there and results.pages(name := self._name_of(newest)):
            with suppress(OSError):  # a file that is gone was not of those
                if judged_last.path.stat().st_ctime_ns < newest.version[2]:
                    return name
        return judged_last.name

    def _name_of(self, arrival: Arrival) -> str:
        return printable(arrival.path.relative_to(self._watched or "").as_posix())

    def _awaited(self, watched: Path, results: Results) -> dict[str, Any] | None:
        """The image that came last, while it has no verdict."""
        if watched != self._watched or not self._arrivals:
            self._watched, self._newest = watched, None
            self._arrivals = Arrivals(watched, 0, lambda _: None)
        self._arrivals.poll()
        for arrival in iter(self._arrivals.take, None):
            if not self._newest or _lateness(arrival) > _lateness(self._newest):
                self._newest = arrival
        if not (newest := self._newest):
            return None
        name = self._name_of(newest)
        if any(_is_of(record, newest) for record in results.pages(name)):
            return None
        # One that could not be opened has no stamp to tell it by.
        if any(r.path == newest.path and not r.stamp.digest for r in results.records("latest", 1)):
            return None
        return {"name": name, "seconds": time.monotonic() - newest.since_s}


def _lateness(arrival: Arrival) -> tuple[bool, float]:
    return not arrival.was_there, arrival.version[2] if arrival.was_there else arrival.since_s


def _is_of(record: Record, arrival: Arrival) -> bool:
    return record.path == arrival.path and record.stamp[:2] == arrival.version[:2]
