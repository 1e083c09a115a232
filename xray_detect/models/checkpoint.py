"""Builds, saves and loads models. A checkpoint is safetensors plus JSON, never a pickle."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from xray_detect.models.backbone import Backbone
from xray_detect.models.card import CARD_NAME, WEIGHTS_NAME, ModelCard, model_folder, read_card
from xray_detect.models.detector import Detector
from xray_detect.models.part_network import PartNetwork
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
    content = safetensors.torch.save(tensors)
    write_atomically(folder / WEIGHTS_NAME, content)
    card = replace(card, weights_sha256=hashlib.sha256(content).hexdigest())
    write_atomically(folder / CARD_NAME, card.to_json())


def load_model(path: Path | None = None) -> tuple[Model, ModelCard]:
    card = read_card(path)
    model = Model(card)
    load_weights(model, path)
    return model.eval(), card


def load_weights(model: Model, path: Path | None) -> None:
    card, weights = read_card(path), model_folder(path) / WEIGHTS_NAME
    content = weights.read_bytes()
    if hashlib.sha256(content).hexdigest() != card.weights_sha256:
        raise InputError(f"{weights}: damaged, or not the weights that {CARD_NAME} describes")
    model.load_state_dict(safetensors.torch.load(content))
