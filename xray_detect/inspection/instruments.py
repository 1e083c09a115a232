"""The three models of an inspection, and the limits that they measure against."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from dataset_gen.errors import UsageError
from dataset_gen.radiograph import Radiograph
from dataset_gen.register.field import Field
from dataset_gen.window import to_8_bit
from xray_detect.inference.joint_views import JointViews, Matrices, Sampler
from xray_detect.inference.labeller import Labeller
from xray_detect.inspection.ensemble import Ensemble, GoodJoints, MeasuredJoints, pad_corners_px
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.solder_map import SolderMapper
from xray_detect.models.card import read_card


class Instruments:
    def __init__(
        self, limits: Limits, models: Sequence[Path], engine: str, threads: int | None
    ) -> None:
        self.limits, self._running = limits, (engine, threads)
        self._models = {read_card(model).task: model for model in models}
        if len(self._models) < len(models):
            raise UsageError("two of the models have the same task; give one for each")
        self.labeller = Labeller(self._models.get("detect"), engine, threads)
        self.mapper = SolderMapper(self._models.get("solder"), engine, threads)

    @cached_property
    def _ensemble(self) -> Ensemble:
        """A close-up needs none."""
        return Ensemble(self._models.get("joints"), *self._running)

    def solder_mask(
        self, radiograph: Radiograph, dense_is_bright: bool, pixel_size_mm: float
    ) -> np.ndarray:
        pixels = to_8_bit(radiograph.pixels)
        return self.mapper.mask(~pixels if dense_is_bright else pixels, 1 / pixel_size_mm)

    def joints(
        self,
        views: JointViews | None,
        image: Sampler,
        matrices: Matrices,
        shape: tuple[int, ...],
        good: GoodJoints | None = None,
        field: Field | None = None,
    ) -> MeasuredJoints | None:
        """Those in view."""
        if views is None:
            return None
        corners = pad_corners_px(views, matrices, np.arange(len(views.roles)))
        shown = ((corners >= 0) & (corners <= shape[::-1])).all(axis=(1, 2))
        if field:
            shown &= field.shows(corners.reshape(-1, 2)).reshape(-1, 4).any(axis=1)
        if not shown.any():
            return None
        rows = np.flatnonzero(shown)
        return self._ensemble.measure(views, rows, image, matrices, self.limits, good)

    def good_joints(
        self, views: JointViews | None, image: Sampler, matrices: Matrices, shape: tuple[int, ...]
    ) -> GoodJoints | None:
        joints = self.joints(views, image, matrices, shape)
        return GoodJoints.of(joints, image, matrices) if joints else None
