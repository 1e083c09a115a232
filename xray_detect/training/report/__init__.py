"""The runs below a folder as a table and a page: the Python call behind `xray-detect report`."""

import base64
import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from xray_detect.inference.archive.exports import as_text
from xray_detect.training.baselines.trials import Trial, read_trials
from xray_detect.training.record import (
    FORMAT_VERSION,
    NEAREST_NAME,
    RECORD_NAME,
    SHEET_NAME,
    TSNE_NAME,
    Record,
    read_record,
)
from xray_detect.training.report.baseline_plots import baseline_plots
from xray_detect.training.report.feature_maps import feature_maps
from xray_detect.training.report.plots import plots_of
from xray_detect.training.report.ranking import Ranking, rank, telling_settings

_FIELDS = ("examples", "transferred_blocks", "frozen_blocks", "learning_parameters", "kept_step")
_SYNTHESIS_PICTURES = {
    SHEET_NAME: "For each class, real crops above samples",
    NEAREST_NAME: "The samples nearest to a real crop, each above that crop",
    TSNE_NAME: "t-SNE of an autoencoder's codes",
}


@dataclass(frozen=True)
class Report:
    results: Path
    page: Path
    rankings: list[Ranking]
    faults: list[str]


def write_report(folder: Path, image: Path | None = None) -> Report:
    runs: dict[Path, Record] = {}
    trials: dict[Path, list[Trial]] = {}
    faults = []
    for run in (path.parent for path in sorted(folder.rglob(RECORD_NAME))):
        try:
            record = read_record(run)
            if record and _is_finished(record, "baselines"):  # each classifier counts as a run
                trials[run] = read_trials(run)
                runs |= {
                    run / f"{t.classifier} on {t.features}": t.as_run(record) for t in trials[run]
                }
            elif record:
                runs[run] = record
        except InputError as error:
            faults.append(str(error))
    if not runs:
        raise InputError(faults[0] if faults else f"{folder}: holds no run; `train` makes them")
    faults += [f"{run}: {r.error}" for run, r in runs.items() if r.status == "failed"]
    report = Report(folder / "results.csv", folder / "report.html", rank(runs), faults)
    write_atomically(report.results, _csv(folder, runs))

    sections = []
    for ranking in report.rankings:
        best = next(iter(ranking.entries[0].runs))
        if ranking.task == "baselines":
            sections.append(
                (ranking, best.relative_to(folder), baseline_plots(trials[best.parent]))
            )
            continue
        plots = plots_of(ranking)
        try:
            plots["Feature maps of the best run"] = [feature_maps(best, image)]
        except (InputError, OSError) as error:
            if image:
                raise
            faults.append(f"no feature maps: {error}")
        sections.append((ranking, best.relative_to(folder), plots))
    ranked = {run for each in report.rankings for entry in each.entries for run in entry.runs}
    keys = telling_settings([record.settings for record in runs.values()])
    pictured = {run: r for run, r in runs.items() if _is_finished(r, "gan", "compare")}
    others = [
        (run.relative_to(folder), r)
        for run, r in runs.items()
        if run not in ranked and run not in pictured
    ]
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template("report.html").render(
        folder=folder,
        sections=sections,
        pictured=[(run.relative_to(folder), r, _pictures(run)) for run, r in pictured.items()],
        others=others,
        keys=keys,
        faults=faults,
    )
    write_atomically(report.page, page)
    return report


def _is_finished(record: Record, *tasks: str) -> bool:
    return record.status == "finished" and record.settings["task.name"] in tasks


def _pictures(run: Path) -> dict[str, list[str]]:
    return {
        heading: [base64.b64encode((run / name).read_bytes()).decode()]
        for name, heading in _SYNTHESIS_PICTURES.items()
        if (run / name).exists()
    }


def _csv(folder: Path, runs: dict[Path, Record]) -> bytes:
    """Best first, with every setting."""
    rows: list[dict[str, Any]] = []
    for run, record in sorted(runs.items(), key=lambda item: _order(item[1])):
        last = record.curve[-1] if record.curve else {}
        rows.append(
            {
                "run": run.relative_to(folder).as_posix(),
                "status": record.status,
                **{
                    key: record.settings.get(f"{key}.name")
                    for key in ("task", "scenario", "backbone")
                },
                **{k: v for k, v in record.settings.items() if k in ("classifier", "features")},
                **record.metrics,
                **{name: getattr(record, name) for name in _FIELDS},
                **{name: last.get(name) for name in ("seconds", "cpu_seconds")},
                "dataset_sha256": record.dataset_sha256,
                "error": record.error,
                **record.settings,
                "format_version": FORMAT_VERSION,
            }
        )
    columns, text = list(dict.fromkeys(key for row in rows for key in row)), io.StringIO()
    for row in ({key: key for key in columns}, *rows):
        cells = map(row.get, columns)
        csv.writer(text).writerow(as_text(c) if isinstance(c, str) else c for c in cells)
    return text.getvalue().encode()


def _order(record: Record) -> tuple[bool, str, float]:
    return record.status != "finished", str(record.settings["task.name"]), -(record.score or 0)
