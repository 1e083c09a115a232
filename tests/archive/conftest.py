import json
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # workers import the fake model by name

from fake_model import fake_model


class Lab:
    """`label` with the fake model, from `scans` to `out`."""

    def __init__(self, cli, folder):
        self.cli, self.scans, self.out = cli, folder / "scans", folder / "out"
        self.diary = folder / "diary.txt"
        self.model = fake_model(self.diary)

    def label(self, *options, inputs=None):
        """The result also has `inferences`: the images that this run showed to the model."""
        self.diary.write_text("")
        inputs = [self.scans] if inputs is None else inputs
        result = self.cli("label", *inputs, "--out", self.out, "--workers", 1, *options)
        result.inferences = len(self.diary.read_text().split())
        assert "Traceback" not in result.err
        return result

    @property
    def coco(self):
        return json.loads((self.out / "annotations.json").read_text())

    @property
    def names(self):
        return [image["file_name"] for image in self.coco["images"]]

    def boxes(self, name, page=0):
        coco = self.coco
        (image,) = (i for i in coco["images"] if (i["file_name"], i["page"]) == (name, page))
        return [a["bbox"] for a in coco["annotations"] if a["image_id"] == image["id"]]


@pytest.fixture
def lab(cli, tmp_path, monkeypatch):
    lab = Lab(cli, tmp_path)
    monkeypatch.setattr("xray_detect.cli.label.model_at", lambda *_: lab.model)
    return lab
