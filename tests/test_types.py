import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from dataset_gen.atomic import replacing
from dataset_gen.board import Pad
from dataset_gen.coco import CocoImage, read_coco, write_coco
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.geometry import box_ious, placement, transform
from dataset_gen.window import to_8_bit

sizes = st.floats(0.1, 50)
boxes_xywh = st.tuples(st.floats(0, 60), st.floats(0, 60), sizes, sizes)


def test_a_quarter_turn_takes_right_to_up():
    assert transform(placement(10, 20, 90), (1, 0)) == pytest.approx((10, 19))


@given(boxes_xywh, boxes_xywh)
def test_iou_agrees_with_pycocotools(first, second):
    a, b = (np.array([[x, y, x + w, y + h]]) for x, y, w, h in (first, second))
    assert box_ious(a, b) == pytest.approx(
        coco_mask.iou(*np.array([[first], [second]]), [0]), abs=1e-6
    )


@given(sizes, sizes, st.floats(-360, 360))
def test_an_oval_pad_has_the_area_of_a_stadium(width, height, rotation):
    outline = shapely.Polygon(Pad("1", 3, 4, width, height, rotation, "oval").outline_mm())
    short = min(width, height)
    assert outline.area == pytest.approx(width * height - short**2 * (1 - np.pi / 4), rel=0.03)


@pytest.mark.parametrize(
    ("box", "ignored"),
    [
        ((10, 10, 20, 20), [False]),
        ((-5, 10, 5, 20), [False]),
        ((-7, 10, 3, 20), [True]),
        ((-200, -200, 90, 300), [False]),  # a package that fills a close-up
        ((120, 10, 130, 20), []),
    ],
)
def test_slivers_are_ignored(box, ignored):
    assert Detections.of([box], ["bga"]).clipped((0, 0, 100, 100)).ignored.tolist() == ignored


def test_every_depth_gives_the_same_8_bits():
    grey = np.random.default_rng(0).integers(20, 240, (90, 70))
    copies = [(grey * 16).astype("u2"), (grey * 257).astype("u2"), (grey / 255 - 3).astype("f4")]
    for copy in copies:
        assert np.abs(to_8_bit(copy).astype(int) - to_8_bit(grey.astype("u1"))).max() <= 1


def test_category_ids_with_gaps_and_zero_come_back(tmp_path):
    parts = Detections.of([(1, 2, 4, 8), (0, 0, 3, 3)], ["b", "a"], ignored=[0, 1])
    write_coco(tmp_path / "annotations.json", {"a": 0, "b": 17}, [CocoImage("x.png", 9, 9, parts)])
    written = json.loads((tmp_path / "annotations.json").read_text())["annotations"]
    assert [(a["category_id"], a["bbox"], a["iscrowd"]) for a in written] == [
        (17, [1, 2, 3, 6], 0),
        (0, [0, 0, 3, 3], 1),
    ]
    assert read_coco(tmp_path).images[0].parts.class_names.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"image_id": 1, "category_id": 9, "bbox": [0, 0, 1, 1]}, "unknown category_id 9"),
        ({"image_id": 2, "category_id": 1, "bbox": [0, 0, 1, 1]}, "unknown image_id 2"),
        ({"image_id": 1, "category_id": 1}, "no 'bbox'"),
        ({"image_id": 1, "category_id": 1, "bbox": [0, 0, -4, 1]}, "ends before it starts"),
    ],
)
def test_a_broken_dataset_is_explained(tmp_path, annotation, cause):
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 5, "height": 5}],
        "categories": [{"id": 1, "name": "a"}],
        "annotations": [annotation],
    }
    (tmp_path / "annotations.json").write_text(json.dumps(coco))
    with pytest.raises(InputError, match=cause):
        read_coco(tmp_path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
