"""Pictures that are not radiographs of boards, from which the surveyor learns to refuse such."""

import cv2
import numpy as np

from dataset_gen.geometry import Polygon
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.copper import layer_mask
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.machine import expose, random_text
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.sketch import SUBPIXEL_BITS, Sketch

IMPOSTOR_SIDE_PX = 512


def random_impostor(dice: Dice) -> np.ndarray:
    makers = {_photograph: 2.5, _board_photograph: 2, _screenshot: 2.2, _other_radiograph: 4}
    return dice.weighted(makers)(dice)


def _clouds(dice: Dice, roughness: float) -> np.ndarray:
    """Fractal noise with a deviation of about 1."""
    total = np.zeros((2, 2), np.float32)
    stretch = dice.choice((1, 1, 1, 4))
    for octave in range(1, 10):
        size = (2**octave, max(2, 2**octave // stretch))
        total = cv2.resize(total, size, interpolation=cv2.INTER_CUBIC)
        total += dice.arrays.standard_normal(size[::-1], np.float32) * roughness**octave
    return cv2.resize(total / total.std(), (IMPOSTOR_SIDE_PX, IMPOSTOR_SIDE_PX))


def _photograph(dice: Dice) -> np.ndarray:
    """Opaque, shaded things of all sizes that hide each other: the dead-leaves model of a scene."""
    scene = np.full((IMPOSTOR_SIDE_PX, IMPOSTOR_SIDE_PX), dice.random(), np.float32)
    smallest = dice.log_uniform(2, 30)
    for _ in range(int(dice.log_uniform(8, 1500))):
        radius = min(smallest / (dice.random() + 1e-3) ** 0.7, 250)
        centre = dice.arrays.uniform(0, IMPOSTOR_SIDE_PX, 2)
        if dice.chance(0.4):
            axes = (2 * radius, radius * dice.uniform(0.1, 2))
            cv2.ellipse(scene, (centre.tolist(), axes, dice.uniform(0, 180)), dice.random(), -1)
        else:
            corners = centre + dice.arrays.normal(0, radius, (dice.randint(3, 7), 2))
            cv2.fillPoly(scene, [corners.astype(np.int32)], dice.random())
    wobble = dice.uniform(0, 8)
    ys, xs = np.indices(scene.shape, np.float32)
    xs, ys = xs + wobble * _clouds(dice, 0.6), ys + wobble * _clouds(dice, 0.6)
    scene = cv2.remap(scene, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    scene = scene * dice.uniform(0.2, 0.9) + 0.1
    scene *= np.exp(_clouds(dice, dice.uniform(0.5, 0.95)) * dice.uniform(0.05, 0.45))
    return cv2.convertScaleAbs(cv2.GaussianBlur(scene, (0, 0), dice.log_uniform(0.4, 2)), alpha=255)


def _board_photograph(dice: Dice) -> np.ndarray:
    """One side of a board in grey: opaque bodies with shadows, and solder that glints."""
    board, side_mm = random_board(dice.arrays, (30, 30)), dice.log_uniform(6, 36)
    x, y = (15 + dice.within(abs(30 - side_mm) / 2) - side_mm / 2 for _ in "xy")
    canvas = Canvas((x, y, x + side_mm, y + side_mm), (IMPOSTOR_SIDE_PX - 0.5) / side_mm)
    mask_shade, ink = dice.uniform(0.08, 0.5), dice.uniform(0.7, 1)
    scene = mask_shade + layer_mask(canvas, board, 0) * np.float32(dice.uniform(0.02, 0.15))
    heights = np.zeros_like(scene)

    def lay(outline_mm: Polygon, shade: float, height: float) -> None:
        ring = canvas.fixed_point([outline_mm])
        cv2.fillPoly(scene, ring, shade, shift=SUBPIXEL_BITS)
        cv2.fillPoly(heights, ring, height, shift=SUBPIXEL_BITS)

    metal = dice.uniform(0.5, 0.95)
    for pad in (pad for pad in board.pads if pad.side == "top" or pad.hole):
        lay(pad.outline_mm(), metal, 0.5)
    for part in (part for part in board.components if part.side == "top"):
        if part.fitted:
            lay(part.body_mm, dice.choice((0.1, 0.15, 0.2, dice.random())), 1)
        corner = (canvas.fixed_point([part.body_mm])[0].min(axis=0) >> SUBPIXEL_BITS).tolist()
        writing = np.zeros(scene.shape, np.uint8)
        cv2.putText(writing, part.ref, corner, 0, canvas.px_per_mm / 30, 255, 1, cv2.LINE_AA)
        scene[(writing > 100) & (heights == 0)] = ink
    soft = cv2.GaussianBlur(heights, (0, 0), canvas.px_per_mm * dice.uniform(0.05, 0.2))
    light = cv2.Sobel(soft, cv2.CV_32F, *dice.choice(((1, 0), (0, 1)))) * dice.within(
        side_mm**-1 * 12
    )
    glints = _clouds(dice, dice.uniform(0.8, 1.1)) * (
        0.02 + (heights == 0.5) * dice.uniform(0.1, 0.3)
    )
    scene = (scene + light + glints) * np.exp(_clouds(dice, 0.5) * dice.uniform(0.05, 0.25))
    return cv2.convertScaleAbs(
        cv2.GaussianBlur(scene.clip(0), (0, 0), dice.log_uniform(0.5, 2)), alpha=255
    )


def _screenshot(dice: Dice) -> np.ndarray:
    """Panels, text, tables and plots."""
    paper = dice.choice((255, 255, 240, 30, dice.randrange(256)))
    ink = dice.randint(0, 70) if paper > 128 else dice.randint(190, 255)
    screen = np.full((IMPOSTOR_SIDE_PX, IMPOSTOR_SIDE_PX), paper, np.uint8)
    for _ in range(dice.randint(1, 7)):
        x, y = dice.randint(-100, 400), dice.randint(-100, 400)
        panel = screen[
            max(y, 0) : y + dice.randint(130, 600), max(x, 0) : x + dice.randint(150, 600)
        ]
        panel[:] = np.clip(paper + dice.randint(-40, 40), 0, 255)
        rows, columns = panel.shape
        size, ruled = dice.log_uniform(0.25, 1.1), dice.chance(0.3)
        if dice.chance(0.2):
            curve = np.cumsum(dice.arrays.normal(0, 12, 60)) + rows / 2
            points = np.column_stack([np.linspace(0, columns, 60), curve]).astype(np.int32)
            cv2.polylines(panel, [points], False, ink, dice.randint(1, 3), cv2.LINE_AA)
            size *= 0.5
        for line in range(12, rows, int(size * dice.uniform(30, 70))):
            text = random_text(dice, dice.randint(0, int(24 / size)))
            cv2.putText(panel, text, (6, line), dice.choice((0, 2)), size, ink, 1, cv2.LINE_AA)
            if ruled:
                panel[min(line + 4, rows - 1)] = ink
    return screen


def _other_radiograph(dice: Dice) -> np.ndarray:
    """Turned and cast parts, pipes, welds, and things with a grain such as bone or food."""
    sketch = Sketch(10, 10, IMPOSTOR_SIDE_PX / 20)
    kind = dice.choice(("turned", "cast", "grained"))
    if kind == "turned":
        axis, ribs = dice.within(4), dice.uniform(0.8, 3)
        for _ in range(dice.randint(2, 8)):
            length, diameter = dice.log_uniform(1, 25), dice.log_uniform(1, 16)
            sketch.rod(dice.uniform(-0.05, 0.2), dice.within(8), axis, length, diameter)
        for x in np.arange(-10, 10, ribs) if dice.chance(0.5) else ():
            sketch.dome(0.6, x, axis, ribs * 0.7, 13)
    for _ in range(dice.randint(1, 9 if kind == "cast" else 3)):
        x, y, w, h = (
            dice.within(9),
            dice.within(9),
            dice.log_uniform(2, 26),
            dice.log_uniform(2, 26),
        )
        sketch.pillow(
            dice.uniform(-0.4, 1), x, y, w, h, min(w, h) * dice.random() / 2, dice.random()
        )
    grain = _clouds(dice, dice.uniform(0.4, 0.9)) * (0.25 if kind == "grained" else 0.02)
    turn = cv2.getRotationMatrix2D(
        (IMPOSTOR_SIDE_PX / 2,) * 2, dice.choice((0, dice.uniform(0, 90))), 1
    )
    depth = cv2.warpAffine(sketch.values, turn, grain.shape, borderMode=cv2.BORDER_REFLECT)
    transmission = np.exp(-(depth + grain + 0.3).clip(0))
    return expose(transmission, np.sort(transmission[::8, ::8], axis=None), dice)
