"""What is known of a run, as `run.json` in its folder. Needs no torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from dataset_gen.versioned import read_versioned

FORMAT_VERSION = 1
RECORD_NAME = "run.json"
EXAMPLE_NAME = "example.png"
SHEET_NAME = "samples.png"
NEAREST_NAME = "nearest.png"
TSNE_NAME = "tsne.png"


@dataclass
class Record:
    settings: dict[str, Any]  # by dotted name, with what `auto` and the source made of them
    status: Literal["unfinished", "finished", "pruned", "failed"] = "unfinished"
    error: str = ""
    dataset_sha256: str = ""
    validation_sha256: str = ""
    examples: int = 0
    transferred_blocks: int = 0
    frozen_blocks: int = 0
    learning_parameters: int = 0
    on_gpu: bool = False
    metric: str = ""  # the one that runs are chosen by, without its split's name
    curve: list[dict[str, float]] = field(default_factory=list)  # step, times, validation figures
    kept_step: int = 0
    metrics: dict[str, float] = field(default_factory=dict)  # of the model that was kept
    confusion: dict[str, list[list]] = field(default_factory=dict)  # true, found, count; by split

    @property
    def score(self) -> float | None:
        return self.metrics.get(f"val_{self.metric}")

    @property
    def scores_by_step(self) -> dict[int, float]:
        name = f"val_{self.metric}"
        return {int(point["step"]): point[name] for point in self.curve if name in point}

    def write(self, folder: Path) -> None:
        fields = {"format_version": FORMAT_VERSION, **asdict(self)}
        write_atomically(folder / RECORD_NAME, json.dumps(fields))


def read_record(folder: Path) -> Record | None:
    path = folder / RECORD_NAME
    if not path.exists():
        return None
    try:
        fields = read_versioned(path, FORMAT_VERSION)
        return Record(**fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not the record of a run ({error}); delete its folder") from error
