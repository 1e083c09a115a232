"""The models of an inspection, and the limits that they measure against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from dataset_gen.errors import UsageError
from dataset_gen.register.field import Field
from dataset_gen.window import with_shadows_lifted
from xray_detect.inference.joint_views import JointViews, Matrices, Sampler
from xray_detect.inference.labeller import Labeller
from xray_detect.inspection.ball_arrays import with_balls_measured
from xray_detect.inspection.ensemble import Ensemble, GoodJoints, MeasuredJoints, pad_corners_px
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.solder_map import SolderMapper
from xray_detect.models.card import read_card
from xray_detect.resources import shipped


@dataclass(frozen=True, eq=False)
class Shot:
    """A radiograph of a board, once its polarity and scale are known."""

    pixels: np.ndarray
    dense_is_bright: bool
    pixel_size_mm: float

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler.of_radiograph(self.pixels, self.dense_is_bright, 1 / self.pixel_size_mm)


class Instruments:
    def __init__(
        self, limits: Limits, models: Sequence[Path], engine: str, threads: int | None
    ) -> None:
        self.limits, self._running = limits, (engine, threads)
        self._models = {read_card(model).task: model for model in models}
        if len(self._models) < len(models):
            raise UsageError("two of the models have the same task; give one for each")
        self.labeller = Labeller(self._models.get("detect"), engine, threads)

    @cached_property
    def close_up_mapper(self) -> SolderMapper:
        return SolderMapper(self._models.get("solder"), *self._running)

    @cached_property
    def _mapper(self) -> SolderMapper:
        """For boards. Its weights do better on them, and worse on real close-ups."""
        model = self._models.get("solder", shipped("checkpoints") / "board-solder")
        return SolderMapper(model, *self._running)

    @cached_property
    def _ensemble(self) -> Ensemble:
        """A close-up needs none."""
        return Ensemble(self._models.get("joints"), *self._running)

    def solder_mask(self, shot: Shot) -> np.ndarray:
        pixels = with_shadows_lifted(shot.pixels, shot.dense_is_bright)
        return self._mapper.mask(pixels, 1 / shot.pixel_size_mm)

    def joints(
        self,
        views: JointViews | None,
        shot: Shot,
        matrices: Matrices,
        mask: np.ndarray,
        good: GoodJoints | None = None,
        field: Field | None = None,
    ) -> MeasuredJoints | None:
        """Those in view. Their balls are drawn into the solder mask anew."""
        if views is None:
            return None
        corners = pad_corners_px(views, matrices, np.arange(len(views.roles)))
        shown = ((corners >= 0) & (corners <= mask.shape[::-1])).all(axis=(1, 2))
        if field:
            shown &= field.shows(corners.reshape(-1, 2)).reshape(-1, 4).any(axis=1)
        if not shown.any():
            return None
        rows = np.flatnonzero(shown)
        joints = self._ensemble.measure(views, rows, shot.sampler, matrices, self.limits, good)
        return with_balls_measured(joints, mask, self._mapper, shot.pixels, shot.dense_is_bright)

    def good_joints(
        self, views: JointViews | None, shot: Shot, matrices: Matrices
    ) -> GoodJoints | None:
        joints = self.joints(views, shot, matrices, np.zeros(shot.pixels.shape, np.uint8))
        return GoodJoints.of(joints, shot.sampler, matrices) if joints else None
