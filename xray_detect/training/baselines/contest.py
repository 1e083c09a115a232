"""Tries every classifier on every set of features, and saves the one that cross-validates best."""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from omegaconf import DictConfig

from dataset_gen.errors import InputError, UsageError
from xray_detect.inference.baseline import Baseline, Describer, Features
from xray_detect.inference.labelling import SCORE_FLOOR
from xray_detect.models.card import ModelCard, Preprocessing
from xray_detect.models.classical import Classifier
from xray_detect.training.baselines.describers import open_describer
from xray_detect.training.baselines.fitting import fit_classifier
from xray_detect.training.baselines.folds import (
    Fit,
    balanced_accuracy,
    calibrate,
    class_mean,
    deal_folds,
    fit_folds,
    held_out_logits,
)
from xray_detect.training.baselines.trials import Trial, write_trials
from xray_detect.training.cache import digest
from xray_detect.training.examples import Examples, training_examples
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.keeper import Stopwatch, print_metrics, with_run
from xray_detect.training.record import Record
from xray_detect.training.settings import begin_run, listed
from xray_detect.training.splits import hash_of, subset

_CURVE_FOLDS = 4  # still every example is held out once, for a third of the fits
_DRIFTING_PER_CLASS = 50


@dataclass(frozen=True)
class _Plan:
    """What is the same for every classifier."""

    train: Examples
    class_names: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    tests: dict[str, Examples]
    sizes: list[int]
    gains: list[float]

    @property
    def drifting(self) -> np.ndarray:
        return subset(self.labels, most=_DRIFTING_PER_CLASS)


@dataclass(frozen=True)
class _Described:
    name: str
    train: Features
    tests: dict[str, Features]
    by_gain: dict[float, Features]


def run(config: DictConfig, given: Ingredients) -> Record:
    task, data, watch = config.task, config.data, Stopwatch()
    plan = _plan(config, given)
    preprocessing = Preprocessing(crop_px=task.crop_px, either_polarity=task.either_polarity)
    describers = {
        name: open_describer(name, config.backbone.name, preprocessing, given)
        for name in listed(task.features)
    }
    record = begin_run(config, given.splits.hash)
    ids = given.categories()
    categories = {name: ids[name] for name in plan.class_names.tolist()}
    results = []
    for name, (describer, shape) in describers.items():
        described = _describe(name, describer, plan)
        for kind in dict.fromkeys(listed(task.classifiers)):
            fit = partial(fit_classifier, kind, class_count=len(categories), seed=config.seed)
            trial, classifier = _try(fit, described, plan)
            print_metrics(f"{kind} on {name} features:", trial.metrics)
            card = ModelCard(
                categories,
                replace(shape, head=kind),
                preprocessing,
                "classify",
                (trial.sharpness, 0.0),
                SCORE_FLOOR,
            )
            results.append((trial, Baseline(card, describer, classifier)))
    results.sort(key=lambda result: result[0].merit, reverse=True)
    (best, model), out = results[0], Path(config.out)
    print(f"kept: {best.classifier} on {best.features} features", file=sys.stderr)

    if given.source:
        record.settings["backbone.name"] = given.source.card.architecture.backbone
    record.validation_sha256 = digest(
        hash_of(given.splits.all_train), data.fraction, data.per_class
    )
    record.examples, record.metric = len(plan.train), "balanced_accuracy"
    record.metrics, record.confusion = best.metrics, best.confusion
    record.curve = [{"step": 0, **watch.lap(), **best.metrics}]
    replace(model, card=with_run(model.card, record)).save(out / "model")
    write_trials(out, [trial for trial, _ in results])
    return record


def _plan(config: DictConfig, given: Ingredients) -> _Plan:
    task, data, splits = config.task, config.data, given.splits
    if any(sample.is_synthetic for sample in splits.all_train):
        raise UsageError(
            "task=baselines validates on every training image, and a generator has seen those; "
            "use synthetic samples with task=classify"
        )
    train = training_examples(splits.all_train, data.fraction, data.per_class, data.path)
    class_names, labels = np.unique(train.class_names, return_inverse=True)
    if len(class_names) < 2:
        raise InputError(f"{data.path}: every training part is {class_names[0]}; add another class")
    lone = [name for name in class_names if len(set(train.groups[train.class_names == name])) < 2]
    if len(lone) == len(class_names):
        raise InputError(
            f"{data.path}: no class is on two images or boards, so none can be held out; add some"
        )
    for name in lone:
        print(f"{name} is on one image or board, so validation counts it wrong", file=sys.stderr)
    held_out = {"held_out": splits.val, **splits.tests}
    tests = {
        name: examples
        for name, samples in held_out.items()
        if len(examples := Examples.of(samples).limited(1, data.held_out_per_class))
    }
    return _Plan(
        train,
        class_names,
        labels,
        deal_folds(labels, train.groups, task.folds, config.seed),
        tests,
        sorted(size for size in listed(task.sizes) if size < np.bincount(labels).max()),
        listed(task.gains),
    )


def _describe(name: str, describer: Describer, plan: _Plan) -> _Described:
    train = describer(plan.train.pictures())
    drifting = plan.train[plan.drifting]
    by_gain = {gain: describer(drifting.pictures(gain)) for gain in plan.gains}
    return _Described(
        name,
        train,
        {split: describer(examples.pictures()) for split, examples in plan.tests.items()},
        by_gain | {1.0: train[plan.drifting]},
    )


def _try(fit: Fit, features: _Described, plan: _Plan) -> tuple[Trial, Classifier]:
    labels, folds, drifting, watch = plan.labels, plan.folds, plan.drifting, Stopwatch()
    by_fold = fit_folds(fit, features.train, labels, folds)
    logits = held_out_logits(by_fold, features.train, folds)
    calibration, classifier = calibrate(logits, labels), fit(features.train, labels)

    answers = {"val": (plan.train.class_names, logits)} | {
        split: (plan.tests[split].class_names, classifier.logits(each.values))
        for split, each in features.tests.items()
    }
    metrics, confusion = {"val_confidence": calibration.confidence}, {}
    for split, (true, scores) in answers.items():
        found = plan.class_names[scores.argmax(axis=1)]
        metrics[f"{split}_balanced_accuracy"] = class_mean(found == true, true)
        metrics[f"{split}_accuracy"] = float(np.mean(found == true))
        pairs = Counter(zip(true.tolist(), found.tolist()))
        confusion[split] = [[*pair, count] for pair, count in pairs.items()]

    by_size, wide = [], folds % _CURVE_FOLDS
    for size in plan.sizes:
        few = held_out_logits(
            fit_folds(fit, features.train, labels, wide, size), features.train, wide
        )
        by_size.append([size, balanced_accuracy(few, labels), calibrate(few, labels).confidence])
    largest = int(np.bincount(labels).max())
    by_size.append([largest, balanced_accuracy(logits, labels), calibration.confidence])
    by_gain = [
        [gain, balanced_accuracy(held_out_logits(by_fold, each, folds[drifting]), labels[drifting])]
        for gain, each in sorted(features.by_gain.items())
    ]
    trial = Trial(
        classifier.kind,
        features.name,
        calibration.sharpness,
        {name: round(value, 4) for name, value in metrics.items()},
        confusion,
        [balanced_accuracy(logits[folds == n], labels[folds == n]) for n in range(len(by_fold))],
        by_size,
        by_gain,
        watch.lap(),
    )
    return trial, classifier
