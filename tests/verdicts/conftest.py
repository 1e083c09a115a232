import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from xray_detect.inspection.findings import Finding, Inspection, judged

_TWISTS = ("", "hidden", "other board", "crash", "interrupt")


@pytest.fixture
def inspected(monkeypatch):
    """Stands in for the measurements: a scan's first pixel is its void share. Lists the scans."""
    seen = []

    class Inspector:
        def __init__(self, limits, design, *_):
            parts = [SimpleNamespace(ref=ref) for ref in ("U1", "C17")]
            self.limits, self.board = limits, design and SimpleNamespace(components=parts)

        def inspect(self, radiograph):
            share, twist = radiograph.pixels[0, :2].tolist()
            seen.append(share)
            if twist == _TWISTS.index("other board"):
                raise InputError("the design is not in the image")
            if twist == _TWISTS.index("crash"):
                raise ZeroDivisionError("oh")
            if twist == _TWISTS.index("interrupt") and seen.count(share) == 1:
                raise KeyboardInterrupt
            limit, box = self.limits.for_part("bga", "U1").void_percent, (10, 12, 30, 28)
            findings = [
                Finding(
                    "offset", "pass", box, np.float32(0.1), 0.5, "mm", "C17", None, None, "led"
                ),
                Finding(
                    *("void", judged(share, limit), box, share, limit, "%", "U1", "A3", "+3V3<b>"),
                    class_name="bga",
                    details={"largest": np.float32("nan")},
                ),
            ]
            if twist == _TWISTS.index("hidden"):
                findings.append(Finding("unmeasured", "review", box, ref="C17", reason="hidden"))
            mask = np.zeros(radiograph.pixels.shape, np.uint8)
            mask[12:28, 10:30], mask[15:20, 15:20] = 1, 2
            parts = Detections.of([box], ["bga"], attributes=[{"ref": "U1"}])
            scale = radiograph.pixel_size_mm, radiograph.pixel_size_source
            return Inspection(findings, parts, mask, *scale)

    monkeypatch.setattr("xray_detect.inspection.inspector.Inspector", Inspector)
    monkeypatch.setattr("xray_detect.inspection.judge.Judge.warm_up", lambda _: None)
    return seen


@pytest.fixture
def scan(tmp_path):
    """Writes a scan of 64 x 48 pixels below `in`, for the stand-in."""

    def write(name, void_percent=5, twist=""):
        pixels = np.random.default_rng(0).integers(0, 255, (48, 64), np.uint8)
        pixels[0, :2] = void_percent, _TWISTS.index(twist)
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
        return path

    return write


@pytest.fixture
def inspect(cli, tmp_path):
    """Runs `inspect` into `out`, by default on `in`, and adds the JSON's `report` and `images`."""

    def run(*options, inputs=(tmp_path / "in",), limits=None):
        if limits is not None:
            (tmp_path / "limits.yaml").write_text(f"version: 1\n{limits}")
            options += ("--limits", tmp_path / "limits.yaml")
        result = cli("inspect", *inputs, "--out", tmp_path / "out", *options)
        path = tmp_path / "out" / "inspection.json"
        result.report = path.exists() and json.loads(path.read_text(), parse_constant=pytest.fail)
        result.images = result.report and {i["file_name"]: i for i in result.report["images"]}
        return result

    return run
