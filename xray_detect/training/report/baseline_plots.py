"""The plots of a `baselines` run: a panel for each feature set, a colour for each classifier."""

from collections.abc import Callable, Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from xray_detect.models.classical import KINDS
from xray_detect.training.baselines.trials import Trial
from xray_detect.training.report.plots import as_png, confusion_plots
from xray_detect.training.report.ranking import grouped

_SCORE = "balanced accuracy"
_SIZE = "most examples of a class"


def baseline_plots(trials: list[Trial]) -> dict[str, list[str]]:
    """PNG pictures in base 64, by heading."""
    folds = len(trials[0].fold_scores)
    with matplotlib.rc_context({"text.parse_math": False}):
        return {
            f"Each of the {folds} folds": [_boxes(trials)],
            "Accuracy against examples": [
                _lines(trials, lambda trial: [row[:2] for row in trial.by_size], _SIZE, _SCORE)
            ],
            "Confidence against examples": [
                _lines(
                    trials,
                    lambda trial: [row[::2] for row in trial.by_size],
                    _SIZE,
                    "mean score of the true class",
                )
            ],
            "Accuracy under drifting brightness": [
                _lines(trials, lambda trial: trial.by_gain, "brightness, times", _SCORE)
            ],
            "Confusion of the saved classifier": confusion_plots(trials[0].confusion),
        }


def _panels(figure: Figure, trials: list[Trial], y_name: str) -> Iterator[tuple[Axes, list[Trial]]]:
    ordered = sorted(trials, key=lambda trial: (trial.features, KINDS.index(trial.classifier)))
    sets = grouped(ordered, lambda trial: trial.features)
    figure.set_size_inches(5 * len(sets), 3.8)
    panels = figure.subplots(1, len(sets), sharey=True, squeeze=False)[0]
    panels[0].set_ylabel(y_name)
    for panel, (name, members) in zip(panels, sets.items()):
        panel.set_title(f"{name} features")
        panel.grid(alpha=0.3)
        yield panel, members


def _boxes(trials: list[Trial]) -> str:
    figure = Figure()
    for panel, members in _panels(figure, trials, _SCORE):
        names = [trial.classifier.replace("_", "\n") for trial in members]
        panel.boxplot([trial.fold_scores for trial in members], tick_labels=names, showmeans=True)
        panel.tick_params(labelsize=8)
    return as_png(figure)


def _lines(
    trials: list[Trial], points: Callable[[Trial], list[list[float]]], x_name: str, y_name: str
) -> str:
    figure = Figure()
    for panel, members in _panels(figure, trials, y_name):
        for trial in members:
            xs, ys = zip(*points(trial))
            panel.plot(xs, ys, f"C{KINDS.index(trial.classifier)}o-", label=trial.classifier)
        panel.set(xlabel=x_name, xscale="log")
        panel.set_xticks(xs, [f"{x:g}" for x in xs])
        panel.xaxis.set_minor_locator(NullLocator())
    panel.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    return as_png(figure)
