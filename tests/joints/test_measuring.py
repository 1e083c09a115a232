from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.simulate.package import Land, Package
from dataset_gen.terminals import Pose, Terminals
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_views import Sampler
from xray_detect.inspection.findings import worst
from xray_detect.inspection.placement import fit_pose, placement_findings

LEADS = tuple(Land(x, y, 1.5, 0.6) for x in (-2.7, 2.7) for y in (-1.9, -0.63, 0.63, 1.9))


def fitted(pose, deviation_mm, turn_deg=0):
    terminals = Terminals.of(
        Package("sop", "", 3.9, 4.9, LEADS).placed("U1", 7, 9, turn_deg, "top")
    )
    moves = terminals.moves_mm(pose)
    moves = np.column_stack([moves.real, moves.imag])
    moves[3] += 20 * deviation_mm  # one joint is misread
    return terminals, fit_pose(terminals, np.arange(8), moves, np.full((8, 2), deviation_mm))


@given(st.floats(0, 360), st.complex_numbers(max_magnitude=0.5), st.floats(-0.08, 0.08))
def test_a_pose_is_recovered_despite_a_misread_joint(turn_deg, shift, turn):
    pose = fitted(Pose(shift, turn), 0.01, turn_deg)[1].pose
    assert pose.shift_mm == pytest.approx(shift, abs=0.003)
    assert pose.turn_rad == pytest.approx(turn, abs=0.002)


@pytest.mark.parametrize(
    ("aside_mm", "deviation_mm", "verdict"),
    [(0.28, 0.005, "pass"), (0.33, 0.005, "fail"), (0.33, 0.08, "review"), (0.6, 0.08, "fail")],
)
def test_a_value_over_its_limit_fails_only_beyond_doubt(aside_mm, deviation_mm, verdict):
    terminals, pose = fitted(Pose(aside_mm * 1j), deviation_mm)  # half a lead is off at 0.3 mm
    findings = placement_findings(terminals, pose, PartLimits(), (0, 0, 1, 1))
    assert next(each for each in findings if each.kind == "side_overhang").verdict == verdict


@pytest.mark.parametrize(
    ("deviation_mm", "misplaced", "limits", "verdict"),
    [
        (0.005, 0.9, PartLimits(), "review"),
        (0.005, 0.9, PartLimits(offset_mm=2), "pass"),  # the chance is for the default limits
        (0.6, 0.3, PartLimits(), "review"),
        (0.6, 0.02, PartLimits(), "pass"),
        (0.6, 0.02, PartLimits(side_overhang_percent=25), "review"),
    ],
)
def test_the_chance_of_being_misplaced_settles_what_a_move_leaves_open(
    deviation_mm, misplaced, limits, verdict
):
    terminals = fitted(Pose(), 1)[0]
    pose = fit_pose(terminals, np.arange(8), np.zeros((8, 2)), np.full((8, 2), deviation_mm))
    findings = placement_findings(
        terminals, replace(pose, misplaced=misplaced), limits, (0, 0, 1, 1)
    )
    assert worst(each.verdict for each in findings) == verdict


@given(st.floats(6, 200), st.floats(0, 6.3))
def test_views_sample_where_their_frames_are(reach_px, turn):
    ramp = np.tile(np.arange(1024, dtype=np.float32) + 0.5, (1024, 1))
    right = reach_px * np.array([np.cos(turn), np.sin(turn)])
    frame = np.add((500, 510), [(0, 0), right, (-right[1], right[0])])
    view = Sampler(ramp, np.eye(3)).cut(frame[None])[0]
    assert view.mean() == pytest.approx(500, abs=0.2)
    assert (view[:, 16:] - view[:, :16]).mean() == pytest.approx(right[0], abs=0.3)
