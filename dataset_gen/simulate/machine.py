"""From transmitted X-rays to the picture that a machine saves."""

import string
from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.detections import MIN_VISIBLE_SHARE, Detections
from dataset_gen.simulate.dice import Dice

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_FUSED_SHARE = 0.13


def expose(transmission: np.ndarray, reference: np.ndarray, dice: Dice) -> np.ndarray:
    """An 8-bit picture with dense material dark.

    `reference` is a sorted sample of the transmissions for which the operator set the window.
    """
    scatter = dice.log_uniform(0.005, 0.12)
    signal = _detect(transmission, scatter, dice)
    floor = scatter * float(reference.mean())
    reference = reference * (1 - scatter) + floor
    if dice.chance(_FUSED_SHARE):
        picture = _fuse_exposures(signal, reference, dice)
    else:
        picture = _enhance(_tone(signal, reference, dice), dice)
    pixels = cv2.convertScaleAbs(cv2.max(picture, 0.0), alpha=255)
    if dice.chance(0.12):
        _caption(pixels, dice)
    if dice.chance(0.5):
        _, jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, dice.randint(45, 97)))
        pixels = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    return pixels


def expose_raw(transmission: np.ndarray, dice: Dice) -> np.ndarray:
    """16 bits as the detector gives them, or through one curve: nothing is clipped or filtered."""
    signal = _detect(transmission, dice.log_uniform(0.005, 0.05), dice)
    levels = cv2.pow(signal, dice.choice((1.0, dice.uniform(0.1, 1))))
    return cv2.normalize(levels, None, 0, 65535, cv2.NORM_MINMAX, cv2.CV_16U)


def _detect(transmission: np.ndarray, scatter: float, dice: Dice) -> np.ndarray:
    """Focal blur, scatter, an uneven field, photon noise, and the panel's lines and seams."""
    rows, columns = transmission.shape
    signal = cv2.GaussianBlur(transmission, (0, 0), dice.log_uniform(0.25, 1.15))
    signal = cv2.addWeighted(signal, 1 - scatter, _wide_blur(signal, 24), scatter, 0)
    unevenness = dice.arrays.normal(1, dice.log_uniform(0.005, 0.08), (3, 3)).astype(np.float32)
    signal *= cv2.resize(unevenness, (columns, rows), interpolation=cv2.INTER_LINEAR)
    noise = dice.arrays.standard_normal(signal.shape, np.float32)
    if dice.chance(0.5):
        noise = cv2.GaussianBlur(noise, (3, 3), 0.7) * 2
    signal += noise * cv2.sqrt(cv2.max(signal, 0.0)) * dice.log_uniform(0.001, 0.022)
    if dice.chance(0.3):
        lines = signal if dice.chance(0.5) else signal.T
        lines *= dice.arrays.normal(1, dice.log_uniform(0.002, 0.015), (len(lines), 1))
        lines[dice.randrange(len(lines)) :] *= dice.uniform(0.93, 1.07)
    for _ in range(dice.choice((0, 0, 0, 0, 1, 4))):  # dust and dead pixels
        speck = (dice.randrange(columns), dice.randrange(rows))
        cv2.circle(signal, speck, dice.randint(0, 2), dice.uniform(0, 0.4), -1)
    return cv2.max(signal, 1e-3)


def _tone(signal: np.ndarray, reference: np.ndarray, dice: Dice) -> np.ndarray:
    """A curve from logarithmic to steeper than linear, a window, and at times equalisation."""
    power = dice.uniform(0.05, 1.1) if dice.chance(0.7) else dice.uniform(1.1, 2.2)
    levels = reference**power
    black = levels[int(len(levels) * dice.log_uniform(0.0005, 0.07))]
    white = levels[-1 - int(len(levels) * dice.log_uniform(0.0005, 0.15))]
    span = max(white - black, 0.03)
    black -= span * max(0.0, dice.uniform(-0.3, 0.3))
    white = black + max(white - black, 0.03) * max(1.0, dice.uniform(0.7, 1.4))
    picture = (cv2.pow(signal, power) - np.float32(black)) / np.float32(white - black)
    if dice.chance(0.15):  # an S-curve, which shows the copper and leaves all parts near black
        middle = (levels[int(len(levels) * dice.uniform(0.25, 0.6))] - black) / (white - black)
        picture = 0.5 + 0.5 * np.tanh((picture - np.float32(middle)) * dice.uniform(2, 4.5))
    elif dice.chance(0.42):
        ranks = np.searchsorted((levels - black) / (white - black), _LEVELS) / len(levels)
        ranks = _wide_blur(ranks.astype(np.float32)[None], 16)[0]
        curve = _LEVELS + dice.uniform(0.2, 0.7) * (ranks - _LEVELS)
        picture = cv2.LUT(cv2.convertScaleAbs(cv2.max(picture, 0.0), alpha=255), curve)
    return picture


def _enhance(picture: np.ndarray, dice: Dice) -> np.ndarray:
    """The local-contrast and sharpening filters of inspection software, with their halos."""
    if dice.chance(0.1):
        return _amplify_weak_detail(picture, dice)
    if dice.chance(0.2):
        return _compress_range(picture, dice)
    if dice.chance(0.07):
        levels = cv2.convertScaleAbs(cv2.max(picture, 0.0), alpha=255)
        cells = tuple(max(1, int(side / dice.log_uniform(40, 200))) for side in picture.shape[::-1])
        picture = cv2.createCLAHE(dice.uniform(1.5, 6), cells).apply(levels) / np.float32(255)
    elif dice.chance(0.18):
        sigma = dice.log_uniform(3, 20)
        local = _wide_blur(picture, sigma)
        detail = picture - local
        energy = _wide_blur(np.abs(detail), sigma) + dice.uniform(0.01, 0.05)
        gain = cv2.pow(dice.uniform(0.1, 0.22) / energy, dice.uniform(0.3, 1))
        if dice.chance(0.5):  # weak edges are raised, and strong ones held back
            knee = dice.uniform(0.04, 0.2)
            detail = knee * 1.6 * np.arcsinh(detail / knee)
        picture = 0.55 + (local - 0.55) * dice.uniform(0.15, 0.8) + detail * gain
    return _sharpen(picture, dice) if dice.chance(0.5) else picture


def _sharpen(picture: np.ndarray, dice: Dice) -> np.ndarray:
    soft = cv2.GaussianBlur(picture, (0, 0), dice.log_uniform(0.8, 3))
    strength = dice.log_uniform(0.2, 2)
    return cv2.addWeighted(picture, 1 + strength, soft, -strength, 0)


def _fuse_exposures(signal: np.ndarray, reference: np.ndarray, dice: Dice) -> np.ndarray:
    """Each place is shown in the window that suits it, so dense parts may come out light."""
    shares = dice.log_uniform(0.005, 0.08), dice.uniform(0.1, 0.3), dice.uniform(0.4, 0.7)
    middles = np.log(np.quantile(reference, shares)).tolist()
    levels, sigma = cv2.log(signal), dice.log_uniform(0.8, 7)
    reach = max(middles[-1] - middles[0], 0.1) * dice.log_uniform(0.25, 1)
    fused, total = np.zeros_like(signal), np.zeros_like(signal)
    for middle in middles:
        exposure = np.tanh((levels - middle) * (dice.log_uniform(0.7, 1.5) / reach))
        weight = _wide_blur(1.01 - exposure * exposure, sigma) ** 2 * dice.log_uniform(0.3, 3)
        fused += weight * exposure
        total += weight
    picture = fused / total + (levels - middles[-1]) * (dice.uniform(0, 0.25) / reach)
    if dice.chance(0.6):
        picture += (picture - _wide_blur(picture, dice.log_uniform(1, 6))) * dice.uniform(0, 3)
    gain = dice.uniform(0.14, 0.26) / (float(picture.std()) + 0.05)
    picture = dice.uniform(0.4, 0.6) + (picture - picture.mean()) * gain
    return _sharpen(picture, dice) if dice.chance(0.5) else picture


def _amplify_weak_detail(picture: np.ndarray, dice: Dice) -> np.ndarray:
    """Multiscale contrast equalisation: faint copper ends up as strong as solder."""
    power, floor = dice.uniform(0.35, 0.8), dice.log_uniform(0.003, 0.02)
    gain, falloff = dice.uniform(0.9, 1.8), dice.uniform(0.65, 0.95)
    bands = []
    for _ in range(5):
        smaller = cv2.pyrDown(picture)
        bands.append(picture - cv2.pyrUp(smaller, dstsize=picture.shape[::-1]))
        picture = smaller
    picture = 0.6 + (picture - 0.6) * dice.uniform(0.3, 0.9)
    for level, band in reversed(list(enumerate(bands))):
        band *= cv2.pow((np.abs(band) + floor) / 0.12, power - 1) * (gain * falloff**level)
        picture = cv2.pyrUp(picture, dstsize=band.shape[::-1]) + band
    return picture


def _compress_range(picture: np.ndarray, dice: Dice) -> np.ndarray:
    """HDR tone mapping: a guided filter splits off detail, and what is left is flattened."""
    picture = cv2.pow(cv2.max(picture, 0.0) + 0.02, dice.uniform(0.4, 1))
    sigma, edge = dice.log_uniform(1.2, 6), dice.log_uniform(0.02, 0.12)
    mean = _wide_blur(picture, sigma)
    variance = cv2.max(_wide_blur(picture * picture, sigma) - mean * mean, 0.0)
    kept = variance / (variance + edge**2)
    base = _wide_blur(kept, sigma) * picture + _wide_blur(mean * (1 - kept), sigma)
    detail = picture - base
    base -= _wide_blur(base, dice.uniform(10, 30)) * dice.uniform(0, 0.8)
    base -= base.mean()
    if dice.chance(0.5):  # shadows are lifted, until a capacitor is hardly darker than the board
        base = cv2.max(base, base * dice.uniform(0, 0.5) - base.std() * dice.uniform(0, 0.6))
    base = base * dice.uniform(0.35, 0.9) + dice.uniform(0.45, 0.6)
    picture = base + detail * min(dice.uniform(0.05, 0.14) / (float(detail.std()) + 1e-4), 9)
    soft, strength = cv2.GaussianBlur(picture, (0, 0), dice.uniform(0.7, 1.5)), dice.uniform(0, 1.5)
    picture = cv2.addWeighted(picture, 1 + strength, soft, -strength, 0)
    return 0.52 + (picture - picture.mean()) * (dice.uniform(0.15, 0.28) / (picture.std() + 0.02))


def _wide_blur(values: np.ndarray, sigma_px: float) -> np.ndarray:
    side = 2 * int(sigma_px * 1.2) + 1
    for _ in range(2):
        values = cv2.blur(values, (side, side), borderType=cv2.BORDER_REPLICATE)
    return values


def _caption(pixels: np.ndarray, dice: Dice) -> None:
    rows, columns = pixels.shape
    shade, size = dice.choice((0, 255, 255)), dice.uniform(0.35, 0.9)
    x, y = dice.randrange(columns), dice.randrange(rows)
    for line in range(dice.randint(1, 3)):
        text = random_text(dice, dice.randint(4, 24))
        cv2.putText(pixels, text, (x, y + int(line * size * 34)), 0, size, shade, 1, cv2.LINE_AA)
    if dice.chance(0.5):
        cv2.line(pixels, (x, y - 30), (x + dice.randint(30, 150), y - 30), shade, 3)


def random_text(dice: Dice, length: int) -> str:
    return "".join(dice.choices(string.ascii_letters + string.digits * 2 + " " * 12, k=length))


def through_round_field(pixels: np.ndarray, parts: Detections, dice: Dice) -> Detections:
    """Blacks out all but an image intensifier's circle, and gives the parts that still show."""
    rows, columns = pixels.shape
    centre = (int(columns * dice.uniform(0.45, 0.55)), int(rows * dice.uniform(0.45, 0.55)))
    field = np.zeros_like(pixels)
    cv2.circle(field, centre, int(min(rows, columns) * dice.uniform(0.46, 0.62)), 255, -1)
    cv2.multiply(pixels, cv2.blur(field, (3, 3)), pixels, 1 / 255)
    boxes, shares = parts.boxes_xyxy_px.copy(), np.zeros(len(parts))
    for index, (x0, y0, x1, y1) in enumerate(boxes.astype(int).tolist()):
        shown = field[y0 : y1 + 1, x0 : x1 + 1]
        if shown.any():
            x, y, w, h = cv2.boundingRect(shown)
            boxes[index] = boxes[index].clip((x0 + x, y0 + y) * 2, (x0 + x + w, y0 + y + h) * 2)
            shares[index] = shown.mean() / 255
    ignored = parts.ignored | (shares < MIN_VISIBLE_SHARE)
    return replace(parts, boxes_xyxy_px=boxes, ignored=ignored)[shares > 0]
