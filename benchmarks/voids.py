"""Scores `inspect` on the real close-ups of pads and ball arrays, at default settings.

python benchmarks/voids.py ../shared [--model M]
"""

import argparse
import json
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# The plainly voided balls of not_good_image.jpg, as the README beside it lists them.
VOIDED_BALLS_PX = (
    *((635, 54), (781, 233), (853, 351), (853, 469), (781, 528)),
    *((272, 528), (53, 588), (126, 764), (271, 1118), (708, 1238)),
)
WORST_BALLS = 15


def inspected(images: Path, out: Path, model: Path | None) -> dict[str, dict]:
    command = [Path(sys.executable).with_name("xray-detect"), "inspect", images, "--out", out]
    subprocess.run([*command, *(["--model", model] if model else [])], stdout=subprocess.DEVNULL)
    records = json.loads((out / "inspection.json").read_text())["images"]
    return {record["file_name"]: record for record in records}


def voided_among_worst(findings: list[dict]) -> int:
    voids = [each for each in findings if each["kind"] == "void" and each["value"] is not None]
    boxes = [each["box"] for each in sorted(voids, key=lambda each: -each["value"])[:WORST_BALLS]]
    return sum(
        any(x0 < x < x1 and y0 < y < y1 for x0, y0, x1, y1 in boxes) for x, y in VOIDED_BALLS_PX
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    radiographs = arguments.shared / "radiographs"
    report = runpy.run_path(str(arguments.shared / "score_voids.py"))["report"]
    with tempfile.TemporaryDirectory() as folder:
        pads = inspected(radiographs / "voids/images", out := Path(folder, "pads"), arguments.model)
        scores = report(out / "voids", sorted((radiographs / "voids/labels").glob("*.txt")))
        arrays = inspected(radiographs / "bga", Path(folder, "balls"), arguments.model)
    for title, value in scores.items():
        print(f"{title:12} {value:.3f}")
    print("pads:", dict(Counter(record["verdict"] for record in pads.values())))
    found = voided_among_worst(arrays["not_good_image.jpg"]["findings"])
    print(f"voided balls among the worst {WORST_BALLS}: {found} of {len(VOIDED_BALLS_PX)}")
    for name, record in arrays.items():
        calls = Counter(f"{f['kind']} {f['verdict']}" for f in record["findings"])
        print(f"{name}: {record['verdict']}", dict(calls))


if __name__ == "__main__":
    main()
