import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.detections import Detections
from dataset_gen.simulate.dice import Dice
from xray_detect.models.card import Preprocessing, read_card
from xray_detect.models.checkpoint import load_model
from xray_detect.training import learner
from xray_detect.training.datasets import Augmentation, DatasetTiles, PreparedImage

QUICK = [
    "trainer.max_steps=2",
    "task.batch_size=2",
    "task.tile_px=160",
    "data.simulated_val_images=1",
]


def weights(model):
    return load_model(model)[0].network.state_dict()


def test_a_run_in_fp32_multiplies_nothing_in_bf16(cli, tiny, tmp_path):
    """A processor without bf16 emulates it, which made Muon's update most of a step."""
    with torch.profiler.profile(record_shapes=True) as profile:
        run = cli(
            "train", *tiny("detect"), "optimizer=muon", "trainer.max_steps=1", f"out={tmp_path}"
        )
    products = [event for event in profile.events() if event.name == "aten::addmm"]
    assert run.status == 0 and len(products) > 100
    assert {event.input_dtypes[1] for event in products} == {"float"}


def test_an_interrupted_run_ends_as_an_unbroken_one(cli, tmp_path, monkeypatch):
    settings = ["train", "source=shipped", "scenario=freeze", *QUICK[1:], "trainer.max_steps=5"]
    settings.append("trainer.checkpoint_every=2")
    assert cli(*settings, f"out={tmp_path}/whole").status == 0
    steps, real_step = [], learner.Learner.training_step

    def interrupted_once(self, *arguments):
        steps.append(self.global_step)
        if len(steps) == 4:
            raise OSError("power cut")
        return real_step(self, *arguments)

    monkeypatch.setattr(learner.Learner, "training_step", interrupted_once)
    assert [cli(*settings, f"out={tmp_path}/broken").status for _ in range(3)] == [1, 0, 0]
    assert steps == [0, 1, 2, 3, 2, 3, 4]
    whole, broken = weights(tmp_path / "whole"), weights(tmp_path / "broken")
    assert all(torch.equal(whole[key], broken[key]) for key in whole)
    shipped = weights(None)
    frozen = [key for key in shipped if ".body.bn1." in key or ".body.blocks.1." in key]
    assert frozen and all(torch.equal(shipped[key], broken[key]) for key in frozen)
    assert "other settings" in cli(*settings, "seed=5", f"out={tmp_path}/broken").err


def test_own_classes_keep_their_ids(cli, simulated_dataset, tmp_path):
    data = shutil.copytree(simulated_dataset, tmp_path / "my data (1)")
    coco = json.loads((data / "annotations.json").read_text())
    coco["categories"] = [{"id": 40, "name": "other part"}, {"id": 0, "name": "capacitor"}]
    for annotation in coco["annotations"]:
        annotation["category_id"] = 0 if annotation["category_id"] == 2 else 40
    (data / "annotations.json").write_text(json.dumps(coco))
    run = tmp_path / "run"
    assert cli("train", "source=shipped", f"data.path={data}", *QUICK, f"out={run}").status == 0
    assert read_card(run).categories == {"other part": 40, "capacitor": 0}
    assert cli("label", data / "images", "--model", run, "--out", tmp_path / "out").status == 0
    found = json.loads((tmp_path / "out/annotations.json").read_text())["annotations"]
    assert 0 in {annotation["category_id"] for annotation in found}  # capacitors carried over


@pytest.mark.parametrize("head", ["compact", "stock"])
def test_another_backbone_trains_from_scratch(cli, tiny, tmp_path, head):
    settings = ["scenario=scratch", "backbone=test_resnet", f"task.head={head}"]
    settings += ["trainer.max_steps=1", "task.batch_size=1", "data.val_share=0"]
    result = cli("train", *tiny("detect"), *settings, f"out={tmp_path}")
    assert result.status == 0, result.err
    model, card = load_model(tmp_path)
    assert (card.architecture.backbone, card.architecture.head) == ("test_resnet", head)
    boxes, scores = model.network(torch.rand(1, 1, 64, 64) * 255)
    assert scores.shape == (len(boxes), 2)


def test_the_surveyor_trains_and_the_detector_stays(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("xray_detect.training.surveying._VALIDATION_PATCHES", 8)
    result = cli("train", "task=survey", "source=shipped", *QUICK[:2], f"out={tmp_path}")
    assert result.status == 0, result.err
    before, after = (load_model(model)[0].state_dict() for model in (None, tmp_path))
    changed = {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}
    assert changed == {"surveyor"}


@pytest.mark.parametrize(
    ("setting", "status", "cause"),
    [
        ("trainer.steps=3", 2, "trainer.steps"),
        ("trainer.max_steps=0", 2, "whole number"),
        ("scenario=melt", 2, "finetune"),
        ("backbone=resnet19", 1, "no such model"),
        ("data.path=nowhere", 1, "nowhere"),
        ("source=nowhere", 1, "no model here"),
        ("task=classify", 2, "needs data.path"),
        ("experiment=study", 2, "add -m"),
    ],
)
def test_wrong_settings_are_named(cli, tmp_path, setting, status, cause):
    result = cli("train", setting, f"out={tmp_path}/run")
    assert result.status == status
    assert cause in result.err
    assert not (tmp_path / "run").exists()


@pytest.fixture(scope="module")
def one_dark_part(tmp_path_factory):
    pixels = np.full((300, 420), 255, np.uint8)
    pixels[100:130, 200:290] = 0
    np.save(path := tmp_path_factory.mktemp("tiles") / "image.npy", pixels)
    return PreparedImage(path, Detections.of([(200, 100, 290, 130)], ["capacitor"]))


@given(st.integers(0, 1000))
def test_boxes_follow_the_pixels_through_augmentation(one_dark_part, seed):
    tiles = DatasetTiles([one_dark_part], Preprocessing(), Augmentation(True, 1.5, {}))
    pixels, parts = tiles.tile(0, 0, 256, Dice(seed))
    assert max(pixels.shape) <= 256
    ys, xs = np.nonzero(pixels < 128)
    if len(xs):
        dark = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
        assert parts.boxes_xyxy_px[0] == pytest.approx(dark, abs=1)
