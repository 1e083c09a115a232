import numpy as np
import pytest
from fake_model import board, save

from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.overlay import class_colour, draw_overlay, overlay_path
from dataset_gen.radiograph import Radiograph
from dataset_gen.scans import find_scans, mark_as_output
from dataset_gen.taxonomy import CLASS_NAMES


def names(*inputs, **options):
    return [scan.name for scan in find_scans(inputs, **options)]


def test_folders_give_their_images_and_nothing_else(tmp_path):
    for name in ("b.PNG", "a/x.tif", "._b.png", ".cache/c.png", "drawn/d.jpg", "old/e.png"):
        save(tmp_path / name, board())
    (tmp_path / "notes.txt").write_text("no image")
    (tmp_path / "README").write_text("no image")
    (tmp_path / "1.2.840.7").write_bytes(bytes(128) + b"DICM")
    mark_as_output(tmp_path / "drawn")
    assert names(tmp_path, exclude=[tmp_path / "old"]) == ["1.2.840.7", "a/x.tif", "b.PNG"]


def test_a_link_back_up_is_not_followed_for_ever(tmp_path):
    save(tmp_path / "a/x.png", board())
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert names(tmp_path) == ["a/x.png"]


def test_equal_names_stay_apart_and_a_file_named_twice_comes_once(tmp_path):
    for name in ("a/x.png", "a/y.png", "b/X.png", "b/a/x.png"):
        save(tmp_path / name, board())
    found = names(tmp_path / "a", tmp_path / "b", tmp_path / "a/y.png")
    assert found == [f"{tmp_path.name}/a/x.png", "y.png", "b/X.png", "a/x.png"]


@pytest.mark.parametrize(("name", "message"), [("gone", "no such file"), (".", "holds no images")])
def test_an_input_without_images_is_an_error(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        find_scans([tmp_path / name])


def test_a_deep_image_is_windowed_and_only_the_boxes_cover_it():
    ramp = np.tile(np.linspace(1000, 1400, 600).astype(np.uint16), (500, 1))
    plain = draw_overlay(Radiograph(ramp), Detections.of())
    assert (plain[:500].min(), plain[:500].max()) == (0, 255)
    drawn = draw_overlay(Radiograph(ramp), Detections.of([(100, 50, 110, 60)], ["bga"]))
    rows, columns = np.nonzero((drawn[:500] != plain[:500]).any(axis=2))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (100, 50, 110, 60)
    assert tuple(drawn[50, 105]) == class_colour("bga")


def test_the_legend_has_every_class_whatever_its_name():
    classes = [*CLASS_NAMES, "Kühlkörper", "电阻", "x" * 300]
    parts = Detections.of([(1, 1, 9, 9)] * len(classes), classes)
    legend = draw_overlay(Radiograph(np.zeros((500, 500), np.uint8)), parts)[500:]
    colours = {class_colour(name) for name in classes}
    assert len(colours) == len(classes)
    assert all((legend == colour).all(axis=2).any() for colour in colours)


def test_captions_cover_no_small_part():
    boxes = [(x, y, x + 30, y + 14) for x in range(20, 600, 40) for y in range(20, 400, 34)]
    attributes = [{"ref": f"C{n}", "value": "100nF"} for n in range(len(boxes))]
    image, classes = Radiograph(np.zeros((420, 2400), np.uint8)), ["capacitor"] * len(boxes)
    plain = draw_overlay(image, Detections.of(boxes, classes))
    captioned = draw_overlay(image, Detections.of(boxes, classes, attributes=attributes))
    changed = (plain != captioned).any(axis=2)
    assert changed.sum() > 50 * len(boxes)
    assert not any(changed[y0:y1, x0:x1].any() for x0, y0, x1, y1 in boxes)


@pytest.mark.parametrize("shape", [(1, 1), (2, 70000), (70000, 1), (6000, 5000)])
def test_any_shape_gives_a_picture_that_jpeg_and_viewers_can_hold(shape):
    parts = Detections.of([(0, 0, shape[1], shape[0])], ["sop"])
    overlay = draw_overlay(Radiograph(np.zeros(shape, np.uint8)), parts, "a note")
    assert max(overlay.shape) < 20000 and overlay[..., 0].size < 26e6


def test_overlay_names_fit_the_file_system_and_stay_apart(tmp_path):
    scans = ["a.png", "a.jpg", "x" * 250 + "1.png", "x" * 250 + "2.png"]
    paths = {overlay_path(tmp_path, name, page) for name in scans for page in (0, 1)}
    assert len(paths) == 8 and max(len(path.name) for path in paths) <= 255
