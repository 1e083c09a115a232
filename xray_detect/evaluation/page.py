"""An evaluation as one self-contained HTML page, and as JSON."""

import base64
import json
import math
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader

from dataset_gen.atomic import write_atomically
from dataset_gen.window import to_8_bit
from xray_detect.evaluation.evaluate import Evaluation, Outcome, Tally
from xray_detect.evaluation.samples import read_sample

FORMAT_VERSION = 1
_CROP_SIDE_PX = 160
_BOX_BGR = (40, 120, 255)


def figure(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{value:.3f}"


def write_report(result: Evaluation, out: Path) -> Path:
    """Writes `evaluation.json` and `evaluation.html`, and gives the page."""
    numbers = {
        "format_version": FORMAT_VERSION,
        "model": result.model,
        "images": result.image_count,
        "min_score": result.min_score,
        **asdict(result.precision),
        "overall": _tally_fields(result.overall),
        "classes": {name: _tally_fields(tally) for name, tally in result.by_class.items()},
        "failures": result.failures,
    }
    # What could not be measured is NaN here, which JSON spells null.
    portable = json.loads(json.dumps(numbers), parse_constant=lambda _: None)
    write_atomically(out / "evaluation.json", json.dumps(portable, indent=2))
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    templates.filters["figure"] = figure
    page = templates.get_template("evaluation.html").render(result=result, crops=_crops(result))
    write_atomically(out / "evaluation.html", page)
    return out / "evaluation.html"


def _tally_fields(tally: Tally) -> dict[str, float]:
    return tally._asdict() | {"precision": tally.precision, "recall": tally.recall, "f1": tally.f1}


def _crops(result: Evaluation) -> dict[str, list[tuple[Outcome, str]]]:
    """Each of the worst mistakes with its picture. An image is read once for all of its own."""
    mistakes = sorted(
        (m for kind in result.worst.values() for m in kind), key=lambda m: id(m.image)
    )
    pictures: dict[int, str] = {}
    for _, group in groupby(mistakes, key=lambda mistake: id(mistake.image)):
        on_image = list(group)
        pixels = to_8_bit(read_sample(result.dataset, on_image[0].image).pixels)
        pictures |= {id(mistake): _crop(pixels, mistake.box_xyxy_px) for mistake in on_image}
    return {kind: [(m, pictures[id(m)]) for m in worst] for kind, worst in result.worst.items()}


def _crop(pixels: np.ndarray, box_xyxy_px: np.ndarray) -> str:
    corners = box_xyxy_px.reshape(2, 2)
    reach = np.ptp(corners, axis=0).max() * 0.75 + 10
    start = (corners.mean(axis=0) - reach).clip(0, np.array(pixels.shape[::-1]) - 1).astype(int)
    crop = pixels[start[1] :, start[0] :][: int(2 * reach), : int(2 * reach)]
    zoom = _CROP_SIDE_PX / max(crop.shape)
    size = [max(1, round(side * zoom)) for side in crop.shape[::-1]]
    picture = cv2.cvtColor(cv2.resize(crop, size), cv2.COLOR_GRAY2BGR)
    cv2.rectangle(picture, *((corners - start) * zoom).astype(int).tolist(), _BOX_BGR)
    return base64.b64encode(cv2.imencode(".jpg", picture)[1]).decode()
