import cv2
import numpy as np
import pytest
import torch

from dataset_gen.coco import CocoImage, write_coco
from dataset_gen.detections import Detections
from xray_detect.models.card import Architecture, ModelCard
from xray_detect.models.checkpoint import Model, save_model


def write_shapes(folder, count, seed):
    """Dark bars and rings on a light ground, which a tiny network learns in seconds."""
    rng, images = np.random.default_rng(seed), []
    (folder / "images").mkdir(parents=True)
    for number in range(count):
        pixels = rng.integers(190, 215, (128, 160), np.uint8)
        boxes, names = [], ["bar", "ring", "ring", "bar"]
        for name, centre in zip(names, [(40, 32), (120, 32), (40, 96), (120, 96)]):
            (x, y), reach = (centre + rng.integers(-8, 8, 2)).tolist(), int(rng.integers(10, 16))
            if name == "bar":
                pixels[y - reach // 2 : y + reach // 2, x - reach : x + reach] = 40
                boxes.append((x - reach, y - reach // 2, x + reach, y + reach // 2))
            else:
                cv2.circle(pixels, (x, y), reach - 3, 40, 6)
                boxes.append((x - reach, y - reach, x + reach, y + reach))
        cv2.imwrite(str(folder / "images" / f"{number}.png"), pixels)
        images.append(CocoImage(f"{number}.png", 160, 128, Detections.of(boxes, names)))
    write_coco(folder / "annotations.json", {"ring": 7, "bar": 0}, images)
    return folder


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return write_shapes(tmp_path_factory.mktemp("data") / "shapes", 12, seed=0)


@pytest.fixture(scope="session")
def unseen_shapes(tmp_path_factory):
    return write_shapes(tmp_path_factory.mktemp("data") / "unseen", 4, seed=1)


@pytest.fixture(scope="session")
def donor(tmp_path_factory):
    """A tiny detector to transfer from. No value in it is one that a new model would have."""
    card = ModelCard({"bar": 1, "coil": 2}, Architecture("test_efficientnet", "compact", 16, 16))
    torch.manual_seed(99)
    model = Model(card)
    for value in model.state_dict().values():
        if value.is_floating_point():
            value += torch.rand_like(value) * 0.02
    save_model(folder := tmp_path_factory.mktemp("donor"), model, card)
    return folder


@pytest.fixture(scope="session")
def tiny(shapes, donor):
    """The overrides of a short run of a task."""

    def overrides(task="classify"):
        sizes = ["task.tile_px=64", "task.batch_size=2", "data.survey=false"]
        return [
            f"task={task}",
            *(sizes if task == "detect" else ["task.crop_px=32", "task.batch_size=8"]),
            *(f"data.path={shapes}", f"source={donor}", "backbone=test_efficientnet"),
            *("trainer.max_steps=4", "trainer.threads=1", "trainer.precision=32-true"),
            *("data.workers=0", "optimizer=adamw", "logger=csv"),
        ]

    return overrides
