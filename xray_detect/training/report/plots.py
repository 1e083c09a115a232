"""A ranking's plots. Each point is the entry that validation chose among those at that place."""

import base64
import io
from collections.abc import Callable, Sequence
from itertools import cycle, product

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from xray_detect.training.report.ranking import Entry, Ranking, grouped, shown

_COLOURS = [f"C{number}" for number in range(10)]
_STYLES = [f"{colour}{line}" for line, colour in product(("o-", "s--", "^:"), _COLOURS)]


def as_png(figure: Figure) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=90, bbox_inches="tight")
    return base64.b64encode(content.getvalue()).decode()


def plots_of(ranking: Ranking) -> dict[str, list[str]]:
    """PNG pictures in base 64, by heading."""
    recipes = grouped(ranking.entries, lambda e: _label(e, "scenario.name", "source"))
    sizes = grouped(ranking.entries, lambda entry: entry.record.examples)
    # The size at which the most depths were tried shows their effect best.
    size = max(sizes, key=lambda n: (len({_depth(entry) for entry in sizes[n]}), n))
    with matplotlib.rc_context({"text.parse_math": False}):  # names may hold dollar signs
        by_size = _lines(ranking, recipes, lambda e: e.record.examples, "training examples")
        by_depth = _lines(
            ranking,
            _depth_series(sizes[size]),
            lambda entry: entry.record.transferred_blocks,
            "transferred blocks",
        )
        best = ranking.entries[0].record
        return {
            "Against training examples": [as_png(by_size)],
            "Against time, each with its most examples": [as_png(_over_time(ranking, recipes))],
            f"Against transferred blocks, with {size} examples": [as_png(by_depth)],
            "Confusion of the best run": confusion_plots(best.confusion),
        }


def confusion_plots(confusion: dict[str, list[list]]) -> list[str]:
    return [as_png(_confusion(split, cells)) for split, cells in confusion.items() if cells]


def _label(entry: Entry, *keys: str) -> str:
    words = (shown(key, entry.record.settings[key]) for key in (*keys, "backbone.name"))
    return ", ".join(word for word in words if word != "none")


def _depth(entry: Entry) -> tuple[int, int]:
    return entry.record.transferred_blocks, entry.record.frozen_blocks


def _depth_series(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Runs whose transferred blocks are all frozen or all learn. `scratch` starts each line."""

    def kind(entry: Entry) -> str:
        truncated = entry.record.settings.get("scenario.after") == "dropped"
        state = "frozen" if entry.record.frozen_blocks else "not frozen"
        return f"{state}{', truncated' * truncated}, {_label(entry, 'source')}"

    series = grouped(
        (e for e in entries if _depth(e)[0] > 0 and _depth(e)[1] in (0, _depth(e)[0])), kind
    )
    controls = grouped((entry for entry in entries if not _depth(entry)[0]), _label)
    lines = {name: line + controls.get(_label(line[0]), []) for name, line in series.items()}
    return lines or controls


def _lines(
    ranking: Ranking, series: dict[str, list[Entry]], place: Callable[[Entry], int], x_name: str
) -> Figure:
    figure = Figure((4.4 * len(ranking.splits), 3.8))
    panels = figure.subplots(1, len(ranking.splits), sharey=True, squeeze=False)[0]
    places = sorted({place(entry) for entries in series.values() for entry in entries})
    for panel, split in zip(panels, ranking.splits):
        for (name, entries), style in zip(sorted(series.items()), cycle(_STYLES)):
            best = {x: at[0].values(split) for x, at in grouped(entries, place).items()}
            xs = sorted(x for x in best if best[x])
            spreads = [np.std(best[x], ddof=min(1, len(best[x]) - 1)) for x in xs]
            panel.errorbar(xs, [np.mean(best[x]) for x in xs], spreads, fmt=style, label=name)
        panel.set(title=split, xlabel=x_name)
        panel.grid(alpha=0.3)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        if places and 0 < places[0] * 20 < places[-1] * 2:
            panel.set_xscale("log")
            panel.set_xticks(places, map(str, places))
            panel.xaxis.set_minor_locator(NullLocator())
    panels[0].set_ylabel(ranking.metric)
    _legend(panels[-1])
    return figure


def _over_time(ranking: Ranking, series: dict[str, list[Entry]]) -> Figure:
    figure, name = Figure((6.5, 3.8)), f"val_{ranking.metric}"
    panel, clock = figure.subplots(), ranking.entries[0].clock
    for (label, entries), style in zip(sorted(series.items()), cycle(_STYLES)):
        curve = max(entries, key=lambda entry: entry.record.examples).record.curve
        panel.plot(*zip(*((p[clock], p[name]) for p in curve if name in p)), style, label=label)
    panel.set(xlabel=clock, ylabel=name)
    panel.grid(alpha=0.3)
    _legend(panel)
    return figure


def _legend(panel: Axes) -> None:
    if panel.get_legend_handles_labels()[0]:
        panel.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8, frameon=False)


def _confusion(split: str, cells: list[list]) -> Figure:
    names = sorted({name for cell in cells for name in cell[:2]}, key=lambda n: (n is None, n))
    counts = np.zeros((len(names), len(names)), int)
    for true, found, count in cells:
        counts[names.index(true), names.index(found)] = count
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    side = min(1.5 + 0.25 * len(names), 16)
    figure = Figure((side, side))
    panel = figure.subplots()
    panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*counts.nonzero()):
        colour = "white" if shares[row, column] > 0.5 else "black"
        panel.text(
            column, row, str(counts[row, column]), ha="center", va="center", size=7, c=colour
        )
    panel.set_xticks(range(len(names)), [name or "missed" for name in names], rotation=90, size=8)
    panel.set_yticks(range(len(names)), [name or "no part" for name in names], size=8)
    panel.set(title=split, xlabel="found", ylabel="true")
    return figure
