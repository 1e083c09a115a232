"""The detection task: its model, its data and its validation."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from omegaconf import DictConfig, OmegaConf
from torch import Tensor

from dataset_gen.coco import CocoDataset, numbered, read_coco
from dataset_gen.errors import InputError, UsageError
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.stream import BoardPool, random_view
from dataset_gen.taxonomy import CLASS_NAMES
from dataset_gen.window import to_8_bit
from xray_detect.evaluation.calibration import calibrate
from xray_detect.evaluation.metrics import average_precision
from xray_detect.evaluation.samples import read_sample
from xray_detect.inference.labeller import detect_prepared
from xray_detect.inference.preparation import Prepared
from xray_detect.inference.survey import survey
from xray_detect.inference.torch_engine import TorchEngine
from xray_detect.models.card import Architecture, ModelCard, Preprocessing
from xray_detect.models.checkpoint import Model, load_model
from xray_detect.models.detector import Detector
from xray_detect.models.detector_loss import Target, detector_losses
from xray_detect.models.stock import StockDetector
from xray_detect.training.datasets import (
    Augmentation,
    DatasetTiles,
    PreparedImage,
    prepare_images,
    train_and_val,
)
from xray_detect.training.task import Task
from xray_detect.training.tiles import SimulatedTiles, TileBatches, TileSource
from xray_detect.training.transfer import freeze, source_path, transfer

_SURVEYED_SAMPLE = 9
_VALIDATION_SEED = (2**31, 0)  # of boards that no training seed makes
_VALIDATION_SIZE_PX = (512, 416)


def detection_task(config: DictConfig, lanes: int, scratch: Path) -> Task:
    """`scratch` is a folder for prepared images, which must outlast the run."""
    data = config.data
    datasets = [_read(path) for path in _listed(data.path)]
    from_model = config.source != "imagenet" and config.scenario.name != "scratch"
    source = load_model(source_path(config.source)) if from_model else None
    our_classes = all(set(dataset.categories) <= set(CLASS_NAMES) for dataset in datasets)
    surveying = _surveying_model(data.survey, source, datasets)
    simulated = _simulated_share(
        data.simulated, datasets, our_classes, from_model and bool(surveying)
    )

    card = _new_card(config, datasets, source, simulated > 0, surveying is not None)
    model = Model(card, pretrained=not from_model and config.scenario.name != "scratch")
    model.surveyor = surveying.surveyor if surveying else None
    if source:
        transfer(*source, model, card)
    origin = "new" if config.scenario.name == "scratch" else f"from {config.source}"
    freeze(model, config.scenario.frozen_stages, origin, origin if source else "new")

    surveyor = TorchEngine(surveying).survey if surveying else None
    augmentation = Augmentation(**OmegaConf.to_object(config.augmentation))  # type: ignore[arg-type]
    weights = _listed(data.weights) or [1.0] * len(datasets)
    if len(weights) != len(datasets) or min(weights, default=1) <= 0:
        raise UsageError("data.weights needs one positive number for each of data.path")
    sources: list[tuple[TileSource, float]] = [(SimulatedTiles(config.seed), simulated)]
    val: list[PreparedImage] = []
    for dataset, weight in zip(datasets, weights):
        train, held_out = (
            prepare_images(dataset, images, card.preprocessing, surveyor, scratch)
            for images in train_and_val(dataset, 0 if data.val else data.val_share)
        )
        if not train:
            raise InputError(f"{dataset.folder}: no image is in the split `train`")
        share = (1 - simulated) * weight / sum(weights)
        sources.append((DatasetTiles(train, card.preprocessing, augmentation), share))
        val += held_out
    if data.val:
        dataset = _read(data.val)
        val = prepare_images(dataset, dataset.images, card.preprocessing, surveyor, scratch)
    batches = TileBatches(
        sources, card.class_names, config.task.batch_size, config.task.tile_px, config.seed, lanes
    )
    if not val and simulated:
        val = _simulated_validation(data.simulated_val_images, scratch)
    elif not val:
        print(
            "too few boards to hold one out: the last weights are kept, unvalidated",
            file=sys.stderr,
        )
    # Simulated boards cannot tell which step suits a user's images best.
    selecting = bool(data.val) or not simulated
    return Task(model, card, "network", detection_losses, batches, _Validation(val), selecting)


def detection_losses(
    network: Detector | StockDetector, images: Tensor, targets: list[Target]
) -> dict[str, Tensor]:
    if isinstance(network, StockDetector):
        return network.losses(images, targets)
    return detector_losses(network, images, targets)


@dataclass(frozen=True)
class _Validation:
    images: list[PreparedImage]

    def __call__(self, model: Model, card: ModelCard) -> tuple[dict[str, float], ModelCard]:
        if not self.images:
            return {}, card
        engine, raw = TorchEngine(model), replace(card, calibration=(1.0, 0.0))
        prepared = (Prepared(np.array(image.pixels()), np.ones(4)) for image in self.images)
        found = [detect_prepared(engine, raw, each) for each in prepared]
        truths = [
            image.parts[np.isin(image.parts.class_names, card.class_names)] for image in self.images
        ]
        if fitted := calibrate(truths, found):
            card = replace(card, calibration=fitted.slope_and_offset, min_score=fitted.min_score)
        precision = average_precision(truths, found, card.class_names)
        return {"val_ap": precision.ap, "val_ap50": precision.ap50}, card


def _listed(setting: object) -> list:
    return [] if setting is None else list(setting) if OmegaConf.is_list(setting) else [setting]  # type: ignore[call-overload]


def _read(path: str) -> CocoDataset:
    dataset = read_coco(Path(path))
    if not dataset.images or not dataset.categories:
        raise InputError(f"{path}: the dataset has no images or no categories")
    return dataset


def _surveying_model(
    setting: str | bool, source: tuple[Model, ModelCard] | None, datasets: list[CocoDataset]
) -> Model | None:
    """The model whose surveyor to take over, unless the images are not ones that it knows."""
    if setting is False:
        return None
    model = source[0] if source else load_model()[0]
    if model.surveyor is None:
        return None
    if setting == "auto":
        for dataset in datasets:
            some = dataset.images[:: 1 + len(dataset.images) // _SURVEYED_SAMPLE]
            pictures = (to_8_bit(read_sample(dataset, image).pixels) for image in some)
            surveys = [survey(pixels, TorchEngine(model).survey) for pixels in pictures]
            if np.median([found.board_likelihood for found in surveys]) < 0.5:
                return None
    return model


def _simulated_share(
    setting: str | float, datasets: list[CocoDataset], our_classes: bool, tuning_ours: bool
) -> float:
    if not datasets:
        return 1.0
    if setting == "auto":
        return 0.5 if our_classes and tuning_ours else 0.0
    if isinstance(setting, str) or not 0 <= setting < 1:
        raise UsageError(f"data.simulated is auto or a share below 1, not {setting}")
    return setting


def _new_card(
    config: DictConfig,
    datasets: list[CocoDataset],
    source: tuple[Model, ModelCard] | None,
    with_simulated: bool,
    surveyed: bool,
) -> ModelCard:
    named = [name for dataset in datasets for name in dataset.categories]
    names = list(dict.fromkeys([*(CLASS_NAMES if with_simulated else ()), *named]))
    # Results keep the ids of the user's dataset, where there is just one set of them.
    own_ids = datasets and set(names) == set(datasets[0].categories)
    categories = datasets[0].categories if own_ids else numbered(names)
    if source:
        card = source[1]
        preprocessing = replace(card.preprocessing, surveyed=surveyed)
        return replace(card, categories=categories, preprocessing=preprocessing)
    task = config.task
    if task.head not in ("compact", "stock"):
        raise UsageError(f"task.head is compact or stock, not {task.head}")
    shape = Architecture(
        config.backbone.name, task.head, task.pyramid_channels, task.box_head_width
    )
    return ModelCard(categories, shape, Preprocessing(surveyed))


def _simulated_validation(count: int, scratch: Path) -> list[PreparedImage]:
    boards, dice, images = BoardPool(_VALIDATION_SEED, size=1), Dice(0), []
    for number in range(count):
        picture = random_view(
            boards.draw(number, dice), _VALIDATION_SIZE_PX, dice.uniform(10, 18), dice
        )
        np.save(path := scratch / f"simulated-{number}.npy", to_8_bit(picture.pixels))
        images.append(PreparedImage(path, picture.parts))
    return images
