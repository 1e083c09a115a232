import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.geometry import box_ious
from xray_detect.inference.tiling import find_parts


def dark_blobs(pixels):
    """A perfect detector, which like a real one also reports what a tile's edge has cut."""
    stats = cv2.connectedComponentsWithStats((pixels < 100).astype("u1"))[2][1:, :4].astype(float)
    stats[:, 2:] += stats[:, :2]
    return stats, np.full((len(stats), 1), 0.9)


def find(pixels):
    return find_parts(pixels, dark_blobs, ["part"], largest_px=96, reduction=3, tile_px=256)


@given(st.integers(0, 500), st.integers(0, 400), st.integers(6, 600), st.floats(0.3, 1))
def test_a_part_of_any_size_gets_one_box(x, y, width, aspect):
    pixels, height = np.full((1050, 1130), 255, np.uint8), max(6, int(width * aspect))
    pixels[y : y + height, x : x + width] = 0
    found = find(pixels)
    assert len(found) == 1
    assert box_ious(found.boxes_xyxy_px, np.array([[x, y, x + width, y + height]])) > 0.8


def test_thousands_of_parts_are_all_kept():
    cell = np.full((20, 24), 255, np.uint8)
    cell[4:11, 5:19] = 0
    assert len(find(np.tile(cell, (60, 50)))) == 3000


def test_a_blank_image_does_not_reach_the_network():
    assert not len(find_parts(np.zeros((900, 900), np.uint8), None, ["part"], 96, 3))
