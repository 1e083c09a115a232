"""A painted model: what it holds, how it maps an image, and its two files."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from dataset_gen.versioned import read_versioned
from xray_detect.inspection.painting import DESCRIPTION_NAME, EXAMPLES_NAME, painted_model_folder
from xray_detect.inspection.painting.blobs import without_specks
from xray_detect.inspection.painting.classifier import Classifier
from xray_detect.inspection.painting.features import feature_names, is_of_colour
from xray_detect.inspection.painting.levelling import Levels, window_for
from xray_detect.inspection.painting.picture import Picture

FORMAT_VERSION = 1
SOUND = 0  # in a map of classes; the others count from 1
_STEP_PX = 2  # between the pixels that are classified; the vote fills in the rest
_VOTE_SIGMA_STEPS = 1.0
_CLEARED_WEIGHT = 0.5  # in the vote, of a pixel that is not suspect; with more, cracks would lose
_CHUNK = 100_000
_PROBES_PER_SIDE = 32
_STRANGE_REACHES = 1.5
_TENSORS = ("spreads", "points", "memberships")


@dataclass(frozen=True, eq=False)
class Segmentation:
    classes: np.ndarray  # 8 bits at the image's size: SOUND, or 1 more than a class's number
    certainty: np.ndarray  # the share of the vote that each pixel's class won
    is_unfamiliar: bool  # most of the image is unlike anything that was taught


@dataclass(frozen=True, eq=False)
class PaintedModel:
    class_names: Sequence[str]
    good_classes: Sequence[str]
    classifier: Classifier
    levels: Sequence[Levels]
    in_colour: bool  # whether every scan that was taught is
    pixel_size_mm: float | None  # of what was taught; other known scales are brought to it
    reach: float = 0.0  # most pixels of the taught scans lie so near to an example
    reliability: float | None = None  # see `Errors`
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def uses_colour(self) -> bool:
        return any(map(is_of_colour, self.classifier.features))

    def segment(self, picture: Picture) -> Segmentation:
        if self.in_colour and self.uses_colour and picture.rgb is None:
            raise InputError("it is grey, and the painted model was taught on colour photographs")
        working = picture.zoomed(picture.zoom_to(self.pixel_size_mm))
        window = window_for(working.grey, self.levels, may_invert=not self.in_colour)
        features = working.features(window)
        suspect = np.zeros(features.shape, bool)
        planes = []
        for name in self.classifier.features:
            plane = features.plane(name)
            if name in self.classifier.thresholds:
                suspect |= plane >= self.classifier.thresholds[name]
            planes.append(plane[::_STEP_PX, ::_STEP_PX].copy())
        values = np.dstack(planes)
        classes, certainty = self._voted(values, suspect)
        distances = self.classifier.neighbours(probes_of(values), 1)[0]
        is_blank = working.grey.min() == working.grey.max()
        size = picture.grey.shape[::-1]
        return Segmentation(
            cv2.resize(without_specks(classes), size, interpolation=cv2.INTER_NEAREST_EXACT),
            cv2.resize(certainty, size, interpolation=cv2.INTER_NEAREST),
            bool(is_blank or np.median(distances) > _STRANGE_REACHES * self.reach),
        )

    def _voted(self, values: np.ndarray, suspect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each suspect pixel takes the class that the pixels around it favour."""
        asked = suspect[::_STEP_PX, ::_STEP_PX]
        queries = values[asked]
        chunks = np.array_split(queries, 1 + len(queries) // _CHUNK)
        memberships = np.concatenate([self.classifier.classify(chunk) for chunk in chunks])

        def votes(of_suspects: np.ndarray, of_others: float = 0) -> np.ndarray:
            cast = np.full(asked.shape, of_others, np.float32)
            cast[asked] = of_suspects
            return cv2.warpAffine(
                cv2.GaussianBlur(cast, (0, 0), _VOTE_SIGMA_STEPS),
                _STEP_PX * np.eye(2, 3),
                suspect.shape[::-1],
                borderMode=cv2.BORDER_REPLICATE,
            )[suspect]

        is_good = np.isin(self.class_names, self.good_classes)
        numbers = np.array([SOUND, *(np.flatnonzero(~is_good) + 1)], np.uint8)
        shares = [votes(memberships[:, is_good].sum(axis=1), _CLEARED_WEIGHT)]
        shares += [votes(column) for column in memberships[:, ~is_good].T]
        classes = np.full(suspect.shape, SOUND, np.uint8)
        certainty = np.ones(suspect.shape, np.float32)
        classes[suspect] = numbers[np.argmax(shares, axis=0)]
        certainty[suspect] = np.max(shares, axis=0) / np.sum(shares, axis=0)
        return classes, certainty

    def save(self, folder: Path) -> None:
        """The description comes last, and names the examples that belong to it."""
        tensors = {name: np.ascontiguousarray(getattr(self.classifier, name)) for name in _TENSORS}
        examples = safetensors.numpy.save(tensors)
        description = {
            "format_version": FORMAT_VERSION,
            "class_names": self.class_names,
            "good_classes": self.good_classes,
            "thresholds": self.classifier.thresholds,
            "features": self.classifier.features,
            "in_colour": self.in_colour,
            "pixel_size_mm": self.pixel_size_mm,
            "reach": self.reach,
            "reliability": self.reliability,
            "provenance": self.provenance,
            "levels": [asdict(each) for each in self.levels],
            "examples_sha256": hashlib.sha256(examples).hexdigest(),
        }
        write_atomically(folder / EXAMPLES_NAME, examples)
        write_atomically(folder / DESCRIPTION_NAME, json.dumps(description, indent=1) + "\n")


def probes_of(plane: np.ndarray) -> np.ndarray:
    """The rows of a few pixels from all over an image."""
    rows, columns = (
        np.linspace(0, side - 1, _PROBES_PER_SIDE, dtype=int) for side in plane.shape[:2]
    )
    return plane[np.ix_(rows, columns)].reshape(_PROBES_PER_SIDE**2, -1)


def load_model(path: Path) -> PaintedModel:
    folder = painted_model_folder(path)
    try:
        fields = read_versioned(folder / DESCRIPTION_NAME, FORMAT_VERSION)
        examples = (folder / EXAMPLES_NAME).read_bytes()
        if hashlib.sha256(examples).hexdigest() != fields.pop("examples_sha256"):
            raise ValueError(f"{EXAMPLES_NAME} is cut short, or of another model")
        tensors = safetensors.numpy.load(examples)
        classifier = Classifier(fields.pop("thresholds"), fields.pop("features"), **tensors)
        levels = [Levels(**each) for each in fields.pop("levels")]
        model = PaintedModel(classifier=classifier, levels=levels, **fields)
        if (
            not {*classifier.thresholds}
            <= {*classifier.features}
            <= {*feature_names(in_colour=True)}
        ):
            raise ValueError("it names unknown features")
        model.segment(Picture(np.zeros((2, 2)), np.zeros((2, 2, 3))))  # parts that do not fit raise
        return model
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise InputError(
            f"{folder}: not a whole painted model ({error}); copy it again, or save it anew"
        ) from error
