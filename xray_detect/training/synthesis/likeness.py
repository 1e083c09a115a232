"""How well two sets of parts can be told apart, in the code of an autoencoder trained on both."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from torch.nn import functional as F

from dataset_gen.atomic import write_atomically
from xray_detect.inference.baseline import Features
from xray_detect.models.autoencoder import SIDE_PX, Autoencoder
from xray_detect.training.baselines.fitting import fit_classifier
from xray_detect.training.baselines.folds import (
    balanced_accuracy,
    deal_folds,
    fit_folds,
    held_out_logits,
)
from xray_detect.training.record import TSNE_NAME
from xray_detect.training.synthesis.regions import mirrorings, signed

_FEWEST_PARTS = 10  # on each side
_FOLDS = 5
_BATCH_SIZE = 32
_LR = 3e-3
_PERPLEXITY = 30


@dataclass(frozen=True)
class Side:
    name: str
    squares: np.ndarray
    class_names: np.ndarray
    groups: np.ndarray


def matched_rows(first: np.ndarray, second: np.ndarray) -> list[np.ndarray] | None:
    """As many of a class on each side, or the mix would tell them apart. None if too few."""
    orders = [np.random.default_rng(0).permutation(len(names)) for names in (first, second)]
    rows: list[list[int]] = [[], []]
    for name in np.intersect1d(first, second):
        members = [order[names[order] == name] for order, names in zip(orders, (first, second))]
        for kept, each in zip(rows, members):
            kept.extend(each[: min(map(len, members))])
    return [np.sort(each) for each in rows] if len(rows[0]) >= _FEWEST_PARTS else None


def measure_likeness(sides: Sequence[Side], steps: int, seed: int, out: Path) -> dict[str, float]:
    """Writes the t-SNE plot. `told_apart` is 0.5 for sets that are alike, and 1 at the most."""
    codes, explained = _codes(np.concatenate([side.squares for side in sides]), steps, seed)
    labels = np.repeat([0, 1], [len(side.squares) for side in sides])
    folds = np.concatenate([_folds(side, seed) for side in sides])
    features = Features(codes, (codes.shape[1],))
    fit = partial(fit_classifier, "svm", class_count=2, seed=seed)
    logits = held_out_logits(fit_folds(fit, features, labels, folds), features, folds)
    told_apart = balanced_accuracy(logits, labels)
    tsne = TSNE(perplexity=min(_PERPLEXITY, len(codes) / 4), max_iter=500, random_state=seed)
    places = tsne.fit_transform(codes)
    write_atomically(out / TSNE_NAME, _plot(sides, places, labels, told_apart))
    return {"told_apart": told_apart, "compared": len(codes) // 2, "variance_in_code": explained}


def _folds(side: Side, seed: int) -> np.ndarray:
    """Whole images are held out where there are enough of them, and otherwise single parts."""
    enough = len(set(side.groups)) >= _FOLDS
    groups = side.groups if enough else np.arange(len(side.groups))
    return deal_folds(np.unique(side.class_names, return_inverse=True)[1], groups, _FOLDS, seed)


def _codes(squares: np.ndarray, steps: int, seed: int) -> tuple[np.ndarray, float]:
    """And the share of the pixels' variance that they keep."""
    torch.manual_seed(seed)
    views = mirrorings(F.adaptive_avg_pool2d(signed(squares), SIDE_PX))
    # How a part happens to lie is no difference between the sets.
    pictures = views[torch.randint(len(views), (len(squares),)), torch.arange(len(squares))]
    pool, network = views.flatten(0, 1), Autoencoder(squares.shape[1])
    optimizer = torch.optim.Adam(network.parameters(), _LR, fused=True)
    for _ in range(steps):
        batch = pool[torch.randint(len(pool), (_BATCH_SIZE,))]
        optimizer.zero_grad()
        F.mse_loss(network(batch), batch).backward()
        optimizer.step()
    with torch.no_grad():
        lost = F.mse_loss(network(pictures), pictures) / pictures.var(dim=0).mean().clip(1e-9)
        return network.encode(pictures).numpy(), 1 - float(lost)


def _plot(sides: Sequence[Side], places: np.ndarray, labels: np.ndarray, score: float) -> bytes:
    names = np.concatenate([side.class_names for side in sides])
    with matplotlib.rc_context({"text.parse_math": False}):
        figure, content = Figure((11, 5)), io.BytesIO()
        by_side, by_class = figure.subplots(1, 2, subplot_kw={"xticks": [], "yticks": []})
        for label, (side, marker) in enumerate(zip(sides, "ox")):
            by_side.scatter(*places[labels == label].T, 14, marker=marker, label=side.name)
            for number, name in enumerate(np.unique(names)):
                points = places[(labels == label) & (names == name)].T
                legend = None if label else name
                by_class.scatter(*points, 14, f"C{number}", marker=marker, label=legend)
        by_side.set_title(f"told apart {score:.0%} of the time; chance is 50%")
        by_class.set_title("the same, by class")
        for panel in (by_side, by_class):
            panel.legend(fontsize=8)
        figure.savefig(content, format="png", dpi=90, bbox_inches="tight")
    return content.getvalue()
