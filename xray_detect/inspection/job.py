"""Inspects files and folders into an output folder: the Python call behind `xray-detect inspect`.

status = inspect_images([Path("scans")], Path("out"), Setup(design=Path("board.kicad_pcb")))
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import cv2

from dataset_gen.errors import InputError, UsageError
from dataset_gen.scans import Scan, find_scans, printable
from xray_detect.inference.archive.progress import Progress
from xray_detect.inference.archive.stamp import digest_of
from xray_detect.inspection.judge import Judge, Setup
from xray_detect.inspection.recorder import Recorder, open_recorder
from xray_detect.inspection.report import write_reports
from xray_detect.inspection.results import MASKS_FOLDER, REPORT_NAMES, Status


def inspect_images(
    inputs: Sequence[Path], out: Path, setup: Setup, log: TextIO | None = None
) -> Status:
    """Afterwards `out` holds the verdicts on these images, and on no others.

    An image that it has judged in the same way before is not judged again. Progress and each
    refusal go to `log`. An input that is missing counts as refused.
    """
    progress = Progress(log)
    with opened_job(inputs, out, setup, progress) as (judge, recorder):
        missing: list[InputError] = []
        scans = find_scans(inputs, [out / MASKS_FOLDER], missing.append)
        recorder.note({"missing": [printable(str(error)) for error in missing]})
        for error in missing:
            progress.say(str(error))
        due = _clear_for(scans, recorder, progress)
        try:
            for done, scan in enumerate(due, 1):
                judged = judge.judge_file(scan.path)
                for record in recorder.add(scan, judged.stamp, judged.pages):
                    if record.verdict == "refused":
                        page = f" page {record.page}:" if len(judged.pages) > 1 else ""
                        progress.say(f"{scan.path}:{page} {record.reason}")
                progress.show(done, len(due))
            recorder.note({"complete": True})
        finally:
            progress.clear()
        write_reports(out)
        status = recorder.results.status()
        status.counts["refused"] += len(missing)
        return status


@contextmanager
def opened_job(
    inputs: Sequence[Path], out: Path, setup: Setup, progress: Progress, watch: bool = False
) -> Iterator[tuple[Judge, Recorder]]:
    """Takes the folder, and first of all removes the reports of the run before."""
    for given in (*inputs, *filter(None, [setup.golden])):
        if given.resolve().is_relative_to((out / MASKS_FOLDER).resolve()):
            raise UsageError(f"{given}: lies where the masks are written; name another --out")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we name bad files
    watched = _place(inputs[0]) if watch else None
    with open_recorder(out) as recorder:
        earlier = recorder.results.run().get("watched")
        if earlier and not watch and recorder.results.status().latest:
            raise InputError(
                f"{out}: holds the verdicts of --watch {earlier}, which this run would remove;"
                " name another output folder"
            )
        for name in REPORT_NAMES:
            (out / name).unlink(missing_ok=True)
        judge = Judge(setup)
        for warning in judge.warnings:
            progress.say(warning)
        run = {
            "design": setup.design and _place(setup.design),
            "golden": setup.golden and _place(setup.golden),
            "models": [_place(model) for model in setup.models],
            "limits": printable(setup.limits.name),
            "watched": watched,
            "warnings": [printable(warning) for warning in judge.warnings],
            "missing": [],
            "complete": watch,
        }
        recorder.begin(judge.recipe, run)
        yield judge, recorder


def _clear_for(scans: Sequence[Scan], recorder: Recorder, progress: Progress) -> list[Scan]:
    """Removes each verdict that this run would not give, and returns the scans that need one."""
    due = [scan for scan in scans if not _is_judged(scan, recorder)]
    wanted = {scan.name for scan in scans}
    others = {record.name for record in recorder.results.each_record() if record.name not in wanted}
    recorder.remove(*others, *(scan.name for scan in due))
    if others:
        progress.say(f"removed the earlier verdicts on {len(others):,} scans not among the inputs")
    if kept := len(scans) - len(due):
        progress.say(f"kept the verdicts on {kept:,} unchanged scans")
    return due


def _is_judged(scan: Scan, recorder: Recorder) -> bool:
    stamp = recorder.judged_as(scan)
    try:
        return stamp is not None and scan.path.is_file() and stamp.digest == digest_of(scan.path)
    except OSError:  # reading it will say so
        return False


def _place(path: Path) -> str:
    return printable(str(path.resolve()))
