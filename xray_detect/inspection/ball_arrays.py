"""Measures the balls of a board's arrays in the solder mask: a second witness to the ensemble."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dataset_gen.window import is_deep
from xray_detect.inference.joint_readings import KINDS, MEASURED_KINDS
from xray_detect.inspection.balls import FEWEST_PEERS, measure_ball, roundness_percent, unstretching
from xray_detect.inspection.ensemble import MeasuredJoints
from xray_detect.inspection.findings import VOID
from xray_detect.inspection.solder_blobs import Blob
from xray_detect.inspection.solder_map import SolderMapper

_BALL_PER_PAD, _LEAST_BALL_PX = 1.2, 8
_MOST_DISAGREEMENT = 8  # median points of size; beyond it the mask has taken halos for balls
# In log odds, fitted on procedural boards. The mask alone can fail no ball and clear no sure one.
_EVIDENCE_PER_POINT, _EVIDENCE_RANGE = 0.25, (-3, 2)


def with_balls_measured(
    joints: MeasuredJoints,
    mask: np.ndarray,
    mapper: SolderMapper,
    pixels: np.ndarray,
    dense_is_bright: bool,
) -> MeasuredJoints:
    """Draws the balls into `mask` anew: at a board's scale they run into what lies behind."""
    evidence, diameters_px = joints.evidence.copy(), dict[int, float]()
    values = {measure: each.copy() for measure, each in joints.values.items()}
    balls = np.flatnonzero(joints.views.roles[joints.rows] == "ball")
    owners = joints.views.owners[joints.rows[balls]]
    for places in (balls[owners == owner] for owner in np.unique(owners)):
        corners = joints.corners_px[places]
        ball_px = _BALL_PER_PAD * np.median(np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1))
        if ball_px < _LEAST_BALL_PX:
            continue
        x0, y0 = (corners.min(axis=(0, 1)) - ball_px).clip(0).astype(int)
        x1, y1 = (corners.max(axis=(0, 1)) + ball_px).astype(int)
        mapper.redraw_balls(mask[y0:y1, x0:x1], pixels[y0:y1, x0:x1], dense_is_bright, ball_px)
        if not (found := _clear_balls(joints, places, mask)):
            continue
        clear = list(found)
        diameters_px |= {place: ball.diameter_px for place, ball in found.items()}
        for kind, percents in _percents(list(found.values())).items():
            measure, key, _ = MEASURED_KINDS[kind]
            if kind != "void":  # where the mask's voids are doubted, the ensemble's stand in
                values[measure][clear] = percents
            if (limit := getattr(joints.limits[places[0]], key)) is not None:
                excess = (abs(percents) - limit) * _EVIDENCE_PER_POINT
                if kind == "void" and not is_deep(pixels):  # its balls may be clipped to black
                    excess = excess.clip(0)
                evidence[clear, KINDS.index(kind)] = excess.clip(*_EVIDENCE_RANGE)
    return replace(joints, evidence=evidence, values=values, diameters_px=diameters_px)


def _clear_balls(joints: MeasuredJoints, places: np.ndarray, mask: np.ndarray) -> dict[int, Blob]:
    """By place. None if too few are round, or if their sizes are not what the ensemble reads."""
    found = ((place, measure_ball(mask, joints.corners_px[place])) for place in places.tolist())
    clear = {place: ball for place, ball in found if ball and ball.is_round}
    if len(clear) < FEWEST_PEERS:
        return {}
    differences = _sizes_percent(clear.values()) - joints.values["ball_size_percent"][list(clear)]
    return {} if np.median(abs(differences)) > _MOST_DISAGREEMENT else clear


def _sizes_percent(balls: Iterable[Blob]) -> np.ndarray:
    diameters = np.array([ball.diameter_px for ball in balls])
    return 100 * (diameters / np.median(diameters) - 1)


def _percents(balls: list[Blob]) -> dict[str, np.ndarray]:
    view = unstretching(balls)
    return {
        "void": np.array([100 * np.sum(ball.patch == VOID) / ball.area_px for ball in balls]),
        "ball_size": _sizes_percent(balls),
        "ball_ovality": np.array([100 - roundness_percent(ball, view) for ball in balls]),
    }
