"""What the joint ensemble learns from: views of joints, with their labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dataset_gen.simulate.defects import JOINT_FAULTS, PART_FAULTS, PartTruth, misplacement
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_views import JointViews
from xray_detect.models.joint_layout import BIN_CENTRES, FLAGS, MOVE_UNITS, SIDEWAYS, mirror

LABEL_NAMES = ("outward", "sideways", *FLAGS, *BIN_CENTRES)  # NaN where there is nothing to learn
UNCLEAR = "unclear"  # a good joint, but for the stray ball of a neighbour
_HIDING_MM = (0.35, 0.6)  # of copper: under less a joint can be measured, under more it cannot
_STRAY_GAP_MM = (0.2, 0.45)  # a stray ball nearer than this to a pad is its own, and further is not


class Examples(NamedTuple):
    inputs: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # how often each is drawn


def labels_of(truths: Sequence[PartTruth], views: JointViews) -> np.ndarray:
    columns = {name: np.concatenate([_label(t, name) for t in truths]) for name in LABEL_NAMES}
    columns["solder_factor"] = np.log2(columns["solder_factor"])
    columns["solder_ball_mm"] = stray_balls_beside(truths, views)
    labels = np.column_stack(list(columns.values())).astype(np.float32)
    labels[:, :2] = (labels[:, :2] / views.spans_mm).clip(-0.6, 0.6) * MOVE_UNITS
    if not views.designed:
        labels[:, [0, 1, LABEL_NAMES.index("misplaced")]] = np.nan
    return labels


def _label(truth: PartTruth, name: str) -> np.ndarray:
    terminals = truth.terminals
    if name in (*PART_FAULTS, "unusual"):
        return np.full(len(terminals), truth.defect == name)
    if name == "hidden":
        least, most = _HIDING_MM
        return ((truth.cover_mm - least) / (most - least)).clip(0, 1)
    if truth.defect in PART_FAULTS:
        return np.full(len(terminals), np.nan)
    if name == "misplaced":
        return np.full(len(terminals), misplacement(terminals, truth.pose) > 1)
    if name in JOINT_FAULTS:
        return np.equal(truth.joint_defects, name)
    if name in truth.measures:
        return truth.measures[name]
    moves = np.where(terminals.roles == "pin", np.nan * (1 + 1j), terminals.moves_mm(truth.pose))
    return moves.real if name == "outward" else moves.imag


def stray_balls_beside(
    truths: Sequence[PartTruth], views: JointViews, over_mm: float = 0
) -> np.ndarray:
    """For each joint, the largest stray ball's diameter; NaN if one is neither near nor far."""
    sizes, unclear = np.zeros(len(views.roles)), np.zeros(len(views.roles), bool)
    sides = np.array([truth.terminals.part.side for truth in truths])[views.owners]
    for truth in truths:
        for place, diameter in (ball for ball in truth.stray_balls_mm if ball[1] > over_mm):
            local = (place - views.centres_mm) / views.outward
            outside = abs(np.column_stack([local.real, local.imag])) - views.sizes_mm / 2
            gaps = np.linalg.norm(outside.clip(0), axis=1) - diameter / 2
            own = (gaps < _STRAY_GAP_MM[0]) & (sides == truth.terminals.part.side)
            sizes = np.maximum(sizes, own * diameter)
            unclear |= ~own & (gaps < _STRAY_GAP_MM[1])
    return np.where(unclear & (sizes == 0), np.nan, sizes)


def drawn(
    groups: Sequence[Examples], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    totals = np.array([group.weights.sum() for group in groups])
    inputs, labels = [], []
    for group, total, share in zip(groups, totals, rng.multinomial(count, totals / totals.sum())):
        if share:
            rows = rng.choice(len(group.weights), share, p=group.weights / total)
            inputs.append(group.inputs[rows])
            labels.append(group.labels[rows])
    return np.concatenate(inputs), np.concatenate(labels)


def half_mirrored(views: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    views, labels = views.clone(), labels.clone()
    mirror(views[::2])
    labels[::2, SIDEWAYS] *= -1
    return views, labels


def remixed(batches: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    views, labels = map(torch.cat, zip(*batches))
    order = torch.randperm(len(views), device=views.device)
    return half_mirrored(views[order], labels[order])


def defects_of(truths: Sequence[PartTruth], views: JointViews) -> np.ndarray:
    """For each joint: its own defect, its part's, UNCLEAR, or "" if it is good."""
    kinds = [truth.defect or kind for truth in truths for kind in truth.joint_defects]
    defects = np.array(kinds, dtype=object)
    beside = ~(stray_balls_beside(truths, views, over_mm=PartLimits.solder_ball_mm or 0) == 0)
    defects[beside & (defects == "")] = UNCLEAR
    return defects
