"""The simulator's truth, the shipped segmenter, and its training."""

import json
import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest

from dataset_gen.errors import UsageError
from dataset_gen.radiograph import read_radiograph
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.impostors import random_impostor
from dataset_gen.simulate.solder_close_ups import random_specimen
from dataset_gen.simulate.solder_close_ups.pads import die_attach, leadless_pad
from dataset_gen.simulate.stream import DefectPool, random_view
from dataset_gen.window import with_shadows_lifted
from xray_detect.inspection import solder_map
from xray_detect.inspection.findings import SOLDER, VOID
from xray_detect.inspection.solder_map import SolderMapper
from xray_detect.models.card import read_card
from xray_detect.resources import shipped

SHIPPED = shipped("checkpoints") / "solder"


@pytest.fixture(scope="module")
def mapper():
    return SolderMapper(threads=1)


@pytest.fixture(scope="module")
def board():
    return DefectPool((77,)).draw(0, Dice(0))


def iou(first, second):
    return np.sum(np.logical_and(first, second)) / np.sum(np.logical_or(first, second))


def sphere_with_void(side=200, attenuation=6):
    """Beer-Lambert through a ball whose void has 0.4 of its diameter: 16% of its area."""
    ys, xs = np.indices((side, side)) / side - 0.5
    ball = np.sqrt((0.25**2 - xs**2 - ys**2).clip(0))
    void = np.sqrt((0.1**2 - (xs - 0.05) ** 2 - ys**2).clip(0))
    noise = np.random.default_rng(0).normal(0, 150, ball.shape)
    return (50000 * np.exp(-attenuation * (ball - void)) + noise + 600).astype(np.uint16)


def test_close_ups_repeat_and_keep_voids_within_solder():
    for seed in range(12):
        one, again = (random_specimen(Dice(seed)).picture(96, Dice(1)) for _ in range(2))
        assert np.array_equal(one.pixels, again.pixels)
        assert (one.shares[..., 1:].max(axis=2) <= one.shares[..., 0]).all()


def test_simulated_voids_are_where_the_solder_is_thin():
    for seed in range(6):
        specimen = die_attach(Dice(seed))
        wetted, void = specimen.subject.values > 0.99, specimen.voids.values > 0.5
        thickness = specimen.solder.values
        assert thickness[wetted & void].mean() < 0.75 * thickness[wetted & ~void].mean()


@pytest.mark.parametrize("inverted", [False, True])
def test_a_void_in_a_sphere_is_measured_in_either_polarity(mapper, inverted):
    pixels = sphere_with_void()
    found = mapper.close_up(~pixels if inverted else pixels)
    assert found.dense_is_bright == inverted
    assert np.mean(found.mask >= SOLDER) == pytest.approx(np.pi / 16, rel=0.1)
    assert np.sum(found.mask == VOID) / np.sum(found.mask >= SOLDER) == pytest.approx(
        0.16, abs=0.03
    )


def test_lifted_shadows_show_the_void_in_a_nearly_opaque_sphere(mapper):
    mask = mapper.mask(with_shadows_lifted(sphere_with_void(attenuation=12)), None)
    assert np.sum(mask == VOID) / np.sum(mask >= SOLDER) == pytest.approx(0.16, abs=0.03)


def test_simulated_pads_are_mapped_the_same_whichever_way_up(mapper):
    pictures = [leadless_pad(Dice(seed)).picture(256, Dice(seed)) for seed in range(5)]
    masks = np.array([mapper.mask(picture.pixels, None) for picture in pictures])
    _, pads, voids = np.moveaxis(np.array([picture.shares for picture in pictures]) > 127, 3, 0)
    assert iou(masks >= SOLDER, pads) > 0.9
    assert iou(masks == VOID, voids & pads) > 0.65
    turned = mapper.mask(np.rot90(pictures[0].pixels).copy(), None)
    assert np.mean(turned == np.rot90(masks[0])) > 0.999


def test_a_board_is_mapped_the_same_in_tiles(mapper, monkeypatch):
    boards = DefectPool((77,), 1)
    views = [random_view(boards.draw(n, Dice(0)), (640, 512), 22, Dice(n)) for n in range(4)]
    whole = [mapper.mask(view.pixels, 22) for view in views]
    assert iou(whole, [view.solder_mask for view in views]) > 0.4
    monkeypatch.setattr(solder_map, "_TILE_PX", 256)
    assert iou([mapper.mask(view.pixels, 22) for view in views], whole) > 0.85


def test_other_pictures_are_no_close_ups(mapper, board):
    others = [random_impostor(Dice(seed)) for seed in range(6)]
    others += [np.full((300, 300), 90, np.uint8), np.zeros((1, 900), np.uint8)]
    others += [np.random.default_rng(0).normal(0, 1, (300, 400)).astype(np.float32)]
    others += [random_view(board, (500, 400), 12, Dice(1)).pixels]
    assert [mapper.close_up(pixels) for pixels in others] == [None] * len(others)


def test_real_boards_and_other_objects_are_no_close_ups(mapper, shared):
    patterns = ("ulx3s/images/*", "handheld/images/*", "bare-board/images/*", "formats/*16bit*")
    paths = [path for pattern in patterns for path in (shared / "radiographs").glob(pattern)]
    assert len(paths) == 8
    assert [path.name for path in paths if mapper.close_up(read_radiograph(path).pixels)] == []


def test_real_pads_meet_their_labels(mapper, shared, tmp_path):
    folder = shared / "radiographs" / "voids"
    for path in (folder / "images").iterdir():
        mask = mapper.close_up(read_radiograph(path).pixels).mask
        cv2.imwrite(str(tmp_path / f"{path.name}.png"), mask)
    report = runpy.run_path(str(shared / "score_voids.py"))["report"]
    scores = report(tmp_path, sorted((folder / "labels").glob("*.txt")))
    assert scores["void IoU"] >= 0.75
    assert scores["solder IoU"] >= 0.8
    assert scores["share error"] <= 3


def test_inspect_passes_the_real_good_array_and_ranks_the_voided_balls(cli, shared, tmp_path):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "voids.py"))
    images = [
        shared / "radiographs/bga" / name for name in ("good_image.jpg", "not_good_image.jpg")
    ]
    assert cli("inspect", *images, "--out", tmp_path).status == 3
    records = json.loads((tmp_path / "inspection.json").read_text())["images"]
    good, bad = sorted(records, key=lambda record: record["file_name"])
    assert good["verdict"] == "pass"
    assert sum(finding["kind"] == "void" for finding in good["findings"]) == 200
    assert benchmark["voided_among_worst"](bad["findings"]) == 10


def test_training_goes_on_from_a_solder_model(cli, mapper, tmp_path):
    settings = ["task.batch_size=3", "task.validation_batches=1", "trainer.max_steps=1"]
    settings += ["task=solder", "trainer.threads=1", "data.workers=0", f"out={tmp_path}"]
    assert cli("train", *settings, f"source={SHIPPED.parent}").status == 2
    assert cli("train", *settings, "source=shipped", "optimizer.lr=1e-7").status == 0
    runs = read_card(tmp_path).provenance["runs"]
    assert len(runs) == len(read_card(SHIPPED).provenance["runs"]) + 1
    pixels = (sphere_with_void() >> 8).astype(np.uint8)
    in_torch = SolderMapper(tmp_path, "torch", threads=1).mask(pixels, 20)
    assert np.mean(in_torch == mapper.mask(pixels, 20)) > 0.98


def test_a_detector_is_refused_as_a_solder_model():
    with pytest.raises(UsageError, match="task=solder"):
        SolderMapper(shipped("checkpoints"))
