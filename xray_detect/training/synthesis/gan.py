"""The task `gan`: trains a generator, checks its samples, and writes them as a dataset."""

import sys
from collections.abc import Callable
from itertools import compress
from pathlib import Path

import numpy as np
import safetensors.torch
from omegaconf import DictConfig

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError, UsageError
from dataset_gen.export.pictures import write_png
from xray_detect.models.card import Preprocessing
from xray_detect.models.gan import Generator, top_level
from xray_detect.training.baselines.describers import open_describer
from xray_detect.training.baselines.fitting import fit_classifier
from xray_detect.training.baselines.folds import class_mean
from xray_detect.training.examples import MOST_EXAMPLES, Examples, training_examples
from xray_detect.training.fit import RESUME_NAME, fit, loggers_of, precision_of
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.keeper import Stopwatch, print_metrics
from xray_detect.training.learner import Schedule
from xray_detect.training.record import NEAREST_NAME, SHEET_NAME, Record, read_record
from xray_detect.training.settings import begin_run, flat_settings
from xray_detect.training.synthesis.copies import nearness
from xray_detect.training.synthesis.growing import GanLearner, RealSquares
from xray_detect.training.synthesis.likeness import Side, matched_rows, measure_likeness
from xray_detect.training.synthesis.origin import write_origin
from xray_detect.training.synthesis.regions import Regions, aligned
from xray_detect.training.synthesis.sampling import Sampler, sheet, write_samples

FORMAT_VERSION = 1
GENERATOR_NAME = "generator.safetensors"
_Judge = Callable[[list[np.ndarray]], np.ndarray]  # from pictures to the names of their classes
_JUDGED_SIDE_PX = 64
_WATCHED_PER_CLASS = 25
_SHAPING_SETTINGS = (
    *("task.regions", "task.crop_px", "task.either_polarity", "task.width", "task.classes"),
    *("data.fraction", "data.per_class"),
)


def run(config: DictConfig, given: Ingredients) -> Record:
    task, data, out = config.task, config.data, Path(config.out)
    _check(config, given)
    limits = given.splits.all_train, data.fraction, data.per_class, data.path
    examples = training_examples(*limits, task.classes)
    names, labels = np.unique(examples.class_names, return_inverse=True)
    if task.samples * len(names) > MOST_EXAMPLES:
        raise UsageError(f"task.samples: a run makes {MOST_EXAMPLES:,} at most, of all classes")
    preprocessing = Preprocessing(crop_px=task.crop_px, either_polarity=task.either_polarity)
    regions = Regions(task.regions, preprocessing)
    pictures = [picture.copy() for picture in examples.pictures()]  # a view keeps its whole image
    elongations = np.log([max(each.shape) / min(each.shape) for each in pictures], dtype="f4")
    real = RealSquares(aligned(regions.cut(pictures), labels, elongations), labels, elongations)
    sampler = Sampler(real, pictures, regions, task.truncation, config.seed)
    stored = _stored_generator(config, given.splits.hash, real) if task.generator else None
    judge = _judge(config, given, training_examples(*limits))

    record = begin_run(config, given.splits.hash)
    record.examples = len(examples)
    generator = stored or _grow(config, record, sampler, judge, names)
    made, intended = sampler.draw(generator, top_level(task.crop_px), task.samples)
    squares, made_names = regions.cut(made), names[intended]
    write_png(out / SHEET_NAME, _by_class(real, squares, intended))
    metrics, is_copy = _copies(squares, real.squares, examples.groups, out)
    if is_copy.all():
        raise InputError(f"{out}: every sample copies a real crop; train on more, or for less long")
    made = list(compress(made, ~is_copy))  # copies must not flatter the figures below
    squares, made_names = squares[~is_copy], made_names[~is_copy]
    if judge:
        metrics = _judged(judge, made, made_names, Examples.of(given.splits.val)) | metrics
    if rows := matched_rows(examples.class_names, made_names):
        seen, drawn = rows
        sides = [
            Side("real", real.squares[seen], examples.class_names[seen], examples.groups[seen]),
            Side("synthetic", squares[drawn], made_names[drawn], drawn),
        ]
        metrics |= measure_likeness(sides, task.autoencoder_steps, config.seed, out)
    record.metrics = {name: round(float(x), 4) for name, x in metrics.items() if np.isfinite(x)}
    print_metrics("samples:", record.metrics)
    write_origin(out / "samples", {examples.samples[n].pixels_hash for n in examples.places[:, 0]})
    write_samples(out / "samples", made, made_names.tolist(), config.seed)
    (out / RESUME_NAME).unlink(missing_ok=True)
    return record


def _check(config: DictConfig, given: Ingredients) -> None:
    if (side := config.task.crop_px) > 1024 or side & (side - 1):
        raise UsageError(f"task.crop_px is a power of two from 32 to 1024, not {side}")
    if config.trainer.devices != 1:
        raise UsageError("task=gan runs on one device")
    if config.optimizer.name != "adam" or config.optimizer.lr == "auto":
        raise UsageError("task=gan trains with Adam, and needs a number for optimizer.lr")
    if any(sample.is_synthetic for sample in given.splits.all_train):
        raise UsageError("task=gan learns from real pictures; leave the samples out of data.path")


def _judge(config: DictConfig, given: Ingredients, real: Examples) -> _Judge | None:
    """A classifier of real crops alone, which shares nothing else with the GAN."""
    names, labels = np.unique(real.class_names, return_inverse=True)
    if len(names) < 2:
        print("the data has one class, so no classifier can judge the samples", file=sys.stderr)
        return None
    preprocessing = Preprocessing(crop_px=_JUDGED_SIDE_PX)
    describer, _ = open_describer(config.task.judge, config.backbone.name, preprocessing, given)
    features = describer(real.pictures())
    classifier = fit_classifier("logistic_regression", features, labels, len(names), config.seed)
    return lambda pictures: names[classifier.logits(describer(pictures).values).argmax(axis=1)]


def _judged(
    judge: _Judge, made: list[np.ndarray], intended: np.ndarray, held_out: Examples
) -> dict[str, float]:
    """With the judge's own accuracy, which samples as varied as real crops would not exceed."""
    right = judge(made) == intended
    metrics = {"intended_class": right.mean()}
    metrics |= {
        f"intended_{name}_class": right[intended == name].mean() for name in np.unique(intended)
    }
    held_out = held_out[np.isin(held_out.class_names, intended)]
    if len(held_out):
        found = judge([picture.copy() for picture in held_out.pictures()])
        metrics["judge_on_real"] = class_mean(found == held_out.class_names, held_out.class_names)
    return metrics


def _grow(
    config: DictConfig, record: Record, sampler: Sampler, judge: _Judge | None, names: np.ndarray
) -> Generator:
    task, settings, rates, out = config.task, config.trainer, config.optimizer, Path(config.out)
    schedule = Schedule(
        rates.name, rates.lr, 0, settings.max_steps, rates.warmup_steps, rates.decay_share
    )
    bf16 = str(precision_of(settings)).startswith("bf16")
    learner = GanLearner(sampler.real, task.width, schedule, task.batch_size, config.seed, bf16)
    watch = Stopwatch()

    def look(step: int) -> bool:
        made, intended = sampler.draw(learner.average, learner.level, _WATCHED_PER_CLASS)
        write_png(out / SHEET_NAME, _by_class(sampler.real, sampler.regions.cut(made), intended))
        point = {"level": round(learner.level, 2)}
        if judge:
            point["intended_class"] = round(np.mean(judge(made) == names[intended]), 4)
        print_metrics(f"step {step}:", point)
        record.curve = [earlier for earlier in record.curve if earlier["step"] < step]
        record.curve.append({"step": step, **watch.lap(record.curve), **point})
        record.write(out)
        return False

    record.curve = record.curve or [{"step": 0}]  # from here on, a change of data is refused
    record.kept_step = settings.max_steps
    record.write(out)
    fit(
        learner,
        out,
        look,
        settings.checkpoint_every,
        settings.validate_every,
        logger=loggers_of(config),
        max_steps=settings.max_steps,
        accelerator=settings.accelerator,
        devices=1,
    )
    tensors = {name: each.cpu().contiguous() for name, each in learner.average.state_dict().items()}
    content = safetensors.torch.save(tensors, {"format_version": str(FORMAT_VERSION)})
    write_atomically(out / GENERATOR_NAME, content)
    return learner.average


def _stored_generator(config: DictConfig, dataset_hash: str, real: RealSquares) -> Generator:
    folder, settings = Path(config.task.generator), flat_settings(config)
    earlier, path = read_record(folder), folder / GENERATOR_NAME
    if not earlier or not path.is_file():
        raise InputError(f"{folder}: holds no generator; name a run of task=gan that trained one")
    differing = [key for key in _SHAPING_SETTINGS if earlier.settings.get(key) != settings[key]]
    if differing or earlier.dataset_sha256 != dataset_hash:
        raise UsageError(f"{folder} had other {', '.join(differing) or 'data'}; give the same")
    _, channels, side, _ = real.squares.shape
    generator = Generator(side, channels, real.labels.max() + 1, config.task.width)
    try:
        generator.load_state_dict(safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise InputError(f"{path}: damaged, or from a later xray-detect; train again") from error
    return generator.eval()


def _copies(
    made: np.ndarray, real: np.ndarray, groups: np.ndarray, out: Path
) -> tuple[dict[str, float], np.ndarray]:
    near = nearness(made, real, groups)
    closest = near.distances.argsort()
    write_png(out / NEAREST_NAME, sheet([made[closest], real[near.nearest[closest]]]))
    metrics = {
        "copies": near.is_copy.sum(),
        "sample_to_real": np.median(near.distances),
        "real_to_real": np.median(near.real_distances),
        "sample_to_sample": np.median(near.own_distances),
    }
    return metrics, near.is_copy


def _by_class(real: RealSquares, made: np.ndarray, intended: np.ndarray) -> np.ndarray:
    """For each class, a row of real crops and a row of samples."""
    sets = (real.squares, real.labels), (made, intended)
    return sheet([each[labels == n] for n in np.unique(intended) for each, labels in sets])
