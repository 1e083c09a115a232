"""What every task starts from, made from a run's settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from omegaconf import DictConfig, OmegaConf

from dataset_gen.coco import numbered
from dataset_gen.datasets.class_folders import WHOLE_PICTURE
from dataset_gen.errors import InputError, UsageError
from xray_detect.models.scenarios import Scenario
from xray_detect.training.cache import Cache
from xray_detect.training.datasets import Augmentation
from xray_detect.training.settings import default_backbone, flat_settings, listed, merge_in
from xray_detect.training.splits import Splits, load_splits
from xray_detect.training.transfer import Source, check_backbone, load_source

_WHOLE_PICTURE_TASKS = ("classify", "baselines", "gan", "compare")


@dataclass(frozen=True)
class Ingredients:
    splits: Splits
    scenario: Scenario
    source: Source | None
    augmentation: Augmentation

    def categories(self, first: Sequence[str] = ()) -> dict[str, int]:
        """Results keep the ids of the user's dataset, where there is just one set of them."""
        datasets = self.splits.datasets
        names = list(dict.fromkeys([*first, *(n for each in datasets for n in each.categories)]))
        own_ids = datasets and set(names) == set(datasets[0].categories)
        return datasets[0].categories if own_ids else numbered(names)


def splits_of(config: DictConfig, cache: Cache) -> Splits:
    data = config.data
    paths, tests = ([str(path) for path in listed(setting)] for setting in (data.path, data.test))
    merge = merge_in(flat_settings(config))
    splits = load_splits(paths, data.val and str(data.val), tests, data.val_share, cache, merge)
    needs_boxes = config.task.name not in _WHOLE_PICTURE_TASKS
    for samples in (*splits.train, splits.val, *splits.tests.values()):
        if needs_boxes and samples and WHOLE_PICTURE in samples[0].image.extras:
            raise InputError(
                f"{samples[0].dataset.folder}: has no COCO or YOLO labels, and a folder for each "
                "class has no boxes, so it suits task=classify only"
            )
    return splits


def gather(config: DictConfig, splits: Splits) -> Ingredients:
    groups: Any = OmegaConf.to_object(config)
    try:
        scenario = Scenario(**groups["scenario"])
        augmentation = Augmentation(**groups["augmentation"])
        augmentation.transform  # noqa: B018 (built now, so that a mistake in it shows before training)
    except (TypeError, ValueError) as error:
        raise UsageError(f"the scenario or augmentation has a wrong setting: {error}") from error
    source = load_source(str(config.source), scenario)
    check_backbone(config.backbone.name, default_backbone(), source)
    return Ingredients(splits, scenario, source, augmentation)
