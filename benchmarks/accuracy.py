"""Scores a model on the real radiographs, at default settings, with their own judge.

python benchmarks/accuracy.py ../shared [--model M] [--engine E]
"""

import argparse
import json
import runpy
import tempfile
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.coco import CocoImage, write_coco
from dataset_gen.detections import Detections
from dataset_gen.radiograph import Radiograph, read_radiograph
from xray_detect.evaluation.matching import match
from xray_detect.inference.labeller import Labeller

SETS = ("ulx3s", "handheld", "close-ups", "bare-board")
PIECES = 10  # of each image
# How to change the pixels, and how to change boxes on an image of width w in the same way.
CHANGES = {
    "turned": (np.rot90, lambda b, w: b[:, [1, 2, 3, 0]] * (1, -1, 1, -1) + (0, w, 0, w)),
    "mirrored": (np.fliplr, lambda b, w: b[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (w, 0, w, 0)),
    "inverted": (np.invert, lambda b, w: b),
    "enlarged": (
        lambda p: cv2.resize(p, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
        lambda b, w: b * 2,
    ),
    "12-bit": (lambda p: p.astype("u2") * 16, lambda b, w: b),
    "16-bit": (lambda p: p.astype("u2") * 257, lambda b, w: b),
    "float": (lambda p: p.astype("f4") / 255, lambda b, w: b),
}


def judged(shared: Path, labeller: Labeller, found: dict[Path, Detections]) -> dict:
    images = [CocoImage(path.name, 0, 0, parts) for path, parts in found.items()]
    labels = [(path.parents[1] / "labels" / path.stem).with_suffix(".json") for path in found]
    with tempfile.TemporaryDirectory() as folder:
        write_coco(file := Path(folder, "found.json"), labeller.card.categories, images)
        coco = json.loads(file.read_text())
    report = runpy.run_path(str(shared / "score.py"))["report"]
    return report(coco, [json.loads(path.read_text()) for path in labels])


def agreement(labeller: Labeller, path: Path, first: Detections) -> dict[str, float]:
    """F1 of each changed copy against the image's own first result."""
    pixels, scores = read_radiograph(path).pixels, {}
    for name, (change, move) in CHANGES.items():
        again = labeller.label(Radiograph(np.ascontiguousarray(change(pixels)))).parts
        expected = first.with_boxes(move(first.boxes_xyxy_px, pixels.shape[1]))
        scores[name] = 2 * match(expected, again).right.sum() / (len(first) + len(again))
    return scores


def polarities(labeller: Labeller, paths: list[Path]) -> str:
    """How often the polarity is wrong: in whole images, and in seeded pieces of them."""
    rng, wholes, pieces = np.random.default_rng(0), [], []
    for path in paths:
        pixels, bright = read_radiograph(path).pixels, path.stem == "inverted"
        wholes.append(labeller.label(Radiograph(pixels)).dense_is_bright != bright)
        for _ in range(PIECES):
            rows, columns = size = (np.array(pixels.shape) * rng.uniform(0.3, 0.8)).astype(int)
            y, x = rng.integers(pixels.shape - size)
            piece = Radiograph(pixels[y : y + rows, x : x + columns].copy())
            pieces.append(labeller.label(piece).dense_is_bright != bright)
    return f"{sum(wholes)} of {len(wholes)} images, and {sum(pieces)} of {len(pieces)} pieces"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--engine", default="auto")
    arguments = parser.parse_args()
    labeller, radiographs = (
        Labeller(arguments.model, arguments.engine),
        arguments.shared / "radiographs",
    )
    for name in SETS:
        print(f"\n{name}")
        found = {}
        for path in sorted((radiographs / name / "images").iterdir()):
            result = labeller.label(read_radiograph(path))
            found[path] = result.parts
            f1 = judged(arguments.shared, labeller, {path: result.parts})["all parts"]["f1"]
            scale = f"{1 / result.pixel_size_mm:.1f} px/mm" if result.pixel_size_mm else ""
            polarity = "bright" if result.dense_is_bright else "dark"
            count = f"{len(result.parts)} parts"
            print(f"  {path.name}: {result.status}, {scale}, {polarity}, {count}, F1 {f1:.3f}")
            if name in SETS[:2]:
                print(
                    "   ",
                    *(f"{k} {v:.2f}" for k, v in agreement(labeller, path, result.parts).items()),
                )
        for row, figures in (
            judged(arguments.shared, labeller, found).items() if name in SETS[:3] else ()
        ):
            print(
                f"  {row:18}",
                *(f"{key} {figures[key]:.3f}" for key in ("precision", "recall", "f1")),
            )
    for folder in ("formats", "bga", "voids/images"):
        paths = [
            p for p in (radiographs / folder).iterdir() if p.suffix in (".png", ".tif", ".jpg")
        ]
        results = [labeller.label(read_radiograph(path)) for path in sorted(paths)]
        print(f"\n{folder}:", *(f"{each.status}:{len(each.parts)}" for each in results))
    for names in (SETS, ("voids",)):
        paths = [p for name in names for p in sorted((radiographs / name / "images").iterdir())]
        print(f"\nwrong polarity in {', '.join(names)}: {polarities(labeller, paths)}")


if __name__ == "__main__":
    main()
