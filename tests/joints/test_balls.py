"""A ball array on a two-sided board, in the linear 16 bits of a detector."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from dataset_gen.designs import read_design
from dataset_gen.radiograph import Radiograph, read_radiograph
from dataset_gen.simulate import flawed_assembly, scene
from dataset_gen.simulate.defects import Process, draw_truth
from dataset_gen.simulate.package import Land, Package
from xray_detect.inspection.inspector import Inspector

PX_PER_MM = 32
LANDS = tuple(Land(x - 2.5, y - 2.5, 0.5, 0.5, 0, "oval") for x in range(6) for y in range(6))
VOIDED, SMALL, OVAL = 8, 15, 27


def linear_exposure(transmission, dice):
    photons = cv2.GaussianBlur(transmission, (0, 0), 0.6) * 60000
    return dice.arrays.poisson(photons).astype(np.uint16)


def truth_of(terminals, _, dice):
    truth = draw_truth(terminals, Process(0, good=(0, 0.2)), dice)
    if terminals.part.class_name == "bga":
        truth.measures["void_percent"][:] = np.linspace(-9, 18, len(LANDS)).clip(0)
        truth.measures["void_percent"][VOIDED] = 45
        truth.measures["ball_size_percent"][SMALL] = -33
        truth.measures["ball_ovality_percent"][OVAL] = 33
    return truth


@pytest.mark.parametrize("dense_is_bright", [False, True])
def test_voids_sizes_and_shapes_of_nearly_opaque_balls(line, monkeypatch, dense_is_bright):
    monkeypatch.setattr(scene, "expose_raw", linear_exposure)
    monkeypatch.setattr(flawed_assembly, "draw_truth", truth_of)
    array = Package("bga", "BGA-36", 7, 7, LANDS).placed("U2", 4.5, 20, 0, "bottom")
    board = read_design(line.design)
    board = replace(board, components=(*board.components, array))
    picture = scene.simulate(board, np.random.default_rng(0), PX_PER_MM, defect_share=0, raw=True)
    pixels = ~picture.pixels if dense_is_bright else picture.pixels
    findings = Inspector(design=board, threads=1).inspect(Radiograph(pixels)).findings
    own = [each for each in findings if each.ref == "U2"]
    truth = next(each for each in picture.truths if each.terminals.part.ref == "U2")
    pins = [pad.name for pad in truth.terminals.pads]

    voids = {each.pin: each.value for each in own if each.kind == "void"}
    assert abs([voids[pin] for pin in pins] - truth.measures["void_percent"]).mean() < 3
    details = {each.pin: each.details for each in own if each.kind == "normality"}
    usual_mm = np.median([details[pin]["diameter_mm"] for pin in pins])
    assert details[pins[SMALL]]["diameter_mm"] / usual_mm == pytest.approx(0.67, abs=0.05)
    assert 62 < details[pins[OVAL]]["roundness_percent"] < 75  # so small a ball reads rounder
    assert {(f.pin, f.kind) for f in own if f.verdict != "pass" and f.kind != "normality"} == {
        (pins[VOIDED], "void"),
        (pins[SMALL], "ball_size"),
        (pins[OVAL], "ball_ovality"),
    }


def test_real_solid_balls_stay_well_within_the_limit(shared):
    """The twelve of a chip-scale package. Sharpening has left their middles a little lighter."""
    radiograph = read_radiograph(shared / "radiographs/handheld/images/cpu.jpg")
    findings = Inspector(threads=1).inspect(radiograph).findings
    voids = [each.value for each in findings if (each.class_name, each.kind) == ("bga", "void")]
    assert len(voids) == 12 and np.median(voids) < 5 and max(voids) < 15
