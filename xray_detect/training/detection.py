"""The detection task: its model, its data and its validation."""

import uuid
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from omegaconf import DictConfig
from torch import Tensor

from dataset_gen.coco import CocoDataset
from dataset_gen.errors import InputError, UsageError
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.stream import BoardPool, random_view
from dataset_gen.taxonomy import CLASS_NAMES
from dataset_gen.window import to_8_bit
from xray_detect.evaluation.calibration import calibrate
from xray_detect.evaluation.matching import pairings
from xray_detect.evaluation.metrics import average_precision
from xray_detect.evaluation.samples import read_sample
from xray_detect.inference.labeller import calibrated, detect_prepared
from xray_detect.inference.preparation import Prepared
from xray_detect.inference.survey import survey
from xray_detect.inference.torch_engine import TorchEngine
from xray_detect.models.card import Architecture, ModelCard, Preprocessing
from xray_detect.models.checkpoint import Model, load_model
from xray_detect.models.detector import Detector
from xray_detect.models.detector_loss import Target, detector_losses
from xray_detect.models.stock import StockDetector
from xray_detect.training.cache import Cache
from xray_detect.training.datasets import DatasetTiles, PreparedImage, prepare_image
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.settings import listed
from xray_detect.training.splits import Sample, subset
from xray_detect.training.supply import Replay
from xray_detect.training.task import Assessment, Task
from xray_detect.training.tile_remix import remixed
from xray_detect.training.tiles import SimulatedTiles, TileBatches, TileSource
from xray_detect.training.transfer import Source, first_model

_SURVEYED_SAMPLE = 9
_VALIDATION_SEED = (2**31, 0)  # of boards that no training seed makes
_VALIDATION_SIZE_PX = (512, 416)


def detection_task(config: DictConfig, given: Ingredients, lanes: int, cache: Cache) -> Task:
    data, splits, datasets = config.data, given.splits, given.splits.datasets
    if datasets and not any(len(sample.image.parts) for sample in splits.all_train):
        raise InputError(f"{data.path}: no part is labelled in the training images")
    source = given.source
    ours = source if source and source.name != "coco" and source.card.task == "detect" else None
    our_classes = all(set(dataset.categories) <= set(CLASS_NAMES) for dataset in datasets)
    surveying = _surveying_model(data.survey, ours, datasets)
    simulated = _simulated_share(data.simulated, datasets, our_classes, bool(ours and surveying))
    categories = given.categories(CLASS_NAMES if simulated else ())
    card = _new_card(config, categories, source, surveying is not None)
    model, card, fates = first_model(card, given.scenario, source)
    model.surveyor = surveying.surveyor if surveying else None

    def prepared(samples: list[Sample]) -> list[PreparedImage]:
        surveyor = TorchEngine(surveying).survey if surveying else None
        how = card.preprocessing, ours and ours.name
        prepare = partial(
            prepare_image, preprocessing=how[0], surveyor=surveyor, folder=cache.folder
        )
        return [cache.once((sample.hash, *how), partial(prepare, sample)) for sample in samples]

    weights = listed(data.weights) or [1.0] * len(datasets)
    if len(weights) != len(datasets) or min(weights, default=1) <= 0:
        raise UsageError("data.weights needs one positive number for each of data.path")
    train = [
        prepared([samples[row] for row in subset(np.zeros(len(samples)), data.fraction)])
        for samples in splits.train
    ]
    sources: list[tuple[TileSource, float]] = [(SimulatedTiles(config.seed), simulated)]
    for images, weight in zip(train, weights):
        share = (1 - simulated) * weight / sum(weights)
        sources.append((DatasetTiles(images, card.preprocessing, given.augmentation), share))
    batches = TileBatches(
        sources, card.class_names, config.task.batch_size, config.task.tile_px, config.seed, lanes
    )
    val, count = prepared(splits.val), data.simulated_val_images
    if not val and simulated:
        val = cache.once(("simulated", count), partial(_simulated_validation, count, cache.folder))
    return Task(
        model,
        card,
        "network",
        detection_losses,
        batches,
        _DetectionJudge(val, fits=True) if val else None,
        # Simulated boards cannot tell which step suits a user's images best.
        keeps_best=bool(data.val) or not simulated,
        tests={name: _DetectionJudge(prepared(s), fits=False) for name, s in splits.tests.items()},
        fates=fates,
        replay=Replay(config.task.replays, remixed),
        example_count=sum(map(len, train)),
        example=next((np.array(images[0].pixels()) for images in (*train, val) if images), None),
    )


def detection_losses(
    network: Detector | StockDetector, images: Tensor, target: Target
) -> dict[str, Tensor]:
    if isinstance(network, StockDetector):
        return network.losses(images, target)
    return detector_losses(network, images, target)


@dataclass(frozen=True)
class _DetectionJudge:
    images: list[PreparedImage]
    fits: bool  # whether the calibration and the threshold are fitted to these images

    def __call__(self, model: Model, card: ModelCard) -> Assessment:
        engine, raw = TorchEngine(model), replace(card, calibration=(1.0, 0.0))
        prepared = (Prepared(np.array(image.pixels()), np.ones(4)) for image in self.images)
        found = [detect_prepared(engine, raw, each) for each in prepared]
        truths = [
            image.parts[np.isin(image.parts.class_names, card.class_names)] for image in self.images
        ]
        if self.fits and (fitted := calibrate(truths, found)):
            card = replace(card, calibration=fitted.slope_and_offset, min_score=fitted.min_score)
        precision = average_precision(truths, found, card.class_names)
        confusion = Counter(
            (true_class, found_class)
            for image, parts in zip(self.images, found)
            for _, true_class, found_class, _ in pairings(
                image.parts,
                parts[calibrated(parts.scores, card.calibration) >= card.min_score],
            )
        )
        return Assessment({"ap": precision.ap, "ap50": precision.ap50}, card, confusion)


def _surveying_model(
    setting: str | bool, source: Source | None, datasets: list[CocoDataset]
) -> Model | None:
    """The model whose surveyor to take over, unless the images are not ones that it knows."""
    if setting is False:
        return None
    model = source.model if source else load_model()[0]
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
    config: DictConfig, categories: dict[str, int], source: Source | None, surveyed: bool
) -> ModelCard:
    if source and source.card.task == "detect":
        card = source.card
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
        np.save(path := scratch / f"{uuid.uuid4().hex}.npy", to_8_bit(picture.pixels))
        images.append(PreparedImage(path, picture.parts))
    return images
