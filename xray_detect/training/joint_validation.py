"""Sets the ensemble's threshold on joints that it did not learn from, and plots how it does."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dataset_gen.atomic import write_atomically
from dataset_gen.simulate.defects import Process
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.stream import DefectPool
from xray_detect.inference.joint_readings import KINDS, SURE_SHARE, Readings, any_risk
from xray_detect.inference.joint_views import JointViews, Sampler
from xray_detect.inference.labeller import logit
from xray_detect.inference.second_look import read_joints, usual_risks
from xray_detect.models.card import ModelCard
from xray_detect.models.checkpoint import Model
from xray_detect.training.joint_examples import Examples, defects_of
from xray_detect.training.joint_stream import whole_picture
from xray_detect.training.own_joints import is_defective
from xray_detect.training.task import Assessment

_CALLED_SHARE, _FAILED_SHARE = 0.005, 2e-4  # of good joints: at the threshold, and well below it
_LEAST_SPREAD = 1.0  # in log odds, between the two
_SEED = 2**31
_PX_PER_MM = (20, 45)


@dataclass(frozen=True)
class Trial:
    views: np.ndarray
    bad: np.ndarray


def simulated_trial(board_count: int) -> Trial:
    pool, views, bad = DefectPool((_SEED,), 1, process=Process(0.05)), [], []
    for number in range(board_count):
        dice = Dice(number)
        projection = pool.draw(number, dice)
        picture = whole_picture(projection, dice.log_uniform(*_PX_PER_MM), dice)
        if picture.truths:
            joints = JointViews(projection.board, [truth.terminals for truth in picture.truths])
            image = Sampler.of_radiograph(picture.pixels, False, picture.px_per_mm)
            defects = defects_of(picture.truths, joints)
            kept = np.isin(defects, ("", *KINDS))
            inputs = joints.inputs(image, picture.mm_to_px, np.arange(len(kept)))
            views.append(inputs[kept].astype(np.float16))
            bad.append(defects[kept] != "")
    return Trial(np.concatenate(views), np.concatenate(bad))


def own_trial(groups: list[Examples]) -> Trial:
    labels = np.concatenate([group.labels for group in groups])
    return Trial(np.concatenate([group.inputs for group in groups]), is_defective(labels))


@dataclass(frozen=True)
class JointValidation:
    """Scales the normality so that good joints are rarely called, in every trial."""

    trials: dict[str, Trial]
    plot: Path

    def __call__(self, model: Model, card: ModelCard) -> Assessment:
        read = {name: _visible(model, trial) for name, trial in self.trials.items()}
        doubts = [_doubts(risks[~bad]) for _, risks, bad in read.values()]
        called, failed = (
            max(np.quantile(each, 1 - share, method="higher") for each in doubts)
            for share in (_CALLED_SHARE, _FAILED_SHARE)
        )
        slope = float(logit(np.array(1 - SURE_SHARE / 2))) / max(failed - called, _LEAST_SPREAD)
        card = replace(card, calibration=(round(slope, 4), round(-slope * called - 0.01, 4)))
        metrics, figure = {}, Figure((11, 4 * len(read)), layout="constrained")
        panels = figure.subplots(len(read), 2, squeeze=False)
        for (name, (readings, risks, bad)), axes in zip(read.items(), panels):
            members = replace(readings, calibration=card.calibration).normalities(risks)
            for verdict, threshold in (("called", 0.5), ("failed", SURE_SHARE / 2)):
                below = members.mean(axis=1) < threshold
                metrics[f"{name}_bad_{verdict}"] = below[bad].mean() if bad.any() else np.nan
                metrics[f"{name}_good_{verdict}"] = below[~bad].mean()
            _draw(axes[0], axes[1], members, bad, name)
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=90)
        write_atomically(self.plot, content.getvalue())
        return Assessment(metrics, card)


@torch.no_grad()
def _visible(model: Model, trial: Trial) -> tuple[Readings, np.ndarray, np.ndarray]:
    device = next(model.parameters()).device

    def network(views: np.ndarray) -> np.ndarray:
        return model.network(torch.from_numpy(views).to(device)).float().cpu().numpy()

    readings = Readings(read_joints(network, trial.views))
    risks = usual_risks(readings, trial.views)
    visible = ~readings.hidden
    visible |= not visible[~trial.bad].any()  # as an untrained network may have it
    return readings.of(visible), risks[visible], trial.bad[visible]


def _doubts(risks: np.ndarray) -> np.ndarray:
    """The log odds of any defect, before calibration."""
    return logit(any_risk(risks)).mean(axis=1)


def _draw(spread: Axes, rivalry: Axes, members: np.ndarray, bad: np.ndarray, name: str) -> None:
    normalities = members.mean(axis=1)
    for label, joints in (("good", ~bad), ("bad", bad)):
        if joints.any():
            spread.ecdf(normalities[joints], label=f"{joints.sum():,} {label} joints")
    spread.axvline(0.5, color="black", linestyle=":", label="default threshold")
    spread.set(xlabel="normality", ylabel="share at or below", yscale="log", xlim=(0, 1))
    spread.set_title(f"Cumulative distributions, {name} joints")
    spread.legend()
    if not bad.any():
        rivalry.set_axis_off()
        return
    for number, scores in enumerate((*members.T, normalities)):
        thresholds = np.sort(scores[~bad])
        found = np.searchsorted(np.sort(scores[bad]), thresholds) / bad.sum()
        whole = number == members.shape[1]
        label = "ensemble" if whole else "single members" if number == 0 else ""
        calls = 1e4 * np.arange(1, len(found) + 1) / len(found)
        rivalry.step(calls, 100 * found, color="C3" if whole else "0.7", label=label)
    rivalry.set(xlabel="false calls per 10,000 good joints", ylabel="bad joints found, %")
    rivalry.set(xscale="log", title="The ensemble against its members")
    rivalry.legend()
