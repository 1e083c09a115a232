import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from painted_scenes import STROKES, VOIDS, discs, pad, photographed
from PIL import Image
from shapely import LineString, Point, distance, points

from dataset_gen.errors import InputError
from xray_detect.inspection.painting.model import SOUND, load_model
from xray_detect.inspection.painting.picture import Picture, read_picture
from xray_detect.inspection.painting.strokes import Stroke, stroke_numbers
from xray_detect.inspection.painting.teaching import PaintedScan, lesson_of, teach

OTHER_VOIDS = ((120, 120, 30), (50, 50, 6), (140, 50, 12))


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def mask(model, picture, name):
    return model.segment(picture).classes == model.class_names.index(name) + 1


@pytest.mark.parametrize(
    "stored",
    [
        lambda grey: grey,
        lambda grey: grey.astype(np.uint16) * 16,
        lambda grey: grey.astype(np.uint16) * 257,
        lambda grey: grey.astype(np.int16) * 10 - 1000,
        lambda grey: grey / np.float32(255),
        lambda grey: 255 - grey,
        lambda grey: (grey * 1.3).astype(np.uint8),
    ],
    ids=["8 bits", "12 bits", "16 bits", "signed", "float", "inverted", "brighter"],
)
def test_unseen_voids_are_found_however_the_scan_is_stored(void_model, stored):
    picture = Picture(stored(pad(OTHER_VOIDS, seed=1)))
    assert iou(mask(load_model(void_model), picture, "void"), discs(OTHER_VOIDS)) > 0.9


def test_a_void_that_fills_its_pad_is_not_levelled_away(void_model):
    huge = [(100, 100, 66)]
    assert iou(mask(load_model(void_model), Picture(pad(huge, 1)), "void"), discs(huge)) > 0.9


def test_a_finer_scan_is_brought_to_the_taught_scale(void_model):
    fine = cv2.resize(pad(OTHER_VOIDS, seed=1), None, fx=3, fy=3)
    found = mask(load_model(void_model), Picture(fine, None, 0.01 / 3), "void")
    assert iou(found, discs(np.multiply(OTHER_VOIDS, 3), 600)) > 0.9


def marked_sheet(lines, spots, seed):
    scene = np.tile(np.linspace(150, 190, 200), (200, 1))
    scratches = np.zeros((200, 200), np.uint8)
    cv2.polylines(scratches, np.array(lines, np.int32), False, 1, 2)
    scene[(scratches > 0) | discs(spots)] -= 60
    return Picture(photographed(scene, seed)), scratches > 0


@pytest.fixture(scope="module")
def sheet_model():
    lines = [[(20, 20), (120, 40)], [(170, 20), (175, 120)], [(20, 180), (80, 120)]]
    spots = [(50, 80, 9), (110, 90, 8), (140, 160, 10)]
    strokes = [Stroke("scratch", np.add(line, 0.5).tolist(), 0.5) for line in lines]
    strokes += [Stroke("pit", [(x, y)], 5) for x, y, _ in spots]
    strokes += [Stroke("good", [(x, 55), (x + 40, 60)], 3) for x in (10, 60, 110)]
    return teach([PaintedScan(marked_sheet(lines, spots, 0)[0], strokes)])


def test_elongated_and_compact_defects_of_one_shade_are_told_apart(sheet_model):
    spots = [(50, 150, 9), (150, 140, 11)]
    picture, scratches = marked_sheet([[(0, 60), (199, 30)]], spots, 1)
    assert iou(mask(sheet_model, picture, "pit"), discs(spots)) > 0.7
    assert mask(sheet_model, picture, "scratch")[scratches].mean() > 0.9


def test_the_grain_of_a_flawless_sheet_is_not_stretched_into_defects(sheet_model):
    found = sheet_model.segment(marked_sheet([], [], 2)[0])
    assert (found.classes == SOUND).all()
    assert not found.is_unfamiliar


def test_a_stain_that_differs_only_in_colour_is_found_in_a_turned_photograph(tmp_path):
    def photograph(name, stains, **options):
        scene = np.full((200, 200, 3), (60, 130, 70))
        scene[discs(stains)] = 170, 75, 65  # as bright as the ground
        Image.fromarray(photographed(scene, len(name))).save(tmp_path / name, **options)
        return read_picture(tmp_path / name)

    strokes = [Stroke("rust", s.points_px, 2) if s.label == "void" else s for s in STROKES]
    model = teach([PaintedScan(photograph("a.png", VOIDS), strokes)])
    exif = Image.Exif()
    exif[0x0112] = 6  # a viewer turns it clockwise
    turned = photograph("other.jpg", OTHER_VOIDS, exif=exif, quality=92)
    assert iou(mask(model, turned, "rust"), np.rot90(discs(OTHER_VOIDS), -1)) > 0.85
    with pytest.raises(InputError, match="taught on colour"):
        model.segment(Picture(turned.grey))


def test_a_coloured_caption_does_not_tie_the_model_to_colour():
    captioned = np.dstack([pad()] * 3)
    captioned[185:195, 100:190] = 255, 120, 0
    model = teach([PaintedScan(Picture(pad(), captioned), STROKES)])
    assert iou(mask(model, Picture(pad(OTHER_VOIDS, 1)), "void"), discs(OTHER_VOIDS)) > 0.9


def test_a_patch_that_differs_only_in_texture_is_found():
    def surface(patches, seed):
        flat = np.full((200, 200), 120)
        return np.where(discs(patches), photographed(flat, seed, 14), photographed(flat, seed, 2))

    strokes = [Stroke("rough", s.points_px, 3) if s.label == "void" else s for s in STROKES]
    model = teach([PaintedScan(Picture(surface(VOIDS, 0)), strokes)])
    patch = [(120, 120, 40)]
    assert iou(mask(model, Picture(surface(patch, 1)), "rough"), discs(patch)) > 0.75


def test_subclasses_from_two_scans_merge_into_one_class():
    def with_dark_spots(voids, spots, seed):
        return np.where(discs(spots), photographed(np.full((200, 200), 15), seed), pad(voids, seed))

    def renamed(label):
        return [Stroke(label, s.points_px, 2) if s.label == "void" else s for s in STROKES]

    model = teach(
        [
            PaintedScan(Picture(pad()), renamed("flaw/bright")),
            PaintedScan(Picture(with_dark_spots([], VOIDS, 1)), renamed("flaw/dark")),
        ]
    )
    both = Picture(with_dark_spots([(60, 60, 15)], [(130, 130, 15)], 2))
    assert model.class_names == ["flaw", "good"]
    assert iou(mask(model, both, "flaw"), discs([(60, 60, 15), (130, 130, 15)])) > 0.85


def test_only_the_error_with_strokes_held_out_exposes_classes_that_mean_nothing():
    clouds = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(200, 200)), (0, 0), 4)
    places = [(x, y) for x in range(20, 200, 30) for y in range(20, 200, 30)]
    strokes = [Stroke(("good", "flaw")[n % 2], [place], 3) for n, place in enumerate(places)]
    lesson = lesson_of([PaintedScan(Picture(clouds), strokes)])
    assert np.mean(list(lesson.errors.leave_one_out.values())) < 0.15
    assert np.mean(list(lesson.errors.strokes_held_out.values())) > 0.3
    assert lesson.model().reliability < 0.7


def test_one_stroke_has_no_honest_error():
    lesson = lesson_of([PaintedScan(Picture(pad()), STROKES[2:])])
    assert lesson.errors.strokes_held_out["void"] is None
    assert lesson.model().reliability is None


@pytest.mark.parametrize(
    ("strokes", "message"),
    [
        ([], "Nothing is painted as good"),
        (STROKES[:3], "Nothing is painted as good"),
        (STROKES[3:], "No defect is painted"),
        ([*STROKES[3:], Stroke("void", [(-50, -50)], 3)], "No defect is painted"),
    ],
)
def test_strokes_that_cannot_teach_are_refused(strokes, message):
    with pytest.raises(InputError, match=message):
        teach([PaintedScan(Picture(pad()), strokes)])


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (3, 2), (7, 300)])
def test_a_sliver_of_an_image_has_a_map_of_its_size(void_model, shape):
    pixels = np.random.default_rng(0).integers(50, 160, shape, np.uint8)
    assert load_model(void_model).segment(Picture(pixels)).classes.shape == shape


coordinates = st.floats(-20, 60)


@given(st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=4), st.floats(0.5, 12))
def test_a_stroke_covers_the_pixels_under_the_brush(path, radius):
    covered = stroke_numbers([Stroke("void", path, radius)], (40, 40)) == 0
    centres = points(np.dstack(np.meshgrid(np.arange(40), np.arange(40))) + 0.5)
    apart = distance(LineString(path) if len(set(path)) > 1 else Point(path[0]), centres)
    assert covered[apart < radius - 2].all()
    assert not covered[apart > radius + 2].any()


def test_ten_strokes_on_the_left_find_real_voids_on_the_right(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/painting.py"))
    rng, overlaps = np.random.default_rng(0), []
    for image in benchmark["labelled_images"]()[::4]:
        left = benchmark["left_half"](image[1])
        model = teach([benchmark["painted"](image, left, rng)])
        overlaps.append(benchmark["overlap"](model, image, ~left))
    intersection, union = np.sum(overlaps, axis=0)
    assert intersection / union > 0.7
