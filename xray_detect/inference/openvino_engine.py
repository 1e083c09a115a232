"""Runs a model in OpenVINO. Only the first use of a model, which exports it, imports torch."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from xray_detect.models.card import ModelCard

# OpenVINO reports usage over the network on import unless this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

_EXPORT_VERSION = 1  # rises when the same weights would export to a different graph


class OpenVinoEngine:
    def __init__(self, model: Path | None, card: ModelCard, threads: int | None) -> None:
        compiled = compiled_networks(model, card, threads)
        self._trunk = compiled("trunk", False)
        self._second_stage = compiled("second_stage", True)
        if card.preprocessing.surveyed:
            self._surveyor = compiled("surveyor", False)

    def detect(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        image = pixels[None, None].astype(np.float32)
        maps = self._trunk.infer(image, share_inputs=True, share_outputs=True).to_tuple()
        boxes, scores = self._second_stage.infer(maps, share_inputs=True).to_tuple()
        return boxes, scores

    def survey(self, patches: np.ndarray) -> np.ndarray:
        return self._surveyor.infer(patches, share_inputs=True)[0]


def compiled_networks(
    model: Path | None, card: ModelCard, threads: int | None
) -> Callable[[str, bool], ov.InferRequest]:
    """Gives what compiles one of a model's graphs, by its name and whether it needs fp32."""
    folder, core = _exported(model, card), ov.Core()
    # Pinned threads would put every worker process on the same core.
    options = {"INFERENCE_NUM_THREADS": threads or 0, "ENABLE_CPU_PINNING": False}
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")

    def compiled(name: str, exact: bool) -> ov.InferRequest:
        config = options | {"INFERENCE_PRECISION_HINT": "bf16" if has_bf16 and not exact else "f32"}
        return core.compile_model(folder / f"{name}.onnx", "CPU", config).create_infer_request()

    return compiled


def _exported(model: Path | None, card: ModelCard) -> Path:
    cache = Path(os.environ.get("XRAY_DETECT_CACHE") or user_cache_path("xray-detect"))
    folder = cache / f"{card.fingerprint}-{_EXPORT_VERSION}"
    complete = folder / "complete"
    if not complete.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not complete.exists():
                from xray_detect.inference.export import export_stages

                export_stages(model, folder)
                complete.touch()
    return folder
