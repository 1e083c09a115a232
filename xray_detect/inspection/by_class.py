"""Verdicts from the classes of a lab's own classifier, or of its detector of defects."""

from pathlib import Path

from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph
from xray_detect.inference.labeller import Labeller
from xray_detect.inspection.findings import Finding, Inspection, Verdict
from xray_detect.inspection.limits import Limits
from xray_detect.models.card import INSPECTION_TASKS, ModelCard


def judges_by_class(card: ModelCard, limits: Limits) -> bool:
    """Whether it is a model for `ClassInspector`, and not one that measures a board."""
    if card.task == "detect":
        return _names_defects(card, limits)
    return card.task not in INSPECTION_TASKS


def _names_defects(card: ModelCard, limits: Limits) -> bool:
    """Whether a model's classes are good and bad, and not kinds of parts."""
    return any(
        limits.is_good(name) or name.casefold() in limits.defect_classes
        for name in card.class_names
    )


class ClassInspector:
    """A finding's kind is the class, its value the confidence, and its limit the least asked."""

    def __init__(
        self, model: Path, limits: Limits, engine: str = "auto", threads: int | None = None
    ) -> None:
        self._limits, self._labeller = limits, Labeller(model, engine, threads)
        card = self._labeller.card
        if not _names_defects(card, limits):
            raise InputError(
                f"{model}: nothing says which class is good, of {', '.join(card.class_names)};"
                " name it under `good_classes` in a --limits file or, if none is, name them under"
                " `defect_classes`"
            )
        self._knows_good = any(map(limits.is_good, card.class_names))

    def inspect(self, radiograph: Radiograph) -> Inspection:
        labelling = self._labeller.label(radiograph, self._least_score())
        if labelling.unsuitable_reason:
            raise InputError(labelling.unsuitable_reason)
        parts = labelling.parts
        columns = (parts.class_names, parts.scores, parts.boxes_xyxy_px)
        findings = [self._finding(*row) for row in zip(*(each.tolist() for each in columns))]
        whole = (0, 0, radiograph.pixels.shape[1], radiograph.pixels.shape[0])
        if not findings and self._knows_good:
            findings = [Finding("unmeasured", "review", whole, reason="the model found nothing")]
        elif not findings:
            findings = [Finding("defects", "pass", whole, value=0, limit=0)]
        return Inspection(
            findings, parts, None, labelling.pixel_size_mm, labelling.pixel_size_source
        )

    def _least_score(self) -> float:
        card = self._labeller.card
        return min(card.min_score, self._limits.min_confidence) if card.task == "detect" else 0.0

    def _finding(self, name: str, score: float, box: list[float]) -> Finding:
        least = self._limits.min_confidence
        verdict: Verdict = "pass" if self._limits.is_good(name) else "fail"
        sure = score >= least
        return Finding(
            name,
            verdict if sure else "review",
            (box[0], box[1], box[2], box[3]),
            value=score,
            limit=least,
            class_name=name,
            reason="the model's confidence in this class" + ("" if sure else " is too low"),
            confidence=score,
        )
