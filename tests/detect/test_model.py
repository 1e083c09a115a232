import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from torchvision.ops import roi_align

from dataset_gen.coco import read_coco
from dataset_gen.radiograph import Radiograph
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from dataset_gen.simulate.solder_close_ups.pads import die_attach, leadless_pad
from dataset_gen.window import to_8_bit
from xray_detect.evaluation.matching import match
from xray_detect.inference.labeller import Labeller
from xray_detect.inference.openvino_engine import ov
from xray_detect.inference.torch_engine import TorchEngine
from xray_detect.models.roi_pooling import pool
from xray_detect.resources import shipped


def f1(truth, found):
    return 2 * match(truth, found).right.sum() / (len(truth) + len(found))


@pytest.fixture(scope="module")
def labeller():
    return Labeller(engine="openvino")


def picture(px_per_mm):
    rng = np.random.default_rng(12)
    return simulate(random_board(rng, (44, 34), bare_share=0), rng, px_per_mm)


def test_pooling_is_torchvisions_roi_align():
    torch.manual_seed(0)
    maps, numbers = torch.randn(2, 5, 12, 16), torch.randint(2, (30,))
    starts = torch.rand(30, 2) * 50
    boxes = torch.cat([starts, starts + 1 + torch.rand(30, 2) * 40], dim=1)
    expected = roi_align(maps, torch.cat([numbers[:, None], boxes], dim=1), 3, 1 / 8, 1, True)
    pooled = pool(maps.permute(0, 2, 3, 1), boxes, numbers, 3, 8)
    torch.testing.assert_close(pooled, expected.permute(0, 2, 3, 1).flatten(1))


@pytest.mark.parametrize(("px_per_mm", "negative"), [(11, False), (16, True), (45, True)])
def test_scale_polarity_and_parts_are_found_unaided(labeller, px_per_mm, negative):
    truth = picture(px_per_mm)
    result = labeller.label(Radiograph(255 - truth.pixels if negative else truth.pixels))
    assert (result.status, result.dense_is_bright) == ("labelled", negative)
    assert 1 / result.pixel_size_mm == pytest.approx(px_per_mm, rel=0.3)
    assert f1(truth.parts, result.parts) > 0.7


def test_a_negative_gives_the_very_same_boxes(labeller):
    pixels = to_8_bit(picture(37).pixels)
    first, second = (labeller.label(Radiograph(each)) for each in (pixels, ~pixels))
    assert first.dense_is_bright != second.dense_is_bright
    assert first.pixel_size_mm == second.pixel_size_mm
    np.testing.assert_array_equal(first.parts.boxes_xyxy_px, second.parts.boxes_xyxy_px)


def test_voids_are_not_taken_for_the_balls_of_a_negative(labeller):
    dice = Dice("voided pads")
    pads = [make(dice).picture(384, dice).pixels for make in (leadless_pad, die_attach) * 10]
    assert sum(labeller.label(Radiograph(pad)).dense_is_bright for pad in pads) <= 2


def test_the_engines_agree(labeller):
    radiograph = Radiograph(picture(14).pixels)
    reference = Labeller(engine="torch").label(radiograph).parts
    assert f1(reference, labeller.label(radiograph).parts) > 0.96


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 200)])
def test_an_empty_image_of_any_shape_has_no_boxes(labeller, shape):
    assert not len(labeller.label(Radiograph(np.zeros(shape, np.uint16))).parts)


def test_a_page_of_text_is_unsuitable(labeller):
    page = np.full((600, 800), 255, np.uint8)
    for line in range(20):
        cv2.putText(page, f"Lot {line * 37}: the quick brown fox", (20, 30 + 28 * line), 0, 0.7, 0)
    assert labeller.label(Radiograph(page)).status == "unsuitable"


def test_the_onnx_export_answers_as_torch_does(cli, tmp_path):
    assert cli("export", "--out", tmp_path).status == 0
    pixels = np.ascontiguousarray(picture(14).pixels[64:384, 64:512])
    exported = ov.compile_model(
        tmp_path / "detector.onnx", "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    boxes, scores = exported(pixels[None, None].astype("f4")).to_tuple()
    expected_boxes, expected_scores = TorchEngine.load(None, None).detect(pixels)
    assert len(boxes) > 10
    np.testing.assert_allclose(boxes, expected_boxes, atol=0.05)
    np.testing.assert_allclose(scores, expected_scores, atol=0.005)


def test_warm_labelling_imports_neither_torch_nor_telemetry(labeller):
    code = (
        "import sys; from xray_detect.inference.labeller import Labeller;"
        "Labeller(engine='openvino');"
        "print([name for name in ('torch', 'openvino_telemetry') if sys.modules.get(name)])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_damaged_or_later_model_is_refused(cli, tmp_path):
    model = shutil.copytree(shipped("checkpoints"), tmp_path / "model")
    (model / "model.safetensors").write_bytes(b"cut")
    assert "damaged" in cli("export", "--model", model, "--out", tmp_path).err
    (model / "model.json").write_text(json.dumps({"format_version": 99}))
    assert "upgrade" in cli("export", "--model", model, "--out", tmp_path).err


def test_the_shipped_model_is_small_and_saw_only_procedural_boards(labeller):
    assert (shipped("checkpoints") / "model.safetensors").stat().st_size < 16e6
    assert {run["data"] for run in labeller.card.provenance["runs"]} == {"procedural boards"}


def test_label_writes_scored_boxes_and_names_a_bad_file(cli, simulated_dataset, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    inputs = simulated_dataset / "images", tmp_path / "broken.png"
    result = cli("label", *inputs, "--out", tmp_path / "out")
    assert result.status == 1
    assert "broken.png" in result.err
    truths, found = (read_coco(path).images for path in (simulated_dataset, tmp_path / "out"))
    assert [image.file_name for image in found] == [image.file_name for image in truths]
    assert np.median([f1(t.parts, f.parts) for t, f in zip(truths, found) if len(t.parts)]) > 0.6


def test_a_turned_file_gives_the_same_parts(labeller):
    pixels = picture(14).pixels
    first, turned = (labeller.label(Radiograph(p)).parts for p in (pixels, pixels.T.copy()))
    assert first.class_names.tolist() == turned.class_names.tolist()
    np.testing.assert_allclose(first.boxes_xyxy_px, turned.boxes_xyxy_px[:, [1, 0, 3, 2]])


@pytest.mark.parametrize(("board", "least_f1"), [("ulx3s", 0.84), ("handheld", 0.8)])
def test_real_boards_are_labelled(cli, shared, tmp_path, board, least_f1):
    folder = shared / "radiographs" / board
    assert cli("label", folder / "images", "--out", tmp_path).status == 0
    judge = [sys.executable, shared / "score.py", tmp_path / "annotations.json"]
    rows = subprocess.check_output([*judge, *(folder / "labels").iterdir()], text=True)
    assert float(rows.splitlines()[-1].split("f1")[1].split()[0]) >= least_f1
