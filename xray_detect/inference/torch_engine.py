"""Runs a model in torch: fp32 on a CPU, which is the reference, and half precision on CUDA."""

from pathlib import Path
from typing import Self

import numpy as np
import torch

from xray_detect.models.checkpoint import Model, load_model


class TorchEngine:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._device = next(model.parameters()).device

    @classmethod
    def load(cls, model: Path | None, threads: int | None) -> Self:
        if threads:
            torch.set_num_threads(threads)
        return cls(load_model(model)[0].to("cuda" if torch.cuda.is_available() else "cpu"))

    @torch.inference_mode()
    def detect(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        image = torch.from_numpy(pixels).to(self._device)[None, None].float()
        with torch.autocast(self._device.type, enabled=self._device.type == "cuda"):
            boxes, scores = self._model.network(image)
        return boxes.float().cpu().numpy(), scores.float().cpu().numpy()

    @torch.inference_mode()
    def survey(self, patches: np.ndarray) -> np.ndarray:
        assert self._model.surveyor is not None
        with torch.autocast(self._device.type, enabled=False):
            return self._model.surveyor(torch.from_numpy(patches).to(self._device)).cpu().numpy()

    @torch.inference_mode()
    def run(self, inputs: np.ndarray) -> np.ndarray:
        return self._model.network(torch.from_numpy(inputs).to(self._device)).cpu().numpy()
