"""`xray-detect label`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from datetime import timedelta
from pathlib import Path

from dataset_gen.overlay import OVERLAYS_FOLDER, overlay_path
from xray_detect.inference.archive.exports import FAILURES_NAME
from xray_detect.inference.archive.index import Query, open_index
from xray_detect.inference.archive.job import Job, Summary, model_at, rehearse_job, run_job
from xray_detect.inference.engine import ENGINES


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, metavar="IMAGES", help="files, or folders to search")
    add("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    add("--model", type=Path, metavar="M", help="a trained model (default: the shipped one)")
    add("--design", type=Path, metavar="FILE", help="take the parts from this design")
    add("--manifest", type=Path, metavar="CSV", help="images with design, pixel size, lot...")
    add("--min-score", type=float, metavar="S", help="the threshold (default: the model's best)")
    add(
        "--pixel-size",
        dest="pixel_size_mm",
        type=float,
        metavar="MM",
        help="of one pixel on the board (default: from the file, or estimated)",
    )
    add("--no-overlays", dest="overlays", action="store_false", help="draw no pictures")

    add = parser.add_argument_group("archives").add_argument
    add("--dry-run", action="store_true", help="list what would be done, and change nothing")
    add("--retry-failed", action="store_true", help="try the files that were set aside again")
    add("--prune", action="store_true", help="remove the results of scans not among IMAGES")
    add("--index", type=Path, metavar="FILE", help="keep the index here and not in DIR")
    add(
        "--timeout",
        dest="timeout_s",
        type=float,
        default=Job.timeout_s,
        metavar="SECONDS",
        help="set aside a file that takes longer to read (default: %(default)g)",
    )
    add(
        "--shard-size",
        type=int,
        default=Job.shard_size,
        metavar="N",
        help="the most images in one COCO file (default: %(default)s)",
    )

    add = parser.add_argument_group("hardware").add_argument
    add("--engine", choices=ENGINES, default="auto", help="runs the network")
    add("--workers", type=int, metavar="N", help="processes (default: one for each core)")
    add("--ray", dest="ray_address", metavar="ADDRESS", help="a Ray cluster: HOST:PORT, or auto")


def run(arguments: Namespace) -> int:
    started_s = time.monotonic()
    job = Job(**{field.name: getattr(arguments, field.name) for field in fields(Job)})
    model = model_at(arguments.model, arguments.engine)
    if arguments.dry_run:
        summary = rehearse_job(job, model, sys.stdout, sys.stderr)
        print(f"Dry run. {_work_line(summary, 'to label', 'to redraw')}")
    else:
        summary = run_job(job, model, sys.stderr)
        took = timedelta(seconds=round(time.monotonic() - started_s))
        print(f"{_work_line(summary, 'read', 'redrawn')}, in {took}")
        _print_results(job, summary)
    return 1 if summary.failed else 0


def _work_line(summary: Summary, labelled: str, redrawn: str) -> str:
    words = {"label": labelled, "redraw": redrawn, "keep": "unchanged", "set aside": "set aside"}
    counts = {words[action]: count for action, count in summary.scans.items()}
    return f"Scans: {_listed({word: counts.get(word, 0) for word in words.values()})}"


def _print_results(job: Job, summary: Summary) -> None:
    with open_index(job.out) as index:
        statuses = {
            "labelled": index.count(Query(status="labelled")),
            "with no parts": index.count(Query(status="no_parts")),
            "unsuitable": index.count(Query(status="unsuitable")),
        }
        print(f"Images: {_listed(statuses)}")
        print(f"Parts scoring {index.min_score:g} or more: {_listed(index.class_counts())}")
        images = index.images(limit=2)
    more = len(summary.coco_files) - 1
    print(f"COCO: {summary.coco_files[0]}" + (f" and {more} more" if more else ""))
    if job.overlays and len(images) == 1:
        print(f"Overlay: {overlay_path(job.out, images[0].name)}")
    elif job.overlays and images:
        print(f"Overlays: {job.out / OVERLAYS_FOLDER}")
    if summary.absent:
        print(f"Kept, though not among the inputs: {summary.absent:,} (--prune removes them)")
    if summary.failed:
        print(f"Failed: {summary.failed:,}, listed in {job.out / FAILURES_NAME}")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count) or "none"
