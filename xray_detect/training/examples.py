"""The labelled parts of some images, for the tasks that take them all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from dataset_gen.errors import InputError, UsageError
from xray_detect.evaluation.part_views import part_views, whole_parts
from xray_detect.evaluation.samples import read_sample
from xray_detect.training.settings import listed
from xray_detect.training.splits import Sample, subset

MOST_EXAMPLES = 5000  # an SVM's time, and the search for copies, grow with the square of this


@dataclass(frozen=True)
class Examples:
    samples: Sequence[Sample]
    places: np.ndarray  # for each part: the number of its sample, and its number in that
    class_names: np.ndarray
    groups: np.ndarray  # the same for parts of one image or board, which no split may divide

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> Self:
        places, names, groups, group_of_pixels = [], [], [], dict[str, str]()
        for number, sample in enumerate(samples):
            extras = sample.image.extras
            origin = extras.get("board") or extras.get("source") or sample.pixels_hash
            group = group_of_pixels.setdefault(sample.pixels_hash, str(origin))
            for place, name in enumerate(whole_parts(sample.image).class_names):
                places.append((number, place))
                names.append(name)
                groups.append(group)
        return cls(
            samples, np.array(places, int).reshape(-1, 2), np.array(names, str), np.array(groups)
        )

    def __len__(self) -> int:
        return len(self.class_names)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.samples, self.places[rows], self.class_names[rows], self.groups[rows]
        )

    def limited(self, fraction: float, per_class: int | None) -> Self:
        """The same parts as `classify` keeps with these limits."""
        return self[subset(self.class_names, fraction, per_class)]

    def pictures(self, gain: float = 1.0) -> Iterator[np.ndarray]:
        """Each part with its margin. With a `gain`, as a brighter or dimmer lamp would show it."""
        for number, places in groupby(self.places.tolist(), key=lambda place: place[0]):
            sample = self.samples[number]
            pixels = _exposed(read_sample(sample.dataset, sample.image).pixels, gain)
            views = [view for view, _, _ in part_views(sample.image, pixels, "classify")]
            yield from (views[place] for _, place in places)


def training_examples(
    samples: Sequence[Sample],
    fraction: float,
    per_class: int | None,
    path: object,
    classes: Sequence[str] | None = None,
) -> Examples:
    examples = Examples.of(samples).limited(fraction, per_class)
    if wanted := [str(name) for name in listed(classes)]:
        if missing := set(wanted) - set(examples.class_names):
            raise UsageError(f"task.classes: no training part of {path} is a {min(missing)}")
        examples = examples[np.isin(examples.class_names, wanted)]
    if not len(examples):
        raise InputError(f"{path}: no part is labelled in the training images")
    if len(examples) > MOST_EXAMPLES:
        raise InputError(
            f"{path}: {len(examples):,} parts is over this task's limit of {MOST_EXAMPLES:,}; "
            "take fewer with data.per_class=N"
        )
    return examples


def _exposed(pixels: np.ndarray, gain: float) -> np.ndarray:
    """A deep file does not say where its detector saturates, so its brightest pixel stands in."""
    if gain == 1:
        return pixels
    white = 255 if pixels.dtype == np.uint8 else pixels.max()
    return np.minimum(pixels * np.float32(gain), white).astype(pixels.dtype)
