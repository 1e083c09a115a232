import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.board import Pad
from dataset_gen.designs import curves
from dataset_gen.designs.lands import frame_y_up, moved, pad_of_area
from dataset_gen.geometry import transform

angles = st.floats(0, 360)
sides = st.floats(0.2, 5)


@given(st.floats(0.5, 50), angles, st.floats(5, 350), st.sampled_from([1, -1]))
def test_an_arc_through_three_points_has_the_true_length(radius, start, sweep, sign):
    turns = np.radians(start + sign * sweep * np.array([0, 0.5, 1]))
    points = [(3 + radius * math.cos(turn), radius * math.sin(turn)) for turn in turns]
    arc = shapely.LineString(curves.arc_through(*points))
    assert arc.length == pytest.approx(radius * math.radians(sweep), rel=0.01)
    assert arc.distance(shapely.Point(points[1])) < 0.005


@given(sides, sides, angles, angles, st.booleans(), st.sampled_from(["rect", "roundrect", "oval"]))
def test_a_moved_pad_covers_its_moved_outline(width, height, own_angle, angle, mirror, shape):
    pad, frame = Pad("", 1, 2, width, height, own_angle, shape), frame_y_up(5, 7, angle, mirror)
    expected = shapely.Polygon(transform(frame, pad.outline_mm()))
    assert shapely.Polygon(moved(pad, frame).outline_mm()).hausdorff_distance(expected) < 1e-5


@given(sides, sides, angles, st.sampled_from([0, 0.25, 0.5]))
def test_a_pad_is_recovered_from_its_area(width, height, angle, share):
    area = curves.rounded_area(width, height, share * min(width, height))
    area = curves.transformed(area, frame_y_up(4, -3, angle))
    pad = pad_of_area(area)
    assert (pad.x_mm, pad.y_mm) == pytest.approx((4, -3), abs=1e-3)
    assert (curves.filled_area(pad.outline_mm()) ^ area).area < 0.07 * area.area
