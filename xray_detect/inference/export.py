"""Writes a model's networks as ONNX, for OpenVINO and for other runtimes."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from dataset_gen.atomic import replacing, write_atomically
from dataset_gen.errors import InputError
from xray_detect.inference.survey import PATCH_COUNT
from xray_detect.models.card import CARD_NAME, INSPECTION_TASKS
from xray_detect.models.checkpoint import Model, load_model
from xray_detect.models.detector import Detector, SecondStage
from xray_detect.models.survey_scale import PATCH_SIDE_PX

_MAP_NAMES = ["detail", "p3", "p4", "p5", "dense3", "dense4", "dense5"]
_RESULT_NAMES = ["boxes_xyxy", "scores"]
_OPSET = 17


class _FlatSecondStage(nn.Module):
    """ONNX graphs take tensors, not lists of them."""

    def __init__(self, stage: SecondStage) -> None:
        super().__init__()
        self.stage = stage

    def forward(self, *maps: Tensor) -> tuple[Tensor, Tensor]:
        return self.stage(list(maps[:4]), list(maps[4:]))


def export_onnx(model: Path | None, folder: Path) -> list[Path]:
    """The whole detector, the surveyor if there is one, and the model's description."""
    loaded, card = load_model(model)
    files = [folder / "detector.onnx", folder / CARD_NAME]
    _write(_detector(loaded), (_example_image(),), files[0], ["image"], _RESULT_NAMES)
    write_atomically(files[1], card.to_json())
    return files + _export_surveyor(loaded, folder)


def export_stages(model: Path | None, folder: Path) -> list[Path]:
    """The detector in two graphs, so that the first can run in low precision and the second not."""
    loaded, card = load_model(model)
    if card.task in INSPECTION_TASKS:
        example = torch.zeros(loaded.network.example_shape)
        _write(loaded.network, (example,), folder / "network.onnx", ["inputs"], ["outputs"])
        return [folder / "network.onnx"]
    detector, image = _detector(loaded), _example_image()
    with torch.no_grad():
        maps, dense = detector.trunk(image)
    files = [folder / "trunk.onnx", folder / "second_stage.onnx"]
    _write(detector.trunk, (image,), files[0], ["image"], _MAP_NAMES)
    second_stage = _FlatSecondStage(detector.second_stage).eval()
    _write(second_stage, (*maps, *dense), files[1], _MAP_NAMES, _RESULT_NAMES)
    return files + _export_surveyor(loaded, folder)


def _detector(model: Model) -> Detector:
    if not isinstance(model.network, Detector) or model.network.backbone.made_for_one_size:
        raise InputError("only a convolutional detector with the compact head can be exported")
    return model.network


def _example_image() -> Tensor:
    return torch.rand(1, 1, 96, 128, generator=torch.Generator().manual_seed(0)) * 255


def _export_surveyor(model: Model, folder: Path) -> list[Path]:
    if model.surveyor is None:
        return []
    patches = torch.zeros(PATCH_COUNT, 1, PATCH_SIDE_PX, PATCH_SIDE_PX)
    _write(model.surveyor, (patches,), folder / "surveyor.onnx", ["patches"], ["logits"])
    return [folder / "surveyor.onnx"]


def _write(
    module: nn.Module,
    example: tuple[Tensor, ...],
    path: Path,
    inputs: list[str],
    outputs: list[str],
) -> None:
    free = {name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in _MAP_NAMES}
    free |= {"image": {2: "rows", 3: "columns"}}
    free |= {name: {0: "parts"} for name in _RESULT_NAMES}
    free |= {"inputs": {0: "batch", 2: "rows", 3: "columns"}}
    with replacing(path) as scratch, warnings.catch_warnings(action="ignore"):
        # The tracing exporter: torchvision's NMS exports through it.
        torch.onnx.export(
            module,
            example,
            scratch,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: axes for name, axes in free.items() if name in inputs + outputs},
            opset_version=_OPSET,
            dynamo=False,
        )
