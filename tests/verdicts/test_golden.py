import json

import cv2
import numpy as np
import pytest

from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.geometry import bounds, placement, rectangle, transform
from dataset_gen.radiograph import Radiograph, read_radiograph
from dataset_gen.register.raster import corners
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from xray_detect.inference.labeller import Labeller
from xray_detect.inspection.golden import Golden
from xray_detect.inspection.limits import read_limits

PIXEL_MM = 0.08
SIZE = (400, 320)
CHIPS = {(x, y): (x, y, 28, 14, 0) for x in range(50, 400, 75) for y in range(50, 300, 72)}
PLACE = (200, 122)


def drawn(chips, seed=0, copper_seed=0):
    """Dark chips over tracks and vias, and what a faultless detector would find."""
    rng, copper = np.random.default_rng(copper_seed), np.zeros(SIZE[::-1], np.float32)
    for start in rng.uniform((0, 0), SIZE, (150, 2)).astype(int).tolist():
        end = np.add(start, rng.integers(-1, 2, 2) * rng.integers(10, 60)).tolist()
        cv2.line(copper, start, end, 0.2, 2)
        cv2.circle(copper, start, 3, 0.35, 2)
    bodies, outlines = np.zeros_like(copper), [rectangle(*chip) for chip in chips.values()]
    for outline in outlines:
        cv2.fillPoly(bodies, [np.int32(np.subtract(outline, 0.5) * 16)], 1.2, shift=4)
    pixels = cv2.GaussianBlur(np.exp(-copper - bodies), (0, 0), 0.8) * 230
    pixels += np.random.default_rng(seed).normal(0, 3, pixels.shape)
    parts = Detections.of([*map(bounds, outlines)], ["capacitor"] * len(chips), [0.9] * len(chips))
    return Radiograph(pixels.clip(0, 255).astype(np.uint8)), parts


@pytest.fixture(scope="module")
def golden():
    return Golden(*drawn(CHIPS))


def not_passed(golden, radiograph, parts, size_mm=PIXEL_MM, estimated=False, homography=None):
    homography = np.eye(3) if homography is None else homography
    findings = golden.compare(radiograph, parts, homography, read_limits(), size_mm, estimated)
    return {finding.kind: finding for finding in findings if finding.verdict != "pass"}


@pytest.mark.parametrize(
    ("turn_deg", "zoom", "mirror", "gain"),
    [(0, 1, 1, 1), (37, 1.6, -1, 200), (180, 0.75, 1, -1), (-100, 1, -1, -0.01)],
)
def test_any_turn_mirror_scale_polarity_and_depth(golden, turn_deg, zoom, mirror, gain):
    radiograph, parts = drawn({p: chip for p, chip in CHIPS.items() if p != PLACE}, seed=1)
    side = round(520 * zoom)
    view = placement(side / 2, side / 2, turn_deg, zoom) @ np.diag([mirror, 1, 1])
    view = view @ placement(-200, -160)
    by_index = placement(-0.5, -0.5) @ view @ placement(0.5, 0.5)
    pixels = cv2.warpAffine(radiograph.pixels, by_index[:2], (side, side), borderValue=230)
    seen = Radiograph(pixels * np.float32(gain))
    homography, probes = golden.align(seen), corners((0, 0, *SIZE))
    assert transform(homography, probes) == pytest.approx(transform(view, probes), abs=1)
    boxes = np.array([bounds(transform(view, corners(box))) for box in parts.boxes_xyxy_px])
    found = not_passed(golden, seen, parts.with_boxes(boxes), PIXEL_MM / zoom, False, homography)
    assert [(kind, each.verdict) for kind, each in found.items()] == [("missing", "fail")]
    centre = np.reshape(found["missing"].box_xyxy_px, (2, 2)).mean(axis=0)
    assert centre == pytest.approx(transform(view, PLACE), abs=2)


@pytest.mark.parametrize("shared_chips", [slice(6), None])
def test_another_board_is_refused(golden, shared_chips):
    pixels = np.zeros((40, 70))
    if shared_chips:
        pixels = drawn(dict(list(CHIPS.items())[shared_chips]), copper_seed=5)[0].pixels
    with pytest.raises(InputError, match="does not show the board"):
        golden.align(Radiograph(pixels))


@pytest.mark.parametrize(
    ("chips", "failures"),
    [
        ({PLACE: (201, 124, 28, 14, 3)}, {}),
        ({PLACE: (200, 132, 28, 14, 0)}, {"offset": 0.8, "side_overhang": 74}),
        ({PLACE: (209, 122, 28, 14, 0)}, {"offset": 0.72, "end_overhang": 46}),
        ({PLACE: (200, 122, 28, 14, 25)}, {"rotation": 25}),
        ({PLACE: (200, 122, 44, 24, 0)}, {"wrong_package": 0}),
        ({"extra": (240, 160, 14, 28, 0)}, {"unexpected": 0}),
    ],
)
def test_changes_to_a_part(golden, chips, failures):
    found = not_passed(golden, *drawn(CHIPS | chips, seed=1))
    assert {kind: each.value or 0 for kind, each in found.items()} == pytest.approx(
        failures, rel=0.15
    )
    assert all(each.verdict == "fail" for each in found.values())


def test_a_moved_part_is_not_also_taken_for_its_missing_neighbour():
    golden = Golden(*drawn(CHIPS | {"neighbour": (200, 152, 28, 14, 0)}))
    found = not_passed(golden, *drawn(CHIPS | {PLACE: (200, 131, 28, 14, 0)}, seed=1))
    assert found["missing"].box_xyxy_px == pytest.approx((186, 145, 214, 159), abs=1)
    assert found["offset"].value == pytest.approx(9 * PIXEL_MM, abs=0.05)


def test_the_detector_alone_fails_nothing(golden):
    radiograph, parts = drawn(CHIPS, seed=1)
    invented = Detections.of([(225, 150, 250, 170)], ["qfn"], [0.99])
    assert not not_passed(golden, radiograph, Detections.joined([parts[5:], invented]))


def test_a_change_that_the_detector_misses_is_for_review(golden):
    radiograph = drawn(CHIPS | {"extra": (240, 160, 14, 28, 0)}, seed=1)[0]
    assert not_passed(golden, radiograph, drawn(CHIPS)[1])["differs"].verdict == "review"


def test_parts_outside_the_picture_are_for_review(golden):
    radiograph, parts = drawn(CHIPS, seed=1)
    found = not_passed(golden, Radiograph(radiograph.pixels[:, :240]), parts[:12])
    assert (list(found), found["unmeasured"].reason[:8]) == (["unmeasured"], "8 parts ")


@pytest.mark.parametrize(("shift_px", "verdict"), [(7, "review"), (13, "fail")])
def test_an_estimated_scale_decides_only_far_from_the_limit(golden, shift_px, verdict):
    moved = drawn(CHIPS | {PLACE: (200, 122 + shift_px, 28, 14, 0)}, seed=1)
    assert not_passed(golden, *moved, estimated=True)["offset"].verdict == verdict


def test_through_the_command_line(cli, tmp_path):
    rng = np.random.default_rng(3)
    picture = simulate(random_board(rng, (30, 24), bare_share=0), rng, px_per_mm=16)
    cv2.imwrite(str(tmp_path / "good.png"), picture.pixels)
    cv2.imwrite(str(tmp_path / "same.png"), np.rot90(picture.pixels).astype(np.uint16) * 16)
    cv2.imwrite(str(tmp_path / "other.png"), drawn(CHIPS)[0].pixels)
    images = tmp_path / "same.png", tmp_path / "other.png"
    result = cli("inspect", *images, "--golden", tmp_path / "good.png", "--out", tmp_path / "out")
    assert (result.status, "other.png: does not show the board" in result.err) == (1, True)
    (image,) = json.loads((tmp_path / "out/inspection.json").read_text())["images"]
    offsets = [finding["value"] for finding in image["findings"] if finding["kind"] == "offset"]
    assert len(offsets) > len(picture.parts) / 2
    assert max(offsets) < 0.03


def test_renderings_of_a_real_board_do_not_fail_each_other(shared):
    radiographs = [*map(read_radiograph, sorted((shared / "radiographs/ulx3s/images").iterdir()))]
    labeller = Labeller()
    labelled = [(each, labeller.label(each).parts) for each in radiographs]
    goldens = [Golden(*each) for each in labelled]
    for first, second in ((0, 1), (1, 2), (2, 0)):
        golden, (radiograph, parts) = goldens[first], labelled[second]
        found = not_passed(golden, radiograph, parts, 0.087, True, golden.align(radiograph))
        assert {each.verdict for each in found.values()} <= {"review"}
