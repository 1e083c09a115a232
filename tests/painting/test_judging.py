import json
import math
import shutil

import cv2
import numpy as np
import pytest
from painted_scenes import discs, pad

from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph
from xray_detect.inspection.limits import BlobLimits, Limits
from xray_detect.inspection.painting import PaintedInspector, is_painted_model

VOIDS = ((120, 120, 30), (55, 55, 15))


def test_inspect_measures_blobs_against_the_limits_file(cli, void_model, tmp_path):
    (tmp_path / "scans").mkdir()
    cv2.imwrite(tmp_path / "scans/bad.png", pad(VOIDS, 1))
    cv2.imwrite(tmp_path / "scans/good.png", pad(VOIDS[1:], 2))
    limits = tmp_path / "limits.yaml"
    limits.write_text("version: 1\nblobs:\n  void: {largest_mm: 0.5, total_mm2: 1}\n")
    done = cli(
        *("inspect", tmp_path / "scans", "--model", void_model, "--limits", limits),
        *("--pixel-size", 0.01, "--out", tmp_path / "out"),
    )
    assert done.status == 3, done.err
    report = json.loads((tmp_path / "out/inspection.json").read_bytes())
    images = {image["file_name"]: image for image in report["images"]}
    findings = {finding["kind"]: finding for finding in images["bad.png"]["findings"]}
    assert images["good.png"]["verdict"] == "pass"
    assert {kind: (each["value"], each["verdict"]) for kind, each in findings.items()} == {
        "blob_length": (pytest.approx(0.6, abs=0.02), "fail"),
        "blob_area": (pytest.approx(math.pi * 0.3**2, rel=0.05), "pass"),
        "total_blob_area": (pytest.approx(math.pi * (0.3**2 + 0.15**2), rel=0.05), "pass"),
    }
    assert findings["blob_length"]["box"] == pytest.approx([90, 90, 150, 150], abs=1)
    mask = cv2.imread(tmp_path / "out/voids/bad.png.png", cv2.IMREAD_UNCHANGED)
    assert ((mask == 2) != discs(VOIDS)).mean() < 0.01


@pytest.mark.parametrize(
    ("voids", "scale", "blobs", "verdict"),
    [
        (VOIDS, (0.01, "tag"), {"void": BlobLimits(largest_mm=5)}, "pass"),
        (VOIDS, (None, None), {"void": BlobLimits(largest_mm=5)}, "review"),
        (VOIDS, (0.01, "estimate"), {"void": BlobLimits(largest_mm=5)}, "review"),
        (VOIDS, (0.01, "tag"), {}, "review"),
        ((), (None, None), {"void": BlobLimits(largest_mm=5)}, "pass"),
        ((), (None, None), {}, "pass"),
    ],
)
def test_a_blob_passes_only_by_a_limit_that_can_be_checked(
    void_model, voids, scale, blobs, verdict
):
    inspector = PaintedInspector(void_model, Limits(blobs=blobs))
    assert inspector.inspect(Radiograph(pad(voids, 3), *scale)).verdict == verdict


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((200, 200), 60, np.uint8),
        np.random.default_rng(0).integers(0, 255, (200, 200), np.uint8),
        np.tile(np.arange(200, dtype=np.uint8), (200, 1)),
    ],
    ids=["blank", "noise", "ramp"],
)
def test_a_picture_of_something_else_does_not_pass(void_model, pixels):
    inspection = PaintedInspector(void_model).inspect(Radiograph(pixels))
    assert "unfamiliar_image" in [finding.kind for finding in inspection.findings]
    assert inspection.verdict == "review"


def test_a_scale_that_would_need_a_huge_image_is_refused(void_model):
    with pytest.raises(InputError, match="limit of 50 megapixels"):
        PaintedInspector(void_model).inspect(Radiograph(pad(), 1.0, "user"))


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("painted.safetensors", lambda content: content[:-9], "cut short"),
        ("painted.json", lambda content: content[:200], "not a whole painted model"),
        ("painted.json", lambda content: content.replace(b"tone", b"tune"), "unknown features"),
        ("painted.json", lambda c: c.replace(b'_version": 1', b'_version": 2'), "later xray"),
    ],
)
def test_a_damaged_or_later_model_is_named(void_model, tmp_path, name, spoil, message):
    path = shutil.copytree(void_model, tmp_path / "model") / name
    path.write_bytes(spoil(path.read_bytes()))
    assert is_painted_model(path)
    with pytest.raises(InputError, match=message):
        PaintedInspector(path)
