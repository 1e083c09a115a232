"""Accuracy, refusals and speed of `annotate` on a real board.

    python benchmarks/registration.py ../shared/radiographs/ulx3s [--wrong ../shared/designs]

The folder holds images/, labels/ (each image's parts, its transform and the unfitted references)
and design/. It takes a minute or two, and --wrong adds 4 to 20 s for each refusal.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dataset_gen.annotate import Annotation, Annotator
from dataset_gen.board import Board
from dataset_gen.designs import read_design
from dataset_gen.errors import InputError
from dataset_gen.geometry import placement, transform
from dataset_gen.radiograph import Radiograph, read_radiograph

CROP_MM = 35
CROP_ZOOMS = (0.6, 2.0)

Truth = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--crops", type=int, default=24, help="for each design")
    parser.add_argument("--wrong", type=Path, help="other designs, in FORMAT/NAME folders")
    arguments = parser.parse_args()
    truths = [json.loads(path.read_text()) for path in sorted(arguments.folder.glob("labels/*"))]
    images = [read_radiograph(arguments.folder / "images" / truth["image"]) for truth in truths]
    if arguments.wrong:
        refusals(arguments.wrong, images)
        return
    for path in (*arguments.folder.glob("design/*.kicad_pcb"), *arguments.folder.glob("design/*/")):
        started_s = time.perf_counter()
        board = read_design(path)
        print(f"{path.name}: read in {time.perf_counter() - started_s:.2f} s")
        whole_images(board, images, truths)
        crops(board, images, truths, arguments.crops)


def whole_images(board: Board, images: list[Radiograph], truths: list[Truth]) -> None:
    for image, truth in zip(images, truths):
        started_s = time.perf_counter()
        annotator = Annotator(board)
        annotation = annotator.annotate(image)
        first_s = time.perf_counter() - started_s
        annotator.annotate(image)
        further_s = time.perf_counter() - started_s - first_s
        error = error_px(annotation, truth, np.eye(3), image)
        found = set(annotation.extras["unfitted"]) & set(truth["unfitted"])
        print(
            f"  {truth['image']}: median error {error:.2f} px,"
            f" {len(found)} of {len(truth['unfitted'])} unfitted found,"
            f" {dropped(annotation, truth)} fitted dropped,"
            f" {len(annotation.extras['doubtful'])} doubtful;"
            f" first image {first_s:.2f} s, further {further_s:.2f} s"
        )


def crops(board: Board, images: list[Radiograph], truths: list[Truth], count: int) -> None:
    rng, annotator = np.random.default_rng(0), Annotator(board)
    errors_px, seconds, lost = [], [], 0
    for number in range(count):
        truth = truths[number % len(truths)]
        crop, matrix = random_crop(images[number % len(images)], truth, rng)
        started_s = time.perf_counter()
        try:
            annotation = annotator.annotate(crop)
        except InputError as error:
            print(f"  crop {number}: {error}")
            continue
        seconds.append(time.perf_counter() - started_s)
        errors_px.append(error_px(annotation, truth, matrix, crop))
        lost += dropped(annotation, truth)
    print(
        f"  {len(errors_px)} of {count} crops placed; median error {np.median(errors_px):.2f} px,"
        f" in the worst crop {max(errors_px):.2f} px; {lost} fitted dropped;"
        f" median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s"
    )


def random_crop(
    image: Radiograph, truth: Truth, rng: np.random.Generator
) -> tuple[Radiograph, np.ndarray]:
    """Turned, mirrored, rescaled and inverted at random, and centred on a part."""
    px_per_mm = abs(np.linalg.det(np.array(truth["transform"])[:, :2])) ** 0.5
    zoom = np.exp(rng.uniform(*np.log(CROP_ZOOMS)))
    side_px = round(CROP_MM * px_per_mm * zoom)
    x, y = np.reshape(rng.choice(truth["parts"])["box"], (2, 2)).mean(axis=0)
    matrix = placement(side_px / 2, side_px / 2, rng.uniform(0, 360), zoom)
    matrix = matrix @ np.diag([rng.choice([-1, 1]), 1, 1]) @ placement(-x, -y)
    by_index = placement(-0.5, -0.5) @ matrix @ placement(0.5, 0.5)
    pixels = cv2.warpAffine(image.pixels, by_index[:2], (side_px, side_px))
    return Radiograph(255 - pixels if rng.random() < 0.5 else pixels), matrix


def error_px(annotation: Annotation, truth: Truth, matrix: np.ndarray, image: Radiograph) -> float:
    """The median distance between labelled and true centres, of boxes that no border cuts."""
    true_px = {
        part["ref"]: transform(matrix, np.reshape(part["box"], (2, 2)).mean(axis=0))
        for part in truth["parts"]
    }
    boxes = annotation.parts.boxes_xyxy_px.reshape(-1, 2, 2)
    gaps = [
        box.mean(axis=0) - true_px[each["ref"]]
        for box, each in zip(boxes, annotation.parts.attributes)
        if each["ref"] in true_px and (box > 0).all() and (box < image.pixels.shape[::-1]).all()
    ]
    return float(np.median(np.hypot(*np.transpose(gaps))))


def dropped(annotation: Annotation, truth: Truth) -> int:
    return len({part["ref"] for part in truth["parts"]} & set(annotation.extras["unfitted"]))


def refusals(folder: Path, images: list[Radiograph]) -> None:
    tried = accepted = 0
    for path, annotator in annotators(folder):
        for image in images:
            tried += 1
            try:
                annotator.annotate(image)
            except InputError as error:
                print(f"{path.name}: {str(error).partition(';')[0]}", flush=True)
            else:
                accepted += 1
                print(f"{path.name}: ACCEPTED", flush=True)
    print(f"{accepted} of {tried} wrong pairings accepted")


def annotators(folder: Path) -> Iterator[tuple[Path, Annotator]]:
    for path in sorted(folder.glob("*/*/")):
        try:
            yield path, Annotator(read_design(path), path)
        except InputError as error:
            print(f"not usable: {error}")


if __name__ == "__main__":
    main()
