import json

import cv2
import numpy as np
import pytest

from dataset_gen.detections import Detections
from dataset_gen.geometry import transform
from dataset_gen.register import fitted
from dataset_gen.terminals import Pose
from xray_detect.inspection.sightings import Sightings


def kinds(calls, verdict="fail"):
    return {(each["ref"], each["kind"]) for each in calls if each["verdict"] == verdict}


def test_a_good_board_passes_with_every_joint_measured(line):
    done = line.inspect(line.build().pixels)
    assert done.calls == [] and done.status == 0
    joints = [each for each in done.findings if each["kind"] == "normality"]
    assert len(joints) == 56 and all(0.5 < each["value"] <= 1 for each in joints)
    assert all(each["net"] == f"{each['ref']}_{each['pin']}" for each in joints)


def spoil(ref, truth):
    match ref:
        case "C1" | "R8":
            truth.defect = "missing"
        case "C3":
            truth.defect = "tombstone"
        case "C7":
            truth.pose = Pose(0.7j)
        case "C9":
            truth.pose = Pose(0j, np.radians(30))
        case "C11":
            truth.pose = Pose(0.2 + 0.1j)
        case "R12":
            truth.stray_balls_mm.append((truth.terminals.centres_mm[0] + 0.72j, 0.35))
        case "U1":
            truth.bridges.append((2, 3))
            truth.measures["solder_factor"][[9, 13]] = 0.17, 5.5


@pytest.mark.parametrize("saved", [lambda p: p, lambda p: np.rot90(255 - p).astype("u2") * 16])
def test_each_defect_fails_under_its_own_name(line, saved):
    done = line.inspect(saved(line.build(spoil).pixels))
    assert done.status == 3
    assert kinds(done.calls) >= {
        *(("C1", "missing"), ("C3", "tombstone"), ("C7", "offset"), ("C7", "side_overhang")),
        *(("C9", "rotation"), ("R12", "solder_ball"), ("U1", "bridge")),
    }
    assert {each["ref"] for each in done.calls} == {"C1", "R8", "C3", "C7", "C9", "R12", "U1"}
    pins = {(each["pin"], each["kind"]) for each in done.calls if each["ref"] == "U1"}
    assert pins >= {("10", "too_little_solder"), ("14", "too_much_solder")}
    assert {pin for pin, _ in pins} <= {"3", "4", "10", "14"}
    values = {(each["ref"], each["kind"]): each["value"] for each in done.findings}
    assert values["C7", "offset"] == pytest.approx(0.7, abs=0.1)
    assert values["C11", "offset"] == pytest.approx(0.224, abs=0.05)
    assert values["C9", "rotation"] == pytest.approx(30, abs=6)


def test_the_page_shows_a_joint_once_under_the_name_of_its_defect(line, tmp_path):
    done = line.inspect(line.build(spoil).pixels)
    low = [each for each in done.calls if each["kind"] == "normality"]
    assert ("U1", "10", "too_little_solder") in {(f["ref"], f["pin"], f["cause"]) for f in low}
    page = (tmp_path / "out/inspection.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == len(done.calls) - len(low)
    assert "bridge <b>" in page and "normality <b>" not in page


def test_a_moved_row_is_paired_as_a_whole_although_one_box_holds_only_the_body():
    def row(lefts, heights):
        boxes = [(x, 10 - h / 2, x + 10, 10 + h / 2) for x, h in zip(lefts, heights)]
        return Detections.of(boxes, ["capacitor"] * len(boxes), [0.7] * len(boxes))

    designed, seen = row([10, 25, 40], [20, 20, 20]), row([0, 15, 30], [20, 11, 20])
    sightings = Sightings.of(designed, np.ones(3, bool), seen, px_per_mm=10)
    assert sightings.elsewhere == {0: 0, 1: 1, 2: 2}
    # Nothing lies on the last footprint, so its part might be there unseen.
    assert [sightings.is_plain(row, row) for row in range(3)] == [True, True, False]


def test_a_board_that_differs_from_its_design(line):
    changes = {"moved_mm": [("C7", 1.0)], "unfitted": ["C13"], "as_resistor": ["C17"]}
    done = line.inspect(line.build().pixels, **changes)
    assert kinds(done.calls) >= {("C7", "offset"), ("C13", "unexpected"), ("R17", "wrong_package")}
    assert {each["ref"] for each in done.calls} == {"C7", "C13", "R17"}
    (offset,) = (each["value"] for each in done.calls if each["kind"] == "offset")
    assert offset == pytest.approx(1, abs=0.1)


def test_grey_levels_alone_fail_no_part(line, monkeypatch):
    """As after strong local contrast, when joints are no darker than the copper around them."""
    monkeypatch.setattr(fitted, "_has_bare_pads", lambda part, _: part.ref in ("C1", "C5", "C7"))
    monkeypatch.setattr(Sightings, "in_place", lambda *_: False)
    calls = line.inspect(line.build(spoil).pixels).calls
    assert kinds(calls) >= {("C1", "missing"), ("C7", "offset")}
    assert ("C5", "missing") in kinds(calls, "review") and "C5" not in dict(kinds(calls))


def test_limits_decide(line, tmp_path):
    limits = tmp_path / "limits.yaml"
    limits.write_text("version: 1\nrefs:\n  C11: {offset_mm: 0.05}\n  U1: {solder_factor: 50}\n")
    done = line.inspect(line.build(spoil).pixels, "--design", line.design, "--limits", limits)
    assert ("C11", "offset") in kinds(done.calls)
    assert {each["pin"] for each in done.calls if each["ref"] == "U1"} == {"3", "4"}


@pytest.mark.parametrize("grey", [0, 40])
def test_a_part_under_a_shield_is_for_review(line, grey):
    picture = line.build()
    part = next(part for part in line.board.components if part.ref == "R12")
    x, y = transform(picture.mm_to_px["top"], part.centre_mm).astype(int)
    picture.pixels[y - 40 : y + 40, x - 62 : x + 62] = grey
    done = line.inspect(picture.pixels)
    assert done.status == 4
    assert {(f["kind"], f["verdict"]) for f in done.findings if f["ref"] == "R12"} == {
        ("unmeasured", "review")
    }


def test_part_of_a_board_does_not_pass(line):
    done = line.inspect(line.build().pixels[:480])
    assert done.status == 4 and "U1" not in {each["ref"] for each in done.findings}
    assert any("outside the picture" in each["reason"] for each in done.calls)


def test_what_a_golden_board_lacks_is_not_missing(line, tmp_path):
    def without_c1(ref, truth):
        truth.defect = "missing" if ref == "C1" else ""

    cv2.imwrite(str(tmp_path / "golden.png"), line.build(without_c1).pixels)
    options = ("--design", line.design, "--golden", tmp_path / "golden.png")
    failed = kinds(line.inspect(line.build(spoil).pixels, *options).calls)
    assert ("C3", "tombstone") in failed and ("C1", "missing") not in failed


def test_without_a_design_joints_are_found_in_the_image(line):
    picture = line.build()
    done = line.inspect(picture.pixels, "--pixel-size", 1 / picture.px_per_mm)
    boxes = np.array([each["box"] for each in done.findings if each["kind"] == "normality"])
    pads = transform(picture.mm_to_px["top"], [(pad.x_mm, pad.y_mm) for pad in line.board.pads])
    found = ((pads[:, None] > boxes[:, :2] - 4) & (pads[:, None] < boxes[:, 2:] + 4)).all(axis=2)
    assert found.any(axis=1).mean() > 0.85 and len(boxes) < 65 and not kinds(done.calls)


def test_a_real_working_board_hardly_fails(shared, cli, tmp_path):
    folder = shared / "radiographs/ulx3s"
    design = folder / "design/ulx3s.kicad_pcb"
    cli("inspect", folder / "images/plain.jpg", "--design", design, "--out", tmp_path)
    (image,) = json.loads((tmp_path / "inspection.json").read_text())["images"]
    fitted = {p["ref"] for p in json.loads((folder / "labels/plain.json").read_text())["parts"]}
    failed, held = ({ref for ref, _ in kinds(image["findings"], v)} for v in ("fail", "review"))
    assert len(failed & fitted) <= 2 and len(held & fitted) <= len(fitted) / 5
    assert failed >= {"J1", "J2", "U9"}  # the design has them, and this board does not
