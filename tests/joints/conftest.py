import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from dataset_gen.designs import read_design
from dataset_gen.simulate import flawed_assembly, scene
from dataset_gen.simulate.defects import Process, draw_truth

PX_PER_MM = 28


def footprint(name, ref, x, y, turn, body, pads, attributes="smd"):
    lands = "".join(
        f'(pad "{number}" smd rect (at {u} {v} {turn}) (size {w} {h})'
        f' (layers "F.Cu" "F.Paste") (net "{ref}_{number}"))'
        for number, (u, v, w, h) in enumerate(pads, 1)
    )
    return (
        f'(footprint "{name}" (layer "F.Cu") (at {x} {y} {turn}) (attr {attributes})'
        f' (property "Reference" "{ref}") (property "Value" "{"1uF" if ref[0] == "C" else "1k"}")'
        f' (fp_rect (start {-body[0]} {-body[1]}) (end {body[0]} {body[1]}) (layer "F.Fab"))'
        f" {lands})"
    )


def kicad_board(moved_mm=(), unfitted=(), as_resistor=()):
    """Twenty chips in loose rows, and a 16-pin IC. C1 to C19 are odd, and R2 to R20 even."""
    rng, items = np.random.default_rng(0), []
    for number in range(1, 21):
        x, y = np.add(
            (3 + 4.2 * (number % 5), 2.5 + 3.6 * (number // 5)), rng.uniform(-0.5, 0.5, 2)
        )
        ref = f"{'RC'[number % 2]}{number}"
        kind = "R" if ref in as_resistor else ref[0]
        pads = [(-0.8, 0, 0.9, 0.95), (0.8, 0, 0.9, 0.95)]
        place = (x, y + dict(moved_mm).get(ref, 0), 0)
        flags = "smd dnp" if ref in unfitted else "smd"
        name = f"{kind}_0603_1608Metric"
        items.append(footprint(name, kind + ref[1:], *place, (0.8, 0.4), pads, flags))
        items.append(
            f"(segment (start {x + 0.8} {y}) (end {x + 2} {y + rng.uniform(-1.5, 1.5)})"
            ' (width 0.2) (layer "F.Cu"))'
        )
    leads = [(s * 2.86, s * (2.275 - 0.65 * n), 1.47, 0.4) for s in (-1, 1) for n in range(8)]
    items.append(footprint("TSSOP-16_4.4x5mm_P0.65mm", "U1", 13, 19.5, 0, (2.2, 2.5), leads))
    return (
        "(kicad_pcb (version 20240108) (general (thickness 1.6))"
        ' (layers (0 "F.Cu" signal) (31 "B.Cu" signal))'
        f' (gr_rect (start 0 0) (end 23 24) (layer "Edge.Cuts")) {" ".join(items)})'
    )


@pytest.fixture
def line(tmp_path, cli, monkeypatch):
    """Builds that board with chosen defects, takes a clean radiograph, and inspects it."""
    design = tmp_path / "board.kicad_pcb"
    design.write_text(kicad_board())
    board = read_design(design)
    monkeypatch.setattr(flawed_assembly, "add_hardware", lambda *_: None)
    monkeypatch.setattr(scene, "expose", plain_exposure)

    def build(spoil=lambda ref, truth: None, seed=0):
        def truth_of(terminals, _, dice):
            truth = draw_truth(terminals, Process(0, good=(0, 0.3)), dice)
            spoil(terminals.part.ref, truth)
            return truth

        monkeypatch.setattr(flawed_assembly, "draw_truth", truth_of)
        return scene.simulate(board, np.random.default_rng(seed), PX_PER_MM, defect_share=0)

    def inspect(pixels, *options, **design_changes):
        cv2.imwrite(str(tmp_path / "scan.png"), pixels)
        design.write_text(kicad_board(**design_changes))
        options = options or ("--design", design)
        done = cli("inspect", tmp_path / "scan.png", "--out", tmp_path / "out", *options)
        (image,) = json.loads((tmp_path / "out/inspection.json").read_text())["images"]
        calls = [each for each in image["findings"] if each["verdict"] != "pass"]
        return SimpleNamespace(status=done.status, findings=image["findings"], calls=calls)

    return SimpleNamespace(build=build, inspect=inspect, design=design, board=board)


def plain_exposure(transmission, reference, dice):
    grey = np.sqrt(cv2.GaussianBlur(transmission, (0, 0), 0.6) / reference[-1]) * 250
    return (grey + dice.arrays.normal(0, 1, grey.shape)).clip(0, 255).astype(np.uint8)
