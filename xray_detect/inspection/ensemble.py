"""Runs the joint ensemble on an image."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from dataset_gen.errors import UsageError
from dataset_gen.simulate.defects import PART_FAULTS
from dataset_gen.terminals import Terminals
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_readings import Readings
from xray_detect.inference.joint_views import JointViews, Matrices, Sampler
from xray_detect.inference.plain_network import open_network
from xray_detect.inference.second_look import read_joints
from xray_detect.inspection.limits import Limits
from xray_detect.models.card import model_folder, read_card
from xray_detect.models.joint_layout import BIN_CENTRES, VIEW_PX
from xray_detect.resources import shipped

_JOINTS_AT_ONCE = 4096  # bounds memory; like joints are looked for among these
_LEAST_GOOD_NORMALITY = 0.02
_AROUND_A_PAD = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class Fault(NamedTuple):
    """That a part is gone, or stands up."""

    kind: str  # the likeliest way
    belief: float  # in any of them
    chance: float  # the same before calibration


@dataclass(frozen=True, eq=False)
class MeasuredJoints:
    """The joints `rows` of `views`, in one image. A place is an index into `rows`."""

    views: JointViews
    rows: np.ndarray
    readings: Readings
    corners_px: np.ndarray  # of each pad
    limits: list[PartLimits]
    hidden: np.ndarray
    member_risks: np.ndarray
    evidence: np.ndarray  # log odds of each kind, from other witnesses
    good_normalities: np.ndarray | float  # of the same joints on a good board
    values: dict[str, np.ndarray]
    diameters_px: dict[int, float] = field(default_factory=dict)  # of balls that the mask shows

    @cached_property
    def risks(self) -> np.ndarray:
        """Of each kind, by the ensemble alone."""
        return self.member_risks.mean(axis=1)

    @cached_property
    def normalities(self) -> np.ndarray:
        weighted = self.member_risks * np.exp(self.evidence[:, None])
        risks = weighted / (weighted + 1 - self.member_risks)
        return (self.readings.normalities(risks).mean(axis=1) / self.good_normalities).clip(0, 1)

    def of_part(self, number: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.views.owners[self.rows], (number, number + 1)))

    def fault(self, places: np.ndarray, terminals: Terminals) -> Fault:
        readings = self.readings.of(places)
        kinds = PART_FAULTS if terminals.is_chip else PART_FAULTS[:1]
        chances = np.array([readings.chance(kind).mean(axis=0) for kind in kinds])
        together = chances.sum(axis=0).clip(0, 1)
        # The terminals of a leadless package look much the same without it; its paddle does not.
        if (thermal := self.views.roles[self.rows[places]] == "thermal").any():
            together = np.maximum(together, readings.chance("missing")[thermal].mean(axis=0))
        belief = round(float(readings.belief(together).mean()), 3)
        return Fault(kinds[chances.mean(axis=1).argmax()], belief, float(together.mean()))


@dataclass(frozen=True, eq=False)
class GoodJoints:
    """All joints of a `JointViews` on a board that is known to be good; NaN if out of view."""

    views: np.ndarray
    normalities: np.ndarray

    @classmethod
    def of(cls, joints: MeasuredJoints, image: Sampler, matrices: Matrices) -> Self:
        count, rows = len(joints.views.roles), joints.rows
        views, normalities = np.full((count, VIEW_PX, VIEW_PX), np.nan, "f4"), np.ones(count)
        views[rows] = image.cut(joints.views.frames_px(matrices, rows))
        normalities[rows] = joints.normalities.clip(_LEAST_GOOD_NORMALITY)
        return cls(views, normalities)


class Ensemble:
    def __init__(
        self, model: Path | None = None, engine: str = "auto", threads: int | None = None
    ) -> None:
        folder = model_folder(model or shipped("checkpoints") / "joints")
        self._card = read_card(folder)
        if self._card.task != "joints":
            raise UsageError(f"{folder}: a {self._card.task} model, not one of joints")
        self._network = open_network(folder, engine, threads)

    def measure(
        self,
        views: JointViews,
        rows: np.ndarray,
        image: Sampler,
        matrices: Matrices,
        limits: Limits,
        good: GoodJoints | None = None,
    ) -> MeasuredJoints:
        """With a good board, a joint's normality is a share of what the same joint has there."""
        outputs = []
        for start in range(0, len(rows), _JOINTS_AT_ONCE):
            some = rows[start : start + _JOINTS_AT_ONCE]
            inputs = views.inputs(image, matrices, some, golden=good.views[some] if good else None)
            outputs.append(read_joints(self._network, inputs))
        readings = Readings(np.concatenate(outputs), self._card.calibration)
        of_parts = [limits.for_part(each.part.class_name, each.part.ref) for each in views.parts]
        own_limits = [of_parts[owner] for owner in views.owners[rows].tolist()]
        risks = readings.risks(views.roles[rows], own_limits)
        return MeasuredJoints(
            views,
            rows,
            readings,
            pad_corners_px(views, matrices, rows),
            own_limits,
            readings.hidden,
            risks,
            np.zeros_like(risks[:, 0]),
            good.normalities[rows] if good else 1.0,
            {measure: readings.value(measure) for measure in BIN_CENTRES},
        )


def pad_corners_px(views: JointViews, matrices: Matrices, rows: np.ndarray) -> np.ndarray:
    frames = views.frames_px(matrices, rows)
    halves = (frames[:, 1:] - frames[:, :1]) * (views.sizes_mm / views.spans_mm)[rows, :, None]
    return frames[:, :1] + _AROUND_A_PAD @ halves
