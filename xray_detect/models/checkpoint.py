"""Builds, saves and loads models. A checkpoint is safetensors plus JSON, never a pickle."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from dataset_gen.errors import InputError
from xray_detect.models.backbone import Backbone
from xray_detect.models.card import ModelCard, read_card, read_weights, write_model
from xray_detect.models.detector import Detector
from xray_detect.models.joint_ensemble import JointEnsemble
from xray_detect.models.part_network import PartNetwork
from xray_detect.models.solder_segmenter import SolderSegmenter
from xray_detect.models.stock import StockDetector
from xray_detect.models.surveyor import Surveyor


class Model(nn.Module):
    """The networks that a card describes, new or with ImageNet weights in the backbone."""

    def __init__(self, card: ModelCard, pretrained: bool = False) -> None:
        super().__init__()
        self.network = _network(card, pretrained)
        self.surveyor = Surveyor() if card.preprocessing.surveyed else None
        self.to(memory_format=torch.channels_last)


def _network(card: ModelCard, pretrained: bool) -> Any:
    shape, class_count = card.architecture, len(card.categories)
    if card.task == "joints":
        return JointEnsemble(members=int(shape.head.split()[0]))
    if card.task == "solder":
        return SolderSegmenter()
    backbone = Backbone(shape.backbone, pretrained, shape.kept_blocks)
    if card.task != "detect":
        return PartNetwork(backbone, class_count, card.task == "localize")
    if shape.head == "stock":
        return StockDetector(backbone, class_count)
    return Detector(backbone, class_count, shape.pyramid_channels, shape.box_head_width)


def save_model(folder: Path, model: Model, card: ModelCard, half: bool = False) -> None:
    """With `half`, matrices are stored in fp16; vectors are few, and variances could overflow."""
    tensors = {
        name: (value.half() if half and value.ndim > 1 else value).cpu().contiguous()
        for name, value in model.state_dict().items()
    }
    write_model(folder, safetensors.torch.save(tensors), card)


def load_model(path: Path | None = None) -> tuple[Model, ModelCard]:
    card = read_card(path)
    if card.is_classical:
        raise InputError(f"{path}: a classical classifier has no network to export or learn from")
    model = Model(card)
    load_weights(model, path)
    return model.eval(), card


def load_weights(model: Model, path: Path | None) -> None:
    try:
        model.load_state_dict(safetensors.torch.load(read_weights(path)))
    except RuntimeError as error:
        raise InputError(f"{path}: its weights are not those of the network it names") from error
