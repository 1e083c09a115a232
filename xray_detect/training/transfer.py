"""A run's first weights: what is taken from where, and what stays frozen."""

import sys
from pathlib import Path

from torch import nn

from dataset_gen.errors import UsageError
from xray_detect.models.card import ModelCard
from xray_detect.models.checkpoint import Model
from xray_detect.models.freezing import stages

_BOX_OUTPUTS = 4


def source_path(source: str) -> Path | None:
    return None if source == "shipped" else Path(source)


def transfer(source: Model, source_card: ModelCard, model: Model, card: ModelCard) -> None:
    """Copies every weight that fits. Outputs for classes are matched by name."""
    wanted, given = model.network.state_dict(), source.network.state_dict()
    shared = [name for name in card.class_names if name in source_card.categories]
    box_rows = list(range(-_BOX_OUTPUTS, 0))
    to_rows = [card.class_names.index(name) for name in shared] + box_rows
    from_rows = [source_card.class_names.index(name) for name in shared] + box_rows
    for key in wanted.keys() & given.keys():
        by_class = "predictor" in key and card.architecture.head == "compact"
        if by_class and wanted[key].shape[1:] == given[key].shape[1:]:
            wanted[key][to_rows] = given[key][from_rows]
        elif wanted[key].shape == given[key].shape:
            wanted[key].copy_(given[key])


def freeze(model: Model, frozen_stages: int, origin: str, heads_origin: str) -> None:
    """Freezes the backbone's first stages, and prints what learns."""
    backbone_stages = stages(model.network.backbone)
    if not 0 <= frozen_stages <= len(backbone_stages):
        raise UsageError(f"scenario.frozen_stages goes from 0 to {len(backbone_stages)}")
    for number, stage in enumerate(backbone_stages):
        for parameter in stage.parameters:
            parameter.requires_grad_(number >= frozen_stages)
        _report(stage.name, stage.parameters, origin, frozen=number < frozen_stages)
    in_backbone = set(model.network.backbone.parameters())
    heads = [p for p in model.network.parameters() if p not in in_backbone]
    _report("heads", heads, heads_origin, frozen=False)


def _report(name: str, parameters: list[nn.Parameter], origin: str, frozen: bool) -> None:
    count = sum(parameter.numel() for parameter in parameters)
    state = "frozen" if frozen else "learns"
    print(f"{name:8} {count:>11,} parameters  {state}  {origin}", file=sys.stderr)
