import json
import shutil

import cv2
import numpy as np
import pytest

from dataset_gen.datasets import read_dataset

LINE = "1 0.25 0.5 0.3 0.2\n"  # on 100 x 50 px, the box (10, 20) to (40, 30)
YAML = "names: [ring, bar]\n"


def coco(file_name, categories=(("ring", ""), ("bar", "")), first_id=1, more_images=()):
    listed = [
        {"id": number, "name": name, "supercategory": head}
        for number, (name, head) in enumerate(categories, first_id)
    ]
    annotation = {"id": 0, "image_id": 0, "category_id": listed[-1]["id"], "bbox": [10, 20, 30, 10]}
    images = [{"id": 0, "file_name": file_name, "width": 100, "height": 50}, *more_images]
    return json.dumps({"images": images, "categories": listed, "annotations": [annotation]})


ROBOFLOW = coco("a.png", [("parts", "none"), ("ring", "parts"), ("bar", "parts")], first_id=0)
UNLABELLED = {"id": 1, "file_name": "images/b.png", "width": None, "height": None}
# Each layout's files, where None is an image, and the splits of its images.
LAYOUTS = {
    "CVAT": (
        {"annotations/instances_default.json": coco("a.png"), "images/default/a.png": None},
        [None],
    ),
    "CVAT in subsets": (
        {f"annotations/instances_{name}.json": coco("a.png") for name in ("Train", "Validation")}
        | {"images/Train/a.png": None, "images/Validation/a.png": None},
        ["train", "val"],
    ),
    "Roboflow": (
        {f"{name}/_annotations.coco.json": ROBOFLOW for name in ("test", "train", "valid")}
        | {f"{name}/a.png": None for name in ("test", "train", "valid")},
        ["test", "train", "val"],
    ),
    "Label Studio": (
        {
            "result.json": coco(
                r"..\..\media\upload\4\a.png", first_id=0, more_images=[UNLABELLED]
            ),
            "images/a.png": None,
        },
        [None],
    ),
    "Ultralytics": (
        {"data.yaml": "path: /gone\ntrain: images/t\nval: images/t\nnames: {0: ring, 1: bar}"}
        | {"images/t/a.png": None, "labels/t/a.txt": LINE},
        ["train"],
    ),
    "Roboflow YOLO, with an outline": (
        {"data.yaml": f"train: ../train/images\nval: ../valid/images\ntest: ../test/images\n{YAML}"}
        | {"train/images/a.b.png": None, "train/labels/a.b.txt": LINE}
        | {"valid/images/a.png": None, "valid/labels/a.txt": "1 .1 .4 .4 .4 .2 .6"},
        ["train", "val"],
    ),
    "Label Studio YOLO": (
        {"classes.txt": "ring\r\nbar\r\n", "images/a.png": None, "labels/a.txt": LINE},
        [None],
    ),
    "labelImg": (
        {"train/classes.txt": "ring\nbar\n", "train/a.png": None, "train/a.txt": LINE}
        | {"valid/a.png": None, "valid/a.txt": LINE},
        ["train", "val"],
    ),
    "CVAT YOLO": (
        {"obj.names": "ring\nbar\n", "obj_train_data/a.png": None, "obj_train_data/a.txt": LINE},
        ["train"],
    ),
    "CVAT Ultralytics": (
        {"data.yaml": f"path: .\ntrain: train.txt\n{YAML}", "train.txt": "data/images/train/a.png"}
        | {"images/train/a.png": None, "labels/train/a.txt": LINE},
        ["train"],
    ),
}


def write(folder, files):
    for number, (name, text) in enumerate(files.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            cv2.imwrite(str(folder / name), np.full((50, 100), number, np.uint8))
        else:
            (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_tools_datasets_load_as_they_are(tmp_path, layout):
    files, splits = LAYOUTS[layout]
    dataset = read_dataset(write(tmp_path, files))
    assert list(dataset.categories) == ["ring", "bar"]
    assert [image.extras.get("split") for image in dataset.images] == splits
    assert len({dataset.path_of(image) for image in dataset.images}) == len(splits)
    for image in dataset.images:
        assert image.parts.class_names.tolist() == ["bar"]
        assert image.parts.boxes_xyxy_px[0] == pytest.approx((10, 20, 40, 30))


def one_image(annotations):
    return {"annotations.json": annotations, "a.png": None}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.png": None}, "no labels for a.png"),
        ({"annotations.json": coco("a.png")}, "1 of 1 images"),
        (one_image(coco("a.png").replace("10, 20, 30, 10", "0.1, 0.2, 0.3, 0.1")), "in pixels"),
        (one_image(coco("a.png").replace("10, 20", "110, 20")), "outside the image"),
        (one_image(coco("a.png").replace("100", "200")), "resized or turned"),
        (one_image(coco("a.png").replace('"width', '"split": "spare", "width')), "'spare'"),
        ({"classes.txt": "ring", "a.png": None, "a.txt": LINE}, "a.txt, line 1"),
        ({"classes.txt": "ring", "a.png": None, "a.txt": "0 25 25 30 10"}, "shares of the image"),
        ({"classes.txt": "ring", "a.png": None}, "no part is labelled"),
        ({"data.yaml": "train: images"}, "class `names`"),
    ],
)
def test_a_broken_dataset_is_explained_before_training(cli, tiny, tmp_path, files, cause):
    data = write(tmp_path / "data", files)
    result = cli("train", *tiny(), f"data.path={data}", f"out={tmp_path}/run")
    assert result.status == 1
    assert cause in result.err
    assert not (tmp_path / "run").exists()


def test_a_training_image_is_no_test_and_changed_data_is_noticed(cli, tiny, shapes, tmp_path):
    copy = shutil.copytree(shapes, tmp_path / "copy")
    assert "is a training image" in cli("train", *tiny(), f"data.test={copy}", f"out={copy}/r").err
    run = ["train", *tiny(), f"data.path={copy}", f"out={tmp_path}/run"]
    assert cli(*run).status == 0
    shutil.copy(copy / "images/1.png", copy / "images/0.png")
    assert "the data has changed" in cli(*run).err
