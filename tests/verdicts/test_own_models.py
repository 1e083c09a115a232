import cv2
import numpy as np
import pytest

from dataset_gen.detections import Detections
from xray_detect.inference.labelling import Labelling
from xray_detect.inspection.painting.picture import read_picture
from xray_detect.inspection.painting.strokes import Stroke
from xray_detect.inspection.painting.teaching import PaintedScan, teach
from xray_detect.models.card import Architecture, ModelCard, read_card, write_model


@pytest.fixture
def model(tmp_path, monkeypatch, scan):
    """A model of these classes that gives these answers, as (class, score), on the one scan."""

    def make(task, class_names, *answers):
        class Labeller:
            def __init__(self, path, *_):
                self.card = read_card(path)

            def label(self, radiograph, min_score):
                names, scores = zip(*answers) if answers else ((), ())
                parts = Detections.of([(0, 0, 9, 9)] * len(answers), names, scores)
                return Labelling(parts).above(min_score)

        monkeypatch.setattr("xray_detect.inspection.by_class.Labeller", Labeller)
        card = ModelCard(dict(zip(class_names, range(9))), Architecture("resnet18"), task=task)
        write_model(tmp_path / "model", b"", card)
        scan("a.png")
        return "--model", tmp_path / "model"

    return make


@pytest.mark.parametrize(
    ("answer", "limits", "verdict"),
    [
        (("OK", 0.9), None, "pass"),
        (("short", 0.9), None, "fail"),
        (("OK", 0.4), None, "review"),
        (("short", 0.9), "min_confidence: 0.95", "review"),
        (("short", 0.9), "good_classes: short", "pass"),
        (("OK", 0.9), "good_classes: short", "fail"),
    ],
)
def test_a_classifier_judges_the_whole_image(inspect, model, answer, limits, verdict):
    image = inspect(*model("classify", ["OK", "short"], answer), limits=limits).images["a.png"]
    assert (image["verdict"], image["confidence"]) == (verdict, answer[1])


def test_something_must_say_which_class_is_good(inspect, model):
    options = model("classify", ["open", "short"], ("open", 0.9))
    assert "`good_classes`" in inspect(*options).err
    assert "did you mean open?" in inspect(*options, limits="good_classes: [opn, short]").err
    assert inspect(*options, limits="defect_classes: [open, short]").status == 3


@pytest.mark.parametrize(
    ("classes", "answers", "status"),
    [
        (["good", "crack"], [("good", 0.9), ("crack", 0.2)], 0),
        (["good", "crack"], [("good", 0.9), ("crack", 0.8)], 3),
        (["good", "crack"], [], 4),
        (["crack"], [], 0),
    ],
)
def test_a_detector_of_defects(inspect, model, classes, answers, status):
    options = model("detect", classes, *answers)
    assert inspect(*options, limits="defect_classes: crack").status == status


def test_a_painted_model_sees_a_photographs_colours(inspect, tmp_path):
    def photograph(path, radius):
        pixels = np.full((96, 96, 3), (60, 140, 60), np.uint8)
        cv2.circle(pixels, (40, 40), radius, (60, 70, 197), -1)  # as bright as the ground
        path.parent.mkdir(exist_ok=True)
        cv2.imwrite(str(path), pixels + np.random.default_rng(0).integers(0, 9, (96, 96, 1), "u1"))
        return path

    strokes = [Stroke("rust", [(32, y), (48, y)], 3) for y in (34, 46)]
    strokes += [Stroke("good", [(5, y), (90, y)], 3) for y in (20, 60, 85)]
    teach([PaintedScan(read_picture(photograph(tmp_path / "t.png", 14)), strokes)]).save(
        tmp_path / "m"
    )
    photograph(tmp_path / "in/large.png", 16), photograph(tmp_path / "in/small.png", 8)
    options = "--model", tmp_path / "m", "--pixel-size", 0.1
    images = inspect(*options, limits="blobs: {rust: {largest_mm: 2.5}}").images
    lengths = [f for i in images.values() for f in i["findings"] if f["kind"] == "blob_length"]
    assert [finding["verdict"] for finding in lengths] == ["fail", "pass"]
    assert [finding["value"] for finding in lengths] == pytest.approx([3.3, 1.7], abs=0.4)
