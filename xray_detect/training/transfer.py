"""A run's first weights: what is taken from where, and what stays frozen."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from torch import Tensor, nn

from dataset_gen.errors import UsageError
from xray_detect.models.backbone import Backbone
from xray_detect.models.card import ModelCard
from xray_detect.models.checkpoint import Model, load_model
from xray_detect.models.scenarios import Fate, Scenario
from xray_detect.training.coco_weights import coco_model

_BOX_OUTPUTS = 4
_STATES = {"frozen": "frozen", "gradual": "joins in"}


@dataclass(frozen=True)
class Source:
    name: str
    model: Model
    card: ModelCard


def source_path(source: str) -> Path | None:
    return None if source == "shipped" else Path(source)


def load_source(name: str, scenario: Scenario) -> Source | None:
    """None where there is no whole model to take from: timm loads ImageNet weights itself."""
    if name == "imagenet" or not scenario.transfers:
        return None
    return Source(name, *(coco_model() if name == "coco" else load_model(source_path(name))))


def first_model(
    card: ModelCard, scenario: Scenario, source: Source | None
) -> tuple[Model, ModelCard, list[Fate]]:
    """Builds the model, gives it its weights, freezes what never learns, and prints all that."""
    shape = card.architecture
    if source:
        given = source.card.architecture
        shape = replace(shape, backbone=given.backbone, kept_blocks=given.kept_blocks)
        donor = source.model.network.backbone
    else:
        donor = Backbone(shape.backbone, pretrained=scenario.transfers)
    fates = scenario.fates(donor.kept)
    kept = [fate for fate in fates if fate.treatment != "dropped"]
    if scenario.after == "dropped":
        shape = replace(shape, kept_blocks=len(kept))
    card = replace(
        card, architecture=replace(shape, exportable_backbone=not donor.made_for_one_size)
    )
    model = Model(card)
    backbone = model.network.backbone
    given_state = donor.body.state_dict()
    for fate in (fate for fate in kept if fate.transferred):
        layers = tuple(f"{name}." for name in fate.block.layers)
        keys = (k for k in given_state if k.startswith(layers) or k in fate.block.parameters)
        backbone.body.load_state_dict({key: given_state[key] for key in keys}, strict=False)
        for name in fate.block.parameters:
            backbone.body.get_parameter(name).requires_grad_(fate.treatment != "frozen")
    copied = _transfer_heads(source, model, card) if source else set()
    _report(fates, model, copied, source.name if source else "imagenet")
    return model, card, fates


def check_backbone(asked: str, default: str, source: Source | None) -> None:
    if source and asked != default:
        own = source.card.architecture.backbone
        if asked.split(".")[0] != own.split(".")[0]:
            raise UsageError(f"source={source.name} has the backbone {own}, not {asked}")


def _outside_body(model: Model) -> dict[str, Tensor]:
    body = model.network.backbone.body
    prefix = next(name for name, module in model.network.named_modules() if module is body)
    state = model.network.state_dict(keep_vars=True)
    return {key: value for key, value in state.items() if not key.startswith(f"{prefix}.")}


def _transfer_heads(source: Source, model: Model, card: ModelCard) -> set[str]:
    """Copies every weight that fits, and gives their names. Classes are matched by name."""
    wanted, given, copied = _outside_body(model), _outside_body(source.model), set()
    same_cut = card.architecture.kept_blocks == source.card.architecture.kept_blocks
    for key in wanted.keys() & given.keys():
        to, values = wanted[key].data, given[key].data
        if ".added." in f".{key}" and not same_cut:
            continue
        if "predictor" in key or "classifier" in key:
            rows, source_rows = _class_rows(key, card), _class_rows(key, source.card)
            shared = [name for name in rows if name in source_rows]
            if to.shape[1:] == values.shape[1:] and source.card.class_names:
                if set(shared) & set(card.class_names):
                    copied.add(key)
                for name in shared:
                    to[rows[name]] = values[source_rows[name]]
        elif to.shape == values.shape:
            to.copy_(values)
            copied.add(key)
    return copied


def _class_rows(key: str, card: ModelCard) -> dict[str | None, slice]:
    """The outputs of a last layer that are each class's, and under None those of no class."""
    if "box_predictor" in key:  # the stock head: the background comes first
        width = _BOX_OUTPUTS if "bbox_pred" in key else 1
        names = (None, *card.class_names)
        return {name: slice(n * width, (n + 1) * width) for n, name in enumerate(names)}
    names = (*card.class_names, None)
    return {name: slice(n, None if name is None else n + 1) for n, name in enumerate(names)}


def _report(fates: Sequence[Fate], model: Model, copied: set[str], origin: str) -> None:
    def line(name: str, count: int, state: str) -> None:
        print(f"{name:22} {count:>11,} parameters  {state}", file=sys.stderr)

    numbered = enumerate(fates, 1)
    for (stage, treatment), group in groupby(
        numbered, lambda item: (item[1].block.stage, item[1].treatment)
    ):
        numbers, alike = zip(*group)
        span = f"block {numbers[0]}" if len(numbers) == 1 else f"blocks {numbers[0]}-{numbers[-1]}"
        state = f"from {origin}, {_STATES.get(treatment, 'learns')}"
        count = sum(fate.block.parameter_count for fate in alike)
        line(f"stage {stage}, {span}", count, state if alike[0].transferred else treatment)
    heads = {k: v for k, v in _outside_body(model).items() if isinstance(v, nn.Parameter)}
    for state, keys in ((f"from {origin}, learns", copied), ("new", heads.keys() - copied)):
        if count := sum(heads[key].numel() for key in keys if key in heads):
            line("heads", count, state)
