"""Masks drawn from closed forms, so that every expected value is known."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.geometry import rectangle
from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.balls import measure_ball, roundness_percent
from xray_detect.inspection.close_up_findings import close_up_findings
from xray_detect.inspection.findings import SOLDER, VOID, worst
from xray_detect.inspection.voids import measure_voids

PITCH, BALL = 40, 24


def ellipse(mask, x, y, width, height=None, value=SOLDER, turn_deg=0):
    ys, xs = np.indices(mask.shape) + 0.5
    offsets = ((xs - x) + 1j * (ys - y)) * np.exp(1j * math.radians(turn_deg))
    mask[np.hypot(offsets.real / width, offsets.imag / (height or width)) <= 0.5] = value


def place(column, row):
    return 40 + column * PITCH, 40 + row * PITCH


def array(without=(), count=7, height=BALL):
    mask = np.zeros((40 + count * PITCH,) * 2, np.uint8)
    for cell in set(product(range(count), repeat=2)) - set(without):
        ellipse(mask, *place(*cell), BALL, height)
    return mask


def calls(mask, limits=None, **options):
    findings = close_up_findings(mask, limits or PartLimits(), **options)
    assert findings
    return sorted((each.kind, each.verdict) for each in findings if each.verdict != "pass")


def pad_with_voids():
    mask = np.zeros((200, 300), np.uint8)
    mask[50:150, 50:250] = SOLDER
    mask[60:110, 60:140] = mask[120:140, 150:225] = VOID  # 20% and 7.5%
    return mask


def test_voids_are_a_share_of_the_solder_inside_the_outline():
    whole = measure_voids(pad_with_voids(), rectangle(150, 100, 240, 140))
    assert (whole.total_percent, whole.largest_percent) == (27.5, 20)
    assert measure_voids(pad_with_voids(), rectangle(200, 100, 100, 100)).total_percent == 15


def test_a_scrap_of_solder_does_not_stand_for_its_pad():
    assert measure_voids(pad_with_voids(), rectangle(150, 100, 220, 110), least_share=0.6)
    assert measure_voids(pad_with_voids(), rectangle(250, 150, 90, 90), least_share=0.6) is None


@pytest.mark.parametrize("box", [(150, 100, 6, 6), (20, 20, 30, 30), (-90, 900, 50, 50)])
def test_a_tiny_bare_or_unseen_joint_is_not_measured(box):
    assert measure_voids(pad_with_voids(), rectangle(*box)) is None
    assert measure_ball(np.zeros((200, 300), np.uint8), rectangle(*box)) is None


@given(st.floats(14, 70), st.floats(0.55, 1), st.floats(0, 180), st.floats(0, 1))
def test_a_ball_has_the_diameter_and_roundness_of_its_ellipse(width, ratio, turn_deg, shift):
    mask = np.zeros((120, 120), np.uint8)
    ellipse(mask, 60 + shift, 60, width, width * ratio, turn_deg=turn_deg)
    ball = measure_ball(mask, rectangle(60, 60, width * 0.6, width * 0.6))
    assert ball.diameter_px == pytest.approx(width * math.sqrt(ratio), abs=0.6)
    assert roundness_percent(ball) == pytest.approx(100 * ratio, abs=1 + 130 / width)


def test_a_pad_is_held_to_both_void_limits():
    assert calls(pad_with_voids()) == [("void", "fail")]
    assert calls(pad_with_voids(), PartLimits(void_percent=30)) == []
    limits = PartLimits(void_percent=None, largest_void_percent=10)
    assert calls(pad_with_voids(), limits) == [("largest_void", "fail")]


@pytest.mark.parametrize("columns", [np.s_[:145], np.s_[142:]])
def test_a_pad_that_runs_out_of_view_neither_passes_nor_fails(columns):
    assert calls(pad_with_voids()[:, columns]) == [("void", "review")]


def test_no_solder_is_no_pass():
    findings = close_up_findings(np.zeros((50, 50), np.uint8), PartLimits())
    assert worst(finding.verdict for finding in findings) == "review"


def test_every_ball_of_a_good_array_is_measured():
    findings = close_up_findings(array(), PartLimits(), pixel_size_mm=0.02)
    assert {finding.verdict for finding in findings} == {"pass"}
    assert sum(finding.kind == "void" for finding in findings) == 49
    sizes = [finding.details["diameter_mm"] for finding in findings if finding.kind == "ball_size"]
    assert sizes == pytest.approx([0.48] * 49, abs=0.01)


@pytest.mark.parametrize(
    ("width", "height", "kind"),
    [(33, 33, "ball_size"), (16, 16, "ball_size"), (10, 10, "ball_size"), (30, 19, "ball_ovality")],
)
def test_a_misshapen_ball_fails_for_that_alone(width, height, kind):
    mask = array(without=[(2, 3)])
    ellipse(mask, *place(2, 3), width, height)
    assert calls(mask) == [(kind, "fail")]


def test_a_voided_ball_fails_where_it_is():
    mask = array()
    ellipse(mask, *place(1, 2), BALL * 0.6, value=VOID)
    (failed,) = (f for f in close_up_findings(mask, PartLimits()) if f.verdict == "fail")
    assert (failed.kind, failed.box_xyxy_px) == ("void", (68, 108, 92, 132))
    assert failed.value == pytest.approx(36, abs=2)


def test_an_oblique_view_makes_no_ball_oval():
    assert calls(array(height=16)) == []


def test_a_corner_of_balls_that_are_oval_alike_is_for_review():
    corner = list(product(range(3), range(2)))
    mask = array(without=corner)
    for cell in corner:
        ellipse(mask, *place(*cell), 29, 20)
    assert ("ball_ovality", "review") in calls(mask)


@pytest.mark.parametrize("cut", [33, 40, 47, 52])
def test_balls_cut_by_the_border_or_a_black_field_are_left_out(cut):
    assert calls(array()[cut:, :-cut]) == []
    in_view = np.zeros((320, 320), np.uint8)
    ellipse(in_view, 160, 160, 320 - cut, value=1)
    assert calls(array() * in_view, in_view=in_view > 0) == []


@pytest.mark.parametrize(
    ("without", "verdicts"),
    [
        ([(2, 3)], ["fail"]),
        ([(0, 0)], ["review"]),  # as marks pin 1
        ([(3, 3)], ["review"]),
        ([(0, 2)], ["review"]),
        ([(1, 1), (1, 2), (4, 2)], ["review", "review"]),
        ([(0, 0), (0, 6), (6, 0), (6, 6)], []),
        (list(product(range(2, 5), repeat=2)), []),
        ([(3, row) for row in range(7)], []),
    ],
)
def test_gaps_fail_only_where_no_design_would_leave_them(without, verdicts):
    assert calls(array(without)) == [("missing_ball", verdict) for verdict in verdicts]


@given(st.floats(0, 90), st.integers(1, 2), st.integers(1, 5))
def test_a_missing_ball_is_found_at_any_angle(turn_deg, column, row):
    mask, turn = np.zeros((300, 300), np.uint8), np.exp(1j * math.radians(turn_deg))
    sites = {(i, j): complex(i - 3, j - 3) * 28 * turn for i, j in product(range(7), repeat=2)}
    gone = sites.pop((column, row))
    for site in sites.values():
        x, y = 150 + site.real, 150 + site.imag
        ellipse(mask[int(y) - 12 :, int(x) - 12 :][:24, :24], 12 + x % 1, 12 + y % 1, 16)
    (found,) = (f for f in close_up_findings(mask, PartLimits()) if f.verdict != "pass")
    centre = np.reshape(found.box_xyxy_px, (2, 2)).mean(axis=0) - 150
    assert found.kind == "missing_ball"
    assert centre == pytest.approx([gone.real, gone.imag], abs=1.5)


@pytest.mark.parametrize("neck", [5, 14, BALL])
def test_a_bridge_is_one_failure(neck):
    mask, (x, y) = array(), place(2, 3)
    mask[y - neck // 2 : y + neck // 2, x : x + PITCH] = SOLDER
    assert calls(mask) == [("bridge", "fail")]


@pytest.mark.parametrize(
    ("pixel_size_mm", "verdicts"), [(None, ["review"]), (0.03, ["fail"]), (0.01, [])]
)
def test_a_stray_ball_is_judged_only_at_a_known_scale(pixel_size_mm, verdicts):
    mask = array()
    ellipse(mask, *place(2.5, 3.5), 8)
    assert calls(mask, pixel_size_mm=pixel_size_mm) == [("solder_ball", v) for v in verdicts]
