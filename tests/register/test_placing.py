from dataclasses import replace

import cv2
import numpy as np
import pytest

from dataset_gen.annotate import Annotator
from dataset_gen.board import Board, Component, Pad, Via
from dataset_gen.errors import InputError
from dataset_gen.geometry import placement, rectangle, transform
from dataset_gen.radiograph import Radiograph
from dataset_gen.register.points import PointPair
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate


def copies(annotation):
    return annotation.extras["registration"]["copies"]


def moved(matrix, mm_to_px):
    return {side: matrix @ each for side, each in mm_to_px.items()}


@pytest.mark.parametrize(
    ("px_per_mm", "rotation_deg", "mirrored", "inverted", "max_side_px"),
    [
        (6, 0, False, True, 900),
        (14, 127, True, False, 900),
        (35, 301, False, True, 700),  # a close-up of 20 mm
    ],
)
def test_a_board_is_found_in_any_pose(
    board, errors_px, px_per_mm, rotation_deg, mirrored, inverted, max_side_px
):
    rng = np.random.default_rng(2)
    shots = (
        simulate(board, rng, px_per_mm, 0, rotation_deg, mirrored, max_side_px) for _ in range(9)
    )
    shot = next(each for each in shots if len(each.parts) >= 8)  # not just a panel's rail
    pixels = 255 - shot.pixels if inverted else shot.pixels
    annotation = Annotator(board).annotate(Radiograph(pixels))
    (copy,) = copies(annotation)
    assert errors_px(board, copy, shot.mm_to_px, max_side_px).worst < 1
    assert (copy["mirrored"], copy["dense_is_bright"]) == (mirrored, inverted)
    assert annotation.pixel_size_mm == pytest.approx(1 / px_per_mm, rel=0.005)


@pytest.mark.parametrize(("tilt_deg", "seed"), [(15, 3), (35, 3), (35, 4), (35, 5)])
def test_a_tilt_gives_each_side_its_own_transform(board, errors_px, tilt_deg, seed):
    shot = simulate(board, np.random.default_rng(seed), 14, tilt_deg, rotation_deg=20)
    (copy,) = copies(Annotator(board).annotate(Radiograph(shot.pixels)))
    swapped = {"top": shot.mm_to_px["bottom"], "bottom": shot.mm_to_px["top"]}
    assert errors_px(board, copy, shot.mm_to_px).worst < 0.7
    assert errors_px(board, copy, swapped).worst > 4


def test_vias_that_are_filled_match_as_well_as_open_ones(board):
    places = np.random.default_rng(0).uniform((1, 1), (39, 29), (400, 2))
    stitched = replace(board, vias=tuple(Via(x, y, 0.8, 0.5) for x, y in places.tolist()))
    shot = simulate(stitched, np.random.default_rng(1), px_per_mm=14)
    filled, annotator = shot.pixels.copy(), Annotator(stitched)
    for centre in transform(shot.mm_to_px["top"], places):
        cv2.circle(filled, centre.astype(int).tolist(), 4, int(shot.pixels.min()), cv2.FILLED)
    as_open, as_filled = (
        annotator.annotate(Radiograph(each)).extras["confidence"] for each in (shot.pixels, filled)
    )
    assert as_filled > as_open - 0.05


def test_perspective_is_followed(board, shot, errors_px):
    matrix = np.array([[1, 0.03, 0], [0, 1, 0], [2e-4, 1e-4, 1]])
    by_index = placement(-0.5, -0.5) @ matrix @ placement(0.5, 0.5)
    pixels = cv2.warpPerspective(shot.pixels, by_index, shot.pixels.shape[::-1], borderValue=255)
    (copy,) = copies(Annotator(board).annotate(Radiograph(pixels)))
    assert errors_px(board, copy, moved(matrix, shot.mm_to_px)).worst < 0.7


def test_every_copy_in_a_panel_is_labelled_once(board, shot, errors_px):
    one = shot.pixels
    height, width = one.shape
    panel = np.block([[one, one[::-1, ::-1]], [one[:, ::-1], one]])
    places = [
        np.eye(3),
        placement(2 * width, height, 180),
        placement(width, height) @ np.diag([-1, 1, 1]),
        placement(width, height),
    ]
    annotation = Annotator(board).annotate(Radiograph(panel))
    assert len(copies(annotation)) == 4
    for copy, place in zip(copies(annotation), places):
        assert errors_px(board, copy, moved(place, shot.mm_to_px)).worst < 0.7
    assert len(annotation.parts) + len(annotation.unfitted) == 4 * len(shot.parts)
    assert {each["panel_copy"] for each in annotation.parts.attributes} == {1, 2, 3, 4}


def test_parts_outside_a_round_field_get_no_label(board, shot):
    height, width = shot.pixels.shape
    field = cv2.circle(np.zeros_like(shot.pixels), (width // 2, height // 2), 170, 1, -1)
    parts = Annotator(board).annotate(Radiograph(shot.pixels * field)).parts

    def shares_in_field(boxes):
        return np.array([field[y0:y1, x0:x1].mean() for x0, y0, x1, y1 in boxes.astype(int)])

    assert shares_in_field(parts[~parts.ignored].boxes_xyxy_px).min() > 0
    assert len(shot.parts) > len(parts) >= (shares_in_field(shot.parts.boxes_xyxy_px) == 1).sum()


def test_depth_and_a_wrong_pixel_size_change_nothing(board, shot):
    annotator = Annotator(board)
    plain = annotator.annotate(Radiograph(shot.pixels))
    deep = Radiograph(shot.pixels.astype(np.uint16) * 16 + 9000, pixel_size_mm=0.4)
    for other in (Annotator(board).annotate(deep), annotator.annotate(deep)):
        assert other.parts.boxes_xyxy_px == pytest.approx(plain.parts.boxes_xyxy_px, abs=0.5)


def test_another_board_is_refused_even_after_the_right_one(board, shot):
    annotator = Annotator(board)
    annotator.annotate(Radiograph(shot.pixels))
    other = random_board(np.random.default_rng(500), (40, 30))
    with pytest.raises(InputError, match="does not match"):
        annotator.annotate(Radiograph(simulate(other, np.random.default_rng(1), 12).pixels))


def test_a_board_of_which_half_differs_is_refused(board, shot):
    other = random_board(np.random.default_rng(500), (40, 30))
    foreign = simulate(other, np.random.default_rng(1), 12).pixels
    pixels, half = shot.pixels.copy(), shot.pixels.shape[1] // 2
    pixels[:, half:] = cv2.resize(foreign, pixels.shape[::-1])[:, half:]
    with pytest.raises(InputError, match=r"only in part|does not match"):
        Annotator(board).annotate(Radiograph(pixels))


@pytest.mark.parametrize("shape", [(1, 1), (3, 400), (120, 120)])
def test_a_blank_image_is_refused(board, shape):
    with pytest.raises(InputError, match="does not match"):
        Annotator(board).annotate(Radiograph(np.zeros(shape, np.uint8)))


@pytest.fixture(scope="module")
def ball_grid():
    """A package of 24 x 24 balls, and a view from inside it."""
    pads = tuple(
        Pad(f"{chr(65 + row)}{column + 1}", 3.5 + column, 3.5 + row, 0.5, 0.5, shape="oval")
        for row in range(24)
        for column in range(24)
    )
    package = Component(
        "U1", "bga", "BGA-576", 15, 15, pads=pads, body_mm=rectangle(15, 15, 25, 25)
    )
    board = Board("grid", (package,), outline_mm=(rectangle(15, 15, 30, 30),))
    mm_to_px = placement(-200, -160, scale=20)
    pixels = np.full((260, 260), 200, np.uint8)
    for pad in pads:
        centre = (transform(mm_to_px, (pad.x_mm, pad.y_mm)) - 0.5) * 16
        cv2.circle(pixels, centre.round().astype(int).tolist(), 5 * 16, 40, -1, cv2.LINE_AA, 4)
    return board, Radiograph(pixels), mm_to_px


def test_the_inside_of_a_ball_grid_is_ambiguous(ball_grid):
    board, radiograph, _ = ball_grid
    with pytest.raises(InputError, match=r"ambiguous.*three point pairs"):
        Annotator(board).annotate(radiograph)


def test_three_loose_clicks_settle_a_ball_grid(ball_grid):
    board, radiograph, mm_to_px = ball_grid
    pairs = [
        PointPair("U1.G9", (30 + 2, 30 - 1)),
        PointPair("u1.g19", (230 - 2, 30 + 2)),
        PointPair((11.5, 19.5), (30 - 1, 230 + 2)),
    ]
    found = np.array(copies(Annotator(board).annotate(radiograph, pairs))[0]["top"])
    corners_mm = [(11, 9), (22, 20)]
    assert transform(found, corners_mm) == pytest.approx(transform(mm_to_px, corners_mm), abs=0.5)


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ([(5, 5), (30, 8), (10, 25)], "does not match the image where"),
        ([(5, 5), (10, 10), (20, 20)], "one line"),
        ([(5, 5), (30, 8), "NOPE9"], "no parts or pads named NOPE9"),
        ([(5, 5), (30, 8)], "three point pairs"),
    ],
)
def test_point_pairs_force_no_wrong_labels(board, shot, places, message):
    pairs = list(map(PointPair, places, [(400, 50), (60, 90), (350, 330)]))
    with pytest.raises(InputError, match=message):
        Annotator(board).annotate(Radiograph(shot.pixels), pairs)


def test_a_design_in_the_wrong_units_is_refused(board):
    with pytest.raises(InputError, match="check its units"):
        Annotator(replace(board, outline_mm=(rectangle(0, 0, 40000, 30000),)))
