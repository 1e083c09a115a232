import json
from collections import Counter
from itertools import combinations

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from scipy.ndimage import center_of_mass

from dataset_gen.board import Board
from dataset_gen.designs import read_design
from dataset_gen.geometry import rectangle
from dataset_gen.simulate import packages
from dataset_gen.simulate.assembly import assemble
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land, Package, package_of
from dataset_gen.simulate.physics import Beam
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from dataset_gen.taxonomy import CLASS_NAMES

CAPACITOR = Package("capacitor", "", 6, 3, (Land(-2.5, 0, 1, 3), Land(2.5, 0, 1, 3)))


@pytest.fixture(scope="module")
def boards():
    return [random_board(np.random.default_rng(seed)) for seed in range(500)]


@pytest.mark.parametrize(
    ("turn", "mirrored", "tilt"), [(0, 0, 0), (90, 1, 0), (33, 1, 0), (0, 0, 35)]
)
@pytest.mark.parametrize("side", ["top", "bottom"])
def test_the_box_is_where_the_part_shows(turn, mirrored, tilt, side, monkeypatch):
    monkeypatch.setattr("dataset_gen.simulate.scene.add_hardware", lambda *_: None)
    monkeypatch.setattr("dataset_gen.simulate.scene.expose", lambda seen, *_: seen)
    monkeypatch.setattr("dataset_gen.simulate.assembly._TALLNESS", {})  # the box is at the foot
    part = CAPACITOR.placed("C1", 7, 5, 90, side)
    board = Board("one", (part,), outline_mm=(rectangle(10, 8, 20, 16),))
    picture = simulate(board, np.random.default_rng(1), 20, tilt, turn, mirrored)
    x, y, width, height = cv2.boundingRect((picture.pixels < 0.25).astype("u1"))
    assert picture.parts.boxes_xyxy_px[0] == pytest.approx((x, y, x + width, y + height), abs=5)


@pytest.mark.parametrize(("side", "way"), [("top", 1), ("bottom", -1)])
def test_a_tall_part_leans_away_from_the_board_and_keeps_its_mass(side, way):
    board = Board("one", (CAPACITOR.placed("C1", 0, 0, 0, side),), thickness_mm=0)
    upright, leaning = (Canvas((-8, -8, 8, 8), 20, (run, 0)) for run in (0, 0.5))
    for canvas in (upright, leaning):
        assemble(canvas, board, Beam(80, 1).materials, Dice(0))
    assert leaning.copper_mm.sum() == pytest.approx(upright.copper_mm.sum(), rel=0.01)
    y, x = np.subtract(center_of_mass(leaning.copper_mm), center_of_mass(upright.copper_mm)) / 20
    assert abs(y) < 0.01 and 0.2 < way * x < 0.75  # its top, 1.5 mm up, is seen 0.75 mm aside


def test_procedural_boards_use_every_class_and_every_family(boards):
    parts = [part for board in boards for part in board.components]
    assert {part.class_name for part in parts} == set(CLASS_NAMES)
    used = Counter(packages.painter_for(package_of(part)[0]) for part in parts)
    assert set(used) == {paint for rows in packages._FAMILIES.values() for _, paint in rows}


def test_parts_of_one_side_do_not_collide(boards):
    for board in boards[:10]:
        shapes = [(p.side, shapely.Polygon(p.body_mm).buffer(-0.06)) for p in board.components]
        assert not any(a == b and x.intersects(y) for (a, x), (b, y) in combinations(shapes, 2))


lands = st.builds(
    Land,
    st.floats(-6, 6),
    st.floats(-6, 6),
    st.floats(0.1, 4),
    st.floats(0.1, 4),
    st.sampled_from([0, 0.09]),
)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@given(
    st.sampled_from(["", "usb", "card", "jack", "batt", "header", "dip", "slide", "fork", "elec"]),
    st.floats(0.2, 12),
    st.floats(0.2, 12),
    st.lists(lands, max_size=7),
)
def test_any_footprint_of_any_class_renders(class_name, name, length, width, lands):
    part = Package(class_name, name, length, width, tuple(lands)).placed("U1", 0, 0, 0, "top")
    canvas = Canvas((-9, -9, 9, 9), 12)
    assemble(canvas, Board("", (part,)), Beam(90, 1).materials, Dice(0))
    assert np.isfinite(canvas.copper_mm).all()
    assert canvas.copper_mm.max() > 0


def test_pycocotools_loads_it_and_workers_do_not_change_it(cli, tmp_path):
    for workers in (1, 2):
        out = tmp_path / str(workers)
        result = cli(
            "simulate", "--count", 3, "--max-side", 256, "--workers", workers, "--out", out
        )
        assert result.status == 0
    coco = COCO(tmp_path / "1/annotations.json")
    assert len(coco.imgs) == 3
    assert len(coco.anns) > 10
    for file in ["annotations.json", *(f"images/{i['file_name']}" for i in coco.imgs.values())]:
        assert (tmp_path / "1" / file).read_bytes() == (tmp_path / "2" / file).read_bytes()


def test_real_labels_are_not_replaced(cli, tmp_path):
    image = {"id": 1, "file_name": "a.png", "width": 1, "height": 1}
    labels = json.dumps({"images": [image], "categories": [], "annotations": []})
    (tmp_path / "annotations.json").write_text(labels)
    assert cli("simulate", "--count", 1, "--out", tmp_path).status == 2
    assert (tmp_path / "annotations.json").read_text() == labels


@pytest.mark.parametrize(
    "design",
    [
        "kicad/v8-glasgow/glasgow.kicad_pcb",
        "eagle/adafruit-neopixel-ring24",
        "gerber/x3-ir2ip",
        "pnp/jlc-csv-picogus",
    ],
)
def test_a_real_design_shows_all_its_fitted_parts(shared, design):
    board = read_design(shared / "designs" / design)
    picture = simulate(board, np.random.default_rng(0), px_per_mm=6)
    fitted = [part.ref for part in board.components if part.fitted]
    assert [attributes["ref"] for attributes in picture.parts.attributes] == fitted
    assert picture.pixels.std() > 10
