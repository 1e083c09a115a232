import json

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

from dataset_gen.coco import CocoImage, read_coco, write_coco
from dataset_gen.detections import Detections
from dataset_gen.export.splits import split_images

PARTS = Detections.of(
    [(20, 10, 60, 30), (100, 50, 120, 90), (195, 0, 200, 10)],
    ["a/b: c", "led", "led"],
    ignored=[False, False, True],
    attributes=[{"ref": "C1"}, {"ref": "D1"}, {"ref": "D2"}],
)


@pytest.fixture
def dataset(tmp_path):
    """Two 16-bit images of each of four boards; D1 is the only dark thing."""
    pixels = np.full((100, 200), 3000, np.uint16)
    pixels[50:90, 100:120] = 500
    images = []
    for name in (f"{board}/{view}.png" for board in "abcd" for view in "12"):
        (tmp_path / "in/images" / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / "in/images" / name), pixels)
        images.append(CocoImage(name, 200, 100, PARTS, {"board": name[0], "lot": "one"}))
    write_coco(tmp_path / "in/annotations.json", {"led": 7, "a/b: c": 0}, images)
    return tmp_path / "in"


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.integers(0, 99))
def test_a_split_loses_no_image_and_divides_no_board(boards, seed):
    images = [CocoImage(f"{n}.png", 1, 1, PARTS, {"board": b}) for n, b in enumerate(boards)]
    splits = split_images(images, {"val": 0.15, "train": 0.7, "test": 0.15}, seed)
    held = [{image.extras["board"] for image in each} for each in splits.values()]
    assert sum(map(len, splits.values())) == len(images)
    assert sum(map(len, held)) == len(set(boards))
    assert splits["train"]
    assert sum(map(bool, held)) == min(3, len(set(boards)))


def test_shares_are_met_and_a_seed_repeats_in_any_order():
    images = [CocoImage(f"{n}.png", 1, 1, PARTS) for n in range(100)]
    first, again, other = (
        {image.file_name for image in split_images(given, {"train": 80, "val": 20}, seed)["val"]}
        for given, seed in ((images, 0), (images[::-1], 0), (images, 1))
    )
    assert len(first) == 20
    assert first == again != other


def test_a_split_copy_stands_alone_and_its_splits_are_kept(cli, dataset, tmp_path):
    assert cli("convert", dataset, "--split", "75/25", "--out", tmp_path / "out").status == 0
    val = COCO(tmp_path / "out/val.json")
    assert len(val.imgs) == 2
    assert len({image["board"] for image in val.imgs.values()}) == 1
    copy = read_coco(tmp_path / "out")
    assert all(copy.path_of(image).is_relative_to(tmp_path / "out") for image in copy.images)

    cli("convert", tmp_path / "out", "--to", "yolo", "--out", tmp_path / "yolo", "--seed", 5)
    boards = {path.name[0] for path in (tmp_path / "yolo/images/val").iterdir()}
    assert boards == {image["board"] for image in val.imgs.values()}


def test_yolo_has_centres_and_sizes_as_shares(cli, dataset, tmp_path):
    assert cli("convert", dataset, "--to", "yolo", "--out", tmp_path / "out").status == 0
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text()) == {
        "train": "images/train",
        "val": "images/val",
        "names": {0: "a/b: c", 1: "led"},
    }
    labels = sorted((tmp_path / "out/labels").glob("*/*.txt"))
    assert len(labels) == 8
    expected = np.array([[0, 0.2, 0.2, 0.2, 0.2], [1, 0.55, 0.7, 0.1, 0.4]])
    assert np.loadtxt(labels[0]) == pytest.approx(expected)
    picture = tmp_path / "out/images" / labels[0].parent.name / f"{labels[0].stem}.png"
    assert np.unique(cv2.imread(str(picture), cv2.IMREAD_UNCHANGED)).tolist() == [0, 255]


def test_crops_lie_in_class_folders_and_show_their_part(cli, dataset, tmp_path):
    assert cli("convert", dataset, "--to", "crops", "--out", tmp_path / "out").status == 0
    entries = list(map(json.loads, (tmp_path / "out/crops.jsonl").read_text().splitlines()))
    assert len(entries) == len(list((tmp_path / "out").glob("*/*.png"))) == 16
    entry = next(entry for entry in entries if entry["attributes"]["ref"] == "D1")
    assert entry["file_name"].startswith("led/")
    crop = cv2.imread(str(tmp_path / "out" / entry["file_name"]), cv2.IMREAD_UNCHANGED)
    assert crop.shape == (52, 32)
    assert (crop == 0).sum() == 20 * 40


@pytest.mark.parametrize("form", ["coco", "crops", "yolo"])
def test_a_missing_image_is_named_and_the_rest_is_written(cli, dataset, tmp_path, form):
    (dataset / "images/b/1.png").unlink()
    result = cli("convert", dataset, "--to", form, "--out", tmp_path / "out", "--split", "1/0")
    assert result.status == 1
    assert "b/1.png" in result.err
    assert "train: 7 images, 14 parts" in result.out


@pytest.mark.parametrize("form", ["coco", "crops", "yolo"])
def test_a_file_name_leads_nothing_out_of_the_folder(cli, dataset, tmp_path, form):
    image = CocoImage("../../in/images/a/1.png", 200, 100, PARTS)
    write_coco(dataset / "annotations.json", {"led": 1, "a/b: c": 2}, [image])
    out = tmp_path / "deep/out"
    assert cli("convert", dataset, "--to", form, "--out", out).status == 0
    assert list(out.parent.iterdir()) == [out]
    assert list(out.rglob("*.png"))


def test_an_empty_split_is_pointed_out(cli, dataset, tmp_path):
    result = cli("convert", dataset, "--split", "80/20", "--by", "lot", "--out", tmp_path / "out")
    assert "'val' is empty" in result.err


@pytest.mark.parametrize("options", [("--split", "80"), ("--split", "0/1"), ("--by", "serail")])
def test_wrong_usage_writes_nothing(cli, dataset, tmp_path, options):
    assert cli("convert", dataset, "--out", tmp_path / "out", *options).status == 2
    assert not (tmp_path / "out").exists()


def test_a_dataset_is_not_converted_onto_itself(cli, dataset):
    before = (dataset / "annotations.json").read_bytes()
    assert cli("convert", dataset, "--split", "1/1", "--out", dataset).status == 2
    assert (dataset / "annotations.json").read_bytes() == before
