"""Pictures whose defects are known, and strokes on them."""

import cv2
import numpy as np

from xray_detect.inspection.painting.strokes import Stroke

VOIDS = ((60, 60, 16), (130, 70, 10), (70, 135, 12))  # x, y and radius
STROKES = [
    *(Stroke("void", [(x - r / 2, y), (x + r / 2, y)], 2) for x, y, r in VOIDS),
    *(Stroke("good/solder", [(x, 100), (x + 30, 105)], 3) for x in (35, 85, 130)),
    *(Stroke("good/background", [(10, y), (10, y + 40)], 3) for y in (20, 120)),
]


def discs(circles, side=200):
    rows, columns = np.mgrid[:side, :side] + 0.5
    mask = np.zeros((side, side), bool)
    for x, y, radius in circles:
        mask |= np.hypot(columns - x, rows - y) <= radius
    return mask


def photographed(scene, seed, noise=3):
    blurred = cv2.GaussianBlur(scene.astype(np.float32), (0, 0), 0.8)
    grain = np.random.default_rng(seed).normal(0, noise, scene.shape)
    return (blurred + grain).clip(0, 255).round().astype(np.uint8)


def pad(voids=VOIDS, seed=0):
    """Dark solder with voids, on a ground that is as bright as they are."""
    scene = np.full((200, 200), 150)
    scene[25:175, 25:175] = 60
    scene[discs(voids)] = 150
    return photographed(scene, seed)
