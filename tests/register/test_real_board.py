import json

import numpy as np
import pytest

from dataset_gen.coco import read_coco


@pytest.fixture
def ulx3s(shared):
    return shared / "radiographs/ulx3s"


@pytest.mark.parametrize("design", ["ulx3s.kicad_pcb", "fabrication"])
def test_the_ulx3s_is_labelled_to_a_pixel(cli, ulx3s, tmp_path, design):
    result = cli(
        "annotate", ulx3s / "images", "--design", ulx3s / "design" / design, "--out", tmp_path
    )
    assert result.status == 0
    images = read_coco(tmp_path).images
    assert len(images) == 3
    for image in images:
        truth = json.loads((ulx3s / "labels" / image.file_name).with_suffix(".json").read_text())
        refs = [each["ref"] for each in image.parts.attributes]
        boxes = dict(zip(refs, image.parts.boxes_xyxy_px))
        assert {part["ref"] for part in truth["parts"]} <= boxes.keys()
        gaps = np.array([boxes[part["ref"]] - part["box"] for part in truth["parts"]])
        assert np.median(np.hypot(*(gaps[:, :2] + gaps[:, 2:]).T / 2)) < 1
        assert len(set(truth["unfitted"]) & set(image.extras["unfitted"])) >= 8


def test_a_board_with_the_same_ball_pitch_is_refused(cli, shared, ulx3s, tmp_path):
    design = shared / "designs/kicad/v8-glasgow/glasgow.kicad_pcb"
    result = cli("annotate", ulx3s / "images/plain.jpg", "--design", design, "--out", tmp_path)
    assert result.status == 1
    assert "does not match" in result.err
    assert not (tmp_path / "annotations.json").exists()
