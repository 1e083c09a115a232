"""The task `compare`: the parts of any two datasets, such as simulated and real radiographs."""

from pathlib import Path

from omegaconf import DictConfig

from dataset_gen.errors import InputError, UsageError
from xray_detect.models.autoencoder import SIDE_PX
from xray_detect.models.card import Preprocessing
from xray_detect.training.cache import Cache
from xray_detect.training.examples import training_examples
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.keeper import Stopwatch, print_metrics
from xray_detect.training.record import Record
from xray_detect.training.settings import begin_run, flat_settings, listed, merge_in
from xray_detect.training.splits import read_samples
from xray_detect.training.synthesis.likeness import Side, matched_rows, measure_likeness
from xray_detect.training.synthesis.regions import Regions


def run(config: DictConfig, given: Ingredients) -> Record:
    task, data, out = config.task, config.data, Path(config.out)
    if not task.against:
        raise UsageError("task=compare needs task.against=DIR, the dataset to compare with")
    merge = merge_in(flat_settings(config))
    against = read_samples(str(task.against), merge, Cache(out))
    paths = ", ".join(map(str, listed(data.path))), str(task.against)
    first, second = (
        training_examples(samples, data.fraction, data.per_class, path, task.classes)
        for samples, path in zip((given.splits.everything, against), paths)
    )
    rows = matched_rows(first.class_names, second.class_names)
    if rows is None:
        raise InputError(f"{paths[0]} and {paths[1]} have under ten parts of the same classes")
    record, watch = begin_run(config, given.splits.hash), Stopwatch()
    preprocessing = Preprocessing(crop_px=SIDE_PX, either_polarity=task.either_polarity)
    regions = Regions(task.regions, preprocessing)
    sides = [
        Side(path, regions.cut(each.pictures()), each.class_names, each.groups)
        for path, each in zip(paths, (first[rows[0]], second[rows[1]]))
    ]
    found = measure_likeness(sides, config.trainer.max_steps, config.seed, out)
    record.curve = [{"step": config.trainer.max_steps, **watch.lap()}]
    record.examples = len(rows[0])
    record.metrics = {name: round(value, 4) for name, value in found.items()}
    print_metrics("compared:", record.metrics)
    return record
