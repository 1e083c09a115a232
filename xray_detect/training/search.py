"""Optuna's search, with pruning.

The search keeps no state of its own. Started again, it asks for the same runs in the same order,
and those that have ended answer from their records.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import optuna
from omegaconf import DictConfig
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import TrialState

from xray_detect.training.axes import Axis
from xray_detect.training.launch import Job, Launcher
from xray_detect.training.record import Record

_RANDOM_TRIALS = 6
_UNPRUNED_TRIALS = 3


@dataclass(frozen=True)
class _TrialPruner:
    trial: optuna.Trial

    def __call__(self, step: int, score: float) -> bool:
        self.trial.report(score, step)
        return self.trial.should_prune()


def search(
    axes: Sequence[Axis],
    trial_count: int,
    configure: Callable[[Sequence[str]], DictConfig],
    launcher: Launcher,
    scratch: Path,
) -> Iterator[tuple[Job, Record]]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    journal = str(scratch / f"{uuid.uuid4().hex}.journal")  # a file, for workers elsewhere to see
    study = optuna.create_study(
        storage=JournalStorage(JournalFileBackend(journal, JournalFileOpenLock(journal))),
        sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=0),
        pruner=optuna.pruners.MedianPruner(_UNPRUNED_TRIALS),
        direction="maximize",
    )
    for started in range(0, trial_count, launcher.width):
        trials = [study.ask() for _ in range(min(launcher.width, trial_count - started))]
        jobs = [
            Job(configure([_suggest(trial, axis) for axis in axes]), _TrialPruner(trial))
            for trial in trials
        ]
        for trial, job, record in zip(trials, jobs, launcher.run_all(jobs)):
            if record.status == "finished" and record.score is not None:
                study.tell(trial, record.score)
            else:
                pruned = record.status == "pruned"
                study.tell(trial, state=TrialState.PRUNED if pruned else TrialState.FAIL)
            yield job, record


def _suggest(trial: optuna.Trial, axis: Axis) -> str:
    if axis.interval is None:
        several = len(axis.choices) > 1
        return trial.suggest_categorical(axis.key, axis.choices) if several else axis.choices[0]
    start, end, log = axis.interval
    if isinstance(start, int):
        return f"{axis.key}={trial.suggest_int(axis.key, start, int(end), log=log)}"
    return f"{axis.key}={trial.suggest_float(axis.key, start, end, log=log):.3e}"
