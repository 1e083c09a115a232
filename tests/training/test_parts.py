import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.coco import read_coco
from xray_detect.models.card import read_card
from xray_detect.training.crops import CropBatches, Crops
from xray_detect.training.datasets import Augmentation
from xray_detect.training.record import read_record
from xray_detect.training.splits import subset

LEARNING = ["scenario=truncate", "augmentation=flips", "optimizer.lr=0.01"]


def test_a_classifier_learns_from_folders_and_labels_either_polarity(
    cli, tiny, shapes, unseen_shapes, tmp_path
):
    crops, run = tmp_path / "crops", tmp_path / "run"
    assert cli("convert", shapes, "--to", "crops", "--out", crops).status == 0
    data = [f"data.path={crops}", f"data.test={unseen_shapes}"]
    result = cli("train", *tiny(), *LEARNING, *data, "trainer.max_steps=50", f"out={run}")
    assert result.status == 0, result.err
    assert read_record(run).metrics["test_accuracy"] == 1
    assert "F1 1.000" in cli("evaluate", unseen_shapes, "--model", run, "--out", run).out

    ring = cv2.imread(str(next((crops / "ring").iterdir())), cv2.IMREAD_GRAYSCALE)
    (tmp_path / "new").mkdir()
    for name, pixels in {"plain": ring, "deep negative": (~ring).astype("u2") * 200}.items():
        cv2.imwrite(str(tmp_path / "new" / f"{name}.png"), pixels)
    assert cli("label", tmp_path / "new", "--model", run, "--out", tmp_path / "out").status == 0
    first, second = (image.parts for image in read_coco(tmp_path / "out").images)
    assert [*first.class_names, *second.class_names] == ["ring", "ring"]
    assert first.scores == pytest.approx(second.scores, abs=0.02)
    assert "classify only" in cli("train", *tiny("localize"), data[0], f"out={run}2").err


def test_a_localizer_learns_and_evaluate_agrees_with_its_test(cli, tiny, unseen_shapes, tmp_path):
    settings = [*LEARNING, f"data.test={unseen_shapes}", "trainer.max_steps=120", f"out={tmp_path}"]
    assert cli("train", *tiny("localize"), *settings).status == 0
    assert read_card(tmp_path).categories == {"ring": 7, "bar": 0}
    metrics = read_record(tmp_path).metrics
    assert metrics["test_mean_iou"] > 0.6
    assert cli("evaluate", unseen_shapes, "--model", tmp_path, "--out", tmp_path).status == 0
    recall = json.loads((tmp_path / "evaluation.json").read_text())["overall"]["recall"]
    assert recall == pytest.approx(metrics["test_accuracy"], abs=1e-3)


@pytest.fixture(scope="module")
def one_crop(tmp_path_factory):
    pictures = np.full((1, 1, 64, 64), 255, np.uint8)
    pictures[..., 8:24, 16:56] = 0
    np.save(path := tmp_path_factory.mktemp("crops") / "crops.npy", pictures)
    return Crops(path, np.arange(1), np.array(["a"]), np.float32([[16, 8, 56, 24]]) / 64)


@given(st.integers(0, 1000))
def test_a_box_follows_its_crop_through_augmentation(one_crop, step):
    pictures, (_, boxes) = CropBatches(one_crop, ["a"], Augmentation(True, 1.5, {}), 1, 0)[step]
    ys, xs = np.nonzero(pictures[0, 0].numpy() < 128)
    dark = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
    assert (boxes[0] * 64).tolist() == pytest.approx(dark, abs=1)


@given(st.lists(st.sampled_from("abc")), st.floats(0.01, 1), st.floats(0.01, 1))
def test_less_data_is_part_of_more_and_keeps_every_class(names, first, second):
    groups = np.array(names, str)
    fewer, more = (subset(groups, fraction) for fraction in sorted((first, second)))
    assert set(fewer) <= set(more)
    assert set(groups[fewer]) == set(names)
