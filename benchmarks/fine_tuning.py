"""Fine-tunes the shipped model on the left half of the ULX3S, and scores the right half.

    python benchmarks/fine_tuning.py ../shared [TRAIN OVERRIDES...]

The left halves of the three renderings are annotated from the design. Parts that the cut divides
count on neither side. `handheld`, another board from another machine, shows what is forgotten.
"""

import json
import runpy
import sys
import tempfile
import time
from pathlib import Path

import cv2

from xray_detect.cli.main import main as xray_detect

CUT_MM = 140.0  # in the design's coordinates; about the board's middle


def run(*arguments: object) -> None:
    if xray_detect([str(argument) for argument in arguments]):
        sys.exit(f"failed: {arguments}")


def halve(ulx3s: Path, folder: Path) -> list[dict]:
    """Writes `left/` and `right/`, and gives the labels of the right halves."""
    labels = []
    for side in ("left", "right"):
        (folder / side).mkdir()
    for path in sorted((ulx3s / "labels").iterdir()):
        whole = json.loads(path.read_text())
        pixels = cv2.imread(str(ulx3s / "images" / whole["image"]), cv2.IMREAD_GRAYSCALE)
        across, _, offset = whole["transform"][0]
        cut = round(across * CUT_MM + offset)
        cv2.imwrite(str(folder / "left" / f"{path.stem}.png"), pixels[:, :cut])
        cv2.imwrite(str(folder / "right" / f"{path.stem}.png"), pixels[:, cut:])
        for box in (*(part["box"] for part in whole["parts"]), *whole["ignore"]):
            box[0], box[2] = box[0] - cut, box[2] - cut
        divided = [p["box"] for p in whole["parts"] if p["box"][0] < 0 < p["box"][2]]
        parts = [part for part in whole["parts"] if part["box"][0] >= 0]
        labels.append(whole | {"parts": parts, "ignore": whole["ignore"] + divided})
    return labels


def main(shared: Path, overrides: list[str]) -> None:
    report, radiographs = runpy.run_path(str(shared / "score.py"))["report"], shared / "radiographs"
    handheld = [json.loads((radiographs / "handheld/labels/cpu.json").read_text())]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        right = halve(radiographs / "ulx3s", folder)
        design = radiographs / "ulx3s/design/ulx3s.kicad_pcb"
        run("annotate", folder / "left", "--design", design, "--out", folder / "data")
        started = time.perf_counter()
        run("train", "source=shipped", f"data.path={folder}/data", f"out={folder}/run", *overrides)
        lines = [f"trained for {time.perf_counter() - started:.0f} s"]
        for name, model in (("before", ()), ("after", ("--model", folder / "run"))):
            images = folder / "right", radiographs / "handheld/images"
            run("label", *images, "--out", folder / name, *model)
            coco = json.loads((folder / name / "annotations.json").read_text())
            f1s = [report(coco, labels)["all parts"]["f1"] for labels in (right, handheld)]
            lines.append(f"{name}: right half F1 {f1s[0]:.3f}, handheld F1 {f1s[1]:.3f}")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
