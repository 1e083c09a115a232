"""Makes a model of painted scans, and says how far it can be trusted."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from dataset_gen.errors import InputError
from xray_detect.inspection.limits import USUAL_GOOD_CLASSES
from xray_detect.inspection.painting import features
from xray_detect.inspection.painting.classifier import (
    NEIGHBOURS,
    Classifier,
    Examples,
    fit,
    fuzzy_vote,
)
from xray_detect.inspection.painting.levelling import Levels, levels_of, window_for
from xray_detect.inspection.painting.model import PaintedModel, probes_of
from xray_detect.inspection.painting.picture import Picture
from xray_detect.inspection.painting.strokes import Stroke, class_of, stroke_numbers

MAX_LABELS = 30
_PER_STROKE = 100
_PER_LABEL = 400
_FOLDS = 5
_USUAL_QUANTILE = 0.9


@dataclass(frozen=True)
class PaintedScan:
    picture: Picture
    strokes: Sequence[Stroke]


@dataclass(frozen=True)
class Errors:
    """Shares of each class's painted pixels that get another class. Good classes count as one."""

    leave_one_out: dict[str, float]  # flattering: a pixel's neighbours in its stroke remain
    strokes_held_out: dict[str, float | None]  # None for a class of one stroke

    @property
    def reliability(self) -> float | None:
        """The mean over the classes of the share that is right in strokes held out."""
        measured = [share for share in self.strokes_held_out.values() if share is not None]
        return 1 - float(np.mean(measured)) if len(measured) == len(self.strokes_held_out) else None


@dataclass(frozen=True)
class Lesson:
    """The painted pixels of some scans, from which the model and its errors follow."""

    examples: Examples
    labels: list[str]
    good_classes: list[str]
    levels: list[Levels]
    probes: Examples  # unpainted, from all over the scans
    coloured: list[bool]  # for each scan
    pixel_size_mm: float | None

    @property
    def class_names(self) -> list[str]:
        return list(dict.fromkeys(map(class_of, self.labels)))

    def model(self) -> PaintedModel:
        classifier = self._fit(self.examples)
        strangeness = classifier.neighbours(self.probes.columns(classifier.features), 1)[0]
        strokes = np.unique(self.examples.strokes, return_index=True)[1]
        counts = Counter(self.labels[label] for label in self.examples.labels[strokes])
        return PaintedModel(
            *(self.class_names, self.good_classes, classifier, self.levels),
            *(
                all(self.coloured),
                self.pixel_size_mm,
                float(np.quantile(strangeness, _USUAL_QUANTILE)),
            ),
            reliability=self.errors.reliability,
            provenance={"scans": len(self.levels), "strokes": dict(counts), **asdict(self.errors)},
        )

    @cached_property
    def errors(self) -> Errors:
        """For the honest figure, detectors and features too are chosen without the held strokes."""
        examples = self.examples
        classifier = self._fit(examples)
        distances, rows = classifier.neighbours(
            examples.columns(classifier.features), NEIGHBOURS + 1
        )
        distances[rows == np.arange(len(rows))[:, None]] = np.inf
        wrong = self._wrong(
            classifier, examples, fuzzy_vote(distances, rows, classifier.memberships)
        )
        held_wrong = np.full(len(wrong), np.nan)
        # Dealt out subclass by subclass, so that each fold has some strokes of each.
        by_label = np.unique(np.stack([examples.labels, examples.strokes]), axis=1)[1]
        outcomes = self._outcomes(examples)
        for fold in range(_FOLDS):
            held = np.isin(examples.strokes, by_label[fold::_FOLDS])
            known = held & np.isin(outcomes, outcomes[~held])
            if known.any() and len(set(outcomes[~held])) > 1 and self._good_name in outcomes[~held]:
                classifier = self._fit(examples[~held])
                memberships = classifier.classify(examples[known].columns(classifier.features))
                held_wrong[known] = self._wrong(classifier, examples[known], memberships)
        errors = Errors({}, {})
        for name in dict.fromkeys(outcomes.tolist()):
            tried = held_wrong[(outcomes == name) & ~np.isnan(held_wrong)]
            errors.leave_one_out[name] = float(wrong[outcomes == name].mean())
            errors.strokes_held_out[name] = float(tried.mean()) if len(tried) else None
        return errors

    @property
    def _good_name(self) -> str:
        return self.good_classes[0]

    @property
    def _is_good(self) -> np.ndarray:
        return np.isin(self.class_names, self.good_classes)

    def _outcomes(self, examples: Examples) -> np.ndarray:
        names = [class_of(label) for label in self.labels]
        return np.where(np.isin(names, self.good_classes), self._good_name, names)[examples.labels]

    def _fit(self, examples: Examples) -> Classifier:
        numbers = np.array([self.class_names.index(class_of(label)) for label in self.labels])
        in_colour = any(self.coloured)
        names = features.feature_names(in_colour)
        examples = replace(examples, names=names, values=examples.columns(names))
        first = features.detector_names(in_colour), features.tone_names(in_colour)
        return fit(examples, numbers, self._is_good, *first)

    def _wrong(
        self, classifier: Classifier, examples: Examples, memberships: np.ndarray
    ) -> np.ndarray:
        responses = examples.columns(list(classifier.thresholds))
        suspect = (responses >= list(classifier.thresholds.values())).any(axis=1)
        good = self._is_good
        shares = np.column_stack([memberships[:, good].sum(axis=1), memberships[:, ~good]])
        names = np.array([self._good_name, *np.array(self.class_names)[~good]])
        return names[shares.argmax(axis=1) * suspect] != self._outcomes(examples)


def lesson_of(
    scans: Iterable[PaintedScan], good_classes: Collection[str] = USUAL_GOOD_CLASSES
) -> Lesson:
    """Holds one scan at a time. The first whose pixel size is known sets the scale."""
    labels: list[str] = []
    levels: list[Levels] = []
    label_of_stroke: list[str] = []
    values, probes, stroke_of_row = [], [], []
    coloured: list[bool] = []
    pixel_size_mm, names = None, features.feature_names(in_colour=True)
    for scan in scans:
        pixel_size_mm = pixel_size_mm or scan.picture.pixel_size_mm
        zoom = scan.picture.zoom_to(pixel_size_mm)
        picture = scan.picture.zoomed(zoom)
        places, numbers = _sampled(stroke_numbers(scan.strokes, picture.grey.shape, zoom))
        coloured.append(picture.is_coloured_at(places))  # a caption makes no photograph
        window = window_for(picture.grey, levels, may_invert=not coloured[-1])
        levels.append(levels_of(picture.grey, window))
        planes = map(picture.features(window).plane, names)
        rows = np.column_stack([np.append(p.flat[places], probes_of(p)) for p in planes])
        values.append(rows[: len(places)])
        probes.append(rows[len(places) :])
        stroke_of_row.append(numbers + len(label_of_stroke))
        label_of_stroke += [stroke.label for stroke in scan.strokes]
    strokes = np.concatenate([np.empty(0, int), *stroke_of_row])
    labels = sorted({label_of_stroke[stroke] for stroke in np.unique(strokes)})
    classes = list(dict.fromkeys(map(class_of, labels)))
    good = [name for name in classes if name.casefold() in good_classes]
    _check(labels, classes, good)
    numbers = np.array([labels.index(label_of_stroke[stroke]) for stroke in strokes])
    examples = _balanced(Examples(names, np.concatenate(values), numbers, strokes))
    unpainted = Examples(names, np.concatenate(probes), np.empty(0), np.empty(0))
    return Lesson(examples, labels, good, levels, unpainted, coloured, pixel_size_mm)


def teach(scans: Iterable[PaintedScan]) -> PaintedModel:
    return lesson_of(scans).model()


def _check(labels: list[str], classes: list[str], good: list[str]) -> None:
    if not good:
        raise InputError("Nothing is painted as good; paint some strokes on what is no defect")
    if len(good) == len(classes):
        raise InputError("No defect is painted; paint some strokes on one, in a class of its own")
    if len(labels) > MAX_LABELS:
        raise InputError(f"{len(labels)} classes and subclasses are over the limit of {MAX_LABELS}")


def _sampled(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat places of some pixels of each stroke, and their strokes."""
    places = np.flatnonzero(numbers >= 0)
    places = places[_ranks(numbers.flat[places]) < _PER_STROKE]
    return places, numbers.flat[places]


def _balanced(examples: Examples) -> Examples:
    """Each subclass keeps as many pixels, and takes them from its strokes in turn."""
    turns = _ranks(examples.strokes)
    kept = []
    for label in np.unique(examples.labels):
        rows = np.flatnonzero(examples.labels == label)
        kept.append(np.sort(rows[np.argsort(turns[rows], kind="stable")][:_PER_LABEL]))
    return examples[np.concatenate(kept)]


def _ranks(groups: np.ndarray) -> np.ndarray:
    """Numbers the members of each group from 0, in a random order that is always the same."""
    order = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
