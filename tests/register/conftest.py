from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dataset_gen.geometry import transform
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate


@pytest.fixture(scope="session")
def board():
    """A procedural board with several parts on each side, all of them fitted."""
    for seed in range(100):
        board = random_board(np.random.default_rng(seed), (40, 30))
        sides = [part.side for part in board.components]
        if min(sides.count("top"), sides.count("bottom")) >= 20:
            parts = tuple(replace(part, fitted=True) for part in board.components)
            return replace(board, components=parts, thickness_mm=1.6)
    raise AssertionError("no procedural board is two-sided")


@pytest.fixture(scope="session")
def shot(board):
    return simulate(board, np.random.default_rng(1), px_per_mm=12)


@pytest.fixture(scope="session")
def errors_px():
    """How far a recorded copy puts the visible parts of each side from their true places."""

    def measure(board, copy, mm_to_px, side_px=np.inf):
        errors = {}
        for side in ("top", "bottom"):
            centres = [part.centre_mm for part in board.components if part.side == side]
            true_px = transform(mm_to_px[side], centres)
            in_view = ((true_px > 0) & (true_px < side_px)).all(axis=1)
            gaps = (transform(np.array(copy[side]), centres) - true_px)[in_view]
            if in_view.any():  # a close-up may show parts of one side only
                errors[side] = np.median(np.hypot(*gaps.T))
        return SimpleNamespace(**errors, worst=max(errors.values()))

    return measure
