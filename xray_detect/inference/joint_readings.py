"""What the ensemble's outputs say of each joint: its measures, its risks and its normality."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from dataset_gen.workmanship import PartLimits
from xray_detect.inference.labeller import calibrated
from xray_detect.models.joint_layout import (
    BIN_CENTRES,
    BIN_COUNT,
    BIN_LOGITS,
    FLAG_LOGITS,
    FLAGS,
    MOVE,
    MOVE_SPREAD,
    MOVE_SPREAD_RANGE,
    MOVE_UNITS,
)

# For each kind of defect that has a size: its measure, its limit, and the joints that it is for.
MEASURED_KINDS = {
    "too_little_solder": ("solder_factor", "solder_factor", ("end", "thermal", "pin")),
    "too_much_solder": ("solder_factor", "solder_factor", ("end", "thermal")),
    "void": ("void_percent", "void_percent", ("ball", "thermal")),
    "ball_size": ("ball_size_percent", "ball_size_percent", ("ball",)),
    "ball_ovality": ("ball_ovality_percent", "ball_ovality_percent", ("ball",)),
    "solder_ball": ("solder_ball_mm", "solder_ball_mm", ("end", "thermal", "pin", "ball")),
}
SURE_SHARE = 0.1  # of the least normality: a joint below this fails, and above it is for review
FLAGGED_KINDS = ("open", "bridge", "missing_ball", "unusual")
KINDS = (*MEASURED_KINDS, *FLAGGED_KINDS)


def bins_over(kind: str, limit: np.ndarray) -> np.ndarray:
    """The share of each of a measure's bins that lies beyond a limit; none for a limit of NaN."""
    measure = MEASURED_KINDS[kind][0]
    centres, edge = BIN_CENTRES[measure], np.log2(limit) if measure == "solder_factor" else limit
    sizes = {"too_little_solder": -centres, "ball_size": abs(centres)}.get(kind, centres)
    return np.nan_to_num((sizes - edge) / (centres[1] - centres[0]) + 0.5).clip(0, 1) * (sizes > 0)


def any_risk(risks: np.ndarray) -> np.ndarray:
    """The chance of one defect or more, from that of each kind."""
    return 1 - (1 - risks.astype(float)).prod(axis=-1)


@dataclass(frozen=True, eq=False)
class Readings:
    outputs: np.ndarray  # shape (joints, members, outputs)
    calibration: tuple[float, float] = (1.0, 0.0)

    def of(self, joints: np.ndarray) -> "Readings":
        return Readings(self.outputs[joints], self.calibration)

    def chance(self, flag: str) -> np.ndarray:
        """By each member, where defects are as common as in training."""
        return expit(self.outputs[..., FLAG_LOGITS.start + FLAGS.index(flag)])

    @property
    def hidden(self) -> np.ndarray:
        return self.chance("hidden").mean(axis=1) > 0.5

    def belief(self, chances: np.ndarray) -> np.ndarray:
        """The same where they are rare, and a false call costs: a half is the default threshold."""
        return calibrated(chances, self.calibration)

    def moves_mm(self, spans_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each terminal's move outward and sideways, and the standard deviations of those."""
        moves = self.outputs[..., MOVE]
        scales = np.exp(self.outputs[..., MOVE_SPREAD].clip(*MOVE_SPREAD_RANGE))
        variances = (2 * scales**2).mean(axis=1) + moves.var(axis=1)
        unit_mm = spans_mm / MOVE_UNITS
        return moves.mean(axis=1) * unit_mm, np.sqrt(variances) * unit_mm

    @cached_property
    def _bins(self) -> dict[str, np.ndarray]:
        logits = self.outputs[..., BIN_LOGITS].reshape(*self.outputs.shape[:2], -1, BIN_COUNT)
        return dict(zip(BIN_CENTRES, np.moveaxis(softmax(logits, axis=-1), 2, 0)))

    def value(self, measure: str) -> np.ndarray:
        """Around the likeliest bin, since a mean would fall between a good and a bad reading."""
        shares = self._bins[measure].mean(axis=1)
        median = (shares.cumsum(axis=1) < 0.5).sum(axis=1, keepdims=True)
        shares = shares * (abs(np.arange(BIN_COUNT) - median) <= 2)
        return shares @ BIN_CENTRES[measure] / shares.sum(axis=1)

    def risks(self, roles: np.ndarray, limits: Sequence[PartLimits]) -> np.ndarray:
        """The chance of each of KINDS, under each joint's limits: (joints, members, kinds)."""
        risks = []
        for kind, (measure, key, kinds_of_joint) in MEASURED_KINDS.items():
            limit = np.array([getattr(each, key) for each in limits], float)[:, None]
            over = bins_over(kind, limit) * np.isin(roles, kinds_of_joint)[:, None]
            risks.append((self._bins[measure] @ over.astype(np.float32)[..., None])[..., 0])
        return np.stack([*risks, *map(self.chance, FLAGGED_KINDS)], axis=-1)

    def normalities(self, risks: np.ndarray) -> np.ndarray:
        """By each member. A joint's normality is their mean."""
        return 1 - self.belief(any_risk(risks))
