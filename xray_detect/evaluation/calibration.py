"""Makes a score the chance that a detection is right, and finds the best threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from dataset_gen.detections import Detections
from xray_detect.evaluation.matching import match
from xray_detect.inference.labeller import logit
from xray_detect.inference.labelling import SCORE_FLOOR

_FEWEST_OF_EACH = 20  # right and wrong detections; with fewer, a fit would follow chance


class Calibration(NamedTuple):
    slope_and_offset: tuple[float, float]
    min_score: float


def calibrate(truths: Sequence[Detections], found: Sequence[Detections]) -> Calibration | None:
    """Platt scaling of raw scores. None if there are too few detections to tell."""
    matches = [match(*pair) for pair in zip(truths, found)]
    scores = np.concatenate([parts.scores[m.counted] for parts, m in zip(found, matches)])
    right = np.concatenate([m.right[m.counted] for m in matches])
    if min(right.sum(), (~right).sum()) < _FEWEST_OF_EACH:
        return None
    signs, logits = np.where(right, 1, -1), logit(scores)
    fit = minimize(
        lambda line: np.logaddexp(0, -signs * (line[0] * logits + line[1])).mean(),
        (1.0, 0.0),
        bounds=((0.2, 5), (-8, 8)),
    )
    line = (round(float(fit.x[0]), 4), round(float(fit.x[1]), 4))
    # For calibrated scores the threshold with the best F1 is half that F1 (Lipton et al. 2014).
    hits = right[np.argsort(-scores)].cumsum()
    parts = sum(int((~truth.ignored).sum()) for truth in truths)
    half_best_f1 = (hits / (np.arange(1, len(hits) + 1) + parts)).max()
    return Calibration(line, round(max(float(half_best_f1), SCORE_FLOOR), 2))
