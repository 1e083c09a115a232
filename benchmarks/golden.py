"""What the comparison with a golden image finds on simulated boards, by kind of defect.

    python benchmarks/golden.py [--boards 20] [--seed 300]

Each board is simulated twice with the same machine: well assembled, and then with defects, turned,
at another scale and a degree more tilt. A part counts by the worst finding that lies on it. Good
parts that touch a defective one, or have a defective joint, are left out.
"""

import argparse
from collections import Counter, defaultdict
from unittest import mock

import numpy as np

from dataset_gen.board import Board
from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas, box_ious, box_overlaps
from dataset_gen.radiograph import Radiograph
from dataset_gen.simulate.defects import Process
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import project, view_matrix
from xray_detect.inference.labeller import Labeller
from xray_detect.inspection.findings import VERDICTS, worst
from xray_detect.inspection.golden import Golden
from xray_detect.inspection.limits import read_limits

FAINT_CLASSES = ("resistor", "led")


def shot(
    board: Board, seed: int, process: Process, px_per_mm: float, turn_deg: float, slant: float
):
    """The picture, the truth about each part, and the parts' boxes."""
    x0, y0, x1, y1 = board.box_xyxy_mm
    area, size = (x0 - 4, y0 - 4, x1 + 4, y1 + 4), (round(58 * px_per_mm), round(46 * px_per_mm))
    # Screws and shields are drawn by chance, and would differ between the two boards.
    with mock.patch("dataset_gen.simulate.flawed_assembly.add_hardware"):
        dice = Dice.of(np.random.default_rng(seed))
        projection = project(board, area, 24, (slant, 0.02), dice, process)
    view = view_matrix(((x0 + x1) / 2, (y0 + y1) / 2), size, px_per_mm, turn_deg)
    picture = projection.radiograph(view, size, Dice.of(np.random.default_rng([seed, 1])))
    truths = projection.flaws.truths
    parts = [truth.terminals.part for truth in truths]
    designed = Detections.of_components(parts, [picture.mm_to_px[part.side] for part in parts])
    return Radiograph(picture.pixels), truths, designed.boxes_xyxy_px


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=20)
    parser.add_argument("--seed", type=int, default=300)
    arguments = parser.parse_args()
    labeller, tallies = Labeller(), defaultdict(Counter)
    for seed in range(arguments.seed, arguments.seed + arguments.boards):
        board, scale = random_board(np.random.default_rng(seed), (50, 38), 0), 12 + seed % 9
        good = shot(board, seed, Process(0, good=(0, 0.25)), 1.04 * scale, 0, 0)[0]
        image, truths, boxes = shot(board, seed, Process(0.1, good=(0, 0.55)), scale, 182.5, 0.02)
        golden, parts = Golden(good, labeller.label(good).parts), labeller.label(image).parts
        findings = golden.compare(
            image, parts, golden.align(image), read_limits(), 1 / scale, False
        )
        findings = [each for each in findings if each.verdict != "pass"]
        found = np.reshape([each.box_xyxy_px for each in findings], (-1, 4))
        lies_on = (box_ious(boxes, found) > 0.3) | (
            box_overlaps(boxes, found) > 0.7 * box_areas(found)
        )
        defective = boxes[[bool(truth.defect) for truth in truths]]
        touches = box_overlaps(boxes + np.array([-9, -9, 9, 9]), defective).any(axis=1)
        for truth, hits, touching in zip(truths, lies_on, touches):
            if truth.defect or not (touching or any(truth.joint_defects)):
                group = "faint" if truth.terminals.part.class_name in FAINT_CLASSES else "dense"
                kind = "moved" if truth.defect.startswith(("shifted", "rotated")) else truth.defect
                verdicts = [findings[number].verdict for number in np.flatnonzero(hits)]
                tallies[group, kind or "good"][worst(["pass", *verdicts])] += 1
    print(f"{'':18}", *(f"{verdict:>7}" for verdict in VERDICTS))
    for (group, kind), tally in sorted(tallies.items()):
        print(f"{group:6}{kind:12}", *(f"{tally[verdict]:7}" for verdict in VERDICTS))


if __name__ == "__main__":
    main()
