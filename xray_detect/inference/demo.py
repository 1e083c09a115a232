"""Simulates a board and labels it with the shipped model."""

from pathlib import Path

import cv2
import numpy as np

from dataset_gen.atomic import write_atomically
from dataset_gen.overlay import draw_overlay, write_overlay
from dataset_gen.radiograph import Radiograph
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from xray_detect.inference.labeller import Labeller
from xray_detect.inference.labelling import Labelling

DEFAULT_SEED = 1


def run_demo(out: Path, seed: int = DEFAULT_SEED) -> tuple[Labelling, Path]:
    """Gives what was found, and the overlay's file."""
    rng = np.random.default_rng(seed)
    pixels = simulate(random_board(rng, (72, 40), bare_share=0), rng, px_per_mm=16).pixels
    write_atomically(out / "demo-board.png", cv2.imencode(".png", pixels)[1].tobytes())
    radiograph, overlay = Radiograph(pixels), out / "demo-overlay.jpg"
    labelling = Labeller().label(radiograph)
    write_overlay(overlay, draw_overlay(radiograph, labelling.parts))
    return labelling, overlay
