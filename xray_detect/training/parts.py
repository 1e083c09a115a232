"""The tasks `classify` and `localize`: their model, data, losses and validation."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou, distance_box_iou_loss

from dataset_gen.errors import InputError, UsageError
from xray_detect.evaluation.matching import MATCH_IOU
from xray_detect.evaluation.part_views import whole_parts
from xray_detect.inference.labelling import SCORE_FLOOR
from xray_detect.models.card import Architecture, ModelCard, Preprocessing
from xray_detect.models.checkpoint import Model
from xray_detect.models.part_network import PartHead, PartNetwork
from xray_detect.training.cache import Cache, digest
from xray_detect.training.crops import CropBatches, Crops, cut_crops, frozen_features
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.splits import Sample
from xray_detect.training.task import Assessment, Judge, Task
from xray_detect.training.transfer import first_model

_LABEL_SMOOTHING = 0.05


def part_task(config: DictConfig, given: Ingredients, lanes: int, cache: Cache) -> Task:
    data, splits = config.data, given.splits
    if not splits.datasets:
        raise UsageError(f"task={config.task.name} needs data.path; `simulate` makes a dataset")
    if config.task.batch_size < 2:
        raise UsageError("task.batch_size is 2 or more: normalisation needs several pictures")
    card = ModelCard(
        given.categories(),
        Architecture(config.backbone.name),
        Preprocessing(crop_px=config.task.crop_px, either_polarity=config.task.either_polarity),
        config.task.name,
        min_score=SCORE_FLOOR,
        provenance=given.source.card.provenance if given.source else {},
    )
    model, card, fates = first_model(card, given.scenario, given.source)
    network = model.network
    assert isinstance(network, PartNetwork)
    all_frozen = all(fate.treatment == "frozen" for fate in fates) and not network.backbone.added
    cached = data.cache_features and all_frozen and given.augmentation.is_off
    weights = digest(card.architecture, given.source and given.source.card, config.source)
    if cached and config.trainer.accelerator != "cpu" and torch.cuda.is_available():
        network.backbone.cuda()

    def as_inputs(crops: Crops) -> Crops:
        return frozen_features(crops, network, weights) if cached else crops

    def judge(samples: list[Sample]) -> Judge | None:
        crops = cut_crops(samples, card, cache).limited(1, data.held_out_per_class)
        return _PartJudge(as_inputs(crops), cached) if len(crops) else None

    real_first = sorted(splits.all_train, key=lambda sample: sample.is_synthetic)
    synthetic = sum(len(whole_parts(each.image)) for each in real_first if each.is_synthetic)
    train = cut_crops(real_first, card, cache).limited(data.fraction, data.per_class, synthetic)
    if not len(train):
        raise InputError(f"{data.path}: no part is labelled in the training images")
    batches = CropBatches(
        as_inputs(train), card.class_names, given.augmentation, config.task.batch_size, config.seed
    )
    return Task(
        model,
        card,
        "network.head" if cached else "network",
        _losses,
        batches,
        judge(splits.val),
        keeps_best=True,
        tests={name: found for name, samples in splits.tests.items() if (found := judge(samples))},
        fates=fates,
        example_count=len(train),
        example=train.inputs(slice(1))[0, 0],
    )


def _losses(
    network: PartNetwork | PartHead, inputs: Tensor, answers: tuple[Tensor, Tensor]
) -> dict[str, Tensor]:
    if isinstance(network, PartNetwork):
        inputs = network.features(inputs)
        network = network.head
    (logits, boxes), (labels, true_boxes) = network(inputs), answers
    losses = {"class": F.cross_entropy(logits, labels, label_smoothing=_LABEL_SMOOTHING)}
    if network.locator is not None:
        losses["box"] = 2 * distance_box_iou_loss(boxes, true_boxes, reduction="mean")
    return losses


@dataclass(frozen=True)
class _PartJudge:
    crops: Crops
    are_features: bool

    def __call__(self, model: Model, card: ModelCard) -> Assessment:
        network = model.network
        assert isinstance(network, PartNetwork)

        def answers(inputs: Tensor) -> Tensor:
            features = inputs if self.are_features else network.features(inputs)
            return torch.cat(network.head(features), dim=1)

        outputs = self.crops.through(answers, network.head.classifier.weight.device)
        true, found = (
            self.crops.class_names,
            np.array(card.class_names)[outputs[:, :-4].argmax(1).numpy()],
        )
        right, of_boxes = true == found, {}
        if card.task == "localize":
            pairs = zip(outputs[:, None, -4:], torch.from_numpy(self.crops.boxes_xyxy[:, None]))
            ious = np.array([float(box_iou(*pair)) for pair in pairs])
            of_boxes = {"class_accuracy": right.mean(), "mean_iou": ious.mean()}
            right = right & (ious >= MATCH_IOU)
        by_class = [right[true == name].mean() for name in np.unique(true)]
        metrics = {"accuracy": right.mean(), "balanced_accuracy": np.mean(by_class), **of_boxes}
        return Assessment(metrics, card, Counter(zip(true.tolist(), found.tolist())))
