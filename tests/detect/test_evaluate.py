import json
import shutil

import numpy as np
import pytest

from dataset_gen.detections import Detections
from xray_detect.evaluation.calibration import calibrate
from xray_detect.evaluation.matching import match
from xray_detect.evaluation.metrics import average_precision
from xray_detect.inference.labeller import calibrated


def row_of_boxes(count):
    return np.arange(count)[:, None] * [20, 0, 20, 0] + [0, 0, 10, 10]


def test_average_precision_has_no_cap():
    parts = Detections.of(row_of_boxes(300), ["a"] * 300, np.linspace(0.9, 0.5, 300))
    assert average_precision([parts], [parts], ["a"]).ap == pytest.approx(1)
    half = average_precision([parts], [parts[:150]], ["a", "b"])
    assert half.ap50 == pytest.approx(51 / 101)  # of COCO's 101 recall levels
    assert np.isnan(half.ap50_by_class["b"])


def test_matching_tells_right_confused_false_and_excused_apart():
    truth = Detections.of(row_of_boxes(3), ["a", "a", "a"], ignored=[0, 0, 1])
    found = Detections.of(
        row_of_boxes(4)[[0, 0, 1, 2, 3]], list("aabaa"), [0.6, 0.9, 0.8, 0.7, 0.5]
    )
    matches = match(truth, found)
    assert matches.truth_rows.tolist() == [-1, 0, 1, -1, -1]
    assert matches.right.tolist() == [False, True, False, False, False]
    assert matches.counted.tolist() == [True, True, True, False, True]


def test_calibration_recovers_the_true_chances():
    rng = np.random.default_rng(0)
    scores, boxes = rng.uniform(0.05, 0.95, 2000), row_of_boxes(2000)
    found = Detections.of(boxes, ["a"] * 2000, scores)
    truth = found[rng.random(2000) < calibrated(scores, (2, -1))]
    assert calibrate([truth], [found]).slope_and_offset == pytest.approx((2, -1), abs=0.2)


def test_evaluate_writes_a_page_and_keeps_names_as_text(cli, simulated_dataset, tmp_path):
    data = shutil.copytree(simulated_dataset, tmp_path / "data")
    coco = json.loads((data / "annotations.json").read_text())
    coco["categories"][0]["name"] = "<script>"
    (data / "annotations.json").write_text(json.dumps(coco))
    (data / "images" / coco["images"][0]["file_name"]).unlink()
    result = cli("evaluate", data, "--out", tmp_path)
    assert result.status == 1
    assert coco["images"][0]["file_name"] in result.err
    numbers = json.loads((tmp_path / "evaluation.json").read_text())
    counted = [a for a in coco["annotations"] if a["image_id"] > 1 and not a["iscrowd"]]
    assert numbers["overall"]["parts"] == len(counted)
    assert numbers["classes"]["<script>"]["recall"] == 0
    assert numbers["classes"]["capacitor"]["f1"] > 0.6
    page = (tmp_path / "evaluation.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "data:image/jpeg" in page
