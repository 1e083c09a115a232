"""What a close-up is of, layer by layer, and pictures taken of it."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from dataset_gen.geometry import placement
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.machine import expose, expose_raw, random_text
from dataset_gen.simulate.physics import Beam
from dataset_gen.simulate.sketch import Sketch
from dataset_gen.window import to_8_bit, with_shadows_lifted

VIEW = 10.0
_PX_PER_UNIT = 24
_SPARE = 1.12  # drawn beyond the view, for pictures that are shifted or turned
_PLAIN_SHARE, _RAW_SHARE = 0.25, 0.12
_BEAMS = [Beam(tube_kv, 1.5) for tube_kv in (70, 90, 110, 140)]


@dataclass(frozen=True)
class CloseUpPicture:
    pixels: np.ndarray  # 8 bits, dense material dark
    # For each pixel, from 0 to 255: any solder, the pads and balls alone, and voids.
    shares: np.ndarray


class Specimen:
    def __init__(self, aspect: float = 1.0, stretches: bool = True) -> None:
        self.width, self.height = VIEW * math.sqrt(aspect), VIEW / math.sqrt(aspect)
        self.stretches = stretches  # whether pictures are squeezed square, as datasets have them
        self.metal = Sketch(self.width * _SPARE / 2, self.height * _SPARE / 2, _PX_PER_UNIT)
        self.solder = self.layer()
        self.subject, self.terminals, self.voids = (self.metal.sheet() for _ in range(3))
        self.softness = 0.0  # the most blur that leaves its features plain

    def layer(self) -> Sketch:
        return Sketch(self.width * _SPARE / 2, self.height * _SPARE / 2, _PX_PER_UNIT)

    @cached_property
    def _shares(self) -> np.ndarray:
        joints = np.maximum(self.subject.values, self.terminals.values)
        layers = [joints, self.subject.values, self.voids.values * joints]
        return cv2.convertScaleAbs(cv2.merge(layers), alpha=255)

    def picture(self, side_px: int, dice: Dice) -> CloseUpPicture:
        """Each has its own framing, machine, and balance between solder and other metal."""
        view = self._view(dice)
        taken_px = int(side_px * dice.weighted({1: 5, dice.uniform(0.5, 1): 2, 1.35: 1}))
        solder_gain, metal_gain = dice.log_uniform(0.7, 1.6), dice.log_uniform(0.55, 1.3)
        depth = cv2.addWeighted(self.solder.values, solder_gain, self.metal.values, metal_gain, 0)
        depth = _seen(cv2.max(depth, 0.0), view, taken_px)
        if dice.chance(0.55 if self.softness else 0.3):
            sigma = max(0.04, self.softness) * dice.uniform(0.3, 1) * taken_px * _zoom(view)
            depth = cv2.GaussianBlur(depth, (0, 0), sigma * _PX_PER_UNIT)
        transmission = dice.choice(_BEAMS).transmission(depth)
        if dice.chance(_PLAIN_SHARE):
            pixels = _plain(transmission, dice)
        elif dice.chance(_RAW_SHARE):  # it is recognised as it is, and mapped with shadows lifted
            raw = expose_raw(transmission ** dice.uniform(1, 2.5), dice)
            pixels = dice.choice((to_8_bit, with_shadows_lifted))(raw)
        else:
            pixels = _retouched(
                expose(transmission, np.sort(transmission[::5, ::5], axis=None), dice), dice
            )
        method = cv2.INTER_AREA if taken_px > side_px else cv2.INTER_CUBIC
        pixels = cv2.resize(pixels, (side_px, side_px), interpolation=method)
        shares = _seen(self._shares, view, side_px)
        _frame(pixels, shares, dice)
        return CloseUpPicture(to_8_bit(pixels), shares)

    def _view(self, dice: Dice) -> np.ndarray:
        """From the layers' pixels to a picture whose side is 1."""
        zoom = dice.weighted({dice.uniform(0.9, 1.12): 5, dice.uniform(1.1, 1.8): 1})
        slack = 0.03 + max(0.0, zoom - 1) / 2
        sides = np.array([self.width, self.height])
        stretch = dice.log_uniform(0.85, 1.18) if dice.chance(0.25) else 1
        spans = (sides if self.stretches else sides.min()) * np.array([stretch, 1 / stretch])
        askew = dice.weighted({0.0: 5, dice.gauss(0, 2): 4, dice.uniform(0, 90): 0.6})
        rows, columns = self.metal.values.shape
        return (
            placement(0.5 + dice.within(slack), 0.5 + dice.within(slack), 90 * dice.randrange(4))
            @ np.diag([dice.sign() * zoom / spans[0], zoom / spans[1], 1])
            @ placement(0, 0, askew, 1 / _PX_PER_UNIT)
            @ placement(-columns / 2, -rows / 2)
        )


def ripples(shape: tuple[int, ...], cells: int, dice: Dice) -> np.ndarray:
    """Smooth noise with a deviation of about 1, and that many bumps across."""
    knots = dice.arrays.standard_normal((cells, cells), np.float32)
    return cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _zoom(view: np.ndarray) -> float:
    return math.sqrt(abs(np.linalg.det(view)))


def _seen(values: np.ndarray, view: np.ndarray, side_px: int) -> np.ndarray:
    matrix = placement(-0.5, -0.5, scale=side_px) @ view @ placement(0.5, 0.5)
    return cv2.warpAffine(values, matrix[:2], (side_px, side_px), borderMode=cv2.BORDER_REPLICATE)


def _plain(transmission: np.ndarray, dice: Dice) -> np.ndarray:
    """Many frames averaged and no filter: little noise, but voids in thick metal stay faint."""
    signal = cv2.pow(cv2.GaussianBlur(transmission, (0, 0), 0.6), dice.uniform(0.4, 1.5))
    grain = dice.arrays.standard_normal(signal.shape, np.float32) * dice.log_uniform(0.2, 2)
    return cv2.convertScaleAbs(signal * (dice.uniform(130, 250) / float(signal.max())) + grain)


def _retouched(pixels: np.ndarray, dice: Dice) -> np.ndarray:
    """What operators do to show voids: a narrow window, a gamma, and the grain that they raise."""
    if dice.chance(0.22):  # a high-pass filter, which leaves a large void bright only at its rim
        reach = int(len(pixels) * dice.log_uniform(0.03, 0.2))
        local = cv2.blur(cv2.blur(pixels, (reach, reach)), (reach, reach))
        gain, removed = dice.uniform(0.8, 3), dice.uniform(0.5, 0.95)
        detail = cv2.addWeighted(pixels, 1, local, -removed, 0, dtype=cv2.CV_32F)
        detail -= np.median(detail[::5, ::5])
        detail = np.arcsinh(detail * (gain / float(np.abs(detail).mean() + 1)))
        pixels = cv2.add(detail * (70 / (1 + gain / 2)), dice.uniform(90, 140), dtype=cv2.CV_8U)
    if dice.chance(0.25):
        grain = dice.arrays.standard_normal(pixels.shape, np.float32) * dice.log_uniform(2, 14)
        pixels = cv2.add(pixels, grain * (1.15 - pixels / np.float32(255)), dtype=cv2.CV_8U)
    if dice.chance(0.35):
        sample, levels = np.sort(pixels[::5, ::5], axis=None), np.arange(256.0)
        black = float(sample[int(len(sample) * dice.uniform(0, 0.15))])
        white = max(black + 40, float(sample[int(len(sample) * dice.uniform(0.7, 0.999))]))
        curve = ((levels - black) / (white - black)).clip(0, 1) ** dice.log_uniform(0.5, 1.6)
        pixels = cv2.LUT(pixels, (255 * curve).astype(np.uint8))
    return pixels


def _frame(pixels: np.ndarray, shares: np.ndarray, dice: Dice) -> None:
    """Bars, a round field, a figure's letter and scale bar, and an inspection program's marks."""
    side, shown = len(pixels), np.full_like(pixels, 255)
    if dice.chance(0.3):  # so that black and white marks do not always match the picture's own
        low = dice.uniform(0, 90)
        pixels[:] = cv2.convertScaleAbs(pixels, alpha=dice.uniform(110, 255 - low) / 255, beta=low)
    if dice.chance(0.07):
        shown[:] = 0
        centre = [int(side * dice.uniform(0.42, 0.58)) for _ in "xy"]
        cv2.circle(shown, centre, int(side * dice.uniform(0.4, 0.65)), 255, -1)
    mosaic = dice.chance(0.05)  # of several views, with bars between them
    for lines in (shown, shown.T):
        if mosaic or dice.chance(0.05):
            thickness = max(1, int(side * dice.log_uniform(0.03 if mosaic else 0.005, 0.15)))
            middle = int((side - thickness) * dice.uniform(0.3, 0.7))
            start = middle if mosaic else dice.choice((0, side - thickness, middle))
            lines[start : start + thickness] = 0
    if not shown.all():
        seen = cv2.GaussianBlur(shown, (0, 0), dice.log_uniform(0.3, 2.5)) / np.float32(255)
        pixels[:] = pixels * seen + dice.choice((0, 0, 0, 0, 0, 255)) * (1 - seen)
    shares[shown < 128] = 0
    if dice.chance(0.12):
        shade, size = dice.choice((255, 255, 0)), side * dice.uniform(0.002, 0.0045)
        corner = (int(side * dice.uniform(0, 0.1)), int(side * dice.choice((0.13, 0.95))))
        text = random_text(dice, dice.randint(1, 4))
        cv2.putText(pixels, text, corner, 0, size, shade, dice.randint(1, 2), cv2.LINE_AA)
        x, y = int(side * dice.uniform(0.65, 0.85)), int(side * dice.uniform(0.88, 0.97))
        pixels[y : y + dice.randint(1, side // 22), x : x + side // 7] = shade
    if dice.chance(0.04):
        outlined = (shares[..., dice.choice((1, 2, 2))] > 127).astype(np.uint8)
        outlines = cv2.findContours(outlined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(pixels, outlines, -1, dice.randint(70, 220))
