"""Chooses what runs a model's networks."""

import sys
from ctypes.util import find_library
from pathlib import Path
from typing import Protocol

import numpy as np

from dataset_gen.errors import UsageError
from xray_detect.models.card import INSPECTION_TASKS, ModelCard

ENGINES = ("auto", "openvino", "torch")


class Engine(Protocol):
    def detect(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From an 8-bit image to boxes (n, 4) and a score for each class (n, classes)."""

    def survey(self, patches: np.ndarray) -> np.ndarray:
        """The surveyor's logits for standardised patches."""


def open_engine(model: Path | None, card: ModelCard, name: str, threads: int | None) -> Engine:
    if card.task in INSPECTION_TASKS:
        raise UsageError(f"{model}: a {card.task} model names no parts; it is for `inspect`")
    if runs_in_torch(card, name):
        if card.is_classical:
            from xray_detect.inference.baseline import Baseline

            return Baseline.load(model, card, threads)
        from xray_detect.inference.torch_engine import TorchEngine

        return TorchEngine.load(model, threads)
    from xray_detect.inference.openvino_engine import OpenVinoEngine

    return OpenVinoEngine(model, card, threads)


def runs_in_torch(card: ModelCard, name: str) -> bool:
    if name not in ENGINES:
        raise UsageError(f"no engine is called {name}; choose from {', '.join(ENGINES)}")
    exportable = card.exportable
    if name == "openvino" and not exportable:
        raise UsageError(
            "this model runs in torch only; OpenVINO takes compact, convolutional detectors"
        )
    return name == "torch" or not exportable or (name == "auto" and _has_cuda())


def _has_cuda() -> bool:
    """Asks torch, which takes seconds to import, only where NVIDIA's driver is installed."""
    if not (Path("/proc/driver/nvidia").exists() or Path("/dev/dxg").exists() or _windows_driver()):
        return False
    import torch

    return torch.cuda.is_available()


def _windows_driver() -> bool:
    return sys.platform == "win32" and find_library("nvcuda") is not None
