"""A classical classifier with its features, as `task=baselines` saves it and `label` runs it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import safetensors.numpy

from xray_detect.inference.squares import stretched
from xray_detect.models.card import ModelCard, Preprocessing, read_weights, write_model
from xray_detect.models.classical import Classifier, chances
from xray_detect.models.local_features import local_features

if TYPE_CHECKING:
    from xray_detect.models.backbone_features import BackboneFeatures

LOCAL = "local"  # stands in a card for the name of a backbone
_CHUNK = 4  # pictures; eight views of more than that fall out of the processor's cache


@dataclass(frozen=True)
class Features:
    values: np.ndarray  # (picture, feature)
    family_sizes: tuple[int, ...]  # of the runs of columns that belong together

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.family_sizes)


@dataclass(frozen=True)
class Describer:
    preprocessing: Preprocessing
    backbone: "BackboneFeatures | None" = None  # with none, the features are the local ones

    def __call__(self, pictures: Iterable[np.ndarray]) -> Features:
        """Of one picture or more, each of any size and depth."""
        chunks, remaining = [], iter(pictures)
        while chunk := list(islice(remaining, _CHUNK)):
            families = self._families(chunk)
            chunks.append(np.hstack(families, dtype=np.float32))
        return Features(np.vstack(chunks), tuple(each.shape[1] for each in families))

    def _families(self, pictures: list[np.ndarray]) -> list[np.ndarray]:
        squares = np.array([stretched(picture, self.preprocessing) for picture in pictures])
        if self.backbone:
            return self.backbone(squares)
        elongations = np.log([[max(each.shape) / min(each.shape)] for each in pictures])
        levels, *others = map(np.array, zip(*map(local_features, squares)))
        return [np.hstack([levels, elongations]), *others]


@dataclass(frozen=True)
class Baseline:
    card: ModelCard
    describer: Describer
    classifier: Classifier

    @classmethod
    def load(cls, model: Path | None, card: ModelCard, threads: int | None) -> Self:
        parts: dict[str, dict[str, np.ndarray]] = {"classifier": {}, "backbone": {}}
        for key, values in safetensors.numpy.load(read_weights(model)).items():
            part, _, name = key.partition(".")
            parts[part][name] = values
        backbone = None
        if card.architecture.backbone != LOCAL:  # only then is torch worth its seconds
            from xray_detect.models.backbone_features import BackboneFeatures

            backbone = BackboneFeatures.of_arrays(card.architecture, parts["backbone"], threads)
        classifier = Classifier(card.architecture.head, parts["classifier"])
        return cls(card, Describer(card.preprocessing, backbone), classifier)

    def save(self, folder: Path) -> None:
        backbone = self.describer.backbone
        parts = {
            "classifier": self.classifier.arrays,
            "backbone": backbone.arrays if backbone else {},
        }
        arrays = {
            f"{part}.{name}": np.array(values, order="C")
            for part, named in parts.items()
            for name, values in named.items()
        }
        write_model(folder, safetensors.numpy.save(arrays), self.card)

    def detect(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As an engine does, but from the picture as it is: all of it, and the classes' chances."""
        logits = self.classifier.logits(self.describer([pixels]).values)
        return np.array([[0, 0, *pixels.shape[::-1]]]), chances(logits, self.card.calibration[0])

    def survey(self, patches: np.ndarray) -> np.ndarray:
        raise TypeError("a classifier has no surveyor")
