import json
import math
from collections import defaultdict

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.board import Board, Component, Hole, Pad
from dataset_gen.geometry import rectangle, transform
from dataset_gen.simulate import flawed_assembly
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.defects import PartTruth, Process, draw_truth, misplacement
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land, Package
from dataset_gen.simulate.physics import Beam
from dataset_gen.simulate.procedural import random_board
from dataset_gen.terminals import Pose, Terminals

PX_PER_MM = 60
CHIP = Package("resistor", "0603", 1.6, 0.8, (Land(-0.8, 0, 0.9, 1), Land(0.8, 0, 0.9, 1)))
BALLS = Package(
    "bga",
    "bga",
    4,
    4,
    tuple(Land(x, y, 0.5, 0.5, 0, "oval") for x in (-1, 0, 1) for y in (-1, 0, 1)),
)


@given(st.floats(0, 360), st.floats(-0.85, 0.85))
def test_side_overhang_is_the_share_of_the_end_that_is_off_the_pad(turn_deg, aside_mm):
    part = CHIP.placed("R1", 3, 4, turn_deg, "top")
    terminals = Terminals.of(part)
    pose = Pose(aside_mm * 1j * terminals.outward[0])
    strip = rectangle(part.pads[0].x_mm, part.pads[0].y_mm, 0.1, 0.8, turn_deg)
    end = shapely.Polygon(transform(terminals.matrix(pose), strip))
    off_pad = end.difference(shapely.Polygon(part.pads[0].outline_mm())).area / end.area
    overhang = terminals.side_overhangs_percent(terminals.moves_mm(pose))[0]
    assert overhang == pytest.approx(100 * off_pad, abs=0.01)


@given(st.floats(0, 360), st.complex_numbers(max_magnitude=1), st.floats(-0.5, 0.5))
def test_moves_agree_with_the_matrix(turn_deg, shift, turn):
    terminals, pose = Terminals.of(BALLS.placed("U1", 3, 4, turn_deg, "top")), Pose(shift, turn)
    before = terminals.centres_mm
    after = transform(terminals.matrix(pose), np.column_stack([before.real, before.imag])) @ (1, 1j)
    assert terminals.moves_mm(pose) * terminals.outward == pytest.approx(after - before, abs=1e-9)


def test_an_end_overhangs_once_it_passes_the_pad():
    terminals = Terminals.of(CHIP.placed("R1", 0, 0, 0, "top"))  # 0.45 mm of pad beyond each end
    overhangs = [terminals.end_overhangs_percent(terminals.moves_mm(Pose(x))) for x in (0.44, 0.54)]
    assert np.concatenate(overhangs) == pytest.approx([0, 0, 0, 10])


def test_thermal_vias_pegs_and_doubled_pads_are_no_joints():
    pads = (
        Pad("1", -2, 0, 0.8, 0.3),
        Pad("2", 0, 0, 2.5, 2.5),
        Pad("2", 0.5, 0.5, 1, 1),
        Pad("2", 0, 0, 0.6, 0.6, hole=Hole(0, 0, 0.3, plated=True)),
        Pad("2", 0, 0, 2.5, 2.5, side="bottom"),
        Pad("", 3, 3, 1, 1, hole=Hole(3, 3, 1)),
    )
    terminals = Terminals.of(Component("U1", "qfn", "", 0, 0, pads=pads))
    assert terminals.pads == pads[:2] and terminals.roles.tolist() == ["end", "thermal"]


def test_a_neighbour_on_the_same_net_is_known():
    pads = tuple(Pad(str(n), n / 2, 0, 0.3, 1, net=net) for n, net in enumerate("AABA"))
    terminals = Terminals.of(Component("U1", "sop", "", 0, 0, pads=pads))
    assert [terminals.has_neighbour_on_its_net(n) for n in range(4)] == [True, True, False, False]


def test_defects_are_of_every_kind_and_well_past_their_limits():
    sizes, dice = defaultdict(list), Dice(0)
    for seed in range(6):
        for part in random_board(np.random.default_rng(seed)).components:
            truth = draw_truth(Terminals.of(part), Process(0.3), dice)
            sizes[truth.defect].append(misplacement(truth.terminals, truth.pose))
            for kind, factor in zip(truth.joint_defects, truth.measures["solder_factor"]):
                if not math.isnan(factor):
                    sizes[kind].append(max(factor, 1 / factor) / 2)
                sizes[kind] += []
    assert set(sizes) == {
        *("", "missing", "shifted_sideways", "shifted_lengthwise", "rotated", "tombstone"),
        *("on_edge", "too_little_solder", "too_much_solder", "open", "bridge", "solder_ball"),
        *("void", "missing_ball", "ball_size", "ball_ovality"),
    }
    assert max(sizes[""]) <= 0.81
    for kind in ("rotated", "shifted_sideways", "too_little_solder", "too_much_solder"):
        assert 1.19 <= min(sizes[kind]) < 1.6 < 2.6 < max(sizes[kind]) <= 3.01


@pytest.fixture
def drawn(monkeypatch):
    """A part alone on a canvas, perfect but for what is asked: thickness in mm, and the mask."""

    def draw(package, joint=0, kind="", bridges=(), **measures):
        part = package.placed("X1", 0, 0, 0, "top")
        truth: PartTruth = draw_truth(Terminals.of(part), Process(0, good=(0, 0)), Dice(0))
        truth.joint_defects[joint], truth.bridges = kind, list(bridges)
        for name, value in measures.items():
            truth.measures[name][joint] = value
        monkeypatch.setattr(flawed_assembly, "draw_truth", lambda *_: truth)
        monkeypatch.setattr(flawed_assembly, "add_hardware", lambda *_: None)
        canvas, board = Canvas((-3, -3, 3, 3), PX_PER_MM), Board("", (part,))
        _, flaws = flawed_assembly.assemble_with_flaws(
            canvas, board, Beam(90, 1).materials, Process(0), Dice(1)
        )
        return canvas.copper_mm, flaws.solder_mask

    return draw


def test_the_solder_factor_scales_the_volume_of_that_joint_alone(drawn):
    little, nominal, much = (drawn(CHIP, solder_factor=f)[0] for f in (0.25, 1, 4))
    assert (much - nominal).sum() / (nominal - little).sum() == pytest.approx(3 / 0.75, rel=0.02)
    assert np.allclose(much[:, 3 * PX_PER_MM :], nominal[:, 3 * PX_PER_MM :])


def test_the_mask_of_a_ball_shows_its_labels(drawn):
    middle = np.s_[round(2.4 * PX_PER_MM) : round(3.6 * PX_PER_MM)]
    nominal, voided, small, oval = (
        drawn(BALLS, 4, **change)[1][middle, middle]
        for change in (
            {},
            {"void_percent": 40},
            {"ball_size_percent": -50},
            {"ball_ovality_percent": 40},
        )
    )
    assert (voided == 2).sum() / (voided > 0).sum() == pytest.approx(0.4, abs=0.03)
    assert (small > 0).sum() / (nominal > 0).sum() == pytest.approx(0.25, abs=0.02)
    axes = cv2.fitEllipse(cv2.findContours(oval, cv2.RETR_EXTERNAL, 1)[0][0])[1]
    assert min(axes) / max(axes) == pytest.approx(0.6, abs=0.04)


def test_a_bridge_joins_two_joints(drawn):
    pieces = [cv2.connectedComponents(drawn(BALLS, bridges=b)[1])[0] - 1 for b in ([], [(0, 1)])]
    assert pieces == [9, 8]


def test_simulate_lists_the_defects_and_writes_masks(cli, tmp_path):
    assert cli("simulate", "--count", 1, "--defects", 0.3, "--out", tmp_path).status == 0
    coco = json.loads((tmp_path / "annotations.json").read_text())
    (image,) = coco["images"]
    mask = cv2.imread(str(tmp_path / "voids" / f"{image['file_name']}.png"), cv2.IMREAD_GRAYSCALE)
    assert mask.shape == (image["height"], image["width"]) and set(np.unique(mask)) == {0, 1, 2}
    heaps = [each for each in image["defects"] if each["kind"] == "too_much_solder"]
    assert heaps and all(mask[int(each["y_px"]), int(each["x_px"])] for each in heaps)
    missing = {each["ref"] for each in image["defects"] if each["kind"] == "missing"}
    assert missing and missing.isdisjoint(a["attributes"]["ref"] for a in coco["annotations"])
    assert cli("simulate", "--defects", 2, "--out", tmp_path).status == 2
