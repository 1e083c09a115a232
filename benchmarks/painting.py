"""Teaching by painting on ../shared/radiographs/voids: the void IoU, and the time for an image.

Ten random strokes for each of background, solder and void lie inside the labels of an image's left
half. The right half is scored, and the IoU is pooled over the images, as score_voids.py does.
"""

import argparse
import runpy
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.radiograph import Radiograph
from xray_detect.inspection.painting import PaintedInspector
from xray_detect.inspection.painting.model import SOUND, PaintedModel
from xray_detect.inspection.painting.picture import Picture, read_picture
from xray_detect.inspection.painting.strokes import Stroke
from xray_detect.inspection.painting.teaching import PaintedScan, lesson_of, teach

SHARED = Path(__file__).resolve().parents[2] / "shared"
LABELS = ("good/background", "good/solder", "void")  # by their value in a mask
STROKES = 10
RADIUS_PX = 3
LENGTHS_PX = (20, 60)
FIRST_SEED = 100

Labelled = tuple[Picture, np.ndarray]


def labelled_images() -> list[Labelled]:
    draw = runpy.run_path(str(SHARED / "score_voids.py"))["draw"]
    folder = SHARED / "radiographs/voids"
    pictures = {path.stem: read_picture(path) for path in sorted(folder.glob("images/*"))}
    return [
        (picture, draw(folder / f"labels/{stem}.txt", picture.grey.shape))
        for stem, picture in pictures.items()
    ]


def random_strokes(label: str, region: np.ndarray, rng: np.random.Generator) -> Iterator[Stroke]:
    """Each starts anywhere that the brush fits, curves gently, and ends before it would leave."""
    room = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 5)
    radius = min(RADIUS_PX, int(room.max() - 1e-3))  # a finer brush if all voids are tiny
    fits = np.pad(room > radius, 1)
    starts = np.argwhere(fits[2:-2, 2:-2])[:, ::-1] + 0.5
    for _ in range(STROKES if len(starts) else 0):
        points, angle = [starts[rng.integers(len(starts))]], rng.uniform(0, 2 * np.pi)
        for _ in range(rng.integers(*LENGTHS_PX, endpoint=True) // 2):
            angle += rng.normal(0, 0.25)
            x, y = points[-1] + 2 * np.array([np.cos(angle), np.sin(angle)])
            if not fits[int(y + 2), int(x + 2)]:
                break
            points.append(np.array([x, y]))
        yield Stroke(label, [(x, y) for x, y in points], radius)


def painted(image: Labelled, allowed: np.ndarray, rng: np.random.Generator) -> PaintedScan:
    picture, mask = image
    regions = ((label, (mask == value) & allowed) for value, label in enumerate(LABELS))
    return PaintedScan(picture, [s for each in regions for s in random_strokes(*each, rng)])


def left_half(mask: np.ndarray) -> np.ndarray:
    return np.broadcast_to(np.arange(mask.shape[1]) < mask.shape[1] // 2, mask.shape)


def overlap(model: PaintedModel | None, image: Labelled, scored: np.ndarray) -> tuple[int, int]:
    """The intersection and the union. With no void to paint, there is no model to find any."""
    truth = image[1] == LABELS.index("void")
    found = model.segment(image[0]).classes != SOUND if model else np.zeros_like(truth)
    return int((found & truth)[scored].sum()), int((found | truth)[scored].sum())


def report(title: str, overlaps: np.ndarray) -> None:
    """Of shape seeds x images x 2."""
    pooled = overlaps[..., 0].sum(axis=1) / overlaps[..., 1].sum(axis=1)
    each = overlaps[..., 0] / overlaps[..., 1]
    print(
        f"{title}: void IoU {pooled.mean():.3f} (seeds {pooled.min():.3f} to {pooled.max():.3f});"
        f" by image, mean {each.mean():.3f} and median {np.median(each):.3f}"
    )


def accuracy(images: list[Labelled], seeds: int) -> None:
    own, common = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        rng = np.random.default_rng(seed)
        scans = [painted(image, left_half(image[1]), rng) for image in images]
        models = [teach([s]) if s.strokes[-1].label == "void" else None for s in scans]
        own.append([overlap(m, each, ~left_half(each[1])) for m, each in zip(models, images)])
        if not common:
            model = teach(scans)
            common.append([overlap(model, each, ~left_half(each[1])) for each in images])
    report("A model for each image", np.array(own))
    report("One model for all (first seed)", np.array(common))


def speed(image: Labelled) -> None:
    scan = painted(image, left_half(image[1]), np.random.default_rng(FIRST_SEED))
    start = time.perf_counter()
    lesson = lesson_of([scan])
    model, errors = lesson.model(), lesson.errors
    print(f"Teaching one image: {time.perf_counter() - start:.2f} s; {errors}")
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder))
        inspector = PaintedInspector(Path(folder))
    for side in (200, 1000):
        radiograph = Radiograph(np.tile(image[0].grey, (2, 2))[100:, 100:][:side, :side].copy())
        times = []
        for _ in range(5):
            start = time.perf_counter()
            inspector.inspect(radiograph)
            times.append(time.perf_counter() - start)
        print(f"Inspecting {side} x {side}: {statistics.median(times):.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="0 measures only the time")
    seeds = parser.parse_args().seeds
    images = labelled_images()
    speed(images[0])
    if seeds:
        accuracy(images, seeds)
