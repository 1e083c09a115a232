"""`inspect` with a design: on a real board that works, and on simulated boards with defects.

python benchmarks/inspection.py ../shared real
python benchmarks/inspection.py ../shared simulated [--pictures 52] [--one-side] [--raw]
python benchmarks/inspection.py ../shared speed
"""

import argparse
import cmath
import json
import math
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from dataset_gen.annotate import Annotator
from dataset_gen.designs import read_design
from dataset_gen.designs.lands import shifted
from dataset_gen.errors import InputError
from dataset_gen.geometry import box_overlaps, transform
from dataset_gen.radiograph import Radiograph, read_radiograph
from dataset_gen.simulate.scene import simulate
from xray_detect.inference.joint_views import JointViews
from xray_detect.inspection.findings import worst
from xray_detect.inspection.inspector import Inspector
from xray_detect.training.joint_examples import UNCLEAR, defects_of

DESIGN = "radiographs/ulx3s/design/ulx3s.kicad_pcb"
PART_KINDS = {"missing", "tombstone", "on_edge", "wrong_package", "offset", "rotation"}
PART_KINDS |= {"side_overhang", "end_overhang"}
DEFECT_SHARE = 0.04
PX_PER_MM = 40


def real(shared, models):
    board = read_design(shared / DESIGN)
    moved, refs = with_capacitors_moved(board)
    as_designed, as_moved = (Inspector(design=each, models=models) for each in (board, moved))
    for path in sorted((shared / "radiographs/ulx3s/labels").glob("*.json")):
        labels = json.loads(path.read_text())
        radiograph = read_radiograph(path.parents[1] / "images" / labels["image"])
        findings = as_designed.inspect(radiograph).findings
        fitted = {part["ref"] for part in labels["parts"]}
        verdicts = {ref: worst(f.verdict for f in findings if f.ref == ref) for ref in fitted}
        print(f"{labels['image']}: {len(fitted)} parts, {dict(Counter(verdicts.values()))}")
        for verdict in ("fail", "review"):
            calls = {
                (f.kind, f.ref)
                for f in findings
                if f.verdict == verdict and f.ref not in labels["unfitted"]
            }
            print(f"  {verdict}: {dict(Counter(kind for kind, _ in calls))}")
            if verdict == "fail":
                print("   ", sorted(calls, key=str))
        empty = {f.ref: f.verdict for f in findings if f.kind == "missing" and f.verdict != "pass"}
        print("  empty footprints:", {ref: empty.get(ref) for ref in labels["unfitted"]})
        failed = [f for f in as_moved.inspect(radiograph).findings if f.verdict == "fail"]
        caught = refs & {f.ref for f in failed}
        offsets = [f.value for f in failed if f.kind == "offset" and f.ref in refs]
        print(f"  moved 1 mm: {len(caught)} of {len(refs)} fail; not: {sorted(refs - caught)};")
        print(f"    {len(offsets)} with an offset: {np.percentile(offsets or [0], (0, 50, 100))}")


def with_capacitors_moved(board):
    boxes = np.array([part.box_xyxy_mm for part in board.components])
    alone = (box_overlaps(boxes, boxes) > 0).sum(axis=1) == 1
    parts, refs = list(board.components), set()
    for row, part in enumerate(parts):
        if alone[row] and part.class_name == "capacitor" and part.fitted:
            first, second = (complex(pad.x_mm, pad.y_mm) for pad in part.pads)
            step = cmath.rect(1, cmath.phase(second - first) + math.pi / 2)
            parts[row] = shifted(part, step)
            refs.add(part.ref)
    return replace(board, components=tuple(parts)), refs


def simulated(shared, models, pictures, one_side, raw):
    files = sorted((shared / "designs/kicad").rglob("*.kicad_pcb"))
    files = [file for file in files if file.stat().st_size < 12e6 and "panel" not in str(file)]
    totals, found, failed, causes, inspectors = Counter(), Counter(), Counter(), Counter(), {}
    errors = defaultdict(list)
    for number, file in enumerate(islice(cycle(files), pictures)):
        if file not in inspectors:
            board = read_design(file)
            if one_side:
                side = Counter(p.side for p in board.components).most_common(1)[0][0]
                parts = (replace(p, fitted=p.fitted and p.side == side) for p in board.components)
                board = replace(board, components=tuple(parts))
            inspectors[file] = Inspector(design=board, models=models)
        inspector, rng = inspectors[file], np.random.default_rng(number)
        turn = 90 * number
        picture = simulate(
            inspector.board, rng, PX_PER_MM, 2, turn, False, 1600, False, DEFECT_SHARE, raw
        )
        try:
            findings = inspector.inspect(Radiograph(picture.pixels, 1 / PX_PER_MM, "user")).findings
        except InputError as error:
            print(f"refused: {file.parent.name}: {str(error)[:70]}", file=sys.stderr)
            totals["refused pictures"] += 1
            continue
        for measure, error in measuring_errors(picture, findings):
            errors[measure].append(error)
        for verdict, counts in (("review", found), ("fail", failed)):
            calls = [f for f in findings if f.verdict in (verdict, "fail")]
            for defect, kinds in joints_with_calls(inspector.board, picture, calls):
                counts[defect] += bool(kinds)
                if verdict == "review":
                    totals[defect] += 1
                    causes.update([min(kinds)] if kinds and not defect else [])
    good, refused = totals.pop(""), totals.pop("refused pictures", 0)
    totals.pop(UNCLEAR, None)
    print(f"{'':20} joints  called  failed")
    for defect, count in sorted(totals.items()):
        print(f"{defect:20} {count:6} {found[defect] / count:7.0%} {failed[defect] / count:7.0%}")
    for name, counts in (("called", found), ("failed", failed)):
        share = sum(counts[defect] for defect in totals) / totals.total()
        false_calls = 1e4 * counts[""] / good
        print(
            f"{name}: {share:.1%} of {totals.total()}, and {false_calls:.1f} per 10,000 of {good}"
        )
    print(f"good joints called, by cause: {dict(causes)}; {refused} of {pictures} pictures refused")
    for measure, each in errors.items():
        print(f"{measure}: {len(each)}, bias {np.mean(each):+.3f}, error {np.abs(each).mean():.3f}")


def measuring_errors(picture, findings):
    """Of the void shares of balls, and of the offsets of parts that were shifted."""
    values = {(f.ref, f.pin, f.kind): f.value for f in findings if f.value is not None}
    for truth in picture.truths:
        terminals, ref = truth.terminals, truth.terminals.part.ref
        if truth.defect.startswith("shifted") and (ref, None, "offset") in values:
            yield "offset, mm", values[ref, None, "offset"] - abs(truth.pose.shift_mm)
        for pad, role, void in zip(terminals.pads, terminals.roles, truth.measures["void_percent"]):
            if role == "ball" and np.isfinite(void) and (ref, pad.name, "void") in values:
                yield "void of a ball, points", values[ref, pad.name, "void"] - void


def joints_with_calls(board, picture, calls):
    """For each joint well in view: its defect, and the kinds that it was failed or held for.

    A call on a whole part counts for each of its joints if they are defective, and else once.
    """
    views = JointViews(board, [truth.terminals for truth in picture.truths], designed=False)
    defects, size = defects_of(picture.truths, views), np.array(picture.pixels.shape[::-1])
    for number, truth in enumerate(picture.truths):
        part, rows = truth.terminals.part, views.rows_of(number)
        extent = transform(picture.mm_to_px[part.side], part.extent_mm)
        if (extent < 5).any() or (extent > size - 5).any():
            continue
        own = [f for f in calls if f.ref == part.ref and covers(f, extent)]
        of_part = {f.kind for f in own if f.kind in PART_KINDS}
        centres = views.frames_px(picture.mm_to_px, rows)[:, 0]
        for index, (defect, centre) in enumerate(zip(defects[rows], centres)):
            kinds = {f.kind for f in own if f.kind not in PART_KINDS and covers(f, centre[None])}
            yield (
                defect,
                (kinds - {"normality"} or kinds) | (of_part if defect or not index else set()),
            )


def covers(finding, points):
    low, high = np.reshape(finding.box_xyxy_px, (2, 2))
    return bool((points.max(axis=0) >= low).all() and (points.min(axis=0) <= high).all())


def speed(shared):
    image, design = shared / "radiographs/ulx3s/images/plain.jpg", shared / DESIGN
    program = Path(sys.executable).with_name("xray-detect")
    for command in ("label", "inspect"):
        times = []
        for _ in range(4):
            with tempfile.TemporaryDirectory() as out:
                start = time.perf_counter()
                arguments = [program, command, image, "--design", design, "--out", out]
                subprocess.run(arguments, capture_output=True)
                times.append(time.perf_counter() - start)
        print(f"{command} --design, the command: {np.median(times[1:]):.2f} s")
    radiograph, board = read_radiograph(image), read_design(design)
    for call in (Annotator(board).annotate, Inspector(design=board).inspect):
        times = []
        for _ in range(6):
            start = time.perf_counter()
            call(radiograph)
            times.append(time.perf_counter() - start)
        print(f"{call.__name__}, each further image: {np.median(times[1:]):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("what", choices=("real", "simulated", "speed"))
    parser.add_argument("--model", type=Path, action="append", default=[])
    parser.add_argument("--pictures", type=int, default=52)
    parser.add_argument("--one-side", action="store_true", help="fit the fuller side only")
    parser.add_argument("--raw", action="store_true", help="16 bits, with no display filters")
    given = parser.parse_args()
    if given.what == "real":
        real(given.shared, given.model)
    elif given.what == "simulated":
        simulated(given.shared, given.model, given.pictures, given.one_side, given.raw)
    else:
        speed(given.shared)
