"""Runs that differ only in their seed, ranked by their mean on validation."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from xray_detect.training.record import Record

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
_MAIN_SETTINGS = (
    *("classifier", "features"),
    *("task.name", "scenario.name", "source", "backbone.name", "scenario.cut", "scenario.frozen"),
    *("data.per_class", "data.fraction", "optimizer.lr", "trainer.max_steps"),
)


@dataclass(frozen=True)
class Entry:
    runs: dict[Path, Record]  # one for each seed, the best first

    @property
    def record(self) -> Record:
        return next(iter(self.runs.values()))

    @property
    def clock(self) -> str:
        """Processor time does not depend on what else the machine did, but misses a GPU's work."""
        return "seconds" if self.record.on_gpu else "cpu_seconds"

    def values(self, split: str) -> list[float]:
        name = f"{split}_{self.record.metric}"
        return [record.metrics[name] for record in self.runs.values() if name in record.metrics]

    @property
    def score(self) -> float:
        return statistics.mean(self.values("val"))


@dataclass(frozen=True)
class Ranking:
    """Of runs that have one task and one validation set, and so can be compared."""

    entries: list[Entry]

    @property
    def task(self) -> str:
        return self.entries[0].record.settings["task.name"]

    @property
    def metric(self) -> str:
        return self.entries[0].record.metric

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.entries for name in each.record.confusion))

    @property
    def table(self) -> list[list[str]]:
        """Headings, then a row for each entry."""
        keys = telling_settings([each.record.settings for each in self.entries]) or [
            "scenario.name"
        ]
        names = [key.removesuffix(".name").rpartition(".")[2] for key in keys]
        scores = [f"{split}_{self.metric}" for split in self.splits]
        clock = self.entries[0].clock
        rows = [["rank", *names, "examples", "seeds", *scores, clock]]
        for number, entry in enumerate(self.entries, 1):
            seconds = statistics.mean(record.curve[-1][clock] for record in entry.runs.values())
            cells = [
                number,
                *(shown(key, entry.record.settings.get(key)) for key in keys),
                entry.record.examples,
                len(entry.runs),
                *(_with_spread(entry.values(split)) for split in self.splits),
                f"{seconds:.1f}",
            ]
            rows.append([str(cell) for cell in cells])
        return rows


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def rank(runs: dict[Path, Record]) -> list[Ranking]:
    def contest(run: Path) -> tuple:
        return runs[run].settings["task.name"], runs[run].validation_sha256

    def all_but_seed(run: Path) -> str:
        return repr((sorted((runs[run].settings | {"seed": 0}).items()), runs[run].dataset_sha256))

    scored = [run for run, r in runs.items() if r.status == "finished" and r.score is not None]
    scored.sort(key=lambda run: -(runs[run].score or 0))
    rankings = []
    for comparable in grouped(scored, contest).values():
        seeds = grouped(comparable, all_but_seed).values()
        entries = [Entry({run: runs[run] for run in group}) for group in seeds]
        rankings.append(Ranking(sorted(entries, key=lambda entry: -entry.score)))
    return rankings


def telling_settings(settings: Sequence[dict[str, Any]]) -> list[str]:
    """The main ones that vary, and any other that tells apart runs which those do not."""

    def kinds(keys: Sequence[str]) -> int:
        return len({repr([each.get(key) for key in keys]) for each in settings})

    keys = [key for key in _MAIN_SETTINGS if kinds([key]) > 1]
    for key in dict.fromkeys(key for each in settings for key in each if key != "seed"):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    return keys


def shown(key: str, value: Any) -> str:
    if key == "backbone.name":
        return value.split(".")[0]
    return "" if value is None else str(value)


def _with_spread(values: list[float]) -> str:
    if not values:
        return "n/a"
    spread = f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.3f}{spread}"
