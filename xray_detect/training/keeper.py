"""Validates a model as it learns, keeps the best, and says when to stop."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from xray_detect.models.card import ModelCard, read_card
from xray_detect.models.checkpoint import load_weights, save_model
from xray_detect.training.learner import Learner
from xray_detect.training.record import Record
from xray_detect.training.settings import merge_in
from xray_detect.training.task import Assessment, Task

Pruner = Callable[[int, float], bool]  # whether a run with this score at this step is hopeless


class Keeper:
    def __init__(
        self,
        task: Task,
        record: Record,
        out: Path,
        half: bool,
        patience: int | None,
        pruner: Pruner | None,
    ) -> None:
        self._task, self._record, self._out = task, record, out
        self._half, self._patience, self._pruner = half, patience, pruner
        self._watch = Stopwatch()

    def validate(self, learner: Learner, step: int) -> bool:
        """Whether training should stop."""
        task, record = self._task, self._record
        task.model.set_submodule(task.learning_part, learner.average.module)
        found = task.validate(task.model, task.card) if task.validate else Assessment({}, task.card)
        metrics, record.metric = _named("val", found), next(iter(found.metrics), "")
        print_metrics(f"step {step}:", metrics)
        for logger in learner.loggers:
            logger.log_metrics(metrics, step)
        record.curve = [point for point in record.curve if point["step"] < step]  # after a resume
        best = max(record.scores_by_step.values(), default=-math.inf)
        record.curve.append({"step": step, **self._watch.lap(record.curve), **metrics})
        score = record.scores_by_step.get(step)
        if not task.keeps_best or score is None or score >= best:
            self._keep(found, metrics, step)
        task.model.set_submodule(task.learning_part, learner.network)
        hopeless = score is not None and self._pruner is not None and self._pruner(step, score)
        record.write(self._out)
        if hopeless and step < learner.trainer.max_steps:
            record.status = "pruned"
        return hopeless or self._out_of_patience()

    def finish(self) -> None:
        """Scores the model that was kept on the test sets."""
        task, record = self._task, self._record
        if record.status != "pruned":
            record.status = "finished"
            if task.tests:
                load_weights(task.model, self._out)
            for name, judge in task.tests.items():
                found = judge(task.model.eval(), read_card(self._out))
                print_metrics("kept model:", _named(name, found))
                record.metrics |= _named(name, found)
                record.confusion[name] = _cells(found)
        record.write(self._out)

    def _out_of_patience(self) -> bool:
        scores = list(self._record.scores_by_step.values())
        if not (scores and self._patience):
            return False
        return len(scores) - 1 - scores.index(max(scores)) >= self._patience

    def _keep(self, found: Assessment, metrics: dict[str, float], step: int) -> None:
        record = self._record
        record.kept_step, record.metrics, record.confusion = step, metrics, {"val": _cells(found)}
        save_model(self._out / "model", self._task.model, with_run(found.card, record), self._half)


def with_run(card: ModelCard, record: Record) -> ModelCard:
    """The card, with this run as the last of those that made the model."""
    settings = record.settings
    run = {
        "xray_detect": version("xray-detect"),
        "task": settings["task.name"],
        "scenario": settings["scenario.name"],
        "data": str(settings["data.path"] or "procedural boards"),
        "seed": settings["seed"],
        "steps": record.kept_step,
        **record.metrics,
    }
    if merge := merge_in(settings):
        run["merge"] = merge
    return replace(card, provenance={"runs": [*card.provenance.get("runs", []), run]})


class Stopwatch:
    def __init__(self) -> None:
        self._started = _clocks()

    def lap(self, curve: Sequence[dict[str, float]] = ()) -> dict[str, float]:
        """The times since the last lap, added to those of the curve's last point."""
        earlier, started, self._started = curve[-1] if curve else {}, self._started, _clocks()
        return {k: round(earlier.get(k, 0) + self._started[k] - started[k], 2) for k in started}


def _clocks() -> dict[str, float]:
    return {"seconds": time.perf_counter(), "cpu_seconds": time.process_time()}


def _named(split: str, found: Assessment) -> dict[str, float]:
    measured = ((name, float(value)) for name, value in found.metrics.items())
    return {f"{split}_{name}": round(value, 4) for name, value in measured if not math.isnan(value)}


def _cells(found: Assessment) -> list[list]:
    return [[*pair, count] for pair, count in found.confusion.items()]


def print_metrics(heading: str, metrics: dict[str, float]) -> None:
    print(heading, *(f"{name} {value}" for name, value in metrics.items()), file=sys.stderr)
