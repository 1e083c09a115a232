import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.errors import UsageError
from dataset_gen.geometry import box_overlaps, placement, transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint
from dataset_gen.register.points import PointPair, parse_point_pairs
from dataset_gen.register.raster import Pyramid, corners

angles = st.floats(0, 360)
boxes = st.tuples(*[st.integers(0, 4)] * 2, *[st.integers(5, 8)] * 2)


@given(boxes, boxes, angles, st.sampled_from([1, -1]))
def test_shared_area_is_right_even_where_edges_coincide(first, second, angle, mirror):
    matrix = placement(3, 7, angle) @ np.diag([mirror, 1, 1])
    a, b = (Footprint(transform(matrix, corners(box)), 0, 1) for box in (first, second))
    expected = box_overlaps(np.array([first]), np.array([second]))[0, 0]
    assert a.shared_area_px(b) == pytest.approx(expected, abs=1e-3)


@given(angles, st.floats(0.1, 2))
def test_a_view_keeps_a_spot_in_its_place_at_any_reduction(angle, scale):
    y, x = np.mgrid[:256, :256] + 0.5
    spot = np.exp(-((x - 120.3) ** 2 + (y - 140.8) ** 2) / 400).astype(np.float32)
    matrix = placement(128, 128, angle, scale) @ placement(-128, -128)
    view = Pyramid(spot).view(matrix, (256, 256))
    centre = np.array([(view * x).sum(), (view * y).sum()]) / view.sum()
    assert centre == pytest.approx(transform(matrix, (120.3, 140.8)), abs=0.05)


@given(st.integers(0, 1000))
def test_a_camera_is_recovered_though_a_third_of_the_matches_are_wrong(seed):
    rng = np.random.default_rng(seed)
    start = Camera.flat(placement(200, 200, rng.uniform(0, 360), 8), polarity=1)
    change = rng.uniform(-1, 1, (3, 4)) * [
        [0.03, 0.03, 2, 1],
        [0.03, 0.03, 2, 1],
        [5e-5, 5e-5, 0, 0],
    ]
    true = Camera(start.matrix + change, polarity=1)
    points = np.c_[rng.uniform(-20, 20, (300, 2)), rng.choice([-0.5, 0.5], 300)]
    seen = true.project(points) + rng.normal(0, 0.1, (300, 2))
    seen[:100] = start.project(points[:100]) + rng.uniform(-4, 4, (100, 2))
    fitted = start.fitted(points, seen, np.ones(300))
    assert np.abs(fitted.project(points) - true.project(points)).max() < 0.3


def test_point_pairs_take_parts_pads_and_millimetres():
    assert parse_point_pairs(" U1.A1 = 410,220;C17=96.5, 31; -2.5,61=12,300;") == [
        PointPair("U1.A1", (410, 220)),
        PointPair("C17", (96.5, 31)),
        PointPair((-2.5, 61), (12, 300)),
    ]


@pytest.mark.parametrize("text", ["C17", "C17=1", "=1,2", "C17=1,2,3", "C17=nan,2", "1,2=C17"])
def test_a_malformed_point_pair_is_explained(text):
    with pytest.raises(UsageError, match="not a point pair"):
        parse_point_pairs(text)
