"""How each classifier of a run did, as `baselines.json` in its folder. Needs no torch."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from dataset_gen.versioned import read_versioned
from xray_detect.training.record import Record

FORMAT_VERSION = 1
TRIALS_NAME = "baselines.json"


@dataclass(frozen=True)
class Trial:
    """One classifier on one set of features. Every score is a balanced accuracy."""

    classifier: str
    features: str
    sharpness: float
    metrics: dict[str, float]  # those of `val` are cross-validated
    confusion: dict[str, list[list]]
    fold_scores: list[float]
    by_size: list[list[float]]  # most examples of a class, score, confidence
    by_gain: list[list[float]]  # brightness, score
    clocks: dict[str, float]

    @property
    def merit(self) -> tuple[float, float]:
        return self.metrics["val_balanced_accuracy"], self.metrics["val_confidence"]

    def as_run(self, record: Record) -> Record:
        """The run's record, had this been its only classifier."""
        return replace(
            record,
            settings={"classifier": self.classifier, "features": self.features} | record.settings,
            metrics=self.metrics,
            confusion=self.confusion,
            curve=[{"step": 0, **self.clocks}],
        )


def write_trials(folder: Path, trials: list[Trial]) -> None:
    """The saved one comes first."""
    fields = {"format_version": FORMAT_VERSION, "trials": [asdict(trial) for trial in trials]}
    write_atomically(folder / TRIALS_NAME, json.dumps(fields))


def read_trials(folder: Path) -> list[Trial]:
    path = folder / TRIALS_NAME
    try:
        return [Trial(**each) for each in read_versioned(path, FORMAT_VERSION)["trials"]]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: missing or damaged ({error}); train the run again") from error
