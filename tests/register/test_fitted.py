from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dataset_gen.annotate import Annotator
from dataset_gen.board import Board, Component, Hole, Pad, Track, Via
from dataset_gen.geometry import rectangle, transform
from dataset_gen.radiograph import Radiograph
from dataset_gen.register import joints
from dataset_gen.register.points import PointPair
from dataset_gen.simulate.scene import simulate


def capacitor(ref, x, y):
    pads = tuple(Pad(name, x + dx, y, 1.0, 1.4) for name, dx in (("1", -0.95), ("2", 0.95)))
    body = rectangle(x, y, 2, 1.25)
    return Component(ref, "capacitor", "C_0805", x, y, value="100nF", pads=pads, body_mm=body)


def header(ref, x, y):
    pads = tuple(
        Pad(str(n), x + 2.54 * n, y, 1.7, 1.7, shape="oval", hole=Hole(x + 2.54 * n, y, 1, True))
        for n in range(4)
    )
    body = rectangle(x + 3.81, y, 10.16, 2.54)
    return Component(ref, "connector", "PinHeader_1x04", x, y, pads=pads, body_mm=body)


@pytest.fixture(scope="module")
def design():
    rng = np.random.default_rng(0)
    places = [
        rng.uniform(-1, 1, 2) + np.array([4 + 5.5 * c, 3.5 + 4 * r])
        for r in range(4)
        for c in range(6)
    ]
    parts = [capacitor(f"C{n}", *place) for n, place in enumerate(places, 1)]
    parts += [header("J1", 4, 22), header("J2", 21, 23)]
    points = [tuple(point) for point in rng.uniform((1, 1), (35, 25), (40, 2)).tolist()]
    return Board(
        "chips",
        tuple(parts),
        tracks=tuple(Track(n % 2, (points[n], points[n + 20]), 0.25) for n in range(20)),
        vias=tuple(Via(x, y, 0.6, 0.3) for x, y in points),
        outline_mm=(rectangle(18, 13, 36, 26),),
    )


def without(board, refs):
    parts = (replace(part, fitted=part.ref not in refs) for part in board.components)
    return replace(board, components=tuple(parts))


def annotated(design, built, seed):
    """With point pairs, since a shield may cover too much of so sparse a board to do without."""
    picture = simulate(built, np.random.default_rng(seed), px_per_mm=16)
    corners = [(0, 0), (36, 0), (0, 26)]
    pairs = map(PointPair, corners, map(tuple, transform(picture.mm_to_px["top"], corners)))
    return Annotator(design).annotate(Radiograph(picture.pixels), list(pairs))


def times_unfitted(design, built):
    """Of four radiographs. The simulator's wires and stray solder hide a footprint now and then."""
    found = Counter()
    for seed in range(4):
        annotation = annotated(design, built, seed)
        assert len(annotation.parts) + len(annotation.unfitted) == len(design.components)
        found.update(annotation.extras["unfitted"])
    return found


def test_empty_footprints_are_left_out_and_no_fitted_part_is(design):
    empty = {"C3", "C11", "C20", "J2"}
    found = times_unfitted(design, without(design, empty))
    assert found.keys() == empty
    assert found.total() >= 11


def test_a_part_marked_dnp_is_labelled_only_if_it_is_there(design):
    there = {"C4", "C8", "C17"}
    found = times_unfitted(without(design, there | {"C15"}), without(design, {"C15"}))
    assert found.pop("C15") == 4
    assert found.keys() <= there
    assert found.total() <= 4


def test_without_copper_the_design_is_believed(design):
    annotation = annotated(replace(design, tracks=()), without(design, {"C3"}), seed=1)
    assert not annotation.extras["unfitted"]
    assert "C3" in annotation.extras["unchecked"]


@pytest.mark.parametrize(("body", "measurable"), [(0.0, True), (3.0, False)])
def test_faint_joints_mean_a_bare_board_unless_parts_show_bodies(monkeypatch, body, measurable):
    """An equalised picture makes solder as faint as copper, and says nothing of what is fitted."""

    def faint(part, _):
        pads = np.full(2, 0.5)
        return joints.Joints(pads, pads * 0, pads * 0, 0, 0, 0, body * (part.ref in "ABC"))

    monkeypatch.setattr(joints, "_joints", faint)
    parts = [capacitor(ref, 0, 0) for ref in "ABCDEFGH"]
    measured = joints.measure_joints(parts, SimpleNamespace(copper_layer=1.0))
    assert [each is not None for each in measured] == [measurable] * len(parts)
