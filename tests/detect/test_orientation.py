import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from dataset_gen.window import to_8_bit
from xray_detect.inference.orientation import Orientation
from xray_detect.inference.preparation import is_enlarged


@given(st.integers(0, 3), st.booleans(), st.booleans(), st.sampled_from([64, 96, 160]))
def test_every_copy_is_laid_the_same_way_and_boxes_come_back(quarters, mirrored, inverted, columns):
    original = np.full((96, columns), 200, np.uint8)
    original[10:22, 30:50] = 20
    copy = np.rot90(np.fliplr(original) if mirrored else original, quarters)
    orientation = Orientation.of(np.ascontiguousarray(~copy if inverted else copy))
    laid = orientation.apply(copy)
    assert np.array_equal(laid, Orientation.of(original).apply(original))

    def dark_box(pixels):
        ys, xs = np.nonzero(pixels < 100)
        return np.array([[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]])

    assert np.array_equal(orientation.undo(dark_box(laid), copy.shape), dark_box(copy))


@given(st.booleans(), st.booleans(), st.booleans())
def test_laying_down_after_windowing_gives_the_same_pixels(flip_x, flip_y, transpose):
    pixels = np.random.default_rng(0).gamma(2, 900, (530, 700)).astype(np.uint16)
    way = Orientation(flip_x, flip_y, transpose)
    assert np.array_equal(way.in_8_bits(pixels), to_8_bit(way.apply(pixels).copy()))


def test_an_enlarged_picture_is_told_from_a_sharp_one():
    rngs = map(np.random.default_rng, range(6))
    pictures = [simulate(random_board(rng), rng, 12, max_side_px=320).pixels for rng in rngs]
    assert not any(map(is_enlarged, pictures))
    # Linear interpolation of a soft picture leaves kinks, which can pass for detail.
    for way, least in ((cv2.INTER_NEAREST, 6), (cv2.INTER_CUBIC, 6), (cv2.INTER_LINEAR, 4)):
        enlarged = (cv2.resize(each, None, fx=2, fy=2, interpolation=way) for each in pictures)
        assert sum(map(is_enlarged, enlarged)) >= least
