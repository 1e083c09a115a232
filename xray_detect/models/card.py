"""The JSON half of a checkpoint: all that is known of a model but its weights. Needs no torch."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from dataset_gen.versioned import read_versioned
from xray_detect.models.classical import KINDS
from xray_detect.resources import shipped

FORMAT_VERSION = 1
CARD_NAME = "model.json"
WEIGHTS_NAME = "model.safetensors"
INSPECTION_TASKS = ("joints", "solder")  # each ships in a folder of that name


@dataclass(frozen=True)
class Architecture:
    backbone: str
    head: str = "compact"  # or "stock": torchvision's own proposal network and box head
    pyramid_channels: int = 64
    box_head_width: int = 256
    kept_blocks: int | None = None  # of a truncated backbone
    exportable_backbone: bool = True


@dataclass(frozen=True)
class Preprocessing:
    """How images reach the network, in training and in use alike."""

    surveyed: bool = False  # whether scale, polarity and suitability are found from the image
    working_px_per_mm: tuple[float, float] = (9.0, 20.0)  # other scales are brought into this range
    largest_part_px: int = 288  # larger parts are found in a reduced copy
    reduction: int = 3
    crop_px: int = 96  # for classify and localize: the side of the square that a picture becomes
    either_polarity: bool = True  # for those too: whether a bright part is inverted


@dataclass(frozen=True)
class ModelCard:
    categories: dict[str, int]  # class name to COCO id, in the order of the network's outputs
    architecture: Architecture
    preprocessing: Preprocessing = Preprocessing()
    task: str = "detect"  # or "classify" or "localize", which take a picture of one part
    calibration: tuple[float, float] = (1.0, 0.0)  # slope and offset on the logit of a raw score
    min_score: float = 0.5
    provenance: dict[str, Any] = field(default_factory=dict)
    weights_sha256: str = ""

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(self.categories)

    @property
    def is_classical(self) -> bool:
        """Such a model's `head` names its classifier, and its `backbone` the features."""
        return self.architecture.head in KINDS

    @property
    def exportable(self) -> bool:
        if self.task in INSPECTION_TASKS:
            return True
        shape = self.architecture
        return self.task == "detect" and shape.head == "compact" and shape.exportable_backbone

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n"


def model_folder(model: Path | None) -> Path:
    """A model is named by its folder, either of its files, or its run; None is the shipped one."""
    if model is None:
        return shipped("checkpoints")
    for folder in (model, model / "model", *([model.parent] if model.is_file() else [])):
        if (folder / CARD_NAME).is_file():
            return folder
    raise InputError(f"{model}: no model here; name a folder with {CARD_NAME} and {WEIGHTS_NAME}")


def read_card(model: Path | None = None) -> ModelCard:
    path = model_folder(model) / CARD_NAME
    try:
        fields = read_versioned(path, FORMAT_VERSION)
        preprocessing = fields.pop("preprocessing")
        preprocessing["working_px_per_mm"] = tuple(preprocessing["working_px_per_mm"])
        return ModelCard(
            architecture=Architecture(**fields.pop("architecture")),
            preprocessing=Preprocessing(**preprocessing),
            calibration=tuple(fields.pop("calibration")),
            **fields,
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a model's description ({error})") from error


def write_model(folder: Path, weights: bytes, card: ModelCard) -> None:
    write_atomically(folder / WEIGHTS_NAME, weights)
    card = replace(card, weights_sha256=hashlib.sha256(weights).hexdigest())
    write_atomically(folder / CARD_NAME, card.to_json())


def read_weights(model: Path | None) -> bytes:
    path = model_folder(model) / WEIGHTS_NAME
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != read_card(model).weights_sha256:
        raise InputError(f"{path}: damaged, or not the weights that {CARD_NAME} describes")
    return content
