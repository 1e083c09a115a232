"""A lab's own joints, from a dataset that `annotate` made. All are good unless they are listed."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from dataset_gen.designs import read_design
from dataset_gen.errors import InputError
from dataset_gen.manifest import read_manifest
from dataset_gen.simulate.scene import SIDES
from dataset_gen.terminals import Terminals
from xray_detect.evaluation.samples import read_sample
from xray_detect.inference.joint_views import JointViews, Sampler
from xray_detect.models.joint_layout import FLAGS, VIEW_PX
from xray_detect.training.joint_examples import LABEL_NAMES, Examples
from xray_detect.training.splits import Sample

BadJoints = Mapping[str, Mapping[tuple[str, str], str]]  # by image, and reference and pin: the kind

UNUSUAL = LABEL_NAMES.index("unusual")
_KNOWN_LABELS = {"solder_factor": 0.0, "solder_ball_mm": 0.0} | dict.fromkeys(FLAGS, 0.0)
_GOOD = np.array(
    [np.nan if name == "hidden" else _KNOWN_LABELS.get(name, np.nan) for name in LABEL_NAMES], "f4"
)
_GOOD_SPREAD = 0.3  # of the solder, in doublings: good joints are not all nominal
_BAD_SHARE = 0.15  # of the draws, however few the bad joints are
_MADE_SHARE = 0.15
_MOST_JOINTS = 30_000  # 25 kB each


def read_bad_joints(path: Path, samples: Sequence[Sample]) -> BadJoints:
    """A table with the columns image, ref and pin, and perhaps kind and verdict."""
    names = [sample.image.file_name for sample in samples]
    bad: dict[str, dict[tuple[str, str], str]] = {}
    for row in read_manifest(path):
        cells = {heading: cell.casefold() for heading, cell in row.columns.items()}
        if cells.get("verdict", "fail") != "fail":
            continue
        given = row.image.as_posix().casefold()
        fitting = [name for name in names if f"/{given}".endswith(f"/{name.casefold()}")]
        if not fitting:
            raise InputError(f"{path}: the dataset has no image {row.image.name}")
        if "ref" not in cells:
            raise InputError(f"{path}: a row for {row.image.name} has nothing under 'ref'")
        joints = bad.setdefault(max(fitting, key=len), {})
        joints[cells["ref"], cells.get("pin", "")] = cells.get("kind", "")
    return bad


def own_examples(samples: Sequence[Sample], bad: BadJoints) -> list[Examples]:
    """One group for each image. Of a large dataset, all bad joints and a share of the good."""
    layout = cache(_layout)
    groups, rng = [], np.random.default_rng(0)
    for sample in samples:
        image = sample.image
        if "registration" not in image.extras:
            raise InputError(
                f"{sample.dataset.folder}: {image.file_name} is not placed on a design, so its"
                " joints are unknown; make the dataset with `xray-detect annotate`"
            )
        views, listed = layout(image.extras["design"]), bad.get(image.file_name, {})
        labels = _labels(views, listed, image.file_name)
        inputs, rows = _in_view(sample, views)
        is_bad = is_defective(labels[rows])
        kept = is_bad | (rng.random(len(rows)) < _MOST_JOINTS / len(samples) / max(len(rows), 1))
        if kept.any():
            groups.append(Examples(inputs[kept], labels[rows[kept]], is_bad[kept].astype(float)))
    bad_count = sum(group.weights.sum() for group in groups)
    extra = _BAD_SHARE * sum(len(group.weights) for group in groups) / max(bad_count, 1)
    return [group._replace(weights=1 + extra * group.weights) for group in groups]


def is_defective(labels: np.ndarray) -> np.ndarray:
    return (labels[:, [LABEL_NAMES.index(flag) for flag in FLAGS]] == 1).any(axis=1)


def _layout(design: str) -> JointViews:
    board = read_design(Path(design))
    parts = [each for each in map(Terminals.of, board.components) if len(each)]
    if not parts:
        raise InputError(f"{design}: no part has a soldered pad")
    return JointViews(board, parts)


def _labels(views: JointViews, listed: Mapping[tuple[str, str], str], image: str) -> np.ndarray:
    labels = np.tile(_GOOD, (len(views.roles), 1))
    refs = np.array([each.part.ref.casefold() for each in views.parts])[views.owners]
    pins = np.array([pad.name.casefold() for each in views.parts for pad in each.pads])
    for (ref, pin), kind in listed.items():
        joints = (refs == ref) & ((pins == pin) | (not pin))
        if not joints.any():
            raise InputError(f"{image}: its design has no joint {ref.upper()} {pin.upper()}")
        labels[joints] = np.nan
        labels[joints, LABEL_NAMES.index(kind) if kind in FLAGS else UNUSUAL] = 1
    return labels


def _in_view(sample: Sample, views: JointViews) -> tuple[np.ndarray, np.ndarray]:
    """The joints of the parts that are fitted, on each copy of the board."""
    image, pixels = sample.image, read_sample(sample.dataset, sample.image).pixels
    copies = image.extras["registration"]["copies"]
    bright, px_per_mm = copies[0]["dense_is_bright"], 1 / image.extras["pixel_size_mm"]
    sampler = Sampler.of_radiograph(pixels, bright, px_per_mm)
    inputs, rows = [], []
    for number, copy in enumerate(copies, 1):
        matrices = {side: np.array(copy[side]) for side in SIDES}
        fitted = {
            attributes.get("ref")
            for attributes in image.parts.attributes
            if attributes.get("panel_copy", 1) == number
        }
        shown = np.flatnonzero(np.array([p.part.ref in fitted for p in views.parts])[views.owners])
        if len(shown):
            centres = views.frames_px(matrices, shown)[:, 0]
            shown = shown[((centres > 0) & (centres < pixels.shape[::-1])).all(axis=1)]
        if len(shown):
            inputs.append(views.inputs(sampler, matrices, shown).astype(np.float16))
            rows.append(shown)
    return (
        (np.concatenate(inputs), np.concatenate(rows)) if rows else (np.zeros(0), np.zeros(0, int))
    )


def with_made_defects(
    views: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Spoils some good joints, or a network could learn that whatever is real is good."""
    good = ~is_defective(labels)
    labels[good, LABEL_NAMES.index("solder_factor")] = rng.normal(0, _GOOD_SPREAD, good.sum())
    ys, xs = np.ogrid[:VIEW_PX, :VIEW_PX]
    for row in np.flatnonzero(good & (rng.random(len(good)) < _MADE_SHARE)):
        picture = views[row, 0].astype(np.float32)
        dark, bright = np.percentile(picture, (3, 85))
        wiped = rng.random() < 0.5  # solder goes from the pad, or comes to its rim
        off_centre = rng.normal(0, 1.5, 2) if wiped else rng.uniform(5, 9) * _any_way(rng)
        (x, y), (width, height) = VIEW_PX / 2 + off_centre, rng.uniform(4, 9, 2) - 2 * (not wiped)
        patch = np.exp(-((((xs - x) / width) ** 2 + ((ys - y) / height) ** 2) ** 2))
        change = patch * rng.uniform(0.7, 1) * ((bright if wiped else dark) - picture)
        if abs(change).max() > 0.5 * (bright - dark):  # otherwise it was like that already
            views[row, 1] += 2 * change * views[row, 1].any()
            views[row, 0] += change
            labels[row] = np.where(np.arange(len(LABEL_NAMES)) == UNUSUAL, 1, np.nan)
    return views, labels


def _any_way(rng: np.random.Generator) -> np.ndarray:
    direction = rng.normal(size=2)
    return direction / np.linalg.norm(direction)
